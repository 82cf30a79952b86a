"""What `adc trace` refuses, what its output refuses at run time, and how a trace prints."""
import json
import subprocess

from cli import CliTest
import tools

PRELUDE = """#include <adc/trace.h>
#define NORMAL(address, mean) ADC_SAMPLE(adc_normal, adc_normal_logpdf, address, r, mean, 1)
#define FLIP(address) ADC_SAMPLE(adc_bernoulli, adc_bernoulli_logpdf, address, r, 0.5)
"""

MODEL = r"""typedef struct { float a[2]; } Pair;
typedef struct { char c; unsigned char u; } Mixed;
static double hidden(AdcRandom *r) { return NORMAL("h", 0); }
double (*chosen(void))(AdcRandom *) { return hidden; }
double through(AdcRandom *r, double (*prior)(AdcRandom *)) { return prior(r); }
double leaf(AdcRandom *r, Pair pair, Mixed mixed) { return NORMAL("x", pair.a[0] + mixed.c); }
long model(AdcRandom *r, int repeats) {
    for (int i = 0; i < repeats; i++)
        FLIP(ADC_AT("k", i / 2));
    ADC_OBSERVE(-1, adc_exponential_logpdf, "a \"\\\n\xe9 \xc3\xa9", 1);
    return (long)leaf(r, (Pair){{1, 0.25F}}, (Mixed){0, 255});
}
"""

MAIN = """#include "out.h"
#include <adc/trace.h>
double (*chosen(void))(AdcRandom *);
int main(int count, char **words) {
    AdcRandom r = adc_random_seed(1);
    AdcTrace *given = adc_trace_new(), *trace = adc_trace_new();
    ADC_SET(given, "k[0]", bool, true);
    ADC_SET(given, "leaf[0]/x", double, 3.1);
    const char *how = count > 1 ? words[1] : "";
    if (!strcmp(how, "size")) ADC_SET(given, "leaf[0]/x", float, 3);
    if (!strcmp(how, "type")) ADC_SET(given, "leaf[0]/x", long, 3);
    if (!strcmp(how, "call")) ADC_SET(given, "leaf[0]", int, 3);
    if (!strcmp(how, "hidden")) through_trace(&r, chosen(), NULL, trace);
    if (!strcmp(how, "range")) adc_gamma(&r, -1, 1);
    model_condition_grad(&r, strcmp(how, "twice") ? 1 : 2, NULL, given, trace);
    if (!strcmp(how, "again")) model_trace(&r, 1, NULL, trace);
    if (!strcmp(how, "discrete")) return ADC_GRADIENT(trace, "k[0]", bool);
    if (!strcmp(how, "missing")) return ADC_GET(trace, "k[0]/k", bool);
    adc_trace_print(trace, stdout);
}
"""


