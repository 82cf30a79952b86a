"""What adc says about --const, --rule, --size, --scratch, --wrt GLOBAL and annotations."""
from cli import SQUARE, CliTest

WORK = """double work(int n, double x, double *w) {
    w[0] = x;
    for (int i = 1; i < n; i++) w[i] = w[i - 1] * x;
    return w[n - 1];
}
"""
RULED = """double g(double), h(double, double, double *), k(double, double, double *);
void scale(double *), scale_vjp(double *, double *), scale_jvp(double *, const double *);
struct pair { double a, b; }; double first(struct pair);
double f(double *x) {
    scale(x);
    return *x;
}
"""
ANNOTATE = "#include <adc/annotate.h>\n"


class Sizes(CliTest):
    def refuses(self, status, message, *words):
        self.write("work.c", WORK)
        self.fails(status, message, "grad", "work.c", *words)

    def test_the_text_stays_one_expression(self):
        for size in ["w[n]; } int g() { return 0 [1]", "w[n) + (1]", "w[n /* ]", "w[n // ]",
                     "w[({ 1; })]", "w[(<% n %>)]", "w[n\n#error\n]", 'w[_Pragma("x") n]',
                     "w[n]+1"]:
            self.refuses(2, r"(?s)--size 'w\[.*': the length must be one C expression",
                         "--size", size)
        for size in ["w[n++]", "w[n = 2]", "w[n <<= 1]"]:
            self.refuses(2, "must not change anything", "--size", size)
        for size in ["w[n][n]", "w[n, 2]"]:
            self.refuses(2, "give one length", "--size", size)
        for size in ["w", "[n]", "w[ ]"]:
            self.refuses(2, r"is not of the form NAME\[LENGTH\]", "--size", size)
        self.refuses(2, "a bracket is not closed", "--size", "w[(n]")
        self.refuses(2, "'w' already has a size", "--size", "w[1]", "--size", "w[2]")

    def test_what_clang_rejects_is_quoted(self):
        for size, words in [("w[m]", "use of undeclared identifier 'm'"),
                            ("w[n *]", "expected expression"), ("w[x]", ".* not an integer"),
                            ("x[n]", "'x' is not a pointer"), ("v[n]", "'v' is not a parameter")]:
            self.refuses(1, rf"work.c:1:8: error: --size '{size[0]}\[.*\]': {words}",
                         "-f", "work", "--size", size)

    def test_comparisons_and_characters(self):
        self.write("work.c", WORK.rstrip() + " // No final newline.")
        self.succeeds("grad", "work.c", "--scratch", "w", "--size", "w[n == 'N' || n <= 1 ? 1 : n]")

    def test_a_size_that_suits_only_some_functions(self):
        self.write("work.c", "double other(double *w, double x) { return *w * x; }\n" + WORK)
        result = self.run_adc("grad", "work.c", "--size", "w[n]", "--scratch", "w")
        self.assertRegex(result.stderr, "work.c:1:8: warning: skipping 'other': --size")
        self.assertIn("work_grad(int n, double x, double *d_x, double *w)", result.stdout)

    def test_scratch(self):
        work = ["-f", "work", "--scratch"]
        self.refuses(1, "work.c:1:8: error: --scratch: 'w' has no size", *work, "w")
        self.refuses(1, "'x' is not an array of floating data", *work, "x")
        self.refuses(1, "--scratch 'v': 'v' is not a parameter", *work, "v")
        self.refuses(1, "'w' is also an input", *work, "w", "--size", "w[n]", "--wrt", "w")


