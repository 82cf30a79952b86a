"""That the patterns of sparse matrices are whole and tight, and that no later call loses an entry."""
import pattern_test
import tools


class Patterns(pattern_test.PatternTest):
    def test_models(self):
        self.check_models("models.c", flags=[])

    def test_changed_tables_and_state(self):
        self.generate("jacobian", "mesh.c", "--wrt", "mesh->position", "--out", "force", "--size",
                      "mesh->position[mesh->nodes]", "--size", "force[mesh->nodes]")
        printed = self.build_and_run("mesh.c", "-include", "failure.h", pattern_test.FOLDER / "mesh_main.c",
                                     "jacobian.c")
        self.assertEqual(printed, "called\n" * 4)

    def test_random_subscript_is_refused(self):
        self.write("m.c", "#include <stdlib.h>\nvoid f(int n, const double *x, double *y) {\n"
                   "    y[0] = x[rand() % n];\n}\n")
        result = self.run_adc("jacobian", "m.c", *pattern_test.ARRAYS, "--sparse", "csr")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"m\.c:3:\d+: error: the pattern depends on this call to 'rand'")

    def test_failed_assertion_stops_the_pattern(self):
        self.write("m.c", "#include <assert.h>\nvoid f(int n, const double *x, double *y) {\n"
                   "    assert(n > 2);\n    y[n - 3] = x[n - 1];\n}\n")
        self.write("main.c", '#include "jacobian.h"\n'
                   "int main(void) { return !f_jacobian_pattern(2, (double[2]){0}, (double[2]){0}); }\n")
        self.generate("jacobian", self.folder / "m.c", *pattern_test.ARRAYS)
        with self.assertRaisesRegex(tools.Failure, "m.c:3: the function stops the program here"):
            self.build_and_run(self.folder / "m.c", "main.c", "jacobian.c")
