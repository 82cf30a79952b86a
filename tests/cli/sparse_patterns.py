"""That the patterns of sparse matrices are whole and tight, and take about linear time."""
import re

from cli import CliTest
import tools

FOLDER = tools.ROOT / "tests" / "sparse" / "patterns"
MODELS = FOLDER / "models.c"
OPTIONS = ["--wrt", "x", "--out", "y", "--scratch", "work", "--size", "x[n]", "--size", "y[n]",
           "--size", "work[n]", "--sparse", "csr", "--width", "1", "--verify"]


class Patterns(CliTest):
    def generate(self, command, source, *words):
        result = self.run_adc(command, source, *words, "-o", f"{command}.c", "--header", f"{command}.h")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_models(self):
        models = re.findall(r"^([A-Z]+)\((\w+)\) \{", MODELS.read_text(), re.M)
        entries = tools.entry_options([name for _, name in models])
        self.generate("jacobian", MODELS, *OPTIONS, *entries, "--direction", "forward")
        self.generate("hessian", MODELS, *OPTIONS, *entries)
        self.write("models.def", "".join(f"CHECK({expected}, {name})\n" for expected, name in models))
        tools.must_run(tools.GCC, "-w", "-c", MODELS, cwd=self.folder)
        tools.must_run(tools.GCC, *tools.CHECKED, *tools.QUICKLY, *tools.WARNINGS, "-I.", "-include",
                       FOLDER / "failure.h", "models.o", FOLDER / "models_main.c", "jacobian.c",
                       "hessian.c", "-lm", cwd=self.folder)
        tools.must_run(self.folder / "a.out")