class Refusals(CliTest):
    def refuses(self, message, body, *words, before=""):
        self.write("m.c",
                   f"{PRELUDE}{before}\nvoid f(AdcRandom *r, int n, double *y) {{\n{body}\n}}")
        self.fails(1, "(?s)" + message, "trace", "m.c", "-f", "f", "-o", "out.c", *words)

    def test_types_that_disagree(self):
        start = "m.c:6:1: error: the sampler 'adc_{}' and the density 'adc_{}_logpdf' disagree: "
        for sampler, density, parameters, reason in (
                ("poisson", "exponential", "1", "the sampler gives 'int', but .* scores 'double'"),
                ("normal", "exponential", "0, 1",
                 "the sampler takes 3 parameters, and .* 1 before"),
                ("binomial", "categorical", "2, 1",
                 r"parameter 2 .* 'double \*', where .* 'double'")):
            self.refuses(start.format(sampler, density) + reason,
                         f'ADC_SAMPLE(adc_{sampler}, adc_{density}_logpdf, "x", r, {parameters});')
        self.refuses("m.c:6:1: error: the density 'abs' must be declared as 'double f",
                     'ADC_OBSERVE(1, abs, "x");')
        self.refuses("m.c:6:1: error: a trace cannot hold a choice that is or holds a pointer",
                     'ADC_SAMPLE(g, h, "x", 1);', before="int *g(int); double h(int, int *);")

    def test_addresses(self):
        self.refuses("m.c:7:8: error: the address 'x' is used twice.*m.c:6:1: note: it is first",
                     'NORMAL("x", 0);\nif (n) FLIP("x");')
        self.refuses(r"m.c:7:1: error: the address 'x' is used again .* ADC_AT\(\"x\", index\)",
                     'for (int i = 0; i < n; i++)\nNORMAL("x", 0);')
        self.refuses("m.c:6:1: error: the address 'a/b' holds a '/'", 'NORMAL("a/b", 0);')

    def test_gradients_by_the_wrong_thing(self):
        body = 'NORMAL("mean", 0);\nFLIP(ADC_AT("k", n));'
        self.refuses("m.c:7:1: error: --wrt: the choice 'k' is discrete", body, "--grad", "--wrt=k")
        self.refuses("m.c:7:1: error: --flat: the choice 'k' is discrete", body, "--flat")
        self.refuses("m.c:5:6: error: --wrt: 'maen' is neither a parameter of 'f' nor a choice"
                     ".*mean", body, "--grad", "--wrt=maen")
        self.refuses("m.c:6:1: error: --wrt: cannot tell whether this choice is 'a'",
                     'NORMAL(n ? "a" : "b", 0);', "--grad", "--wrt=a")

    def test_choices_that_are_not_fixed(self):
        start = "m.c:7:1: error: --flat needs a fixed set of choices, but "
        for head in ('if (NORMAL("x", 0) > 0)',
                     'if (NORMAL("x", 0) > 0) return;',
                     'if (adc_random_unit(r) > 0.5)',
                     'int rand(void); if (rand() & 1)',
                     'y[n] = NORMAL("x", 0); for (int i = 0; i < y[0]; i++) if (i == 3)',
                     'int k[9] = {0}; k[NORMAL("x", 0) > 0] = 1; if (k[n])',
                     'char s[9]; sprintf(s, "%g", NORMAL("x", 0)); if (*s == 45)'):
            self.refuses(start + "whether this one is made.*m.c:6:.* note: it depends on this",
                         f'{head}\nNORMAL("z", 0);', "--flat")
        self.refuses(start + "the address", 'int k = NORMAL("x", 0);\nNORMAL(ADC_AT("z", k), 0);',
                     "--flat")
        self.refuses(start + "whether", 'do n++; while (\nNORMAL(ADC_AT("z", n), 0) < 0);',
                     "--flat")
        self.refuses("m.c:4:.* whether this one is made", "g(r);", "--flat", "-O0",
                     before='void g(AdcRandom *r) { if (NORMAL("x", 0) > 0) g(r); }')

    def test_choices_that_would_be_missed(self):
        self.refuses("m.c:6:1: error: cannot trace the choices that 'g' makes when 'atexit'",
                     "atexit(g);", before='void g(void) { AdcRandom *r = 0; FLIP("k"); }')
        self.refuses("m.c:4:.* error: .*assembly.*m.c:6:1: note: in the call to 'g', which makes",
                     "g(r);", before='void g(AdcRandom *r) { FLIP("k"); __asm__("" : "+r"(r)); }')
        self.write("m.c", PRELUDE + 'void g(void);\nvoid f(AdcRandom *r) { FLIP("k"); g(); g(); }')
        warnings = self.run_adc("trace", "m.c").stderr
        self.assertRegex(warnings, "m.c:5:35: warning: no definition of 'g' is visible")
        self.assertEqual(warnings.count("warning"), 1)
        self.succeeds("trace", "m.c", "--const", "g")

    def test_requests(self):
        self.fails(1, "no function uses ADC_SAMPLE or ADC_OBSERVE", "trace", "square.c")
        self.refuses("m.c:5:6: error: 'f' reaches neither ADC_SAMPLE", "",
                     before='void g(AdcRandom *r) { FLIP("k"); }')
        self.fails(2, "need --grad or --flat", "trace", "square.c", "--wrt", "x")
        self.fails(2, "traces are kept on the heap", "trace", "square.c", "--freestanding")
        self.fails(2, "which a GPU has not", "trace", "square.c", "--target", "cuda")
        self.fails(2, "--flat does not apply to 'grad'", "grad", "square.c", "--flat")


