"""Each kind of parameter that a C function may have, as the package passes it."""

import math

import cffi
import numpy

from loaded import ROD, ROD_OPTIONS, LoadedTest, adc, differences


class Arrays(LoadedTest):
    def test_in_place(self):
        source = """void step(int n, double *x, double dt) {
            for (int i = 1; i < n; i++) x[i] += dt * x[i - 1] * x[i]; }"""
        step = self.load(source, "step", wrt=["x", "dt"], sizes={"x": "n"})
        x, start = numpy.array([1.0, 2, 3]), [1, 2, 3]
        self.assertIs(step(x, 0.5), x)
        self.close(x, [1, 3, 7.5])
        expected = differences(lambda point: step(point[:3].copy(), point[3]), [*start, 0.5])
        self.close(step.jacobian(start, 0.5), expected)
        seed = numpy.array([3.0, 2, 1])
        self.close(numpy.hstack(step.vjp(start, 0.5, cotangent=seed)[1]), seed @ expected)
        self.close(step.jvp(start, 0.5, tangent=(seed, None))[1], expected[:, :3] @ seed)
        self.assertEqual((start, list(seed)), ([1, 2, 3], [3, 2, 1]))
        self.raises(adc.Error, "does not give one floating number", step.grad, start, 0.5)

    def test_an_input_that_is_overwritten_and_work_arrays(self):
        source = """#include <adc/annotate.h>
            #define MAX(a, b) ((a) > (b) ? (a) : (b))
            ADC_SCRATCH(w) ADC_SIZE(w, MAX(2 * n, 4))
            static double f(int n, double *x, double *t, double *w) {
                double s = 0;
                for (int i = 0; i < n; i++) x[i] *= x[i], t[i] = x[i], w[2 * i] = 3 * t[i];
                for (int i = 0; i < n; i++) s += w[2 * i];
                return s; }
            double user(double x) { return f(1, &x, (double[1]){0}, (double[4]){0}); }"""
        f = self.load(source, "f", wrt="x", sizes={"x": "n", "t": "n"})
        x = numpy.array([1.0, 2, 3])
        self.close(numpy.hstack(f.value_and_grad(x, x)), [42, 6, 12, 18])
        self.close(x, [1, 2, 3])
        self.raises(ValueError, "'w' has 2 elements, but needs 4", f, [1], [1], [0, 0])

    def test_overlap_and_no_copies(self):
        source = """#include <stdint.h>
            uintptr_t shift(int n, double *u, double *y, double *z) {
                for (int i = 1; i < n; i++) z[i] = y[i] = 2 * u[i - 1];
                return (uintptr_t)u; }"""
        shift = self.load(source, "shift", out=["y", "z"], sizes=dict.fromkeys("uyz", "n"))
        u = numpy.array([1.0, 2, 3])
        self.close(shift.jvp(u.copy(), tangent=u)[1], ([0, 2, 4], [0, 2, 4]))
        shift(u, u)
        self.close(u, [1, 2, 4])
        self.raises(ValueError, "the outputs 'y' and 'z' overlap", shift, [1, 2, 3], u, u[::-1])
        where = self.load(
            "double where(int n, double *u) { return (long)u + 0 * u[n - 1]; }",
            "where",
            sizes={"u": "n"},
        )
        self.assertEqual(where(u), u.ctypes.data)

    def test_several_axes(self):
        source = """enum { DIM = 3 };
            float f(int m, int n, const float a[m][n], int k, const float *b, int count,
                    const float *points, const int *start, const float *values, float y[][DIM]) {
                for (int i = 0; i < m; i++) y[i][2] = a[i][n - 1] * b[k * n - 1];
                return points[DIM * count - 1] * values[start[m] - 1]; }"""
        f = self.load(
            source,
            "f",
            wrt=["a", "points"],
            out="y",
            sizes={
                "b": ("k", "n"),
                "points": "DIM * count",
                "start": "m + 1",
                "values": "start[m]",
                "y": "m",
            },
        )
        a, b, points = numpy.arange(8).reshape(4, 2).T, numpy.full((5, 4), 2), numpy.ones((7, 3))
        (value, y), (d_a, d_points) = f.vjp(
            a, b, points, [0, 1, 2], [5, 6], cotangent=(1, numpy.ones((2, 3)))
        )
        self.assertEqual((value, y.dtype, y.tolist()), (6, "f4", [[0, 0, 12], [0, 0, 14]]))
        self.assertEqual(
            (d_a.tolist(), d_points.shape, d_points[6, 2]), ([[0, 0, 0, 2]] * 2, (7, 3), 6)
        )
        self.raises(
            ValueError,
            r"'b' has the shape \(4, 5\), but n is 4",
            f,
            a,
            b.T,
            points,
            [0, 1, 2],
            [5, 6],
        )
        self.raises(ValueError, "'points' has 4 elements", f, a, b, [1] * 4, [0, 1, 2], [5, 6])
        self.raises(ValueError, r"'values'.* needs \(3,\)", f, a, b, points, [0, 1, 3], [5, 6])
        self.raises(ValueError, r"'start'.* needs \(3,\)", f, a, b, points, [0, 1], [5, 6])

    def test_axes_that_are_expressions(self):
        source = """#define DIM 2
            void f(int nx, int ny, const double u[nx + 2][ny + 1], const double *v, double *y) {
                for (int i = 0; i < DIM * nx; i++) y[i] = u[nx + 1][ny] * v[i]; }"""
        f = self.load(source, "f", sizes={"v": ("DIM", "2 * nx"), "y": ("nx", "DIM")})
        u, v = numpy.full((5, 2), 7), numpy.ones((2, 6))
        self.close(f(u, v), numpy.full((3, 2), 7))
        self.raises(ValueError, r"'v' has the shape \(6, 2\)", f, u, v.T)
        self.raises(ValueError, r"'u' has the shape \(2, 5\)", f, u.T, v, nx=3, ny=1)

    def test_calls_that_repeat(self):
        source = """double f(int m, int n, const double *a, double scale, short power) {
            return a[m * n - 1] * scale * power; }"""
        f, a = self.load(source, "f", sizes={"a": "m * n"}), numpy.arange(6.0)
        for scale in 2, 3.5:
            value, (d_a, d_scale) = f.value_and_grad(2, 3, a, scale, power=2)
            self.assertEqual((value, list(d_a), d_scale), (10 * scale, [0] * 5 + [2 * scale], 10))
        self.raises(ValueError, "'a' has 6 elements, but needs 9", f.grad, 3, 3, a, 1, 2)
        self.raises(ValueError, "'a' has 5 elements", f.grad, 2, 3, a[:5], 1, 2)
        self.raises(ValueError, "'power' has the value", f.grad, 2, 3, a, 1, 2**15)
        self.raises(TypeError, "no argument 'powers'", f.grad, 2, 3, a, 1, powers=2)

    def test_work_arrays_of_integers_and_structs(self):
        source = """typedef struct { double a, b; } Pair;
            double f(int n, const double *x, int *order, Pair *pair) {
                for (int i = 0; i < n; i++) order[i] = n - 1 - i;
                pair->a = x[order[0]], pair->b = x[0];
                return pair->a * pair->b; }"""
        sizes = {"x": "n", "order": "n", "pair": 1}
        f = self.load(source, "f", sizes=sizes, scratch=["order", "pair"])
        self.close(f.grad([2, 3, 4]), [4, 0, 2])
        self.raises(ValueError, "'x' has masked", f, numpy.ma.masked_invalid([1, math.nan]))
        for name in "xn":
            self.raises(
                adc.Error, f"scratch: '{name}'", self.load, source, "f", sizes=sizes, scratch=name
            )

    def test_a_size_is_needed(self):
        source = """static int count(int n) { int k = 0; while (n > 1) n /= 3, k++; return k; }
            double f(int n, const double *x, const double *w) { return x[count(n)] * (w ? *w : 1); }"""
        self.raises(adc.Error, "the size of 'x' is not known", self.load, source, "f")
        self.raises(
            adc.Error, "'x' cannot be worked out", self.load, source, "f", sizes={"x": "count(n)"}
        )
        f = self.load(source, "f", wrt="x", sizes={"x": None, "w": None})
        self.close(f.grad(3, [1, 2], None), [0, 1])

    def test_numbers_and_names(self):
        source = """#include <stdbool.h>
            #include <string.h>
            long double error(double lambda, long double in, bool tangent, unsigned char count,
                              const char *mode, double *spare) {
                return strcmp(mode, "sum") == 0 ? lambda + in + count : tangent ? lambda * in : 0; }"""
        f = self.load(source, "error")
        rest = {"in_": 2, "tangent_": True, "count": 255, "mode": "product"}
        self.assertEqual(math.copysign(1, f(lambda_=-0.0, **rest)), -1)
        self.assertTrue(math.isnan(f(**{"lambda": math.nan}, **rest)))
        self.assertEqual(f(1, 2, False, 3, b"sum", None), 6)
        self.assertEqual(f.jvp(3, **rest, tangent=(1, 10)), (6, 32))
        self.assertEqual(f.value_and_grad(3, **rest), (6, (2, 3)))
        self.raises(ValueError, "'count' has the value 256", f, 1, 2, False, 256, "sum")
        self.raises(TypeError, "'count' takes integers, not float", f, 1, 2, False, 2.0, "sum")
        self.raises(TypeError, "'mode' takes a string", f, 1, 2, False, 2, 2)

    def test_an_output_with_a_length_of_its_own(self):
        source = """int powers(int m, double *y, double x) {
            for (int i = 0; i < m; i++) y[i] = i ? y[i - 1] * x : 1;
            return m; }"""
        powers = self.load(source, "powers", sizes={"y": "m"})
        self.close(powers.jacobian(None, 2, m=4), [[0], [1], [4], [12]])
        self.assertEqual(powers(numpy.zeros(3), 2)[0], 3)
        self.raises(TypeError, "the size of 'y' needs the argument 'm'", powers, x=2)


