"""What the tests of the Python package share. They import it from the checkout, with $ADC."""

from __future__ import annotations

import os
import sys
import tempfile

import numpy

import tools
from cli import CliTest

PACKAGE_ROOT = tools.ROOT / "src" / "python"
sys.path.insert(0, str(PACKAGE_ROOT))
os.environ.update(ADC=str(tools.ADC), CC=tools.GCC, PYTHONPATH=str(PACKAGE_ROOT))

import adc

VALLEY = """#include <assert.h>
double valley(int n, const double *x, double steep) {
    assert(steep > 0);
    double sum = 0;
    for (int i = 0; i + 1 < n; i++)
        sum += steep * (x[i + 1] - x[i] * x[i]) * (x[i + 1] - x[i] * x[i]) + (1 - x[i]) * (1 - x[i]);
    return sum;
}
"""

# It has a result, an output, a struct with an array behind it, and a table of integers.
ROD = """#include <math.h>
typedef struct { int n; double kappa; const double *source; } Rod;
double heat(const Rod *rod, const int *order, const double *u, double *flux) {
    double sum = 0;
    for (int i = 0; i < rod->n; i++) {
        flux[i] = sin(rod->kappa * u[order[i]]) * rod->source[i];
        sum += flux[i] * u[i];
    }
    return sum;
}
"""
ROD_OPTIONS = {
    "out": "flux",
    "sizes": dict.fromkeys(["rod->source", "order", "u", "flux"], "rod->n"),
}


def differences(function, x, step=1e-6):
    """The Jacobian of a function from one array to one."""
    x = numpy.array(x, float)
    return numpy.stack(
        [
            numpy.ravel(function(x + step * unit) - function(x - step * unit)) / (2 * step)
            for unit in numpy.eye(x.size).reshape(-1, *x.shape)
        ],
        axis=1,
    )


class LoadedTest(CliTest):
    @classmethod
    def setUpClass(cls):
        cache = tempfile.TemporaryDirectory()
        cls.addClassCleanup(cache.cleanup)
        os.environ["ADC_CACHE"] = cache.name

    def load(self, source, function, flags=(), **options):
        return adc.load(
            self.write("model.c", source),
            function,
            flags=[*tools.QUICKLY, "-Wall", "-Werror", *flags],
            **options,
        )

    def load_valley(self):
        return self.load(VALLEY, "valley", wrt=["x"], sizes={"x": "n"})

    def close(self, actual, expected, tolerance=1e-6):
        self.assertEqual(numpy.shape(actual), numpy.shape(expected))
        numpy.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)

    def raises(self, kind, pattern, function, /, *args, **kwargs):
        with self.assertRaisesRegex(kind, pattern):
            function(*args, **kwargs)
