"""Each hint, when followed, gets past its error.

A row provokes an error. The test cuts each hint out of what adc has said, fills in the words in
capitals, does what the hint says, and expects adc to succeed.
"""
import re
import shlex
from typing import NamedTuple

from cli import CliTest


class Row(NamedTuple):
    source: str
    words: str
    hints: list  # Patterns for the text of the hints. Each is followed on its own.
    blanks: dict = None  # What a user would write for a word in capitals, or after a bare option.


SIZE = r"--size '\w+\[LENGTH\]'"
SCRATCH = r"--scratch \w+ " + SIZE
CONST = r"--const \w+(?: --embed)?"
LIKE = r"--rule like:\w+=\w+(?: --embed)?"
TOGETHER = r"(?<=the options to add are: ).*"
LENGTH = {"LENGTH": "n"}
SINE = {"FUNCTION": "sin"}

MATH = "#include <math.h>\n"
SQUARE = "double f(double x) { return x * x; }"
UNSEEN = MATH + "double g(double);\ndouble f(double x) { return x * g(x); }"
ASSEMBLY = MATH + """%s double g(double x) { __asm__(""); return x; }
    double f(double x) { return x * g(x); }"""
WORK = """double f(int n, const double *x, double *w) {
    for (int i = 0; i < n; i++) w[i] = x[i] * x[i];
    return w[n / 2] * w[0]; }"""
MAP = "void f(int n, const double *x, double *y) { for (int i = 0; i < n; i++) y[i] = x[i] * x[0]; }"
IN_PLACE = "void f(double x[2], double y[2]) { y[0] = x[0] * x[1]; y[1] = x[1]; }"
POINT = "struct p { double *v; };\ndouble f(struct p *p, double k) { return k * p->v[0]; }"
CALLBACK = """static double twice(double x) { return 2 * x; }
    double f(double (*g)(double), double x) { return g(x); }
    double use(void) { return f(twice, 1); }"""
STEPS = """double f(int n, double *u, double *v) {
    for (int t = 0; t < n; t++)
        for (int i = 1; i < n; i++) { u[i * i % n] *= v[i - 1]; v[i * i % n] += u[i]; }
    return u[0]; }"""
TAPED = """double f(int n, double x) { for (int i = 0; i < n; i++) x = x * x + 1; return x; }"""
ARRAY_RULE = """double g(const double *x);
    double g_jvp(const double *x, const double *d_x, double *d_return);
    double f(const double *x) { return g(x); }"""
RATES = """typedef struct { int *at; double rate, *flux; } Model;
    void f(int n, const double *y, double *ydot, void *data) {
        Model *m = data;
        for (int i = 0; i < n; i++) m->flux[m->at[i]] = m->rate * y[i] * y[i];
        for (int i = 0; i < n; i++) ydot[i] = m->flux[i]; }"""
KERNEL = """__global__ void f(const float *x, float *w, float *y) {
    int i = threadIdx.x; w[i] = x[i]; __syncthreads(); y[i] = w[0] * x[i]; }"""
MODEL = """#include <adc/trace.h>
    double f(AdcRandom *r, double m) {
        double x = ADC_SAMPLE(adc_normal, adc_normal_logpdf, "x", r, m, 1);
        %s
        return x; }"""

QUICK = {
    "no body": Row(UNSEEN + "double h(double, double *, double);", "grad f.c",
                   [CONST, LIKE, r"--rule vjp:\w+=\w+"], {**SINE, "RULE": "h"}),
    "refused body": Row(ASSEMBLY % "", "grad f.c -f f", [CONST, LIKE], SINE),
    "refused static body": Row(ASSEMBLY % "static", "grad f.c", [CONST, LIKE], SINE),
    "work array": Row(WORK, "grad f.c --wrt x", [r"--out \w+", SCRATCH], LENGTH),
    "work array of a Hessian": Row(WORK, "hessian f.c --wrt x --size x[n]", [SCRATCH], LENGTH),
    "no sizes": Row(MAP.replace("y[i] =", "y[i * i % n] =").replace("x[i]", "x[i * i % n]"),
                    "jacobian f.c", [TOGETHER], LENGTH),
    "static data": Row("static int calls;\ndouble f(double x) { return x * ++calls; }", "grad f.c",
                       ["--embed"]),
    "static callback": Row(CALLBACK, "grad f.c -f f", ["--embed"]),
    "work array behind void": Row(RATES, "jacobian f.c --wrt y --out ydot", [TOGETHER], LENGTH),
    "all at once": Row("""static int calls; double g(double), h(double);
        double f(int n, const double *x, double *w) {
            for (int i = 0; i < n; i++) w[i] = x[i] * g(x[i]) + h(x[0]) * ++calls;
            return w[n / 2]; }
        double rule(double, double *, double);""", "grad f.c --wrt x", [TOGETHER], {"RULE": "rule"}),
}

