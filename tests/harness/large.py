#!/usr/bin/env python3
"""Writes large programs of many shapes, each with an entry `double f(double *x, int n)`.

    large.py SHAPE SIZE > large.c

`x` has LENGTH elements. A size counts statements in one function, or else functions.
"""
import random
import sys

LENGTH = 64
SCALARS = 16
WORK_ARRAYS = 12


def entry(lines, result, before=()):
    return "\n".join(["#include <math.h>", *before, "double f(double *x, int n) {", *lines,
                      f"return {result};", "}", ""])


def with_scalars(lines, before=()):
    names = [f"v{i}" for i in range(SCALARS)]
    declarations = [f"double {name} = x[{i}];" for i, name in enumerate(names)]
    return entry([*declarations, *lines], " + ".join(names), before)


def picks(size, limit):
    """For each statement, its number and three different numbers below the limit."""
    generator = random.Random(size)
    return [(i, *generator.sample(range(limit), 3)) for i in range(size)]


# ---- One large function ----

def scalars(size):
    return with_scalars(f"v{a} = 0.5 * v{a} + 0.25 * v{b} * sin(v{c});"
                        for _, a, b, c in picks(size, SCALARS))


def temporaries(size):
    lines = [f"double t{i + 1} = 0.5 * t{i} + t{i // 2} * cos(x[{a}]) / 4;"
             for i, a, _, _ in picks(size, LENGTH)]
    return entry(["double t0 = x[0];", *lines], f"t{size}")


def arrays(size):
    return entry((f"x[{a}] = 0.5 * x[{a}] + 0.25 * x[{b}] * x[(n + {c}) % {LENGTH}];"
                  for _, a, b, c in picks(size, LENGTH)), "x[0] + x[1]")


