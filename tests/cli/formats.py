"""Rounding and arithmetic in each narrow format, against reference vectors and against MPFR."""
import functools
import math
import pathlib
import tempfile
import unittest

import tools

FOLDER = tools.ROOT / "tests" / "formats"
# Whatever a compiler may contract, results must be the same.
FLAGS = ["-O1", "-ffp-contract=fast", "-march=native", *tools.WARNINGS, f"-I{FOLDER}"]

# Exponent bits, mantissa bits, bias, the largest number, what overflow gives, and 1 if -0 exists.
IRREGULAR = {
    "e4m3fn": (4, 3, 7, 448, "NAN", 1),
    "e4m3fnuz": (4, 3, 8, 240, "NAN", 0),
    "e5m2fnuz": (5, 2, 16, 57344, "NAN", 0),
    "e3m2fn": (3, 2, 3, 28, 28, 1),
    "e2m3fn": (2, 3, 1, 7.5, 7.5, 1),
    "e2m1fn": (2, 1, 1, 6, 6, 1),
}
ALIASES = {"f16": "e5m10", "bf16": "e8m7", "tf32": "e8m10", "f32": "e8m23"}
WITH_VECTORS = sorted(path.stem for path in FOLDER.glob("*.tsv"))
CUSTOM = ["e4m3", "e2m5", "tf32", "e6m11", "e7m23", "e9m24", "e10m26", "e11m3", "e8m40", "e10m52",
          "e11m50", "e11m51"]
SATURATED = ["e4m3fn", "e5m2", "e5m2fnuz", "bf16", "f32", "e11m48"]


def facts(name):
    if name in IRREGULAR:
        return IRREGULAR[name]
    exponent, mantissa = map(int, ALIASES.get(name, name)[1:].split("m"))
    bias = 2 ** (exponent - 1) - 1
    return exponent, mantissa, bias, math.ldexp(2 - 2 ** -mantissa, bias).hex(), "INFINITY", 1


class Formats(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = pathlib.Path(scratch.name)

    @classmethod
    @functools.lru_cache(maxsize=None)
    def generated(cls, name, *words):
        path = cls.folder / f"{name}.c"
        tools.must_run(tools.ADC, "truncate", "--verify", *words, "--name", name, "-o", path)
        return path

    def operations(self, name, to, *words):
        return self.generated(f"operate_{name}", FOLDER / "operations.c", "--to", to, *words)

    def run_driver(self, driver, cases, sources, *libraries):
        program = self.folder / driver
        tools.must_run(tools.GCC, *FLAGS, f"-DCASES={' '.join(cases)}", FOLDER / f"{driver}.c",
                       *sources, *libraries, "-lm", "-o", program)
        return [int(word) for word in tools.must_run(program, cwd=FOLDER).stdout.split()]

    def test_every_reference_row_is_reproduced(self):
        stored = self.folder / "stored.c"
        stored.write_text("double stored(double x) { return x; }\n")
        cases, sources = [], []
        for name in WITH_VECTORS:
            cases.append(f"CASE({name}, uint{16 if name.endswith('16') else 8}_t)")
            sources += [self.operations(name, name), self.generated(name, "--arrays", "--to", name),
                        self.generated(f"stored_{name}", stored, "--to", name, "--mode", "mem")]
        self.assertEqual(self.run_driver("against_vectors", cases, sources), [6871])

    def test_half_precision_is_native_where_the_processor_has_it(self):
        source = self.generated("native", FOLDER.parent / "kernels" / "narrow.c", "--to", "f16")
        assembly = tools.must_run(tools.CLANG, "--target=x86_64-linux-gnu", "-mavx512fp16", "-O2",
                                  "-ffreestanding", *tools.WARNINGS, "-S", source, "-o", "-").stdout
        self.assertIn("vmulsh", assembly)

    def test_arithmetic_agrees_with_mpfr(self):
        if tools.run(tools.GCC, "-E", "-include", "mpfr.h", "-x", "c", "/dev/null").returncode:
            self.skipTest("MPFR is not installed")
        requests = [(name, name) for name in WITH_VECTORS + CUSTOM]
        requests += [(f"{name}_saturated", name, "--saturate") for name in SATURATED]
        cases = [f"CASE({name}, {', '.join(map(str, facts(to)))}, {len(words)})"
                 for name, to, *words in requests]
        sources = [self.operations(*request) for request in requests]
        traps = self.run_driver("against_mpfr", cases, sources, "-lmpfr")
        self.assertGreater(min(traps), 100, "the operands must be such that rounding twice shows")