SLOW = {
    "weak body": Row("__attribute__((weak)) double g(double x) { return x; }\n"
                     "double f(double x) { return g(x); }", "grad f.c -f f", [LIKE]),
    "copy of a refused body": Row("""static int g(void) { __asm__(""); return 1; }
        double f(double x) { return x * g(); }""", "grad f.c", ["--embed"]),
    "text": Row("""#include <stdio.h>
        #include <stdlib.h>
        double f(double x) { char s[32]; sprintf(s, "%g", x); return x * strtod(s, 0); }""",
                "grad f.c", [CONST]),
    "kept pointer": Row("""void keep(double *); void run(void);
        double f(double x) { double v = 0; keep(&v); v = x; run(); return v * x; }""",
                        "grad f.c --const keep", [CONST]),
    "unseen allocator": Row("""#include <stdlib.h>
        void *take(size_t);
        double f(int n, double x) { double *w = take(8 * n); w[0] = x; return w[n / 2] * x; }""",
                            "grad f.c", [LIKE], {"FUNCTION": "malloc", "NAME": "take"}),
    "behind a global": Row("double *w;\ndouble f(int n, double x) { w[0] = x; return w[n] * x; }",
                           "grad f.c --wrt x", [r"--wrt \w+"]),
    "work array with a size": Row(WORK, "grad f.c --wrt x --size w[n]", [r"--scratch \w+"]),
    "work array of a Jacobian": Row(WORK, "jacobian f.c --wrt x --size x[n]", [SCRATCH], LENGTH),
    "work array of a product": Row(WORK, "hvp f.c --wrt x", [r"--out \w+", SCRATCH], LENGTH),
    "work array of a batch": Row(WORK, "batch f.c --grad --wrt x --uniform n --size x[n]",
                                 [SCRATCH], LENGTH),
    "work array of a kernel": Row(KERNEL, "grad f.cu --wrt x --out y", [r"--out \w+"]),
    "scratch for a kernel": Row(KERNEL, "grad f.cu --wrt x --out y --scratch w --size w[9]",
                                [r"--out \w+ in place of --scratch"]),
    "scratch without a size": Row(WORK.replace("w[i]", "w[i * i % n]"), "grad f.c --scratch w",
                                  [SIZE], LENGTH),
    "work array behind void, with a width": Row(RATES, "jvp f.c --wrt y --out ydot --width 2",
                                                [r"(?<=; add ).*"], LENGTH),
    "member of void": Row(RATES, "grad f.c --wrt data->rate --out ydot --size data->flux[n]",
                          ["--as '.*'"], {"TYPE": "Model"}),
    "member that is an output": Row("""struct s { double in, out; };
        void f(struct s *s) { s->out = s->in * s->in; }""", "grad f.c -f f --wrt s->in",
                                    ["--out"], {"--out": "s->out"}),
    "known by its address": Row("""static const struct k { int a; } one = {1};
        const struct k *get(void) { return &one; }
        double f(const struct k *k, double x) { return k == &one ? x : x * x; }""",
                                "grad f.c", ["--embed"]),
    "width of a struct": Row(POINT, "jvp f.c --width 2", ["--wrt"], {"--wrt": "k"}),
    "matrix of a struct": Row(POINT, "jacobian f.c --wrt p,k --size p[1]",
                              ["use jvp", "(?<=or )vjp"]),
    "no input": Row("void f(double x[1]) { x[0] *= x[0]; }", "jacobian f.c -f f --out x", ["--wrt"],
                    {"--wrt": "x"}),
    "global input": Row("double k;\ndouble f(void) { return k * k; }", "grad f.c -f f", ["--wrt"],
                        {"--wrt": "k"}),
    "no output": Row(MAP, "grad f.c --wrt x -f f", ["--out"], {"--out": "y"}),
    "Hessian of several values": Row("#include <complex.h>\ndouble complex f(double x) { return x * x * I; }",
                               "hessian f.c", ["use hvp"]),
    "name taken": Row(SQUARE + "\nint f_grad;", "grad f.c", ["--name"], {"--name": "slope"}),
    "one name for two": Row(SQUARE + SQUARE.replace(" f(", " g("), "grad f.c --name slope",
                            ["(?<= )-f"], {"-f": "g"}),
    "no external function": Row("static " + SQUARE, "grad f.c", ["(?<= )-f"], {"-f": "f"}),
    "private type in a header": Row("struct p { double a; };\ndouble f(struct p p) { return p.a; }",
                                    "grad f.c --header f.h", ["leave out --header"]),
    "kernel in C": Row(KERNEL, "grad f.cu --target c", ["--target cuda"]),
    "snapshots": Row(STEPS, "grad f.c --checkpoint f.c:2=3", [TOGETHER], LENGTH),
    "snapshots of members": Row("""struct s { int n; double *u, *v; }; double f(struct s *s, int n) {
        for (int t = 0; t < 9; t++) { double *w = s->u; s->v[t * t % n] = w[t] * w[0]; s->u = s->v; s->v = w; }
        return s->u[0]; }""", "grad f.c --checkpoint f.c:2=3", [TOGETHER], LENGTH),
    "constant that may change": Row("""void f(const double *c, double *y) { double u = 1;
        for (int t = 0; t < 50; t++) u *= u + c[t];
        y[(int)u] = u; }""", "grad f.c --checkpoint f.c:2=2", ["--size"], {"--size": "y[9]"}),
    "snapshots of a split": Row(STEPS, "vjp f.c --split --checkpoint f.c:2=3 --size u[n] --size v[n]",
                                ["--keep-arguments"]),
    "tape without a heap": Row(TAPED, "grad f.c --freestanding", ["(?<=tape: )jvp"]),
    "rule for one direction": Row(ARRAY_RULE, "jvp f.c --rule jvp:g=g_jvp --width 2", ["--width 1"]),
    "tape on a GPU": Row(TAPED, "grad f.c --target cuda", ["--workspace", "--bound"],
                         {"--bound": "8"}),
    "truncated call": Row(UNSEEN, "truncate f.c --to f16", [CONST]),
    "truncated static body": Row(ASSEMBLY % "static", "truncate f.c --to f16", [CONST]),
    "truncated callback": Row(CALLBACK, "truncate f.c -f f --to f16", ["--embed"]),
    "encoded global": Row("extern const double k;\ndouble f(double x) { return k * x; }",
                          "truncate f.c --to f16 --mode mem", ["--mode op"]),
    "encoded initial value": Row("double k = 2;\ndouble f(double x) { return k * x; }",
                                 "truncate f.c --to f16 --mode mem", ["--mode op"]),
    "choices that vary": Row(
        MODEL % 'if (x > 0) x = ADC_SAMPLE(adc_normal, adc_normal_logpdf, "y", r, m, 1);',
        "trace f.c --flat", ["--grad in place of --flat"]),
    "arguments for a check": Row(MAP.replace("x[i]", "x[i * i % n]"), "check f.c",
                                 [r"(?<=yet; add ).*"], {"LENGTH": "n", "VALUE": "3"}),
}


