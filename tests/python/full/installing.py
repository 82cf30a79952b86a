"""pip builds a wheel from a git URL, and that works in an environment with nothing else."""

import os
import shutil
import sys

import tools
from cli import CliTest

SCRIPT = """import adc, sys
assert adc.load("annotated.c", "f").value_and_grad([3, 4])[1].tolist() == [4, 3]
assert not {"scipy", "pycparser"} & set(sys.modules)
"""


class Installing(CliTest):
    def setUp(self):
        super().setUp()
        self.origin = self.folder / "origin"
        for name in ("cmake", "include", "src"):
            shutil.copytree(tools.ROOT / name, self.origin / name)
        for name in ("CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml", ".gitignore"):
            shutil.copy(tools.ROOT / name, self.origin)
        self.environment = {name: value for name, value in os.environ.items() if name != "ADC"}
        self.environment.update(
            ADC_CACHE=str(self.folder / "cache"), CFLAGS="-O0", SKBUILD_CMAKE_BUILD_TYPE="None"
        )
        tools.TIMEOUT_SECONDS = 1200

    def run_here(self, *command, run=tools.must_run):
        return run(*command, cwd=self.folder, env=self.environment)

    def test_a_wheel_from_git(self):
        git = [
            "git",
            "-C",
            self.origin,
            "-c",
            "user.name=adc",
            "-c",
            "user.email=adc@example.invalid",
        ]
        for words in ["init", "-q"], ["add", "-A"], ["commit", "-qm", "adc"]:
            self.run_here(*git, *words)
        pip = [sys.executable, "-m", "pip"]
        self.run_here(*pip, "wheel", "--no-deps", "--no-cache-dir", f"git+file://{self.origin}")
        shutil.rmtree(self.origin)
        self.run_here(sys.executable, "-m", "venv", "--without-pip", "my env")
        self.run_here(
            *pip,
            "--python",
            "my env/bin/python",
            "install",
            "--no-compile",
            *self.folder.glob("adc-*.whl"),
        )
        self.write(
            "annotated.c",
            """#include <adc/annotate.h>
            ADC_SIZE(x, n) double f(int n, const double *x) { return x[0] * x[n - 1]; }""",
        )
        self.run_here(self.folder / "my env/bin/python", "-c", SCRIPT)
        self.assertEqual(
            self.run_here(self.folder / "my env/bin/adc", "--version").stdout,
            self.succeeds("--version"),
        )

    def test_a_checkout_without_libclang(self):
        result = self.run_here(
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "--no-deps",
            self.origin,
            f"--config-settings=cmake.define.ADC_LLVM_DIR={self.folder}",
            run=tools.run,
        )
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"libclang-\d+-dev")
