"""Which functions get their sparse matrices from blocks, and that those agree with the dense ones."""
import re

import tools
from cli import CliTest

FOLDER = tools.ROOT / "tests" / "sparse" / "blocks"
MODELS = FOLDER / "models.c"
OPTIONS = ["--wrt", "x", "--out", "g", "--size", "x[4*n]", "--size", "g[4*n]"]


class Models(CliTest):
    def generate(self, name, command, *words):
        result = self.run_adc(command, MODELS, *OPTIONS, *words, "--verify", "-o", f"{name}.c",
                              "--header", f"{name}.h")
        self.assertEqual(result.returncode, 0, result.stderr)
        return (self.folder / f"{name}.c").read_text()

    def test_methods_and_values(self):
        names = re.findall(r"^MODEL\((\w+)\)", MODELS.read_text(), re.MULTILINE)
        for command, layout in ("jacobian", "csc"), ("hessian", "csr"):
            text = self.generate(command, command, *tools.entry_options(names), "--sparse", layout)
            for name in names:
                if command == "jacobian" or name.startswith("blocks"):
                    self.assertEqual(f"{name}_{command}_blocks(" in text, not name.startswith("colours"), name)
            self.generate(f"dense_{command}", command, *tools.entry_options(names), "-O0", "--width", "1")
        self.write("models.def", "".join(f"MODEL({name})\n" for name in names))
        tools.must_run(tools.GCC, *tools.CHECKED, *tools.QUICKLY, *tools.WARNINGS, "-I.", MODELS,
                       FOLDER / "models_main.c", "jacobian.c", "hessian.c", "dense_jacobian.c",
                       "dense_hessian.c", "-lm", cwd=self.folder)
        tools.must_run(self.folder / "a.out")
