"""Each row of rules.def, to second order, against MPFR over the whole range of exponents."""
import concurrent.futures
import pathlib
import re
import tempfile
import unittest

import tools

FOLDER = tools.ROOT / "tests" / "rules"
MODES = {"grad": ["grad"], "vjp": ["vjp"], "jvp": ["jvp"], "wide_jvp": ["jvp", "--width", "2"],
         "hvp": ["hvp"]}
OPERAND_PARTS = {"PARTIAL": 1, "HOLOMORPHIC": 2}

# Only adc makes these ops. Each hvp differentiates them.
ONLY_IN_DERIVATIVES = {"sum", "polygamma"}
# These pass a seed on, at most with a block's scale. tests/programs has them, in tracing,
# truncated_derivatives and narrow_arrays.
TESTED_ELSEWHERE = {"graft", "narrow", "narrow_inexact", "to_slot", "from_slot", "decode_scaled"}


class Rules(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = pathlib.Path(scratch.name)
        tools.must_run(tools.ADC, "hvp", FOLDER / "helpers.c", "--strong-zero",
                       "-o", cls.folder / "helpers_hvp.c")
        (cls.folder / "functions.c").write_text(
            '#define _GNU_SOURCE 1\n#include "helpers_hvp.c"\n#include "functions.h"\n')
        table = (FOLDER / "functions.def").read_text()
        cls.names = [f"test_{name}"
                     for name in re.findall(r"^(?:REAL|COMPLEX)\((\w+)", table, re.MULTILINE)]

    def run_adc(self, words, defines=()):
        chosen = [word for name in self.names for word in ("-f", name)]
        return tools.must_run(tools.ADC, *words, self.folder / "functions.c", *chosen, "--",
                              f"-I{FOLDER}", *defines).stdout

    def misses(self, precision):
        defines = [f"-D{precision}"]
        sources = [self.folder / f"{precision}_{mode}.c" for mode in MODES]
        for source, (mode, words) in zip(sources, MODES.items()):
            text = self.run_adc([*words, "--verify"], defines)
            source.write_text(re.sub(rf"\b(test_\w+)_{words[0]}\b", rf"\1_{mode}", text))
        program = self.folder / precision
        tools.must_run(tools.GCC, *tools.QUICKLY, *tools.WARNINGS, *defines, *sources,
                       FOLDER / "against_mpfr.c", FOLDER / "oracle.c", "-lmpfr", "-lm",
                       "-o", program)
        result = tools.run(program)
        return result.returncode and f"{precision}: {tools.describe(result)}{result.stdout}"

    def test_every_rule_has_a_function(self):
        rules = (tools.ROOT / "src" / "transform" / "derive" / "rules.def").read_text()
        rows = {(op.lower(), int(operand) * OPERAND_PARTS[kind])
                for kind, op, operand in re.findall(r"^([A-Z]+)\((\w+), (\d)", rules, re.MULTILINE)}
        varied = {(op, position)
                  for op, operands in re.findall(r" = (\w+) (.*)", self.run_adc(["ir"]))
                  for position, operand in enumerate(operands.split(", ")) if operand[0] == "%"}
        self.assertEqual({op for op, _ in rows - varied}, ONLY_IN_DERIVATIVES | TESTED_ELSEWHERE)

    def test_derivatives_agree_with_mpfr(self):
        if tools.run(tools.GCC, "-E", "-include", "mpfr.h", "-x", "c", "/dev/null").returncode:
            self.skipTest("MPFR is not installed")
        with concurrent.futures.ThreadPoolExecutor() as pool:
            misses = list(filter(None, pool.map(self.misses, ["SINGLE", "DOUBLE"])))
        self.assertEqual(len(misses), 0, "\n".join(["", *misses]))
