"""Paths to members in every command, and with more kinds of struct."""
import shlex

from structs import (
    A_NET,
    A_ROD,
    BODIES,
    BODY_TYPE,
    BY_ROD,
    NET,
    NET_OPTIONS,
    NET_TYPE,
    ROD,
    ROD_TYPE,
    SOME_BODIES,
    MemberTest,
)


class Commands(MemberTest):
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

    def test_checkpoints(self):
        self.define("typedef struct { int n; double rate, *u, *work; } S;", """double f(S *s) {
            for (int t = 0; t < 9; t++) {
                for (int i = 0; i < s->n; i++) s->work[i] = sin(s->u[i] * s->rate);
                for (int i = 0; i < s->n; i++) s->u[i] = s->work[i] + s->work[0];
            }
            return s->u[1]; }""")
        self.runs("grad --wrt s->rate --size s->u[s->n] --size s->work[s->n] --checkpoint f.c:3=2", """
            double rate = .7, d = 0;
            #define FRESH &(S){2, rate, (double[]){1, 2}, (double[2]){0}}
            f_grad(FRESH, &d);
            EXPECT_SLOPE(d, f(FRESH), rate);""")

    def test_batch(self):
        self.define(ROD_TYPE, ROD)
        self.runs("batch --grad --wrt r->kappa --uniform u", A_ROD + """double d[2] = {0}, y[2], w[3];
            Rod rods[2] = {r, {3, .3, source, w, {1}}};
            f_grad_batch(2, rods, 1, d, 1, u, y);
            for (int i = 0; i < 2; i++) EXPECT_SLOPE(d[i], f(rods + i, u), rods[i].kappa);""")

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
            f_grad(b, d, 2 * sizeof *b, 2);
            for (int i = 0; i < 3; i++) EXPECT(d[i], i == 1 ? 0 : cos(b[i].mass));""")

    def test_discarded_member(self):
        self.define("typedef struct { double *y; } S;", "void f(double k, S *s) { s->y[0] = k * k; }")
        self.runs("jvp --wrt k --out s->y --discard s->y", """double y = -1, d_y = 0;
            f_jvp(3, 1, &(S){&y}, &d_y);
            EXPECT(d_y, 6);
            EXPECT(y, -1);""")


class Views(MemberTest):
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
        self.write("f.c", self.read("f.c").replace("double f", "void f").replace("return s->u[0];", ""))
        self.build("grad --wrt s->u", body.split("EXPECT_SLOPE", maxsplit=1)[0])
        self.stops("s->u was reassigned")

    def test_pointer_into_its_own_struct(self):
        self.define("typedef struct { double *cursor, buffer[2]; } S;",
                    "double f(S *s, double x) { s->cursor[0] = x * x; return x * s->buffer[1]; }")
        body = "double d = 0; S s = {s.buffer + 1, {0}}; f_grad(&s, 2, &d); EXPECT(d, 12);"
        self.build("grad --wrt x", body)
        self.stops("s->cursor overlaps s->buffer.*add --scratch 's->buffer'")
        self.runs("grad --wrt x --scratch s->buffer", body)


class Errors(MemberTest):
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
