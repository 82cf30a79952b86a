"""`adc check` passes every example kernel, at the size that the benchmark gives it."""
import json

import tools
from cli import CliTest


class Kernels(CliTest):
    def test_every_kernel(self):
        kernels = sorted((tools.ROOT / "examples" / "kernels").glob("*.c"))
        self.assertTrue(kernels)
        for kernel in kernels:
            words = []
            for pair in dict(tools.directives(kernel))["size"].split():
                name, number = pair.split("=")
                is_array = name in ("x", "data")
                words += ["--size", f"{name}[{number}]"] if is_array else ["--set", pair]
            with self.subTest(kernel.name):
                report = json.loads(self.succeeds("check", kernel, "--json", *words))
                found = report["functions"][0]
                self.assertLess(found["unsure"], found["components"])
                self.assertLess(found["reverse_forward"]["error"], 1e-8)
