"""-p: flags and files from compile_commands.json."""
import json

from cli import CliTest

INNER = """#include "power.h"
typedef float number;
static struct pair { int first; number second; } weights = {POWER, SCALE};
static number shape(number x) { return weights.second * weights.first * x; }
double inner(double x) { return shape(x); }
"""
OUTER = """typedef double number;
static struct pair { number first; } weights = {SCALE};
static number shape(number x) { return weights.first * x * x; }
double inner(double);
double outer(double x) { return shape(inner(x)); }
"""


class Projects(CliTest):
    def setUp(self):
        super().setUp()
        self.write("include/power.h", "#define POWER 2\n")
        self.write("src/inner.c", INNER)
        self.write("src/outer.c", OUTER)
        self.list_files({"src/inner.c": "-I../include -DSCALE=3 -MD -fipa-pta",
                         "src/outer.c": "-DSCALE=5", "gui.cpp": "", "slope_grad.c": ""})

    def list_files(self, flags):
        self.write("build/compile_commands.json", json.dumps([
            {"directory": str(self.folder / "build"), "file": f"../{name}",
             "command": f"cc {flags[name]} -c ../{name}"} for name in flags]))

    def test_every_file_has_its_own_flags_and_names(self):
        for level in ("-O0", "-O2"):  # The second run finds the output of the first.
            self.assertEqual(self.slope_at_three("-pbuild", "-f", "outer", level, name="outer"),
                             5 * 36 * 2 * 3)
        self.assertIn("from inner.c, outer.c.", self.read("slope_grad.c"))

    def test_the_command_line_comes_last(self):
        self.assertEqual(self.slope_at_three("src/inner.c", "-p", "build", name="inner"), 6)
        self.assertEqual(self.slope_at_three("src/inner.c", "-p", "build", "-USCALE", "-DSCALE=7",
                                             name="inner"), 14)

    def test_bad_databases(self):
        self.fails(1, "has no command for 'square.c'", "grad", "square.c", "-p", "build")
        self.fails(1, "cannot read 'src/compile_commands.json'", "grad", "-p", "src")
        self.fails(1, "would overwrite the input '.*outer.c'", "grad", "-pbuild", "-osrc/outer.c")
        self.list_files({"gui.cpp": ""})
        self.fails(1, "lists no C file", "grad", "-p", "build")
        self.write("build/compile_commands.json", "[{")
        self.fails(1, "not a valid compilation database", "grad", "-p", "build",
                   errors=self.run_adc("grad", "-p", "build").stderr.count("error: "))
