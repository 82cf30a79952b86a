"""Paths to members in --wrt, --out, --scratch and --size, and --as."""
import shlex

import tools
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
