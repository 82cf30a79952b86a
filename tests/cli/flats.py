"""The warnings of code that is flat where a slope is meant, and the ways out that they name."""
import math
import re

import tools
from benchmarks import Benchmark
from cli import CliTest

KINDS = {
    "solver": "may stop the iteration before its first step",
    "bisection": "sees its equation only through a comparison",
    "threshold": "lacks the slope",
    "curvature": "lacks the second derivative",
    "table": "without interpolation",
    "fixed point": "conversion to fixed point",
}

SOLVER = """double inner(double a) {
    double x = 1;
    while (fabs(x * x * x - a / 3) > 1e-12)
        x -= (x * x * x - a / 3) / (3 * x * x);
    return x;
}
double meant(double a) { return cbrt(a / 3); }"""
BISECTION = """double inner(double a) {
    double x = 0;
    for (double step = 2; step > 1e-14; step /= 2)
        x += (x + step) * (x + step) < a ? step : 0;
    return x;
}
double meant(double a) { return sqrt(a); }"""
THRESHOLD = """double inner(double a) { return fabs(a - 3) < 1e-8 ? 1 : expm1(a - 3) / (a - 3); }
double meant(double a) { return 1 + (a - 3) / 2; }"""
TABLE = """double table[64];
double inner(double a) { return table[(int)(a * 16)]; }
double meant(double a) { return tanh(a); }"""
FIXED_POINT = """double inner(double a) { return (llrint(a * a * 0x1p40) + llrint(a * 0x1p40)) * 0x1p-40; }
double meant(double a) { return a * a + a; }"""

# Each source, and the slope of `meant` at 3.
EXAMPLES = {
    "solver": (SOLVER, 1 / 9),
    "bisection": (BISECTION, 0.5 / math.sqrt(3)),
    "threshold": (THRESHOLD, 0.5),
    "table": (TABLE, math.cosh(3) ** -2),
    "fixed point": (FIXED_POINT, 7),
}


def kind_of(message):
    return next((kind for kind, words in KINDS.items() if words in message), message)


class Flats(CliTest):
    def warnings(self, *words):
        """The line and the kind of each."""
        result = self.run_adc(*words, "-o", "out.c")
        self.assertEqual(result.returncode, 0, result.stderr)
        return sorted((int(line), kind_of(message))
                      for line, message in re.findall(r":(\d+):\d+: warning: (.*)", result.stderr)
                      if "is zero: no input reaches" not in message)

    def write_model(self, source):
        self.write("model.c", f"#include <math.h>\n{source}\n"
                              "double outer(double a) { return a + inner(a); }\n")

    def test_the_marked_lines_get_one_warning_each_and_no_others_any(self):
        for path in sorted((tools.ROOT / "tests" / "flats").glob("*.c")):
            text = path.read_text()
            entries = [f"-f{name}" for name in re.findall(r"^\w+ (\w+)\(", text, re.MULTILINE)]
            marks = [(number, line.split("// flat: ")[1])
                     for number, line in enumerate(text.splitlines(), 1) if "// flat: " in line]
            of_slopes = [mark for mark in marks if mark[1] != "curvature"]
            for words, expected in (["grad"], of_slopes), (["jvp", "-O0"], of_slopes), (["hvp"], marks):
                with self.subTest(path.name, words=words):
                    self.assertEqual(self.warnings(*words, path, *entries), expected)

    def test_of_the_kernels_only_conjugate_gradients_gets_one(self):
        found = [(path.stem, kind)
                 for path in sorted((tools.ROOT / "examples" / "kernels").glob("*.c"))
                 for _, kind in self.warnings("jvp", path, "-f", Benchmark(path).entry, "--wrt", "x")]
        self.assertEqual(found, [("network_cg", "solver")])

    def test_a_rule_gives_the_slope_that_is_meant_and_const_gives_none(self):
        for kind, (source, slope) in EXAMPLES.items():
            with self.subTest(kind):
                self.write_model(source)
                self.assertEqual([found for _, found in self.warnings("grad", "model.c", "-fouter")],
                                 [kind])
                self.assertAlmostEqual(self.slope("--rule", "like:inner=meant"), 1 + slope)
                self.assertEqual(self.slope("--const", "inner"), 1)

    def test_the_advised_edit_ends_the_warning_and_gives_the_slope(self):
        for kind, old, new in [
            ("solver", "return x;", "return x - (x * x * x - a / 3) / (3 * x * x);"),
            ("bisection", "return x;", "return x - (x * x - a) / (2 * x);"),
            ("threshold", "? 1 :", "? 1 + (a - 3) / 2 :"),
        ]:
            with self.subTest(kind):
                source, slope = EXAMPLES[kind]
                self.write_model(source.replace(old, new))
                self.assertAlmostEqual(self.slope(), 1 + slope)

    def slope(self, *words):
        return self.slope_at_three("model.c", "-fouter", "--embed", *words, name="outer")
