"""What the tests of tests/builds share: a copy of adc that was installed and then moved."""
import os
import shutil
import time

import tools
from cli import CliTest

BUILD = tools.ADC.parent
FORCES = "energy 14, forces 2 2 -6\n"


class InstalledTest(CliTest):
    """Runs commands in a folder of its own, with that copy where tools look for one."""

    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "moved"
        tools.must_run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        (self.folder / "first").rename(self.prefix)
        self.work = self.folder / "my project"
        self.work.mkdir()
        self.environment = {name: value for name, value in os.environ.items() if name != "ADC"}
        self.environment.update(PATH=f"{self.prefix / 'bin'}:{os.environ['PATH']}", MAKEFLAGS="",
                                PKG_CONFIG_PATH=str(next(self.prefix.rglob("pkgconfig"))))

    def shell(self, line):
        return tools.must_run("bash", "-ec", line, cwd=self.work, env=self.environment).stdout

    def put(self, name, text):
        self.write(self.work / name, text)

    def copy_example(self):
        shutil.copytree(tools.ROOT / "examples" / "project", self.work, dirs_exist_ok=True)

    def edit(self, name, old, new):
        text = (self.work / name).read_text()
        self.assertIn(old, text)
        time.sleep(0.02)  # Longer than a tick of the file system's clock.
        self.put(name, text.replace(old, new))

    def products(self):
        return {path: path.stat().st_mtime_ns for path in self.work.rglob("*")
                if path.suffix in (".c", ".h", ".o")}

    def assert_nothing_to_do(self, build):
        before = self.products()
        self.shell(build)
        self.assertEqual(self.products(), before)

    def assert_example_follows_its_header(self, build, program):
        self.shell(build)
        self.assertEqual(self.shell(program), FORCES)
        self.assert_nothing_to_do(build)
        self.edit("include/spring.h", "STIFFNESS 2.0", "STIFFNESS 4.0")
        self.shell(build)
        self.assertEqual(self.shell(program), "energy 28, forces 4 4 -12\n")
        self.assert_nothing_to_do(build)
