"""`adc check` on hvp, Jacobians and Hessians, and its pictures of patterns."""
import json
import os
import re
from xml.etree import ElementTree

import tools
from cli import CliTest

MODEL = """#include <math.h>
typedef struct { double k; int n; struct { double a, b; } part[3]; } Model;
double gain = 0.5;
double plan(const Model *m, const double *x, double *g) {
    double cost = 0;
    for (int i = 0; i < m->n; i++) cost += m->k * m->part[i % 3].a * x[i] * x[i];
    for (int i = 0; i + 2 < m->n; i++) g[i] = x[i] * x[i + 2] + sin(gain * x[i + 1]);
    return cost;
}
"""
PLAN = ["--out", "g", "--size", "x[m->n]", "--size", "g[m->n - 2]", "--set", "m->n=10"]
# The rule's slope is right, but its own derivative is zero.
FROZEN_RULE = """double cube(double x) { return x * x * x; }
double frozen(double x) { return x; }
double cube_jvp(double x, double d_x, double *d_return) {
    *d_return = 3 * frozen(x * x) * d_x;
    return cube(x);
}
double f(const double x[12]) {
    double sum = cube(x[7]);
    for (int i = 0; i < 11; i++) sum += x[i] * x[i + 1];
    return sum;
}
"""


class CheckingForms(CliTest):
    def check(self, source, *words, status=0):
        self.write("model.c", source)
        result = self.run_adc("check", "model.c", "--json", "--verify", *words,
                              env={**os.environ, "CC": tools.GCC})
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return json.loads(result.stdout)["functions"][0]

    def test_columns_in_the_order_of_wrt(self):
        found = self.check(MODEL, *PLAN, "--wrt", "gain,m->part[].a,x,m->k",
                           "--also", "jacobian,hessian,hvp")
        for form in "jacobian", "hessian", "hvp":
            self.assertLess(found[f"{form}_differences"]["error"], 1e-6)

    def test_a_wrong_second_derivative_is_found(self):
        for form, words in ("hvp", ["--also", "hvp"]), ("hessian", ["--sparse", "csc"]):
            found = self.check(FROZEN_RULE, "-f", "f", "--rule", "jvp:cube=cube_jvp",
                               "--const", "frozen", *words, status=1)
            self.assertTrue(found["reverse_differences"]["ok"])
            row = found[f"{form}_differences"]
            self.assertEqual((row["ok"], row["input"], row["output"]), (False, "x[7]", "x[7]"))

    def test_the_picture_shows_each_entry(self):
        found = self.check(MODEL, *PLAN, "--wrt", "x", "--draw", "patterns.svg")
        self.assertTrue(found["jacobian_differences"]["ok"] and found["hessian_differences"]["ok"])
        paths = ElementTree.parse(self.folder / "patterns.svg").findall(".//{*}path")
        jacobian, hessian = (
            {(int(row), int(first) + i) for first, row, length in
             re.findall(r"M(\d+) (\d+)h(\d+)", path.get("d")) for i in range(int(length))}
            for path in paths)
        self.assertEqual(jacobian, {(0, j) for j in range(10)} |
                         {(1 + i, i + j) for i in range(8) for j in range(3)})
        self.assertEqual(hessian, {(i, i) for i in range(10)} | {(i + 2, i) for i in range(8)})

    def test_wrong_usage(self):
        self.fails(2, "--also takes jacobian, hessian and hvp, not 'vjp'",
                   "check", "square.c", "--also", "vjp")
        self.fails(2, "would overwrite the input", "check", "square.c", "--draw", "square.c")
        self.fails(2, "takes no --also", "check", "square.c", "--precision", "--sparse", "csr")
