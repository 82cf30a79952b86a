"""A library's own function as the entry, on an object whose method the caller has chosen."""
import re
import shlex

import tools
from cli import CliTest

HEADER = """#include <stdlib.h>
    typedef struct { void (*rate)(const double *y, double *dy, void *data); void *data; } System;
    typedef struct {
        void *(*make)(int n);
        void (*step)(void *state, int n, double *y, const System *system);
    } Method;
    typedef struct { const Method *method; int n; void *state; const System *system; } Solver;
    extern const Method *euler, *midpoint, *implicit;
    void advance(Solver *s, int steps, double *y);
    """
METHOD = """#include "lib.h"
    typedef struct { %(members)s } %(name)s_state;
    static void *make(int n) {
        %(name)s_state *s = calloc(1, sizeof *s);
        %(make)s
        return s;
    }
    static void step(void *state, int n, double *y, const System *system) {
        %(name)s_state *s = state;
        system->rate(y, s->k, system->data);
        %(step)s
        for (int i = 0; i < n; i++) y[i] += 0.1 * s->k[i];
    }
    static const Method table = {make, step};
    const Method *%(name)s = &table;
    """
MAKE_K = "s->k = calloc(n, sizeof(double));"
LIBRARY = {
    "lib.h": HEADER,
    "advance.c": """#include "lib.h"
        void advance(Solver *s, int steps, double *y) {
            while (steps-- > 0) s->method->step(s->state, s->n, y, s->system);
        }""",
    "euler.c": METHOD % {"name": "euler", "members": "double *k, *unused;", "make": MAKE_K, "step": ""},
    "midpoint.c": METHOD % {
        "name": "midpoint", "members": "double *half, *k;",
        "make": MAKE_K + "s->half = calloc(n, sizeof(double));",
        "step": """for (int i = 0; i < n; i++) s->half[i] = y[i] + 0.05 * s->k[i];
            system->rate(s->half, s->k, system->data);"""},
    "implicit.c": "void solve(int *, double *);\n" + METHOD % {
        "name": "implicit", "members": "int *pivots; double *k;", "make": MAKE_K,
        "step": "solve(s->pivots, s->k);"},
    "tests.c": "void growth(const double *y, double *dy, void *data) { dy[0] = y[0]; }",
    "demo.c": """void decay(const double *y, double *dy, void *data) { dy[0] = -y[0]; }
        int main(void) { return 0; }""",
}
MODEL = """typedef struct { double k; } Spring;
    void spring(const double *y, double *dy, void *data) {
        dy[0] = y[1];
        dy[1] = -((Spring *)data)->k * y[0] * y[0];
    }
    """
MAIN = """#include "lib/lib.h"
    #include <math.h>
    void spring(const double *y, double *dy, void *data);
    void advance_vjp(Solver *s, double *d_k, int steps, double *y, double *d_y);
    static Solver solver;
    static double x[3] = {1, 0.5, 2};
    static double shifted(int i, double h) {
        x[i] += h;
        double y[2] = {x[0], x[1]};
        advance(&solver, 5, y);
        x[i] -= h;
        return y[0];
    }
    int main(int argc, char **argv) {
        const Method *method = argc > 1 ? euler : midpoint;
        solver = (Solver){method, 2, method->make(2), &(System){spring, &x[2]}};
        double y[2] = {x[0], x[1]}, d[3] = {1, 0, 0};
        advance_vjp(&solver, &d[2], 5, y, d);
        for (int i = 0; i < 3; i++)
            if (!(fabs(d[i] - (shifted(i, 1e-6) - shifted(i, -1e-6)) / 2e-6) < 1e-8)) return 1;
    }"""
FILES = [f"lib/{name}" for name in LIBRARY if name.endswith(".c")]
ASKING = ["vjp", *FILES, "model.c", "-f", "advance", "--wrt", "y,s->system->data->k", "--out", "y",
          "--as", "s->system->data=Spring", "-o", "g.c", "--verify"]
MIDPOINT = ["--as", "s->state=midpoint_state"]


class Methods(CliTest):
    def setUp(self):
        super().setUp()
        for name, text in LIBRARY.items():
            self.write(f"lib/{name}", text)
        self.write("model.c", MODEL)

    def build(self):
        """Links the output with the library, less its tests and the method that lacks a file."""
        self.write("main.c", MAIN)
        tools.must_run(tools.GCC, *tools.LINK_QUICKLY, "main.c", "g.c", "model.c", "lib/advance.c",
                       "lib/euler.c", "lib/midpoint.c", "-lm", cwd=self.folder)
        return self.folder / "a.out"

    def test_the_type_that_the_first_message_asks_for_is_enough(self):
        said = self.run_adc(*ASKING).stderr
        self.assertEqual((said.count("error: "), said.count("warning: ")), (1, 0), said)
        self.assertIn("euler_state, midpoint_state, implicit_state", said)
        hint = re.search(r"add (--as '.*=TYPE')", said)[1]
        self.succeeds(*ASKING, *shlex.split(hint.replace("TYPE", "midpoint_state")))
        tools.must_run(self.build())
        other = tools.run(self.folder / "a.out", "euler")
        self.assertNotEqual(other.returncode, 0)
        self.assertIn("the types that --as has given", other.stderr)

    def test_a_type_is_asked_for_where_only_paths_are_named(self):
        self.write("f.c", """#include "lib/lib.h"
            typedef struct { Solver *solver; double *y; } Run;
            void f(Run *r) { advance(r->solver, 1, r->y); }""")
        self.fails(1, "euler_state, midpoint_state", "vjp", "f.c", *FILES[:3], "-f", "f",
                   "--wrt", "r->y", "--out", "r->y")

    def test_an_array_that_the_result_points_into_is_offered_as_the_output(self):
        self.write("f.c", """typedef struct { double *w, *out; } Net;
            const double *f(const Net *n) { n->out[1] = n->w[0] * n->w[1]; return n->out + 1; }""")
        self.fails(1, "add --out 'n->out'", "vjp", "f.c", "--wrt", "n->w", "-f", "f")
        self.succeeds("vjp", "f.c", "--wrt", "n->w", "--out", "n->out")

    def test_a_call_with_no_derivative_needs_no_type(self):
        self.write("f.c", """#include "lib/lib.h"
            double f(Solver *s, double x) {
                double y[2] = {1, 2};
                advance(s, 1, y);
                return x * y[0];
            }""")
        self.succeeds("grad", "f.c", *FILES[:3], "-f", "f", "--wrt", "x")

    def test_many_callbacks_leave_work_arrays_their_extents(self):
        self.write("model.c", MODEL + "".join(
            f"void other{i}(const double *y, double *dy, void *data) {{ dy[{i}] = y[{i}]; }}\n"
            for i in range(40)))
        self.succeeds(*ASKING, *MIDPOINT)
        tools.must_run(self.build())

    def test_a_callback_with_static_data_is_left_out(self):
        self.write("model.c", MODEL + """void counted(const double *y, double *dy, void *data) {
            static int calls;
            dy[0] = y[0] * ++calls;
        }""")
        result = self.run_adc(*ASKING, *MIDPOINT)
        self.assertRegex(result.stderr, "warning: 'counted' uses static data")
        tools.must_run(self.build())

    def test_a_private_type_has_to_be_the_only_one_of_its_name(self):
        self.write("lib/euler.c", LIBRARY["euler.c"].replace("euler_state", "midpoint_state"))
        self.fails(1, "several files have a struct of that name", *ASKING, *MIDPOINT)
