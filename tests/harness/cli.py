#!/usr/bin/env python3
"""Runs files of command-line tests, which are unittest modules. $ADC names the program."""
import importlib.util
import pathlib
import subprocess
import sys
import tempfile
import unittest

import tools

SQUARE = "double square(double x) { return x * x; }\n"


class CliTest(unittest.TestCase):
    """Each test has a folder of its own, which starts with square.c."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)
        self.write("square.c", SQUARE)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_text(errors="replace")

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def run_adc(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "cwd": self.folder, **options}
        return subprocess.run([tools.ADC, *words], stderr=subprocess.PIPE, text=True, check=False,
                              errors="replace", timeout=tools.TIMEOUT_SECONDS, **options)

    def succeeds(self, *words, **options):
        """Runs adc, which must say nothing, and gives its standard output."""
        result = self.run_adc(*words, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def fails(self, status, message, *words, errors=1, **options):
        """Runs adc, which must give a message matching this pattern, and change nothing."""
        before = self.snapshot()
        result = self.run_adc(*words, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertRegex(result.stderr, message)
        self.assertEqual(result.stderr.count("error: "), errors, result.stderr)
        self.assertFalse(result.stdout)
        self.assertEqual(self.snapshot(), before)

    def slope_at_three(self, source, *words, name="square"):
        """Differentiates `double name(double)`, then builds and runs the gradient."""
        self.succeeds("grad", source, "-o", "slope_grad.c", *words)
        self.write("slope.c", f"""#include <stdio.h>
            double {name}_grad(double, double *);
            int main(void) {{ double d = 0; {name}_grad(3, &d); printf("%.17g", d); }}""")
        tools.must_run(tools.GCC, *tools.WARNINGS, "slope.c", "slope_grad.c", "-lm", "-o", "slope",
                       cwd=self.folder)
        return float(tools.must_run(self.folder / "slope").stdout)


def tests_in(path):
    """By its path, as a module of the harness or of Python may have the same name."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return unittest.defaultTestLoader.loadTestsFromModule(module)


def run_modules(paths, status_if_skipped=0):
    sys.path += {str(path.parent) for path in paths}
    suite = unittest.TestSuite(tests_in(path) for path in paths)
    result = unittest.TextTestRunner().run(suite)
    if not result.testsRun or not result.wasSuccessful():
        return 1
    for test, reason in result.skipped:
        print(f"skipped {test}: {reason}")
    return status_if_skipped if result.skipped else 0


def main():
    folder = tools.ROOT / "tests" / "cli"
    return run_modules([pathlib.Path(word) for word in sys.argv[1:]] or sorted(folder.glob("*.py")))


if __name__ == "__main__":
    sys.exit(main())
