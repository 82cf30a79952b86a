"""Input that cannot be handled gets one message and exit status 1, and the output is kept."""
import os
import unittest

from cli import CliTest


class BadInput(CliTest):
    def refuses(self, message, *words, **options):
        self.write("out.c", "precious")
        self.fails(1, message, "grad", "-o", "out.c", "--header", "out.h", *words, **options)

    def test_missing_file(self):
        self.refuses("'absent.c': No such file", "square.c", "absent.c")

    def test_directory(self):
        (self.folder / "folder.c").mkdir()
        self.refuses("'folder.c'.*directory", "folder.c")

    @unittest.skipIf(os.geteuid() == 0, "root may read anything")
    def test_unreadable_file(self):
        (self.folder / "square.c").chmod(0)
        result = self.run_adc("grad", "square.c")
        self.assertEqual(result.returncode, 1)
        self.assertIn("'square.c': Permission denied", result.stderr)

    def test_invalid_c(self):
        self.write("bad.c", "double f(double x) {\n    return x + y;\n}\n")
        self.refuses(r"bad.c:2:16: error: .*'y'.*\n    return x \+ y;\n {15}\^", "bad.c")

    def test_missing_header(self):
        self.write("bad.c", '#include "absent.h"\n')
        self.refuses("bad.c:1:10: error: 'absent.h' file not found", "bad.c")

    def test_binary_file(self):
        self.write("noise.c", bytes(range(256)) * 4)
        self.assertEqual(self.run_adc("grad", "noise.c").returncode, 1)

    def test_empty_file(self):
        self.write("empty.c", "")
        self.refuses("the input defines no function", "empty.c")

    def test_wrong_compiler_flags(self):
        self.refuses("c12|flags", "square.c", "-std=c12")
        self.refuses("-fno-such-thing", "square.c", "--", "-fno-such-thing")

    def test_unknown_function(self):
        self.refuses("no function is named 'cube'; the input defines 'square'",
                     "square.c", "-f", "cube")

    def test_function_without_a_definition(self):
        self.write("uses.c", "double g(double);\ndouble f(double x) { return g(x); }\n")
        self.refuses("uses.c:1:8: error: 'g' is declared but not defined", "uses.c", "-f", "g")

    def test_unknown_parameter(self):
        self.refuses("--wrt: 'y' is not a parameter of 'square', which has 'x'",
                     "square.c", "--wrt", "y")
        self.refuses("--out: 'y' is not a parameter", "square.c", "--out", "y")

    def test_nothing_to_differentiate(self):
        self.write("whole.c", "int twice(int n) { return 2 * n; }\n"
                              "static double half(double x) { return x / 2; }\n")
        self.refuses("the candidates for -f are 'twice', 'half'", "whole.c")
        self.refuses("'twice'", "whole.c", "-f", "twice")

    def test_taken_names(self):
        self.write("more.c", "double rate;\nint square_grad(void) { return 0; }\n")
        self.refuses("more.c:2:5: error: the name 'square_grad' is taken",
                     "square.c", "more.c", "-f", "square")
        for name in ("square", "rate", "sinf", "main"):
            self.refuses(f"the name '{name}' is taken",
                         "square.c", "more.c", "-f", "square", "--name", name)

    def test_ambiguous_static_function(self):
        for name in ("a.c", "b.c"):
            self.write(name, "static double g(double x) { return x; }\n")
        self.refuses(r"(?s)a.c:1:15: error: several static.*b.c:1:15: note",
                     "a.c", "b.c", "-f", "g")
