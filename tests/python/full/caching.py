"""A build is used again until anything that it has read changes."""

import os
import shlex
import subprocess
import sys
import unittest.mock

import tools
from loaded import LoadedTest, adc

FOLDER = "a b $c #d; 'e'"


class Caching(LoadedTest):
    def setUp(self):
        super().setUp()
        self.source = self.write(
            f"{FOLDER}/f.c", '#include "k.h"\ndouble f(double x) { return K * x; }'
        )
        self.write(f"{FOLDER}/k.h", "#ifndef K\n#define K 2\n#endif\n")
        self.use_compiler("")

    def use_compiler(self, flags):
        log = shlex.quote(str(self.folder / "log"))
        script = self.write(
            "my cc", f'#!/bin/sh\necho >>{log}\nexec {tools.GCC} "$@" -O0 {flags}\n'
        )
        script.chmod(0o755)
        self.write("log", "")
        patch = unittest.mock.patch.dict(
            os.environ, CC=shlex.quote(str(script)), ADC_CACHE=str(self.folder / FOLDER / "cache")
        )
        patch.start()
        self.addCleanup(patch.stop)

    def test_what_a_build_depends_on(self):
        first = adc.load(self.source, "f")
        runs = self.read("log")
        os.utime(self.source)
        self.assertEqual((adc.load(self.source, "f")(1), self.read("log")), (2, runs))
        self.write(f"{FOLDER}/k.h", "#ifndef K\n#define K 3\n#endif\n")
        self.assertEqual((adc.load(self.source, "f")(1), first(1)), (3, 2))
        self.raises(adc.Error, "changed since adc.load", first.grad, 1)
        self.assertEqual(adc.load(self.source, "f", flags=['-DK=sizeof "$(a) b"'])(1), 7)
        self.use_compiler("-no-such-option")
        self.raises(adc.Error, "no-such-option", adc.load, self.source, "f")
        os.environ["CC"] = "no-such-compiler"
        self.raises(adc.Error, "no C compiler named", adc.load, self.source, "f")

    def test_an_object_and_several_files(self):
        files = [
            self.write(
                "f.c", "int k(void); double g(double);double f(double x) { return k() * g(x); }"
            ),
            self.write(
                "g.c",
                "int absent(void); double g(double x) { return x * x; }"
                "int main(void) { return absent(); }",
            ),
        ]
        self.raises(adc.Error, "undefined.*k", adc.load, files, "f")
        for k in 2, 3:
            self.write("k.c", f"int k(void) {{ return {k}; }}")
            tools.must_run(tools.GCC, "-c", "-fPIC", "k.c", cwd=self.folder)
            self.assertEqual(adc.load(files, "f", flags=[self.folder / "k.o"])(5), 25 * k)

    def test_a_shared_library_and_other_flags(self):
        source = self.write("f.c", "int k(void); double f(double x) { return k() * x; }")
        self.write("a, b/k.c", "int k(void) { return 3; }")
        folder = os.path.relpath(self.folder / "a, b")
        tools.must_run(tools.GCC, "-shared", "-fPIC", "k.c", "-o", "libk.so", cwd=folder)
        strict = ["-Ofast", "-ffast-math", "-std=c99", "-pedantic", "-Werror"]
        for flags in [f"-L{folder}", "-lk"], [f"{folder}/libk.so", *strict]:
            self.assertEqual(adc.load(source, "f", flags=flags)(2), 6)
        self.assertGreater(sys.float_info.min / 2 * 2**60, 1e-300)  # Subnormals are not flushed.

    def test_a_damaged_cache(self):
        script = "import adc, sys; assert adc.load(sys.argv[1], 'f')(4) == 8"
        tools.must_run(sys.executable, "-c", script, self.source)
        for library in self.folder.rglob("library.so"):
            os.truncate(library, 5000)
        for path in list(self.folder.rglob("object.o")):
            path.unlink()
        tools.must_run(sys.executable, "-c", script, self.source)

    def test_processes_at_once(self):
        script = (
            "import adc, pickle, sys\n"
            "assert pickle.loads(pickle.dumps(adc.load(sys.argv[1], 'f')))(4) == 8"
        )
        processes = [
            subprocess.Popen([sys.executable, "-c", script, self.source]) for _ in range(3)
        ]
        self.assertEqual([process.wait() for process in processes], [0] * 3)
        self.assertFalse(list(self.folder.rglob("draft-*")))

    def test_options_and_warnings(self):
        source = """static double count;
            double noise(double x) { return 100 * x; }
            double f(double x) { return ++count * x + noise(x); }"""
        f = self.load(source, "f", const=["noise"])  # It has to be embedded.
        self.assertEqual([f.value_and_grad(2), f.value_and_grad(2)], [(202, 1), (204, 2)])
        with self.assertWarnsRegex(adc.BuildWarning, "remark"):
            self.load("double f(double x) { return x * x; }", "f", explain=True).grad(1)
