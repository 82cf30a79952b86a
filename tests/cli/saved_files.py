"""Files as people save and name them give the same gradient, and equal input gives equal bytes."""
import os

import tools
from cli import SQUARE, CliTest

SOURCE = """// The caf\xe9's formula.
#define TIMES(a, b) \\
    ((a) * (b))
double square(double x) {
    double y = 0;
    for (int i = 0; i < 2; i++)
        y += TIMES(x, x) / 2;
    return y;
}
"""


class SavedFiles(CliTest):
    def test_encodings_and_line_ends(self):
        self.write("model.c", SOURCE)
        self.assertEqual(self.slope_at_three("model.c"), 6)
        expected = self.succeeds("grad", "model.c")
        for name, contents in {
            "BOM": SOURCE.encode("utf-8-sig"),
            "CRLF": SOURCE.replace("\n", "\r\n"),
            "CR": SOURCE.replace("\n", "\r"),
            "Latin-1": SOURCE.encode("latin-1"),
            "no last newline": SOURCE.rstrip(),
            "tabs": SOURCE.replace("    ", "\t"),
        }.items():
            with self.subTest(name):
                self.write("model.c", contents)
                self.assertEqual(self.succeeds("grad", "model.c"), expected)

    def test_utf16_is_named(self):
        self.write("wide.c", SOURCE.encode("utf-16"))
        self.fails(1, "UTF-16", "grad", "wide.c")

    def test_an_error_in_a_crlf_file_shows_its_line(self):
        self.write("bad.c", "double f(double x) {\r\n    return y;\r\n}\r\n")
        self.fails(1, r"bad.c:2:12: error: .*\n    return y;\n {11}\^", "grad", "bad.c")

    def test_odd_paths(self):
        for name in ("my files/a model.c", "mod\xe8le.c", "it's \"100%s\" $x.c", "./-dash.c",
                     "star*/*.c", "line\nbreak??/x\\.c", "no_suffix", "table.inc"):
            with self.subTest(name):
                self.write(name, SQUARE)
                self.assertEqual(self.slope_at_three(name), 6)

    def test_odd_header_name(self):
        self.succeeds("grad", "square.c", "--header", "2 d\xe9riv\xe9es.h")
        tools.must_run(tools.GCC, *tools.WARNINGS, "-fsyntax-only", "2 d\xe9riv\xe9es.h",
                       cwd=self.folder)

    def test_same_bytes_from_anywhere(self):
        kernel = tools.ROOT / "examples" / "kernels" / "gmm.c"
        self.write("elsewhere/gmm.c", kernel.read_bytes())
        text = self.succeeds("grad", kernel)
        self.assertNotIn(str(tools.ROOT), text)
        self.assertIn("gmm.c", text.splitlines()[0])
        for noise in ("1", "165"):
            environment = {**os.environ, "MALLOC_PERTURB_": noise, "LC_ALL": "C.UTF-8"}
            self.assertEqual(self.succeeds("grad", "elsewhere/gmm.c", env=environment), text)

    def test_deep_nesting(self):
        self.write("deep.c", "double square(double x) { return x" + " + x" * 5000 + "; }\n")
        self.assertEqual(self.slope_at_three("deep.c"), 5001)
