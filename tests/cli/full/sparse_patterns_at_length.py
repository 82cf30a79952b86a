"""The patterns of sparse matrices under sanitizers, through rules, and along long chains of operations."""
import pattern_test
import tools


class Patterns(pattern_test.PatternTest):
    def test_models(self):
        self.check_models("models.c")

    def test_rules(self):
        self.check_models("rule_models.c", "-lopenblas")

    def test_long_chains(self):
        for command in "jacobian", "hessian":
            self.generate(command, "long_chains.c", *pattern_test.ARRAYS,
                          *tools.entry_options(["two_sums", "trajectory", "early_return"]))
        self.build_and_run("long_chains.c", pattern_test.FOLDER / "long_chains_main.c", "jacobian.c",
                           "hessian.c", flags=[])