class Rules(CliTest):
    def refuses(self, message, *words, source=RULED, status=1):
        self.write("f.c", source)
        self.fails(status, message, "grad", "f.c", "-f", "f", *words)

    def test_bad_names(self):
        for rule in ["g=h", "jvp:g", "hvp:g=h", "jvp:g=h()"]:
            self.refuses("is not jvp:G=H", "--rule", rule, status=2)
        self.refuses("--rule 'jvp:g=z': no function is named 'z'", "--rule", "jvp:g=z")
        self.refuses("--rule 'jvp:z=h': no function is named 'z'", "--rule", "jvp:z=h")
        self.refuses("f.c:1:8: .*'g' cannot stand for its own", "--rule", "like:g=g")
        for name in ["z", "pair.c", "x"]:
            self.refuses(f"--const '{name}': no function, global or type.member", "--const", name)

    def test_bad_signatures(self):
        self.refuses("f.c:1:19: .*'h' does not have the signature that 'adc vjp' gives 'g'",
                     "--rule", "vjp:g=h")
        self.refuses("f.c:3:.*'first' cannot have a rule", "--rule", "vjp:first=h")
        self.refuses("f.c:1:19: .*'h' does not have the signature of 'g'", "--rule", "like:g=h")
        self.refuses("f.c:1:8: .*no function named 'pow' takes the arguments of 'g'",
                     "--rule", "like:g=pow")
        self.refuses("f.c:5:5: .*'scale' needs a vjp rule", "--rule", "jvp:scale=scale_jvp",
                     "--size", "x[1]")

    def test_one_derivative_each(self):
        self.refuses("'g' is given more than one derivative", "--rule", "jvp:g=h,jvp:g=k")
        self.refuses("by --const 'g' and by --rule 'jvp:g=h'", "--rule", "jvp:g=h", "--const", "g")

    def test_naming_what_is_unused_is_harmless(self):
        self.write("square.c", RULED.partition("double f(")[0] + "extern double z;\n" + SQUARE)
        self.assertEqual(self.slope_at_three("square.c", "--const", "z,first,pair.a", "--rule",
                                             "jvp:g=h,jvp:g=h,jvp:scale=scale_jvp"), 6)

    def test_a_rule_needs_the_original_inputs(self):
        self.refuses("f.c:5:5: .*the memory of argument 1 may have changed(?s:.*)--size",
                     "--rule", "vjp:scale=scale_vjp")
        source = ("double k;\ndouble g(double x) { return k * x; }\n"
                  "double h(double, double, double *);\ndouble f(double x) {\n%s\n}\n")
        self.refuses("f.c:5:.*uses 'k', which may have changed when the rule runs", "--rule",
                     "jvp:g=h", source=source % "x = g(x); k = 0; return x;")
        self.refuses("f.c:5:.*uses 'k', which depends on the inputs", "--rule", "jvp:g=h",
                     source=source % "k = x; return g(2);")
        self.refuses("f.c:5:.*uses 'k', which it may write and other code reads", "--rule",
                     "jvp:g=h", source=source.replace("k * x", "k = x") % "g(x); return k;")
        self.write("f.c", source % "k = 2; return g(x);")
        self.succeeds("grad", "f.c", "-f", "f", "--rule", "jvp:g=h")

    def test_a_rule_that_cannot_run_again_asks_for_a_split_one(self):
        self.refuses("f.c:5:5: (?s:.*)--rule split:scale=NAME", "--rule", "vjp:scale=scale_vjp")
        source = ("double k, h(double, double *, double);\ndouble g(double x) { return k * x; }\n"
                  "double f(double x) { x = g(x); k = 0; return x; }\n")
        self.refuses("f.c:3:(?s:.*)--rule split:g=NAME", "--rule", "vjp:g=h", source=source)

    def test_bad_split_rules(self):
        parts = ["void s_forward(double *, double *, void **);", "void s_reverse(void *);",
                 "void s_free(void *);"]
        for line, words in enumerate([r"\(double \*\w+, double \*d_\w+, void \*\*tape\)",
                                      r"\(void \*tape\)", r"\(void \*tape\)"]):
            name = parts[line].split()[1].partition("(")[0]
            for part, message in [
                    ("", f"no function is named '{name}'"),
                    (parts[line].replace("void s", "int s"),
                     f"(?s)f.c:{line + 1}:5: .*'{name}' .* gives 'scale'.*as: void {name}{words}")]:
                source = "\n".join([*parts[:line], part, *parts[line + 1:], RULED])
                self.refuses(message, "--rule", "split:scale=s", source=source)
        self.refuses("f.c:2:1: error: ADC_SPLIT_OF goes in front of a function named NAME_forward",
                     source=f"{ANNOTATE}ADC_SPLIT_OF(g) void s(void);\n{RULED}")

    def test_split_output_with_a_split_rule_is_final(self):
        self.write("f.c", RULED + "void s_forward(double *, double *, void **), s_reverse(void *), "
                                  "s_free(void *);\n")
        self.succeeds("vjp", "f.c", "--split", "--rule", "split:scale=s", "-o", "vjp.c")
        self.succeeds("lower", "vjp.c", "-f", "f_vjp_forward")
        self.fails(1, r"vjp.c:\d+:\d+: error: a split derivative that uses a split rule cannot",
                   "jvp", "vjp.c", "-f", "f_vjp_forward", "--const", "s_forward")

    def test_second_derivatives_need_the_body_of_a_rule(self):
        self.write("f.c", "double g(double), h(double, double, double *);\n"
                          "double f(double x) {\n    return g(x);\n}\n")
        self.fails(1, "f.c:3:12: error: cannot differentiate call to 'h'", "hvp", "f.c", "-f", "f",
                   "--rule", "jvp:g=h")

    def test_a_constant_that_may_overwrite(self):
        self.write("f.c", RULED)
        result = self.run_adc("grad", "f.c", "--const", "scale")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "f.c:5:5: warning: the constant function 'scale' may over")
        self.write("f.c", RULED.replace("scale(double *)", "scale(const double *)"))
        self.succeeds("grad", "f.c", "--const", "scale")

    def test_globals_as_inputs(self):
        for declaration, words in [("int g;", "holds no floating data"),
                                   ("const double g = 1;", "is const"),
                                   ("extern double g[];", "the size of 'g' is not known"),
                                   ("double g, d_g;", "'d_g' is the name of the shadow")]:
            self.refuses(f"f.c:1:.*{words}", "--wrt", "g",
                         source=declaration + "\ndouble f(void) { return *(char *)&g; }\n")

    def test_bad_annotations(self):
        for text, words in [
                ("void g(ADC_CONST int x);", "ADC_CONST goes in front of a function, a member"),
                ("ADC_LIKE(exp) double g;", "ADC_LIKE goes in front of a function"),
                ("ADC_JVP_OF(z) double g(void);", "ADC_JVP_OF: no function is named 'z'"),
                ("ADC_SCRATCH(w)", "ADC_SCRATCH: the definition of 'f' has no parameter 'w'"),
                ("ADC_SIZE(x, n)", "ADC_SIZE: use of undeclared identifier 'n'"),
                ("ADC_SIZE(x, 1; 2)", "ADC_SIZE: the length must be one C expression")]:
            self.refuses(f"f.c:2:\\d+: error: {words}",
                         source=f"{ANNOTATE}{text}\ndouble f(double *x) {{ return *x; }}\n")

    def test_an_annotation_means_its_own_static(self):
        shared = "static double g(double x) { return x; }\n"
        self.write("a.c", ANNOTATE + "ADC_CONST " + shared + "double a(double x) { return g(x); }")
        self.write("b.c", shared + "double a(double);\ndouble b(double x) { return a(x) * g(x); }")
        self.assertEqual(self.slope_at_three("a.c", "b.c", "-f", "b", name="b"), 3)
