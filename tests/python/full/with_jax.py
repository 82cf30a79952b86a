"""A loaded function under JAX's transformations."""

import jax
import jax.test_util
import numpy
import scipy.optimize

from loaded import ROD, ROD_OPTIONS, LoadedTest, adc

jax.config.update("jax_enable_x64", True)


class Jax(LoadedTest):
    def test_one_number(self):
        valley = self.load_valley().jax()
        points = numpy.linspace(-1, 1, 12).reshape(3, 4)
        gradients = jax.jit(jax.vmap(jax.grad(valley), (0, None)))(points, 100)
        self.close(gradients, list(map(scipy.optimize.rosen_der, points)))
        self.close(jax.hessian(valley)(points[0], 100), scipy.optimize.rosen_hess(points[0]))
        self.close(jax.grad(lambda a: valley([a, 2 * a], steep=1))(1.0), 0)
        self.raises(adc.Error, "by 'steep'.*wrt", jax.grad(valley, 1), points[0], 100.0)
        self.raises(adc.Error, "steep > 0", valley, points[0], -1)
        self.raises(
            Exception, "steep > 0", lambda: jax.jit(valley)(points[0], -1).block_until_ready()
        )
        self.raises(ValueError, "'x' takes an array with 1 axis", jax.jit(valley), points, 1)
        eager = jax.vmap(jax.grad(valley), (1, 0))
        self.close(eager(points.T, numpy.full(3, 100)), gradients)
        self.raises(adc.Error, "steep > 0", eager, points.T, numpy.zeros(3))
        self.close(valley(jax.numpy.zeros(3, jax.numpy.bfloat16), 1), 2)
        with jax.enable_x64(False):
            self.close(jax.jit(jax.grad(valley))(points[0], 100), gradients[0], 1e-4)

    def test_a_struct_and_an_output(self):
        heat = self.load(ROD, "heat", **ROD_OPTIONS).jax()
        rod, u = {"kappa": 0.7, "source": numpy.array([1.0, 2, 3])}, numpy.array([0.1, 0.2, 0.3])
        order = jax.numpy.array([2, 0, 1])
        jax.test_util.check_grads(lambda rod, u: heat(rod, order, u), (rod, u), order=2)
        self.close(jax.jit(heat)(rod, order, u)[1], numpy.sin(0.7 * u[order]) * rod["source"])
