"""Sparse matrices from blocks: tables that change, members, and inputs of several types."""
import tools
from cli import CliTest

NETWORK = """typedef struct { int from[2], to[2]; double speed; } Reaction;
typedef struct { int species, count; const Reaction *reactions; } Network;
void rates(const Network *net, const double *y, double *f);
"""
RATES = """#include "network.h"
void rates(const Network *net, const double *y, double *f) {
    for (int i = 0; i < net->species; i++)
        f[i] = 0;
    for (const Reaction *r = net->reactions; r < net->reactions + net->count; r++) {
        double rate = r->speed * y[r->from[0]] * y[r->from[1]];
        f[r->from[0]] -= rate, f[r->from[1]] -= rate, f[r->to[0]] += rate, f[r->to[1]] += rate;
    }
}
"""
# The rates are quadratic, so a central difference is exact. The user's header has no include guard.
NETWORK_MAIN = """#include "network.h"
#include "out.h"
#include <math.h>
#include <stdlib.h>
enum { SPECIES = 60, COUNT = 150 };
static Reaction all[COUNT];
static double y[SPECIES], f[SPECIES], up[SPECIES], down[SPECIES];

static int is_right(const Network *net, struct rates_jacobian_pattern *p) {
    double *values = malloc(p->nonzeros * sizeof *values), error = 0;
    rates_jacobian_sparse(net, y, f, p, values);
    for (int j = 0; j < SPECIES; j++) {
        y[j] += 0.5, rates(net, y, up), y[j] -= 1, rates(net, y, down), y[j] += 0.5;
        for (int k = p->start[j]; k < p->start[j + 1]; k++)
            down[p->row[k]] += values[k];
        for (int i = 0; i < SPECIES; i++)
            error += fabs(up[i] - down[i]);
    }
    free(values);
    return error < 1e-9;
}

int main(int count, char **words) {
    for (int j = 0; j < COUNT; j++)
        all[j] = (Reaction){{j % 50, j * j % 50}, {j * 7 % 50, j / 3}, 1 + j % 4};
    Network net = {SPECIES, COUNT, all};
    struct rates_jacobian_pattern *p = rates_jacobian_pattern(&net, y, f);
    for (int i = 0; i < SPECIES; i++)
        y[i] = 2 + sin(i);
    int are_right = is_right(&net, p);
    Reaction first = all[0]; /* The same entries, from other tables. */
    all[0] = all[COUNT - 1], all[COUNT - 1] = first, net.count -= 5;
    are_right &= is_right(&net, p);
    if (count > 1 && words[1][0] == 't')
        all[9].to[1] = 55, is_right(&net, p);
    if (count > 1 && words[1][0] == 'o')
        rates_jacobian_sparse(&net, y, y, p, NULL);
    rates_jacobian_pattern_free(p);
    return !are_right;
}
"""


class Reactions(CliTest):
    def test_tables_that_change(self):
        for name, text in ("network.h", NETWORK), ("rates.c", RATES), ("main.c", NETWORK_MAIN):
            self.write(name, text)
        result = self.run_adc("jacobian", "rates.c", "--sparse", "csc", "--wrt", "y", "--out", "f",
                              "--size", "y[net->species]", "--size", "f[net->species]", "--explain",
                              "-o", "out.c", "--header", "out.h")
        self.assertIn("values computed in blocks", result.stderr)
        tools.must_run(tools.GCC, *tools.CHECKED, *tools.QUICKLY, *tools.WARNINGS, "-pedantic", "main.c",
                       "rates.c", "out.c", "-lm", cwd=self.folder)
        tools.must_run(self.folder / "a.out")
        self.assertIn("an entry lies outside the pattern", tools.run(self.folder / "a.out", "table").stderr)
        self.assertIn("y and f overlap", tools.run(self.folder / "a.out", "overlap").stderr)