def without(words, option):
    """An option is taken to have an argument unless another option follows it."""
    at = words.index(option)
    has_argument = at + 1 < len(words) and not words[at + 1].startswith("-")
    return words[:at] + words[at + 1 + has_argument:]


def follow(words, hint, blanks):
    """The command line once the hint has been followed."""
    if command := re.fullmatch(r"(?:use )?(jvp|vjp|hvp)", hint):
        return [command[1], *words[1:]]
    if dropped := re.fullmatch(r"(.*?)(?:leave out|without| in place of) (\S+)", hint):
        return without(words, dropped[2]) + shlex.split(dropped[1])
    added = shlex.split(re.sub("[A-Z]{2,}", lambda blank: blanks[blank[0]], hint))
    if added[0] in ("--mode", "--target", "--width") and added[0] in words:
        words = without(words, added[0])
    return words + added + ([blanks[hint]] if hint in blanks else [])


class FollowsHints(CliTest):
    def follow_all(self, rows):
        for name, row in rows.items():
            with self.subTest(name):
                words = shlex.split(row.words)
                self.write(words[1], row.source + "\n")
                first = self.run_adc(*words)
                self.assertEqual(first.returncode, 1, first.stderr)
                said = "\n".join(re.findall(r"(?:error|note): (.*)", first.stderr))
                for pattern in row.hints:
                    self.assertRegex(said, pattern)
                    again = follow(words, re.search(pattern, said)[0], row.blanks or {})
                    second = self.run_adc(*again)
                    self.assertEqual(second.returncode, 0, f"{said}\n{again}\n{second.stderr}")


class Hints(FollowsHints):
    def test_common_hints(self):
        self.follow_all(QUICK)
