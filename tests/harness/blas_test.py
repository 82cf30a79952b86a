"""Builds and runs tests/blas/, which checks every routine of BLAS and LAPACK over its flags."""
import os

import tools
from cli import CliTest

FOLDER = tools.ROOT / "tests" / "blas"
OPENBLAS = ["-llapacke", "-lopenblas"]
ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
POOL = ["-f", "make_call", "--wrt", "pool", "--out", "pool"]


class BlasTest(CliTest):
    def generate(self, *macros, options=()):
        """The macros are those of calls.c and driver.c."""
        self.macros = [f"-D{macro}" for macro in macros]
        commands = {"jvp": POOL, "vjp": POOL}
        if "SECOND_ORDER" in macros:
            commands["hvp"] = ["-f", "squares", "--wrt", "start"]
        for command, words in commands.items():
            self.succeeds(command, FOLDER / "calls.c", *words, *options, "-o", f"{command}.c", "--", *self.macros)
        self.outputs = [f"{command}.c" for command in commands]

    def run_table(self, libraries, *flags):
        """Gives the number of calls that were checked."""
        tools.must_run(tools.GCC, *tools.WARNINGS, *flags, *self.macros, *self.outputs,
                       FOLDER / "calls.c", FOLDER / "driver.c", *libraries, "-lm", "-o", "table", cwd=self.folder)
        return int(tools.must_run(self.folder / "table", env=ONE_THREAD).stdout)