class Running(CliTest):
    def build(self, *sources):
        tools.must_run(tools.GCC, "-std=c11", "-pedantic", *tools.WARNINGS,
                       f"-I{tools.ROOT / 'include'}", *sources, "-lm", "-o", "run", cwd=self.folder)

    def test_json_and_failures(self):
        self.write("m.c", PRELUDE + MODEL)
        self.write("main.c", MAIN)
        self.succeeds("trace", "m.c", "-f", "model,through", "--grad", "-o", "out.c", "--header",
                      "out.h")
        self.build("main.c", "m.c", "out.c")
        trace = json.loads(tools.must_run(self.folder / "run").stdout)
        leaf = trace["calls"].pop("leaf[0]")
        self.assertEqual(trace, {
            "function": "model", "arguments": {"r": "pointer", "repeats": 1},
            "choices": {"k[0]": {"value": True, "score": -0.6931471805599453}},
            "observations": {'a "\\\n\xe9 \xe9': {"value": -1, "score": "-inf"}},
            "calls": {}, "result": 3})
        self.assertEqual(leaf["arguments"], {"r": "pointer", "pair": [1, 0.25], "mixed": "00ff"})
        self.assertEqual((leaf["choices"]["x"]["value"], leaf["choices"]["x"]["gradient"]),
                         (3.1, -2.1))
        for how, message in (
                ("size", r"value at 'x' is of size 4 \(float\), but one of size 8 \(double\) is"),
                ("type", r"value at 'x' is of size 8 \(long\), but one of size 8 \(double\) is"),
                ("twice", r"the address 'k\[0\]' is used twice in one call of 'model'"),
                ("discrete", r"no gradient at 'k\[0\]': the choice is discrete"),
                ("again", "the trace for 'model' to fill is not empty"),
                ("call", r"cannot set 'leaf\[0\]': 'leaf\[0\]' is a call"),
                ("missing", r"no value at 'k\[0\]/k'"),
                ("range", "adc_gamma needs shape > 0"),
                ("hidden", ".c:8: a pointer may lead to the static function 'hidden'")):
            result = subprocess.run([self.folder / "run", how], capture_output=True, text=True,
                                    check=False, timeout=tools.TIMEOUT_SECONDS)
            self.assertNotEqual(result.returncode, 0, how)
            self.assertRegex(result.stderr, "^adc: .*" + message)

    def test_embedded_statics_and_other_commands(self):
        """Outside a trace a sample is its sampler, so `grad` differentiates the draw."""
        self.write("m.c", PRELUDE + """static AdcRandom generator, *const r = &generator;
            static double prior(double mean) { return NORMAL("x", mean); }
            double (*chosen)(double) = prior;
            double f(double mean) { return 2 * chosen(mean); }
            double g(AdcRandom *r, double mean) { return 3 * NORMAL("x", mean); }""")
        self.write("main.c", """#include "out.h"
            double g_grad(AdcRandom *, double, double *);
            int main(void) {
                AdcTrace *trace = adc_trace_new();
                AdcRandom random = {0};
                double d_mean = 0, result = f_trace(1, NULL, trace);
                g_grad(&random, 1, &d_mean);
                printf("%g %g", result / ADC_GET(trace, "prior[0]/x", double), d_mean);
            }""")
        self.succeeds("trace", "m.c", "-f", "f", "--embed", "-o", "out.c", "--header", "out.h")
        self.succeeds("grad", "m.c", "-f", "g", "-o", "grad.c", f"-I{tools.ROOT / 'include'}")
        self.build("main.c", "out.c", "grad.c")
        self.assertEqual(tools.must_run(self.folder / "run").stdout, "2 3")

    def test_sizes_work_arrays_and_checkpoints(self):
        self.write("m.c", PRELUDE + """void f(AdcRandom *r, int n, double *w) {
            double rate = NORMAL("rate", 0);
            w[0] = 1;
            for (int i = 0; i < n; i++)
                w[i % 2 == 0] = rate * w[i % 2];
            ADC_OBSERVE(0, adc_normal_logpdf, "y", w[n % 2], 1);
        }""")
        self.write("main.c", """#include "out.h"
            int main(void) {
                AdcTrace *given = adc_trace_new(), *trace = adc_trace_new();
                double w[2], rate = 1, d_rate = 0;
                ADC_SET(given, "rate", double, rate);
                f_condition_grad(NULL, 50, w, NULL, given, trace);
                f_log_density_grad(NULL, 50, w, &rate, &d_rate);
                printf("%g %g", ADC_GRADIENT(trace, "rate", double), d_rate);
            }""")
        self.succeeds("trace", "m.c", "--grad", "--flat", "--scratch", "w", "--size", "w[2]",
                      "--checkpoint", "m.c:7=3", "--verify", "-o", "out.c", "--header", "out.h")
        self.build("main.c", "out.c")
        self.assertEqual(tools.must_run(self.folder / "run").stdout, "-51 -51")

    def test_one_variant_serves_every_call(self):
        self.write("m.c", PRELUDE + 'double g(AdcRandom *r) { return NORMAL("x", 0); }\n'
                   "double f(AdcRandom *r) { return g(r) + g(r) + g(r); }")
        result = self.run_adc("trace", "m.c", "-f", "f", "-O0", "--explain")
        for variant in ("g_scored", "g_traced", "g_conditioned"):
            self.assertEqual(result.stderr.count(f"cache hit: '{variant}' is used again"), 2)
            self.assertEqual(result.stdout.count(f"static double {variant}("), 1)
