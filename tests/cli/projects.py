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
        self.fails(1, "not a valid compilation database", "grad", "-p", "build")
        for text in ("", "{}", "[1]", '[{"file": "a.c"}]', '["\\u12"]', '["\\', "[" * 9999):
            self.write("build/compile_commands.json", text)
            self.fails(1, "not a valid compilation database", "grad", "-p", "build")

    def slope_with(self, command, condition, *words):
        self.write("f.c", f"double f(double x) {{\n#if {condition}\nx *= 7;\n#endif\nreturn x; }}")
        self.write("compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": "f.c", "command": f"{command} -c f.c -o f.o"}]))
        return self.slope_at_three("f.c", "-p", ".", *words, name="f")

    def test_every_flag_that_defines_a_macro_counts(self):
        self.write("compile_flags.txt", "-Wall\n")
        self.write("\u00e9 \U0001d400.h", "#define K 2\n")
        for command, condition in {
            "cc": "!defined __OPTIMIZE__",
            "cc -O2": "__OPTIMIZE__",
            "cc --target=x86_64-linux-gnu -mavx2": "__AVX2__",
            "cc -target x86_64-linux-gnu -fipa-pta -march=haswell -mno-such-flag": "__FMA__",
            "cc -ffast-math --param max-unroll-times=2": "__FAST_MATH__",
            "cc -Wp,-UK,-DK=2 -DK=1": "K == 2",
            "cc -Xpreprocessor -DK": "K",
            "cc --std=c99": "__STRICT_ANSI__",
            "cc '-DK=(1 + 1)' -DL=\\'a\\'": "K == 2 && L == 'a'",
            "cc -include '\u00e9 \U0001d400.h'": "K == 2",
            "ccache /opt/bin/aarch64-linux-gnu-gcc-12 -mcpu=cortex-a72": "__aarch64__",
            "musl-gcc -DK": "K",
        }.items():
            with self.subTest(command):
                self.assertEqual(self.slope_with(command, condition), 7)

    def test_flags_that_print_or_write_are_dropped(self):
        self.slope_with("cc", "1")
        before = set(self.snapshot())
        self.assertEqual(self.slope_with(
            "cc -v -H -Werror -pedantic-errors -MD -MF f.d -Wp,-MMD,g.d -save-temps -ftime-report "
            "-ftime-trace -fplugin=absent.so -g -Wl,-x -lm --serialize-diagnostics f.dia", "1"), 7)
        self.assertEqual(set(self.snapshot()), before)

    def test_a_processor_that_clang_lacks_needs_another(self):
        self.assertEqual(self.slope_with("x86_64-linux-gnu-gcc -march=future", "__FMA__", "--",
                                         "-march=haswell"), 7)
        self.fails(1, "future|rejects the compiler flags", "grad", "f.c", "-p", ".")

    def test_so_does_arithmetic_that_it_lacks(self):
        self.assertEqual(self.slope_with("x86_64-linux-gnu-gcc -mfpmath=387", "__FLT_EVAL_METHOD__",
                                         "--", "-mno-sse"), 7)
        self.fails(1, "387|rejects the compiler flags", "grad", "f.c", "-p", ".")

    def test_the_library_is_the_same_when_optimised(self):
        self.write("f.c", """#include <ctype.h>
            #include <math.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <string.h>
            _Static_assert(_FORTIFY_SOURCE == 2, "");
            double f(double x) {
                double y; char text[8];
                memcpy(&y, &x, sizeof y);
                snprintf(text, sizeof text, "%d", tolower('1' + (x > 9)));
                return atof(text) * y + 0 * sin(x);
            }""")
        self.list_files({"f.c": "-O3 -ffast-math -fopenmp -D_FORTIFY_SOURCE=2"})
        self.assertEqual(self.slope_at_three("f.c", "-p", "build", name="f"), 49)

    def test_response_files(self):
        self.write("outer.rsp", "-DK=1\n@inner.rsp")
        self.write("inner.rsp", '"-DL=1 + 1"')
        self.assertEqual(self.slope_with("cc @outer.rsp", "K + L == 3", "--depfile", "f.d"), 7)
        self.assertRegex(self.read("f.d"), r"(?s)outer\.rsp.*inner\.rsp")
        self.write("inner.rsp", "@outer.rsp")
        self.fails(1, "seems to include itself", "grad", "f.c", "-p", ".")
        (self.folder / "inner.rsp").unlink()
        self.fails(1, "cannot read '.*inner.rsp'", "grad", "f.c", "-p", ".")

    def test_files_for_different_machines(self):
        self.list_files({"src/inner.c": "-I../include -DSCALE=3 --target=arm-none-eabi",
                         "src/outer.c": "-DSCALE=5 --target=aarch64-none-elf"})
        self.fails(1, "are compiled for different machines", "grad", "-p", "build")

    def test_a_check_runs_on_this_machine(self):
        self.list_files({"square.c": "--target=arm-none-eabi -mcpu=cortex-m4 -mfloat-abi=hard"})
        self.succeeds("check", "square.c", "-p", "build")
