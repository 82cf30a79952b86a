"""The package's main paths: each derivative, structs, bad arguments and failures."""

import array
import dataclasses

import numpy
import scipy.optimize

from loaded import ROD, ROD_OPTIONS, LoadedTest, adc, differences


@dataclasses.dataclass
class Rod:
    kappa: float
    source: list


class Calls(LoadedTest):
    def test_a_function_of_an_array(self):
        valley = self.load_valley()
        x, v = numpy.linspace(-1, 1, 10)[::2], numpy.arange(5.0)
        value, gradient = scipy.optimize.rosen(x), scipy.optimize.rosen_der(x)
        for given in (
            x,
            list(x),
            x.astype(">f8"),
            array.array("d", x),
            numpy.broadcast_to(x.copy(), 5),
        ):
            self.close(valley(given, steep=100), value)
            self.close(valley.value_and_grad(given, 100)[1], gradient)
        self.assertEqual(valley([], 1), 0)
        self.close(valley.jvp(x, 100, tangent=v), (value, gradient @ v))
        self.close(valley.hvp(x, 100, tangent=v), scipy.optimize.rosen_hess_prod(x, v))
        self.close(valley.hessian(x, 100, n=5), scipy.optimize.rosen_hess(x))

        self.raises(TypeError, "needs a value for 'steep'", valley, x)
        self.raises(TypeError, r"valley\(x, steep\) takes 2", valley, 5, x, 100)
        self.raises(TypeError, "no argument 'step'", valley, x, step=100)
        self.raises(TypeError, "two values for 'x'", valley, x, 100, x=x)
        self.raises(TypeError, "'x' takes real numbers, not complex", valley, x + 0j, 100)
        self.raises(TypeError, "'x' is not an array", valley, [1, [2]], 100)
        self.raises(TypeError, "'steep' takes real numbers, not str", valley, x, "100")
        self.raises(ValueError, "'steep' takes one number", valley, x, x)
        self.raises(ValueError, "'x' takes an array with 1 axis", valley, [x, x], 100)
        self.raises(ValueError, r"'x' has the shape \(5,\), but n is 6", valley, x, 100, n=6)
        self.raises(
            ValueError, "the tangent of 'x' has the shape", valley.jvp, x, 100, tangent=v[1:]
        )
        self.raises(
            adc.Error, r"model.c:3: assertion failed.*steep > 0", valley.value_and_grad, x, 0
        )
        for point in x.copy(), x.copy(), 2 * x, numpy.arange(3.0), numpy.arange(3), x[:3]:
            self.close(valley.grad(point, steep=100), scipy.optimize.rosen_der(point))
        self.raises(adc.Error, "steep > 0", valley.grad, numpy.arange(3.0), 0)
        self.raises(TypeError, "'steep' takes real", valley.grad, numpy.arange(3.0), "1")

    def test_a_struct_and_an_output(self):
        heat = self.load(ROD, "heat", **ROD_OPTIONS)
        order, point = [2, 0, 1], numpy.array([0.7, 1, 2, 3, 0.1, 0.2, 0.3])

        def arguments(point):
            return Rod(point[0], list(point[1:4])), order, point[4:]

        expected = differences(lambda point: numpy.hstack(heat(*arguments(point))), point)
        self.close(heat.jacobian(*arguments(point)), expected)
        flux, weights = numpy.zeros(6)[::2], numpy.array([1.0, 2, 3])
        (_, returned), (d_rod, d_u) = heat.vjp(*arguments(point), flux, cotangent=(5, weights))
        self.close(numpy.hstack([d_rod["kappa"], d_rod["source"], d_u]), [5, 1, 2, 3] @ expected)
        self.close(flux, numpy.sin(0.7 * point[4:][order]) * point[1:4])
        self.close(returned, flux)
        self.close(weights, [1, 2, 3])

        rod, u = {"kappa": 1, "source": [1, 2, 3]}, point[4:]
        self.raises(TypeError, "'rod' has no member 'kapa'", heat, {**rod, "kapa": 1}, order, u)
        self.raises(TypeError, "a value for 'rod->kappa'", heat, {"source": u}, order, u)
        self.raises(TypeError, "'rod' takes a dict", heat, u, order, u)
        self.raises(
            ValueError, "'u' has.*rod->n is 3, as for 'rod->source'", heat, rod, order, u[1:]
        )
        self.raises(TypeError, "'order' takes integers", heat, rod, u, u)
        self.raises(ValueError, "'order' has the value 4294967296", heat, rod, [0, 1, 2**32], u)
        self.raises(
            ValueError,
            "'flux' is an output, but is read-only",
            heat,
            rod,
            order,
            u,
            numpy.broadcast_to(0.0, 3),
        )
        self.raises(
            TypeError, "'flux' is an output of float64", heat, rod, order, u, numpy.arange(3)
        )
        self.raises(adc.Error, "did you mean 'heat'", self.load, ROD, "haet")
