"""What the tests of paths to members share: some programs, and ways to run their derivatives."""
import re
import shlex

import tools
from cli import CliTest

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
        tools.must_run(tools.GCC, *tools.WARNINGS, *tools.LINK_QUICKLY, "-fsanitize=address",
                       f"-I{tools.ROOT}/include", "main.c", "g.c", "-lm",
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
