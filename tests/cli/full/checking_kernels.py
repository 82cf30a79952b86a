"""`adc check` passes every example kernel, at its small size."""
import json

from benchmarks import KERNELS, Benchmark
from cli import CliTest


class Kernels(CliTest):
    def test_every_kernel(self):
        self.assertTrue(KERNELS)
        for kernel in KERNELS:
            benchmark, words = Benchmark(kernel), []
            integers = benchmark.integers(is_small=True)
            for name, number in integers.items():
                words += ["--set", f"{name}={number}"]
            for name, length in benchmark.lengths(integers).items():
                words += ["--size", f"{name}[{length}]"]
            with self.subTest(kernel.name):
                result = self.run_adc("check", kernel, "--json", *words)
                self.assertEqual(result.returncode, 0, result.stderr)
                found = json.loads(result.stdout)["functions"][0]
                self.assertLess(found["unsure"], found["components"])
                self.assertLess(found["reverse_forward"]["error"], 1e-8)
