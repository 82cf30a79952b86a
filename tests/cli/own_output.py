"""What adc takes for one of its own helpers, and what it does not."""
from cli import CliTest
import tools

TAPED = """double f(double x, int n) {
    for (int i = 0; i < n; i++) x *= x;
    return x;
}
"""


class Helpers(CliTest):
    def gradient(self):
        self.write("f.c", TAPED)
        return self.run_adc("grad", "f.c").stdout

    def test_a_name_alone_is_not_a_helper(self):
        self.write("square.c", """typedef struct { double room; } adc_tape;
#define ADC_FAIL(x) ((void)(x))
static double adc_strong_mul(double x, double y) { return x * y * y; }
static void adc_clear(adc_tape *tape) { tape->room *= 2; }
double square(double x) {
    adc_tape tape = {x};
    adc_clear(&tape);
    ADC_FAIL("nothing");
    return adc_strong_mul(tape.room, x);
}
""")
        self.assertEqual(self.slope_at_three("square.c"), 54)

    def test_output_may_be_reformatted(self):
        text = self.gradient()
        self.write("grad.c", text)
        self.write("other.c", text.partition("\n")[2].replace("    ", "\t").replace(" {", "\n{")
                   .replace("\n", "\r\n"))
        first, second = (self.run_adc("ir", name, "-f", "f_grad").stdout
                         for name in ("grad.c", "other.c"))
        self.assertIn("tape_take", first)
        self.assertEqual(first, second)

    def test_an_edited_helper(self):
        self.write("grad.c", self.gradient().replace("is too large", "is huge"))
        self.fails(1, r"grad.c:\d+:\d+: error: the helper 'adc_take' was edited(?s:.*)generate that",
                   "jvp", "grad.c", "-f", "f_grad")

    def test_a_tape_is_only_for_the_helpers(self):
        text = self.gradient()
        line = text.count("\n") + 1
        for body, words in [
                ("return t.room * x;", "an 'adc_tape' can only be handed to adc's helpers"),
                ("return (&t)->room * x;", "an 'adc_tape' can only be handed to adc's helpers"),
                ("return *(double *)adc_take(&t, 1, 8);", "the type of what is taken from the tape"),
                ("adc_grow(&t, 8); return x;", "calls to adc's helper 'adc_grow' cannot be")]:
            self.write("g.c", f"{text}double g(double x) {{ adc_tape t = {{0}}; {body} }}\n")
            self.fails(1, rf"g.c:{line}:\d+: error: {words}", "jvp", "g.c", "-f", "g")

    def test_levels_that_hold_addresses_of_members(self):
        tree = str(tools.ROOT / "tests" / "cases" / "memory_tree.c")
        self.succeeds("grad", tree, "-f", "f", "-o", "tree_grad.c")
        self.assertIn("f_grad_vjp(", self.succeeds("vjp", "tree_grad.c", tree, "-f", "f_grad"))
