"""The example recovers its rates and draws its plot."""

import sys

import numpy

import tools
from loaded import LoadedTest


class Example(LoadedTest):
    def test_predator_prey(self):
        script = tools.ROOT / "examples" / "predator_prey_fit.py"
        lines = tools.must_run(sys.executable, script, cwd=self.folder).stdout.splitlines()
        fitted, true = (numpy.array(line.split()[2:], float) for line in lines)
        numpy.testing.assert_allclose(fitted, true, rtol=0.1)
        self.assertEqual((self.folder / "fit.png").read_bytes()[1:4], b"PNG")
