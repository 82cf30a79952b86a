"""Wrong usage gets one message and exit status 2."""
import re

import tools
from cli import CliTest


class Usage(CliTest):
    def test_commands(self):
        self.fails(2, "no command")
        self.fails(2, "unknown command 'gradient'", "gradient", "square.c")
        self.fails(2, "unknown command 'square.c'", "square.c")
        self.fails(2, "no input files", "grad")

    def test_wrong_options(self):
        for words, message in [
            (["--frobnicate"], "unknown option '--frobnicate'"),
            (["-x"], "unknown option '-x'"),
            (["-static"], "unknown option '-static'; a compiler's flags go after '--'"),
            (["-s"], "unknown option '-s'"),
            (["-O3"], "unknown option '-O3'"),
            (["-o"], "-o needs a value"),
            (["-o", ""], "-o needs a value"),
            (["--wrt"], "--wrt needs a value"),
            (["--wrt", "x,"], "--wrt 'x,' has an empty name"),
            (["--explain=yes"], "--explain takes no value"),
            (["-o", "a.c", "-o", "b.c"], "-o is given more than once"),
            (["--stage", "parsed"], "--stage does not apply to 'grad'"),
            (["--name", "2fast"], "'2fast' is not a C identifier"),
            (["--name", "f(void);"], "is not a C identifier"),
            (["--name", "while"], "'while' is not a C identifier"),
            (["--name", "g", "-f", "a", "-f", "b"], "--name names one function"),
        ]:
            with self.subTest(words):
                self.fails(2, re.escape(message), "grad", "square.c", *words)

    def test_options_of_other_commands(self):
        self.fails(2, "--wrt does not apply to 'lower'", "lower", "square.c", "--wrt", "x")
        self.fails(2, "flags go after '--'", "expand", "square.c", "-fopenmp")
        self.fails(2, "--header does not apply to 'ir'", "ir", "square.c", "--header", "a.h")
        self.fails(2, "not 'late'", "ir", "square.c", "--stage", "late")

    def test_version(self):
        self.assertRegex(self.succeeds("--version"), r"^adc \d+\.\d+\.\d+\n$")

    def test_the_manual_has_every_option_of_the_help(self):
        options = re.findall(r"^  (-[-\w]+)", self.succeeds("--help"), re.M)
        self.assertIn("--wrt", options)
        manual = (tools.ROOT / "docs" / "cli.md").read_text()
        self.assertEqual([option for option in options if f"`{option}" not in manual], [])