class Structs(LoadedTest):
    def test_by_value_and_nested(self):
        source = """typedef struct { double x, y; } Point;
            typedef struct { char tag; struct { float scale; }; Point corners[2]; double k[2]; } Box;
            Point middle(Box box, Point shift) {
                return (Point){box.scale * (box.corners[0].x + box.corners[1].x) + shift.x,
                               box.k[1] * box.corners[1].y * box.tag}; }"""
        middle = self.load(source, "middle")
        box = {"tag": 2, "scale": 0.5, "corners": [{"x": 1, "y": 2}, {"x": 3, "y": 4}], "k": [5, 6]}
        value, (d_box, d_shift) = middle.vjp(box, {"x": 1, "y": 0}, cotangent={"x": 1, "y": 10})
        self.assertEqual((value, d_shift, d_box["scale"]), ({"x": 3, "y": 48}, {"x": 1, "y": 0}, 4))
        self.close(
            [d_box["corners"]["x"], d_box["corners"]["y"], d_box["k"]],
            [[0.5, 0.5], [0, 120], [0, 80]],
        )
        self.assertEqual(
            middle.jvp(box, value, tangent=({"k": [0, 1]}, {"x": 3}))[1], {"x": 3, "y": 8}
        )

    def test_an_array_of_structs(self):
        source = """typedef struct { int id; double mass, at[2], force; } Body;
            double energy(int n, Body *bodies) {
                double sum = 0;
                for (int i = 0; i < n; i++)
                    sum += bodies[i].force = bodies[i].id * bodies[i].mass * bodies[i].at[1];
                return sum; }"""
        self.raises(adc.Error, "size of 'bodies' is not known", self.load, source, "energy")
        energy = self.load(
            source,
            "energy",
            wrt=["bodies[].mass", "bodies[].at"],
            out="bodies[].force",
            sizes={"bodies": "n"},
        )
        table = numpy.array(
            [(1, 2, [3, 4], 0), (2, 5, [6, 7], 0)],
            [("id", int), ("mass", float), ("at", float, 2), ("force", float)],
        )
        for bodies in (
            table,
            {name: table[name] for name in ("id", "mass", "at")},
            [{"id": 1, "mass": 2, "at": [3, 4]}, {"id": 2, "mass": 5, "at": [6, 7]}],
        ):
            value, (d_mass, d_at) = energy.value_and_grad(bodies)
            self.assertEqual((value, list(d_mass), d_at.tolist()), (78, [4, 14], [[0, 2], [0, 10]]))
        self.assertEqual(list(table["force"]), [8, 70])
        self.assertEqual(energy([])[0], 0)

    def test_an_output_whose_pointer_is_swapped(self):
        source = """typedef struct { double *now, *next; } Grid;
            void run(Grid *g, int steps, char *mode) {
                while (steps--) {
                    double *old = g->now;
                    *g->next = *mode == 'd' ? 2 * *old : 0, g->now = g->next, g->next = old; } }"""
        run = self.load(
            source, "run", wrt="g->now", out="g->now", sizes={"g->now": 1, "g->next": 1}
        )
        for _ in range(3):
            self.close(run({"now": numpy.ones(1), "next": [0]}, 2, "double"), [4])
        self.raises(adc.Error, "'g->now' point to other", run, {"now": [1], "next": [0]}, 1, "d")

    def test_void_pointers(self):
        source = """typedef struct { int n; double rate; } Model;
            void rhs(const double *y, double *ydot, void *data) {
                Model *model = data;
                for (int i = 0; i < model->n; i++) ydot[i] = model->rate * y[i] * y[i]; }"""
        rhs = self.load(
            source,
            "rhs",
            wrt=["y", "data->rate"],
            types={"data": "Model"},
            sizes={"y": "data->n", "ydot": "data->n"},
        )
        self.close(rhs.jacobian([1, 2], data={"rate": 3}), [[6, 0, 1], [0, 12, 4]])
        scaled = self.load("double f(double x, void *p) { return x * *(int *)p; }", "f")
        self.raises(TypeError, "'p' takes a pointer of cffi.*types=", scaled, 2, {})
        self.raises(TypeError, "needs a value for 'p'", scaled, 2, None)
        self.assertEqual(scaled.value_and_grad(2, cffi.FFI().new("int *", 7)), (14, 7))

    def test_second_derivatives_with_weights(self):
        heat = self.load(ROD, "heat", wrt="u", **ROD_OPTIONS)
        u, v = numpy.array([0.1, 0.2, 0.3]), numpy.array([1.0, -2, 3])
        fixed = {"rod": {"kappa": 0.7, "source": u}, "order": [2, 0, 1]}
        for weights in (1, None), (3, None), (0, v), (2, v):
            expected = differences(lambda u, w=weights: heat.vjp(u=u, **fixed, cotangent=w)[1], u)
            self.close(heat.hvp(u=u, **fixed, tangent=v, cotangent=weights), expected @ v)
            self.close(heat.hessian(u=u, **fixed, cotangent=weights), expected)

    def test_names_that_mean_nothing(self):
        self.raises(
            adc.Error,
            "wrt: 'rod->kapa' is no parameter or member.*rod->kappa",
            self.load,
            ROD,
            "heat",
            wrt="rod->kapa",
            **ROD_OPTIONS,
        )
        self.raises(
            adc.Error,
            "'order' holds no floating",
            self.load,
            ROD,
            "heat",
            wrt="order",
            **ROD_OPTIONS,
        )
        self.raises(
            adc.Error, "out: 'u' is no array", self.load, ROD, "heat", **{**ROD_OPTIONS, "out": "u"}
        )
        self.raises(TypeError, "no option 'wtr'", self.load, ROD, "heat", wtr="u")
        self.raises(TypeError, "'sizes' takes a dict", self.load, ROD, "heat", sizes=["u"])
