"""Paths to members in --wrt, --out, --scratch and --size, and --as."""
import re
import shlex

from cli import CliTest
import tools

# EXPECT_SLOPE compares with a central difference of an expression by one of its inputs.
MAIN = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "f.c"
#include "g.h"
#define EXPECT(got, want) do { double got_ = (got), want_ = (want); \\
    if (!(fabs(got_ - want_) <= 1e-6 * (1 + fabs(want_)))) \\
        return printf("%s is %g, not %g\\n", #got, got_, want_); } while (0)
#define EXPECT_SLOPE(got, of, by) do { double at = (by), up, down; \\
    (by) = at + 1e-5, up = (of), (by) = at - 1e-5, down = (of), (by) = at; \\
    EXPECT(got, (up - down) / 2e-5); } while (0)
int main(void) {
BODY
}
"""

ROD_TYPE = "typedef struct { int n; double kappa, *source, *work; struct { double gain; } probe; } Rod;"
ROD = """double f(Rod *r, const double *u) {
    double sum = 0;
    for (int i = 0; i < r->n; i++) r->work[i] = r->kappa * u[i] * r->source[i];
    for (int i = 0; i < r->n; i++) sum += r->probe.gain * sin(r->work[i] * r->work[r->n - 1 - i]);
    return sum;
}"""
A_ROD = """double source[3] = {.5, 1.5, -1}, work[3], u[3] = {1, .3, .7};
    Rod r = {3, .8, source, work, {2}};"""
BY_ROD = "--wrt r->kappa,r->source"

BODY_TYPE = "typedef struct { const char *name; double mass, v[2], energy; } Body;"
BODIES = """double f(int n, Body *b) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        b[i].energy = b[i].mass * b[i].v[0] * b[i].v[1];
        for (int j = i + 1; j < n; j++) sum += sin(b[i].energy * b[j].mass);
    }
    return sum;
}"""
SOME_BODIES = 'Body b[3] = {{"a", 1, {2, .5}, 0}, {"b", 3, {.4, 1}, 0}, {"c", .7, {1, 2}, 0}};'

# Like a trained network: two blocks that are only reached through other members, one of them
# allocated by the first call.
NET_TYPE = """typedef struct { double *w, *b; } Weights;
typedef struct { int n, count, size; double *block, *memory, *hidden, *squares, loss; Weights p; } Net;"""
NET = """void f(Net *net, const int *order) {
    if (!net->memory) {
        double **parts[] = {&net->hidden, &net->squares};
        net->size = 2 * net->n;
        net->memory = malloc(net->size * sizeof(double));
        for (int i = 0; i < 2; i++) *parts[i] = net->memory + i * net->n;
    }
    Weights p = net->p;
    for (int i = 0; i < net->n; i++) net->hidden[order[i]] = tanh(p.w[i] + p.b[0] * i);
    for (int i = 0; i < net->n; i++) net->squares[order[i]] = net->hidden[i] * net->hidden[0];
    net->loss = net->squares[0] * net->squares[1];
}"""
A_NET = """double block[3] = {.3, -.6, .2};
    int order[2] = {1, 0};
    Net net = {.n = 2, .count = 3, .block = block, .p = {block, block + 2}};"""
NET_OPTIONS = ("--wrt net->block --size net->block[net->count] --out net->loss "
               "--scratch net->memory --size net->memory[net->size]")


class MemberTest(CliTest):
    def define(self, types, functions):
        self.write("f.h", f"#pragma once\n#include <math.h>\n#include <stdlib.h>\n{types}\n")
        self.write("f.c", f'#include "f.h"\n{functions}\n')

    def build(self, words, body):
        """Generates g.c, and links it with a `main` of that body."""
        command, *options = shlex.split(words)
        self.succeeds(command, "f.c", "-f", "f", "-o", "g.c", "--header", "g.h", "--verify", *options)
        self.write("main.c", MAIN.replace("BODY", body))
        tools.must_run(tools.GCC, *tools.WARNINGS, "-fsanitize=address,undefined",
                       "-fno-sanitize-recover", f"-I{tools.ROOT}/include", "main.c", "g.c", "-lm",
                       cwd=self.folder)

    def runs(self, words, body):
        self.build(words, body)
        tools.must_run(self.folder / "a.out")

    def stops(self, message, *arguments):
        result = tools.run(self.folder / "a.out", *arguments)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, f"adc: f.c:\\d+: {message}")

    def refuses(self, message, words, status=1):
        command, *options = shlex.split(words)
        self.fails(status, message, command, "f.c", "-f", "f", *options)

    def hint(self, words, *lengths):
        """The options that the error says to add, with those lengths filled in."""
        command, *options = shlex.split(words)
        result = self.run_adc(command, "f.c", "-f", "f", *options)
        self.assertEqual(result.stderr.count("error: "), 1, result.stderr)
        added = re.search(r"error: .*; add (--.*)", result.stderr)[1]
        self.assertEqual(added.count("LENGTH"), len(lengths), added)
        return f"{words} " + added.replace("LENGTH", "{}").format(*lengths)


class Commands(MemberTest):
    def test_gradient_with_a_work_array_of_no_given_size(self):
        self.define(ROD_TYPE, ROD)
        self.runs(f"grad {BY_ROD}", A_ROD + """double d_kappa = 0, d_source[3] = {0};
            EXPECT(f_grad(&r, &d_kappa, d_source, u), f(&r, u));
            EXPECT_SLOPE(d_kappa, f(&r, u), r.kappa);
            for (int i = 0; i < 3; i++) EXPECT_SLOPE(d_source[i], f(&r, u), source[i]);""")
        self.assertNotIn("d_r.probe", self.read("g.c"))

    def test_check(self):
        self.define(ROD_TYPE, ROD)
        result = self.run_adc("check", "f.c", *shlex.split(
            f"{BY_ROD} --scratch r->work --size r->work[r->n] --size r->source[r->n] "
            "--size u[r->n] --set r->n=5"))
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_tangents_in_two_directions(self):
        self.define(ROD_TYPE, ROD)
        self.runs(f"jvp {BY_ROD} --width 2", A_ROD + """double d[2];
            f_jvp(&r, (double[]){1, 0}, (double[]){0, 0, 0, 1, 0, 0}, u, d);
            EXPECT_SLOPE(d[0], f(&r, u), r.kappa);
            EXPECT_SLOPE(d[1], f(&r, u), source[1]);""")

    def test_second_pass_runs_twice(self):
        self.define(ROD_TYPE, ROD)
        self.runs(f"vjp {BY_ROD} --split", A_ROD + """double d_kappa = 0, d_source[3] = {0};
            struct f_vjp_tape *tape;
            f_vjp_forward(&r, d_source, u, &tape);
            f_vjp_reverse(tape, &d_kappa, 3);
            f_vjp_reverse(tape, &d_kappa, -2);
            f_vjp_free(tape);
            EXPECT_SLOPE(d_kappa, f(&r, u), r.kappa);
            EXPECT_SLOPE(d_source[2], f(&r, u), source[2]);""")

    def test_second_derivatives(self):
        self.define(ROD_TYPE, ROD)
        self.runs(f"hessian {BY_ROD} --size r->source[r->n]", A_ROD + """double g[4], h[16], x[16];
            f_hessian(&r, u, g, h);
            EXPECT_SLOPE(g[0], f(&r, u), r.kappa);
            EXPECT_SLOPE(g[3], f(&r, u), source[2]);
            for (int i = 0; i < 4; i++) {
                EXPECT_SLOPE(h[i], (f_hessian(&r, u, g, x), g[i]), r.kappa);
                EXPECT_SLOPE(h[4 + i], (f_hessian(&r, u, g, x), g[i]), source[0]);
            }""")
        self.runs(f"hvp {BY_ROD}", A_ROD + """double d[4] = {0}, hv[4] = {0}, x[4], v[3] = {0};
            f_hvp(&r, d, 1, hv, d + 1, v, hv + 1, u);
            for (int i = 0; i < 4; i++)
                EXPECT_SLOPE(hv[i], (memset(d, 0, sizeof d),
                                     f_hvp(&r, d, 0, x, d + 1, v, x + 1, u), d[i]), r.kappa);""")

    def test_batch(self):
        self.define(ROD_TYPE, ROD)
        self.runs("batch --grad --wrt r->kappa --uniform u", A_ROD + """double d[2] = {0}, y[2], w[3];
            Rod rods[2] = {r, {3, .3, source, w, {1}}};
            f_grad_batch(2, rods, 1, d, 1, u, y);
            for (int i = 0; i < 2; i++) EXPECT_SLOPE(d[i], f(rods + i, u), rods[i].kappa);""")

    def test_jacobian_of_a_callback(self):
        self.define("typedef struct { int n; double rate, *flux; } Model;", """
            #include <adc/annotate.h>
            ADC_AS(data, Model) ADC_SCRATCH(data->flux) ADC_SIZE(data->flux, data->n)
            ADC_SIZE(y, data->n)
            int f(const double *y, double *ydot, void *data) {
                Model *m = data;
                for (int i = 0; i < m->n; i++) m->flux[i] = m->rate * y[i] * y[i];
                for (int i = 0; i < m->n; i++) ydot[i] = m->flux[m->n - 1 - i];
                return 0;
            }""")
        for direction in ("forward", "reverse"):
            self.runs(f"jacobian --wrt y,data->rate --out ydot --size ydot[data->n] "
                      f"--direction {direction}", """
                double y[2] = {2, 3}, ydot[2], flux[2], got[6], want[6] = {0, 30, 9, 20, 0, 4};
                f_jacobian(y, ydot, &(Model){2, 5, flux}, got);
                for (int i = 0; i < 6; i++) EXPECT(got[i], want[i]);""")

    def test_work_array_behind_a_constant_parameter(self):
        self.define(ROD_TYPE, ROD)
        self.runs("jacobian --wrt u --size u[r->n]", A_ROD + """double row[3];
            f_jacobian(&r, u, row);
            for (int i = 0; i < 3; i++) EXPECT_SLOPE(row[i], f(&r, u), u[i]);""")

    def test_structs_of_floats(self):
        self.define("typedef struct { double x, y[2]; } P;",
                    "P f(P a, const P *b) { return (P){a.x * b->y[1], {a.y[0] * b->x, 1}}; }")
        point = "P a = {2, {3, 4}}, b = {5, {6, 7}};"
        self.runs("jvp --width 2", point + """double d[6];
            f_jvp(a, (double[]){1, 0, 0, 0, 0, 0}, &b, (double[]){0, 1, 0, 0, 0, 0}, d);
            for (int i = 0; i < 6; i++) EXPECT(d[i], ((double[]){7, 0, 0, 3, 0, 0})[i]);""")
        self.runs("jacobian --wrt a.x,b", point + """double j[12];
            f_jacobian(a, &b, j);
            for (int i = 0; i < 12; i++) EXPECT(j[i], ((double[12]){7, 0, 0, 2, 0, 3})[i]);""")


class Elements(MemberTest):
    def test_dense_shadows(self):
        self.define(BODY_TYPE, BODIES)
        self.runs("grad --wrt b[].mass,b[].v --out b[].energy", SOME_BODIES + """
            double y, d_mass[3] = {0}, d_v[3][2] = {{0}}, d_energy[3] = {0, 0, 2};
            f_grad(3, b, d_mass, d_v[0], d_energy);
            for (int i = 0; i < 3; i++) {
                EXPECT_SLOPE(d_mass[i], (y = f(3, b), y + 2 * b[2].energy), b[i].mass);
                EXPECT_SLOPE(d_v[i][1], (y = f(3, b), y + 2 * b[2].energy), b[i].v[1]);
                EXPECT(d_energy[i], 0);
            }""")

    def test_jacobian(self):
        self.define(BODY_TYPE, BODIES)
        words = "jacobian --wrt b[].mass --out b[].energy"
        self.refuses("the length of 'b' is not known", words)
        self.runs(f"{words} --size b[n]", SOME_BODIES + """double j[4][3];
            f_jacobian(3, b, j[0]);
            for (int i = 0; i < 3; i++) {
                EXPECT_SLOPE(j[0][i], f(3, b), b[i].mass);
                EXPECT_SLOPE(j[2][i], (f(3, b), b[1].energy), b[i].mass);
            }""")

    def test_check(self):
        self.define(BODY_TYPE, BODIES)
        result = self.run_adc("check", "f.c", *shlex.split(
            "--wrt b[].mass,b[].v --out b[].energy --size b[n] --set n=3"))
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_bounds_that_may_be_too_wide(self):
        self.define(BODY_TYPE, """double f(int n, const Body *b) { double s = 0;
            for (int i = 0; i < n; i++) s += i + 1 < n ? sin(b[i + 1].mass) : 0;
            return s; }""")
        self.runs("grad --wrt b[].mass", SOME_BODIES + """double d[3] = {0};
            f_grad(3, b, d);
            for (int i = 0; i < 3; i++) EXPECT_SLOPE(d[i], f(3, b), b[i].mass);""")
        self.runs(self.hint("jvp --wrt b[].mass", "n"), SOME_BODIES + """double d;
            f_jvp(3, b, (const double[]){0, 0, 1}, &d);
            EXPECT_SLOPE(d, f(3, b), b[2].mass);""")

    def test_arrays_behind_each_element(self):
        self.define("typedef struct { double *w, *out; } Layer;\n"
                    "typedef struct { int depth, n; Layer *layers; double **rows; } Stack;", """
            double f(Stack *s) {
                for (int k = 0; k < s->depth; k++)
                    for (int i = 0; i < s->n; i++) {
                        s->layers[k].out[i] = sin(s->layers[k].w[i]);
                        s->rows[k][i] = s->layers[k].out[i] * s->layers[0].out[0];
                    }
                return s->rows[s->depth - 1][0] * s->rows[0][1] * s->layers[0].out[1];
            }""")
        self.runs("grad --wrt s->layers[].w", """
            double w[2][2] = {{1, 2}, {3, 4}}, out[2][2], rows[2][2], d[2][2] = {{0}};
            Stack s = {2, 2, (Layer[]){{w[0], out[0]}, {w[1], out[1]}}, (double *[]){rows[0], rows[1]}};
            f_grad(&s, (double *[]){d[0], d[1]});
            for (int i = 0; i < 4; i++) EXPECT_SLOPE(d[i / 2][i % 2], f(&s), w[i / 2][i % 2]);""")

    def test_stencils_on_an_array_of_work_arrays(self):
        self.define("typedef struct { int n; double nu, *u, *k[2]; } Grid;", """
            static void rhs(const Grid *g, const double *u, double *k) {
                for (int i = 0; i < g->n; i++) k[i] = g->nu * u[i] * (i > 0 ? u[i - 1] : 1); }
            double f(Grid *g) {
                rhs(g, g->u, g->k[0]), rhs(g, g->k[0], g->k[1]);
                return g->k[1][g->n - 1]; }""")
        self.runs("grad --wrt g->nu", """double u[3] = {1, 2, 3}, k[2][3], d = 0;
            Grid g = {3, .5, u, {k[0], k[1]}};
            f_grad(&g, &d);
            EXPECT_SLOPE(d, f(&g), g.nu);""")

    def test_stride_in_bytes(self):
        self.define(BODY_TYPE, """double f(const Body *b, size_t stride, int n) { double s = 0;
            for (int i = 0; i < n; i++) s += sin(((const Body *)((const char *)b + i * stride))->mass);
            return s; }""")
        self.runs("grad --wrt b[].mass", SOME_BODIES + """double d[3] = {0};
            f_grad(b, 2 * sizeof *b, 2, d);
            for (int i = 0; i < 3; i++) EXPECT(d[i], i == 1 ? 0 : cos(b[i].mass));""")

    def test_discarded_member(self):
        self.define("typedef struct { double k, *y; } S;", "void f(S *s) { s->y[0] = s->k * s->k; }")
        self.runs("jvp --wrt s->k --out s->y --discard s->y", """double y = -1, d_y = 0;
            f_jvp(&(S){3, &y}, 1, &d_y);
            EXPECT(d_y, 6);
            EXPECT(y, -1);""")


class Views(MemberTest):
    def test_blocks_on_the_first_call_and_later(self):
        self.define(NET_TYPE, NET)
        words = self.hint("grad --wrt net->block", "net->count", "net->size")
        self.assertEqual(sorted(shlex.split(words)), sorted(shlex.split(f"grad {NET_OPTIONS}")))
        self.runs(words, A_NET + """for (int call = 0; call < 2; call++) {
                double d[3] = {0}, d_loss = 1;
                f_grad(&net, d, &d_loss, order);
                for (int i = 0; i < 3; i++) EXPECT_SLOPE(d[i], (f(&net, order), net.loss), block[i]);
            }
            free(net.memory);""")

    def test_tangents_leak_no_shadow(self):
        self.define(NET_TYPE, NET)
        self.runs(f"jvp {NET_OPTIONS}", A_NET + """for (int call = 0; call < 2; call++) {
                double d_loss = 0;
                f_jvp(&net, (double[]){0, 0, 1}, &d_loss, order);
                EXPECT_SLOPE(d_loss, (f(&net, order), net.loss), block[2]);
            }
            free(net.memory);""")

    def test_work_array_outside_the_block(self):
        self.define(NET_TYPE, NET)
        self.build(f"grad {NET_OPTIONS}", A_NET + """double own[2], d[3] = {0};
            f(&net, order);
            net.hidden = own;
            f_grad(&net, d, &(double){1}, order);""")
        self.stops("a derivative is stored in memory .* no shadow; name the array")

    def test_second_derivative_through_views(self):
        self.define("typedef struct { int n; double *state, *v; const double *c; } S;",
                    "double f(const S *s) { return sin(s->state[0] * s->v[1]) * s->c[0] * s->c[0]; }")
        self.runs("hessian --wrt s->state --size s->state[2*s->n]", """
            double state[4] = {1, 2, 3, .4}, c[1] = {3}, g[4], h[16], x[16];
            S s = {2, state, state + 2, c};
            f_hessian(&s, g, h);
            EXPECT_SLOPE(g[3], f(&s), state[3]);
            EXPECT_SLOPE(h[3], (f_hessian(&s, g, x), g[0]), state[3]);
            EXPECT(c[0], 3);""")

    def test_pointers_back_to_a_named_struct(self):
        self.define("typedef struct World World;\n"
                    "typedef struct Part { World *world; struct Part *next; double m; } Part;\n"
                    "struct World { double g; Part *first; };", """double f(const World *w) {
            double s = w->g;
            for (const Part *p = w->first; p; p = p->next) s *= p->m;
            return w->first ? s * w->first->world->g : s; }""")
        self.runs("grad --wrt w->g,w->first->m", """World w = {2, NULL};
            double d_g = 0, d_m = 0;
            f_grad(&w, &d_g, &d_m);
            EXPECT(d_g + 10 * d_m, 1);
            Part c = {&w, NULL, 7}, b = {&w, &c, 5}, a = {&w, &b, 3};
            w.first = &a, d_g = 0;
            f_grad(&w, &d_g, &d_m);
            EXPECT_SLOPE(d_g, f(&w), w.g);
            EXPECT_SLOPE(d_m, f(&w), a.m);""")


class Slips(MemberTest):
    def test_overlaps(self):
        self.define("typedef struct { int n; double k, *in, *out, *other; } S;", """void f(S *s) {
            for (int i = 1; i < s->n; i++) s->out[i] = s->k * s->in[i - 1] * s->other[i - 1]; }""")
        self.build("grad --wrt s->in,s->k --out s->out", """
            double a[8] = {0}, b[8] = {0}, c[8] = {0}, d_a[8] = {0}, d_b[8] = {0}, d_k = 0;
            S s = {4, 2, a, b, c};
            char slip = getchar();
            s.out = slip == 'o' || slip == 's' ? a + 1 : b;
            s.other = slip == 'u' ? a + 2 : slip == 'k' ? &s.k : c;
            f_grad(&s, slip == 'p' ? a : d_a, &d_k, slip == 's' ? d_a + 1 : d_b);""")
        for slip, message in ("o", "s->out overlaps s->in.*shadows that overlap"), \
                             ("u", r"s->in overlaps s->other.*add --size 's->in\[LENGTH\]'"), \
                             ("k", "s->k overlaps s->other"), ("p", "the shadow of s->in is s->in"):
            self.assertRegex(tools.run(self.folder / "a.out", input=slip).stderr, message)
        tools.must_run(self.folder / "a.out", input="s")

    def test_two_unnamed_members_for_one_array(self):
        self.define("typedef struct { double k, *out, *in; } S;",
                    "double f(S *s) { s->out[0] = s->k * s->k; return s->k * s->in[0]; }")
        body = "double a[1], d = 0; S s = {2, a, a}; f_grad(&s, &d); EXPECT(d, 12);"
        self.build("grad --wrt s->k", body)
        self.stops(r"s->out overlaps s->in.*add --scratch 's->out' --size 's->out\[LENGTH\]'")
        self.runs("grad --wrt s->k --scratch s->out --size s->out[1]", body)

    def test_pointers_that_are_swapped(self):
        self.define("typedef struct { int n; double *u, *next; } S;", """double f(S *s, int steps) {
            for (int t = 0; t < steps; t++) {
                for (int i = 0; i < s->n; i++) s->next[i] = sin(s->u[i]) * s->u[(i + 1) % s->n];
                double *old = s->u; s->u = s->next; s->next = old;
            }
            return s->u[0]; }""")
        body = """double start[2] = {1, 2}, u[2], next[2], d[2] = {0};
            S s;
            #define FRESH (s = (S){2, memcpy(u, start, sizeof u), next}, &s)
            f_grad(FRESH, d, 3);
            EXPECT_SLOPE(d[1], f(FRESH, 3), start[1]);"""
        self.runs("grad --wrt s->u", body)
        self.build("grad --wrt s->u --out s->u", body)
        self.stops("s->u was reassigned")


class Errors(MemberTest):
    def test_one_error_names_every_option(self):
        self.define("typedef struct { int n, *at; double k, *a, *b; } S;", """double f(void *p) {
            S *s = p;
            for (int i = 0; i < s->n; i++) s->a[s->at[i]] = s->k * s->k;
            for (int i = 0; i < s->n; i++) s->b[s->at[i]] = s->a[i] * s->k;
            return s->b[1]; }""")
        self.refuses("'p' is a void pointer; give its type with --as 'p=TYPE'", "grad --wrt p->k")
        self.runs(self.hint("grad --as p=S --wrt p->k", "p->n", "p->n"), """double a[2], b[2], d = 0;
            f_grad(&(S){2, (int[]){0, 1}, 2, a, b}, &d);
            EXPECT(d, 12);""")

    def test_derivatives_that_pass_through_a_list(self):
        self.define("typedef struct Node { struct Node *next; double w, t; } Node;", """
            double f(Node *head, double a) { double s = 0;
                for (Node *p = head; p; p = p->next) p->t = a * p->w;
                for (Node *p = head; p; p = p->next) s += p->t * p->t;
                return s; }""")
        self.refuses("pass through linked structs.*add --out head", "grad --wrt a")
        self.runs("grad --wrt a --out head", """double d = 0;
            f_grad(&(Node){&(Node){NULL, 2, 0}, 1, 0}, &(Node){&(Node){NULL, 0, 0}, 0, 0}, 3, &d);
            EXPECT(d, 30);""")

    def test_wrong_paths(self):
        self.define(ROD_TYPE + BODY_TYPE + "extern Rod shared;",
                    "double f(Rod *r, Rod s, const Body *b, int n) "
                    "{ return r->kappa * s.kappa * b[n].mass * shared.kappa; }")
        for options, message in {
            "--wrt r->kapa": "'r' has no member 'kapa'; did you mean 'kappa'",
            "--wrt r.kappa": "'r' is a pointer; write 'r->kappa'",
            "--wrt s->kappa": "'s' is no pointer; write 's.kappa'",
            "--wrt r->n": "'r->n' holds no floating data",
            "--wrt b[0].mass": r"a path takes every element, as in 'b\[\]'",
            "--wrt b->mass": r"'f' subscripts 'b', so write its members as 'b\[\].MEMBER'",
            "--wrt r,r->kappa": "'r->kappa' lies within 'r'",
            "--wrt shared.kappa": "a path starts at a parameter",
            "--wrt q->kappa": "'q' is not a parameter of 'f'",
            "--wrt r->kappa --out b[].energy": "cannot be written through",
            "--wrt r->kappa --out s.kappa": "cannot be written through",
            "--wrt r->kappa --discard r->source": "'r->source' is not an output",
            "--wrt r->source --scratch r->source": "also an input or an output",
            "--as r=Missing": "--as 'r=Missing': unknown type name",
        }.items():
            with self.subTest(options):
                self.refuses(message, f"grad {options}")
        self.refuses("is not of the form NAME=TYPE", "grad --as r=int)", status=2)
