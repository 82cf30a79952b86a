"""Which functions get their sparse matrices from blocks, and that those agree with the dense ones."""
import re

from cli import CliTest
import tools

FOLDER = tools.ROOT / "tests" / "sparse" / "blocks"
MODELS = FOLDER / "models.c"
OPTIONS = ["--wrt", "x", "--out", "g", "--size", "x[4*n]", "--size", "g[4*n]"]


class Models(CliTest):
    def generate(self, name, command, *words):
        result = self.run_adc(command, MODELS, *OPTIONS, *words, "--verify", "-o", f"{name}.c",
                              "--header", f"{name}.h")
        self.assertEqual(result.returncode, 0, result.stderr)
        return (self.folder / f"{name}.c").read_text()

    def test_methods_and_values(self):
        names = re.findall(r"^MODEL\((\w+)\)", MODELS.read_text(), re.M)
        for command, layout in ("jacobian", "csc"), ("hessian", "csr"):
            text = self.generate(command, command, *tools.entry_options(names), "--sparse", layout)
            for name in names:
                if command == "jacobian" or name.startswith("blocks"):
                    self.assertEqual(f"{name}_{command}_blocks(" in text, not name.startswith("colours"), name)
            self.generate(f"dense_{command}", command, *tools.entry_options(names), "-O0", "--width", "1")
        self.write("models.def", "".join(f"MODEL({name})\n" for name in names))
        tools.must_run(tools.GCC, *tools.CHECKED, *tools.QUICKLY, *tools.WARNINGS, "-I.", MODELS,
                       FOLDER / "models_main.c", "jacobian.c", "hessian.c", "dense_jacobian.c",
                       "dense_hessian.c", "-lm", cwd=self.folder)
        tools.must_run(self.folder / "a.out")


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
