"""A call that is like earlier ones takes a shortcut, which has to give and to refuse the same."""

import dataclasses
import unittest.mock

import numpy

from loaded import LoadedTest

SOURCE = """typedef struct { float gain; } Inner;
    typedef struct {
        char sign; int n; double k[2]; Inner near; const Inner *far; const double *t; void *unused;
    } Model;
    double f(const Model *model, const double *x, double *y, double *w) {
        double sum = 0;
        for (int i = 0; i < model->n; i++) w[i] = x[i] * model->t[i], y[i] = 0;
        for (int i = 0; i < model->n; i++) sum += y[i] = model->sign * model->k[1] * w[i] * x[i];
        return sum * model->near.gain * model->far->gain; }"""


@dataclasses.dataclass
class Inner:
    gain: float


class Repeats(LoadedTest):
    def test_structs_outputs_and_work_arrays(self):
        sizes = dict.fromkeys(["model->t", "x", "y", "w"], "model->n")
        f = self.load(SOURCE, "f", wrt=["x", "model->k"], out="y", scratch="w", sizes=sizes)
        x, t, k = numpy.array([1.0, 2]), numpy.array([3.0, 4]), numpy.array([0.0, 5])
        model = {"sign": -1, "k": k, "near": Inner(0.5), "far": {"gain": 4}, "t": t}
        y = numpy.zeros(2)
        for _ in range(2):
            first = f(model, x, y=y), f.grad(model, x), f.jacobian(model, x)
        with unittest.mock.patch("adc.arguments.Arguments.bind", side_effect=AssertionError):
            x, t = x + 1, t + 1
            model.update(sign=2, t=t, near=Inner(1.5))
            self.assertEqual(f(model, x, y=y)[0], 60 * t @ x**2)
            self.close(y, 10 * t * x**2)
            self.close(numpy.hstack(f.grad(model, x)), [*120 * t * x, 0, 12 * t @ x**2])
            self.close(f.jacobian(model, x)[1:, :2], numpy.diag(20 * t * x))
        self.close(first[1][0], [-60, -160])

        shared = x.copy()
        self.close(f(model, shared, y=shared)[1], y)
        self.close(f({**model, "t": [4, 5], "n": 2}, x, y=None)[1], y)
        self.raises(ValueError, "'y' is an output", f, model, x, y=numpy.broadcast_to(y, 2))
        self.raises(ValueError, "model->n is 3", f, {**model, "n": 3}, x, y=y)
        self.raises(ValueError, "'x' has the shape", f, {**model, "t": t[:1]}, x, y=y)
        self.raises(ValueError, "has the value 128", f, {**model, "sign": 128}, x, y=y)
        self.raises(TypeError, "a value for 'model->far'", f, {**model, "far": None}, x, y=y)
        self.raises(TypeError, "no member 'K'", f, {**model, "K": k}, x, y=y)
        self.close(f(model, x, w=shared)[1], y)
        self.close(shared, y)