LINE = """typedef struct {
    int n;
    double gain[2], scale;
    const int *to;
    double *u, *r, *weight;
} Line;
"""
MEMBERS = """void line(Line *m) {
    double work[m->n];
    for (int i = 0; i < m->n; i++)
        work[i] = m->scale * m->u[i] * m->u[m->to[i]];
    for (int i = 0; i < m->n; i++)
        m->r[i] = work[i] * m->gain[i % 2] + m->weight[i] * m->u[i] * m->u[i];
}
"""
MEMBERS_OPTIONS = ["--wrt", "m->scale,m->u,m->gain", "--out", "m->r", "--size", "m->u[m->n]",
                   "--size", "m->r[m->n]"]
# The second time round, `weight` is a view of an input.
MEMBERS_MAIN = """double u[N], r[N], weight[N];
int to[N];
for (int i = 0; i < N; i++)
    to[i] = i * i % N, u[i] = 1 + 0.3 * i, weight[i] = 2 - i;
Line m = {N, {2, 3}, 1.5, to, u, r, weight};
for (int round = 0; round < 2; round++, m.weight = u)
    COMPARE((&m), &m WEIGHTS(w));
"""
POINT = "typedef struct { double x, y; } Point;\n"
TYPES = """float pull(int n, float t, const Point *p, const float *q, Point *out) {
    float cost = 0;
    for (int i = 0; i < n; i++) {
        out[i] = (Point){p[i].y * p[i].y * q[i], t * p[i].x};
        cost += q[i] * q[i] * t;
    }
    return cost;
}
"""
TYPES_OPTIONS = ["--wrt", "q,t,p", "--out", "out", "--size", "p[n]", "--size", "q[n]", "--size", "out[n]"]
TYPES_MAIN = """Point p[N], out[N];
float q[N];
for (int i = 0; i < N; i++)
    p[i] = (Point){0.3 * i, 1 - 0.2 * i}, q[i] = 0.25f * (float)i;
COMPARE((N, 0.5f, p, q, out), N, 0.5f, p, q, out WEIGHTS(2, (const void *)w));
"""
COMPARE = """#include <math.h>
enum { N = 9 };
static double matrix[2000], values[2000], gradient[50], w[2 * N] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
#if IS_HESSIAN
#define WEIGHTS(...) , __VA_ARGS__
#define DENSE(...) dense(__VA_ARGS__, gradient, matrix)
#else
#define WEIGHTS(...)
#define DENSE(...) dense(__VA_ARGS__, matrix)
#endif
#define COMPARE(arguments, ...) { \\
    struct thin_pattern *s = thin_pattern arguments; \\
    DENSE(__VA_ARGS__), thin_sparse(__VA_ARGS__, s, values); \\
    for (int k = 0; k < s->nonzeros; k++) \\
        matrix[s->row[k] * s->columns + s->column[k]] -= values[k]; \\
    for (int i = 0; i < s->rows; i++) \\
        for (int j = 0; j < (IS_HESSIAN ? i + 1 : s->columns); j++) \\
            if (!(fabs(matrix[i * s->columns + j]) < 1e-5)) \\
                return 1; \\
    thin_pattern_free(s); }
"""


class Sides(CliTest):
    def compare_with_dense(self, types, model, options, main):
        self.write("types.h", types)
        self.write("model.c", f'#include "types.h"\n{model}')
        self.write("main.c", f'#include "thin.h"\n#include "dense.h"\n{COMPARE}int main(void) {{{main}}}')
        for command in "jacobian", "hessian":
            for name, *words in ("dense", "-O0", "--width", "1"), ("thin", "--sparse", "csr", "--explain"):
                result = self.run_adc(command, "model.c", *options, *words, "--portable", "--verify",
                                      "--name", name, "-o", f"{name}.c", "--header", f"{name}.h")
                self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn("values computed in blocks", result.stderr, command)
            tools.must_run(tools.GCC, f"-DIS_HESSIAN={int(command == 'hessian')}", "main.c", "model.c",
                           "thin.c", "dense.c", "-lm", cwd=self.folder)
            tools.must_run(self.folder / "a.out")

    def test_members(self):
        self.compare_with_dense(LINE, MEMBERS, MEMBERS_OPTIONS, MEMBERS_MAIN)

    def test_scalars_floats_and_structs(self):
        self.compare_with_dense(POINT, TYPES, TYPES_OPTIONS, TYPES_MAIN)
