"""Which loops --explain says are fused."""

import tools
from cli import CliTest


class Fusing(CliTest):
    def remarks(self, parameters, cell, inner="j < m"):
        self.write("rows.c", f"""#include <math.h>
            #include <stddef.h>
            void rows({parameters}, const double *restrict x) {{
                for (int i = 0; i < 50; i++)
                    for (int j = 0; {inner}; j++)
                        {cell} = sin(x[i] * x[j]);
            }}""")
        result = self.run_adc("vjp", "rows.c", "--explain")
        self.assertEqual(result.returncode, 0, result.stderr)
        return [line.split("remark: ")[1] for line in result.stderr.splitlines() if "fused" in line]

    def test_rows_however_they_are_spelled(self):
        flat, square = "int m, int ld, double *restrict y", "int m, double y[restrict 64][64]"
        for nest in [(flat, "y[i * m + j]"), (flat, "y[i * m + (m - 1 - j)]"), (flat, "y[i * ld + j]"),
                     ("int m, size_t ld, double *restrict y", "y[i * ld + j]"),
                     (square, "y[i][j]"), (square, "y[i][j]", "j < 64")]:
            self.assertEqual(self.remarks(*nest), ["loop fused with its reverse"] * 2, nest)

    def test_rows_that_overlap(self):
        self.assertEqual(self.remarks("int m, double *restrict y", "y[i * m + j]", "j <= m"),
                         ["loop not fused: 'y' may pass values between iterations"])

    def test_calls_whose_results_are_used_under_branches(self):
        source = tools.ROOT / "tests" / "cases" / "call_result_under_branch.c"
        result = self.run_adc("grad", source, "-f", "f", "--explain")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("call fused", result.stderr)
        self.assertNotIn("not fused", result.stderr)
        self.assertNotIn("adc_take", result.stdout)
