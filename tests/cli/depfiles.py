"""--depfile names every file that was read, in words that Make and Ninja understand."""
import json
import os

import tools
from cli import SQUARE, CliTest

GRAD = ("grad", "square.c", "-o", "out.c", "--depfile", "out.d")
BUILD_FILES = {
    "make": ("Makefile", "out.c:\n\t{}\n-include out.d\n"),
    "ninja": ("build.ninja", "rule adc\n command = {}\n depfile = out.d\nbuild out.c: adc\n"),
}


class Depfiles(CliTest):
    def runs_adc(self, tool):
        return "--depfile" in tools.must_run(tool, cwd=self.folder).stdout

    def test_odd_paths(self):
        names = ["a b.h", "c$d.h", "e#f.h", "g:h.h", "\xe9 $(x)/i.h"]
        for tool, (file, text) in BUILD_FILES.items():
            self.write(file, text.format(f"'{tools.ADC}' {' '.join(GRAD)}"))
            self.write("square.c", "".join(f'#include "{name}"\n' for name in names) + SQUARE)
            headers = [self.write(name, "") for name in names]
            self.assertTrue(self.runs_adc(tool))
            for header in headers:
                with self.subTest(tool, header=header.name):
                    self.assertFalse(self.runs_adc(tool))
                    later = (self.folder / "out.c").stat().st_mtime + 1000
                    os.utime(header, (later, later))
                    self.assertTrue(self.runs_adc(tool))
                    os.utime(header, (1, 1))
            self.write("square.c", SQUARE)
            for header in headers:
                header.unlink()
            self.assertTrue(self.runs_adc(tool))
            (self.folder / "out.c").unlink()

    def test_every_file_once_and_only_real_ones(self):
        self.write("inner.h", "#include <math.h>\n")
        self.write("outer.h", '#include "inner.h"\n#include <adc/annotate.h>\n')
        self.write("forced.h", "")
        self.write("other.c", '#include "outer.h"\n')
        self.write("square.c", '#include "outer.h"\n' + SQUARE)
        self.write("compile_commands.json", json.dumps([
            {"directory": str(self.folder), "file": name, "arguments": ["cc", name]}
            for name in ("square.c", "other.c")]))
        self.succeeds(*GRAD, "other.c", "--header", "out.h", "-p", ".", "--", "-include", "forced.h")
        targets, rest = self.read("out.d").split("\n\n")[0].split(":")
        paths = rest.replace("\\", "").split()
        self.assertEqual(targets, "out.c out.h")
        self.assertEqual(len(paths), len(set(paths)))
        self.assertTrue(all((self.folder / path).exists() for path in paths))
        self.assertLessEqual({"square.c", "other.c", "inner.h", "outer.h", "forced.h", "math.h",
                              "compile_commands.json"}, set(map(os.path.basename, paths)))

    def test_an_output_does_not_depend_on_itself(self):
        self.write("square.c", f'#include "out.h"\n{SQUARE}'
                   "int main(void) { double d = 0; square_grad(3, &d); return d != 6; }\n")
        for words, sources in (([], ["square.c"]), (["--embed"], [])):
            for _ in range(2):
                self.succeeds(*GRAD, "--header", "out.h", *words)
                self.assertEqual(self.read("out.d").count("out.h"), 1)
                tools.must_run(tools.GCC, "out.c", *sources, cwd=self.folder)
                tools.must_run(self.folder / "a.out")
            (self.folder / "out.h").unlink()

    def test_an_included_file_is_never_overwritten(self):
        self.write("mine.h", "// Precious.\n")
        self.write("square.c", '#include "mine.h"\n' + SQUARE)
        for words in (["-o", "mine.h"], ["--header", "mine.h"], ["-o", "o.c", "--depfile", "mine.h"]):
            self.fails(1, "would overwrite the input '.*mine.h'", "grad", "square.c", *words)

    def test_all_outputs_or_none(self):
        self.fails(1, "cannot write 'no/out.d'", *GRAD[:-1], "no/out.d")
        self.fails(1, "cannot write '/dev/full': No space", *GRAD, "--header", "/dev/full")
        self.write("a\nb.c", SQUARE)
        self.fails(1, "(?s)--depfile cannot name .* line break", "grad", "a\nb.c", *GRAD[2:])

    def test_wrong_usage(self):
        self.fails(2, "--depfile needs -o", "grad", "square.c", "--depfile", "out.d")
        self.fails(2, "-o and --depfile name the same file", *GRAD[:-1], "./out.c")
        self.fails(2, "would overwrite the input", *GRAD[:-1], "square.c")
