"""What the tests of the programs in tests/sparse/patterns share."""
import re

import tools
from cli import CliTest

FOLDER = tools.ROOT / "tests" / "sparse" / "patterns"
ARRAYS = ["--wrt", "x", "--out", "y", "--size", "x[n]", "--size", "y[n]"]


class PatternTest(CliTest):
    def generate(self, command, source, *words):
        """A width has the values come from colours, and so has them guarded by a fingerprint."""
        result = self.run_adc(command, FOLDER / source, *words, "--sparse", "csr", "--width", "1", "--verify",
                              *["--direction", "forward"] * (command == "jacobian"), "-o", f"{command}.c",
                              "--header", f"{command}.h")
        self.assertEqual(result.returncode, 0, result.stderr)

    def build_and_run(self, source, *words, flags=tools.CHECKED):
        tools.must_run(tools.GCC, "-w", f"-I{tools.ROOT / 'include'}", "-c", FOLDER / source, "-o", "source.o",
                       cwd=self.folder)
        tools.must_run(tools.GCC, *flags, *tools.QUICKLY, *tools.WARNINGS, "-I.", f"-I{FOLDER}", "source.o",
                       *words, "-lm", cwd=self.folder)
        return tools.must_run(self.folder / "a.out").stdout

    def check_models(self, source, *libraries, flags=tools.CHECKED):
        models = re.findall(r"^([A-Z]+)\((\w+)\) \{", (FOLDER / source).read_text(), re.MULTILINE)
        for command in "jacobian", "hessian":
            self.generate(command, source, *ARRAYS, "--scratch", "work", "--size", "work[n]",
                          *tools.entry_options(name for _, name in models))
        self.write("models.def", "".join(f"CHECK({expected}, {name})\n" for expected, name in models))
        self.build_and_run(source, "-include", "failure.h", FOLDER / "models_main.c", "jacobian.c", "hessian.c",
                           *libraries, flags=flags)