def buffers(size):
    lines = [f"double a{i + 1}[{LENGTH}];\n"
             f"for (int i = 0; i < n; i++)\n    a{i + 1}[i] = sin(a{i}[i]) * a{i // 2}[n - 1 - i];"
             for i in range(size // 3)]
    return entry(["double *a0 = x;", *lines], f"a{size // 3}[0]")


def loops(size):
    return with_scalars(f"for (int i = 0; i < n; i++)\n    v{a} = 0.5 * v{a} + x[i] * v{b} / 4;"
                        for _, a, b, _ in picks(size // 2, SCALARS))


def updates(size):
    return entry((f"for (int i = 0; i < n; i++)\n    x[i] = 0.5 * x[i] + x[{a}] * x[{b}] / 4;"
                  for _, a, b, _ in picks(size // 2, LENGTH)), "x[0]")


def branches(size):
    return with_scalars(f"if (v{a} > v{b})\n    v{a} = v{a} * v{c};\nelse\n    v{b} = sin(v{b});"
                        for _, a, b, c in picks(size // 3, SCALARS))


def cases(size):
    lines = [f"case {i}:\n    v{a} *= sin(v{b} + {i});\n    break;"
             for i, a, b, _ in picks(size // 20, SCALARS)]
    return with_scalars(["switch (n) {", *lines, "}"])


def calls(size):
    helper = """static double mix(const double *x, int n, double a, double b) {
        for (int i = 0; i < n; i++)
            a = 0.5 * a + b * x[i] / 4;
        return a;
    }"""
    return with_scalars((f"v{a} = mix(x, n, v{a}, v{b});" for _, a, b, _ in picks(size, SCALARS)),
                        [helper])


def unrolled(size):
    """Each step of a loop updates many variables."""
    count = max(size // 8, 3)
    start = [f"double s{i} = x[{i % LENGTH}];" for i in range(count)]
    step = [f"s{a} = 0.75 * s{a} + 0.125 * s{b} * (1 - s{c});" for _, a, b, c in picks(size, count)]
    return entry([*start, "for (int i = 0; i < n; i++) {", *step, "}"], "s0 + s1 + s2")


def reactions(size):
    """The rates of chemical reactions, as a generator of mechanisms writes them."""
    start = [f"g[{i}] = {i / 99:.3f} * log(t) + {i % 7} / t;\nw[{i}] = 0;" for i in range(LENGTH)]
    lines = [f"k = {1 + i % 9} * exp({i / size:.4f} * log(t) - {i % 13} / t);\n"
             f"q = k * x[{a}] * x[{b}] - k * exp(g[{c}] - g[{a}] - g[{b}]) * x[{c}];\n"
             f"w[{a}] -= q;\nw[{b}] -= q;\nw[{c}] += q;" for i, a, b, c in picks(size // 5, LENGTH)]
    return entry([f"double t = 2 + x[0] * x[0], k, q, g[{LENGTH}], w[{LENGTH}], sum = 0;", *start,
                  *lines, "for (int i = 0; i < n; i++)\n    sum += w[i] * w[i];"], "sum")


# ---- Many functions ----

def call_graph(size, callees_of):
    """Function i calls the functions callees_of(i), whose numbers are greater."""
    functions = []
    for i in reversed(range(size)):
        terms = "".join(f"    a = 0.5 * a + g{j}(x, n, a) / 4;\n" for j in callees_of(i) if j < size)
        functions.append(f"static double g{i}(double *x, int n, double a) {{\n"
                         f"    a = sin(a) * x[{i % LENGTH}];\n{terms}    return a;\n}}")
    return entry([], "g0(x, n, x[0])", functions)


def chain(size):
    return call_graph(size, lambda i: [i + 1])


def tree(size):
    return call_graph(size, lambda i: [2 * i + 1, 2 * i + 2])


def doubling(size):
    return call_graph(size, lambda i: [i + 1, i + 1])


def dense(size):
    generator = random.Random(size)
    return call_graph(size, lambda i: [i + 1, *generator.sample(range(i + 2, i + size // 4), 4)])


def method(number):
    """A state of its own type behind a `void *`, a function that makes it, and one that uses it."""
    works = range(WORK_ARRAYS)
    return "\n".join([
        f"struct state{number} {{", f"    long counters[{number + 1}];", "    struct owner *owner;",
        *(f"    double *work{i};" for i in works), "};",
        f"static void *make{number}(struct owner *o) {{",
        f"    struct state{number} *s = malloc(sizeof *s);", "    s->owner = o;",
        *(f"    s->work{i} = calloc(o->n, sizeof(double));" for i in works), "    return s;", "}",
        f"static void step{number}(void *state, double *x) {{",
        f"    struct state{number} *s = state;", "    s->work0[0] = x[0] * x[1];",
        *(f"    memcpy(s->work{(i + 1) % WORK_ARRAYS}, s->work{i}, s->owner->n * sizeof(double));"
          for i in works),
        f"    x[0] += {number + 1} * s->work{WORK_ARRAYS - 1}[0];", "}"])


def methods(size):
    count = size // 2
    before = ["#include <stdlib.h>", "#include <string.h>",
              "struct owner { const struct method *method; void *state; int n; };",
              "struct method { void *(*make)(struct owner *); void (*step)(void *, double *); };",
              *map(method, range(count)), "static const struct method methods[] = {",
              *(f"    {{make{i}, step{i}}}," for i in range(count)), "};"]
    return entry(["struct owner *o = malloc(sizeof *o);", f"o->method = &methods[n % {count}];",
                  "o->n = 2;", "o->state = o->method->make(o);", "o->method->step(o->state, x);"],
                 "x[0]", before)


STATEMENT_SHAPES = [scalars, temporaries, arrays, buffers, loops, updates, branches, cases, calls,
                    unrolled, reactions]
FUNCTION_SHAPES = [chain, tree, doubling, dense, methods]

if __name__ == "__main__":
    shapes = {shape.__name__: shape for shape in STATEMENT_SHAPES + FUNCTION_SHAPES}
    if len(sys.argv) != 3 or sys.argv[1] not in shapes or not sys.argv[2].isdigit():
        sys.exit(f"{__doc__}Shapes: {', '.join(shapes)}")
    print(shapes[sys.argv[1]](int(sys.argv[2])), end="")
