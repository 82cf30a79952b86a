"""The loop nests from which routines.py makes its programs, before they are spelled as C.

A sketch is a list of loops and statements. In a statement, A and B stand for arrays that are read,
X and Y for arrays that are written, and C for one that may have no shadow. `X[i, j]` is a cell of a
matrix. `s` is the routine's running sum. No subscript is negative.
"""
from __future__ import annotations

import random
from typing import NamedTuple


class Loop(NamedTuple):
    counter: str
    low: str
    high: str  # The counter stays below it.
    body: list
    is_downward: bool = False


def up(counter: str, low: str, high: str, *body: Loop | str) -> Loop:
    return Loop(counter, low, high, list(body))


def down(counter: str, low: str, high: str, *body: Loop | str) -> Loop:
    return Loop(counter, low, high, list(body), is_downward=True)


# What libraries do. The factors of 0.3 and the padded divisors keep the values in range.
PRODUCTS = [
    [up("i", "0", "n", up("j", "0", "m", up("k", "0", "n", "X[i, j] += 0.3f * A[i, k] * B[k, j];")))],
    [up("i", "0", "n", up("j", "0", "m", "X[i, j] *= alpha;"),
        up("k", "0", "m", up("j", "0", "m", "X[i, j] += 0.3f * A[i, k] * B[k, j];")))],
    [up("i", "0", "n", up("j", "0", "m", "Real r = 0;", up("k", "0", "m", "r += A[i, k] * B[j, k];"),
                          "X[i, j] = alpha * r + 0.3f * X[i, j];"))],
    [up("i", "0", "n", up("k", "0", "m", up("j", "0", "i + 1", "X[i, j] += 0.3f * A[i, k] * A[j, k];")))],
    [up("i", "0", "n", up("j", "0", "m", up("k", "i + 1", "n", "X[i, j] += 0.3f * A[k, i] * X[k, j];")))],
    [up("i", "0", "n", "Y[i] = 0;", up("j", "0", "m", "Y[i] += A[i, j] * X[j];"),
        up("j", "0", "m", "X[j] += 0.3f * A[i, j] * Y[i];"))],
    [up("i", "0", "n", up("j", "0", "m", "Y[j] = 0;", up("k", "0", "m", "Y[j] += X[i, k] * A[k, j];")),
        up("j", "0", "m", "X[i, j] = 0.3f * Y[j];"))],
    [up("i", "0", "n", up("j", "0", "m", up("k", "0", "3", up(
        "l", "0", "2", "X[i, j] += 0.3f * A[i + k, j + l] * B[k, l];"))))],
    [up("i", "0", "n", up("j", "0", "m", "Real r = A[i] - B[j];", "s += C[j] * r * r;")),
     up("i", "0", "n", "X[i] -= 0.01f * s * X[i];")],
]
FACTORISATIONS = [
    [up("k", "0", "n", up("i", "k + 1", "n", "X[i, k] /= 2 + X[k, k] * X[k, k];",
                          up("j", "k + 1", "n", "X[i, j] -= X[i, k] * X[k, j];")))],
    [up("k", "0", "n", "Real r = 1 / (2 + X[k, k] * X[k, k]);", up("i", "k + 1", "n", "X[i, k] *= r;"),
        up("j", "k + 1", "m", up("i", "k + 1", "n", "X[i, j] -= X[i, k] * X[k, j];")))],
    [up("i", "0", "n",
        up("j", "0", "i", up("k", "0", "j", "X[i, j] -= X[i, k] * X[k, j];"),
           "X[i, j] /= 2 + X[j, j] * X[j, j];"),
        up("j", "i", "n", up("k", "0", "i", "X[i, j] -= X[i, k] * X[k, j];")))],
    [up("j", "0", "n", "Real r = X[j, j];", up("k", "0", "j", "r -= X[j, k] * X[j, k];"),
        "X[j, j] = r = sqrt(2 + r * r);",
        up("i", "j + 1", "n", up("k", "0", "j", "X[i, j] -= X[i, k] * X[j, k];"), "X[i, j] /= r;"))],
    [up("k", "0", "m", "Real r = 1;", up("i", "0", "n", "r += X[i, k] * X[i, k];"),
        up("i", "0", "n", "X[i, k] /= sqrt(r);"),
        up("j", "k + 1", "m", "Y[k, j] = 0;", up("i", "0", "n", "Y[k, j] += X[i, k] * X[i, j];"),
           up("i", "0", "n", "X[i, j] -= X[i, k] * Y[k, j];")))],
    [up("k", "0", "n", "count p = k;", up("i", "k + 1", "n", "if (X[i, k] > X[p, k] + 0.07f) p = i;"),
        "{ int q = order[k]; order[k] = order[p]; order[p] = q; }",
        up("j", "0", "n", "{ Real q = X[k, j]; X[k, j] = X[p, j]; X[p, j] = q; }"),
        up("i", "k + 1", "n", up("j", "k + 1", "n", "X[i, j] -= 0.3f * X[i, k] * X[k, j];")))],
]
SOLVES = [
    [up("i", "0", "n", "X[i] = B[i];", up("j", "0", "i", "X[i] -= A[i, j] * X[j];"))],
    [down("i", "0", "n", "Real r = X[i];", up("j", "i + 1", "n", "r -= A[i, j] * X[j];"),
          "X[i] = r / (2 + A[i, i] * A[i, i]);")],
    [up("k", "0", "m", down("j", "0", "n", "X[j, k] /= 2 + A[j, j] * A[j, j];",
                            up("i", "0", "j", "X[i, k] -= A[i, j] * X[j, k];")))],
    [up("i", "1", "n", "Real r = A[i] / (2 + Y[i - 1] * Y[i - 1]);", "Y[i] -= r * B[i - 1];",
        "X[i] -= r * X[i - 1];"),
     down("i", "0", "n - 1", "X[i] = (X[i] - B[i] * X[i + 1]) / (2 + Y[i] * Y[i]);")],
]
# Each goes from X into Y.
STENCILS = [
    [up("i", "1", "n - 1", "Y[i] = X[i] + 0.3f * A[i] * (X[i - 1] - X[i] * X[i + 1]);")],
    [up("i", "0", "n", "Y[i] = sin(X[i] * alpha + X[(i + 1) % n]);")],
    [up("i", "1", "n - 1", up("j", "1", "m - 1", "Y[i, j] = 0.3f * (X[i - 1, j] * X[i, j + 1] + "
                                                 "X[i + 1, j] * A[i, j] + X[i, j - 1]);"))],
    [up("i", "0", "n", "Real r = B[i];", up("j", "0", "n", "r += A[i, j] * X[j];"), "Y[i] = tanh(r);")],
    [up("i", "0", "n", "Y[i] += 0.3f * sin(X[i]);"), up("i", "0", "n", "X[i] -= alpha * Y[i] * C[i];")],
]
WALKS = [
    [up("i", "0", "n", "const Real *p = &A[i, 0];", "Real *q = &X[0];",
        up("j", "0", "m", "*q += 0.3f * *p * B[i];", "p++, q++;"))],
    [up("k", "0", "n", up("i", "k + 1", "n", "Real *p = &X[k, 0], *q = &X[i, 0];", "Real r = X[i, k];",
                          up("j", "0", "m", "*q -= 0.3f * r * *p;", "p++, q++;")))],
]
# These write nothing.
SUMS = [
    [up("i", "0", "n", "s += A[i] * B[i];")],
    [up("i", "0", "n", "Real r = 0;", up("j", "0", "m", "r += A[i, j] * B[j];"), "s += sin(r) * X[i];")],
    [up("i", "0", "n", up("j", "0", "i", "Real r = X[i] - X[j];",
                          "if (r > 0.613f) s += exp(-r * r) * A[i] * A[j];"))],
    [up("i", "0", "n", "Real r = -2;", up("j", "0", "m", "Real q = A[i, j] * B[j];", "if (q > r) r = q;"),
        "s += r * r;")],
]
# Each does much on a rare hit, and nothing otherwise.
FORCE = "exp(-r * r) * sin(A[i] * r) * (A[j] - r * B[j]) / (1 + r * r * B[i] * B[i])"
SEARCHES = [
    [up("i", "0", "n", up("j", "i + 1", "n", "Real r = X[i] - X[j];",
                          f"if (r * r < 0.137f) {{ Real q = {FORCE}; Y[i] += q; Y[j] -= q; }}"))],
    [up("i", "0", "n", up("j", "0", "m", "Real r = X[i] - A[order[j]];",
                          f"if (r > 0.413f) X[i] -= {FORCE};"))],
    [up("k", "0", "2", up("i", "0", "n", up("j", "0", "m", "Real r = X[i, k] - Y[j];",
                                            f"if (r > 0.713f) {{ s += {FORCE}; break; }}")))],
]
KERNELS = PRODUCTS + FACTORISATIONS * 2 + SOLVES + STENCILS + WALKS + SUMS + SEARCHES

UPDATES = ["{0} = {1};", "{0} = {1};", "{0} += 0.3f * {1};", "{0} -= 0.3f * {1};", "{0} *= {1};",
           "{0} = 0.5f * {0} + {1};"]
TERMS = ["{0} * {1}"] * 5 + ["{0} * {0}", "alpha * {0}", "sin({0})", "{0} / (1 + {1} * {1})", "{0}",
                             "({0} - {1}) * {2}", "fmax({0}, 0.137f) * {1}", "{0} * tanh({1} + {2})"]
RARE_STATEMENTS = ["{X} = 0;", "C[{i}] *= 0.9f;", "*loss += {A} * {B};", "if ({A} > 0.713f) break;",
                   "if ({A} > 0.871f) return;", "X[order[{i}]] += 0.3f * {A} * {B};",
                   "{{ Real q = {X}; {X} = {Y} * {A}; {Y} = q; }}", "s = sin(s + {B}) * {A};"]


def random_cell(rng: random.Random, roles: str, counters: list[str]) -> str:
    role = rng.choice(roles)
    if len(counters) > 1 and rng.random() < (0.85 if role in "AX" else 0.3):
        return "{}[{}, {}]".format(role, *rng.sample(counters, 2))
    return f"{role}[{rng.choice(counters)}]"


def random_statement(rng: random.Random, counters: list[str], sum_name: str) -> str:
    if rng.random() < 0.12:
        cells = {role: random_cell(rng, role, counters) for role in "ABXY"}
        return rng.choice(RARE_STATEMENTS).format(i=rng.choice(counters), **cells)
    term = rng.choice(TERMS).format(*(random_cell(rng, "AAABBXXYC", counters) for _ in range(3)))
    if rng.random() < (0.25 if sum_name == "s" else 0.8):
        return f"{sum_name} += {term};"
    return rng.choice(UPDATES).format(random_cell(rng, "XXY", counters), term)


def random_bounds(rng: random.Random, counters: list[str]) -> tuple[str, str]:
    size = rng.choice("nm")
    if not counters or rng.random() < 0.55:
        return rng.choice([("0", size)] * 6 + [("1", size), ("0", f"{size} - 1"), ("0", "3"),
                                               (f"{size} / 2", size), ("0", "(n < m ? n : m)")])
    k = rng.choice(counters)
    band = f"({k} > 2 ? {k} - 2 : 0)", f"({k} + 2 < {size} ? {k} + 2 : {size})"
    return rng.choice([("0", k), ("0", f"{k} + 1"), (k, size), (f"{k} + 1", size), band,
                       (counters[0], counters[-1])])


def random_nest(rng: random.Random, depth: int, counters: list[str], sum_name: str = "s") -> Loop:
    counter, (low, high) = "ijkl"[len(counters)], random_bounds(rng, counters)
    inner = [*counters, counter]
    if depth == 1:
        body = [random_statement(rng, inner, sum_name) for _ in range(rng.choice([1, 1, 2]))]
    elif rng.random() < 0.3:
        name = f"sum_{counter}"
        body = [f"Real {name} = 0;", random_nest(rng, depth - 1, inner, name),
                rng.choice(UPDATES).format(random_cell(rng, "XXY", inner), f"sin({name})")]
    else:
        body = [random_nest(rng, depth - 1, inner, sum_name)]
        if rng.random() < 0.4:
            other = rng.choice([random_statement(rng, inner, sum_name), "CALL",
                                random_nest(rng, 1, inner, sum_name)])
            body.insert(rng.randrange(2), other)
    return Loop(counter, low, high, body, is_downward=rng.random() < 0.15)


# The cell {d} before or after counter {k} on an axis of {n} cells: wrapped, clamped or mirrored.
BEFORE = ["({k} + {n} - 1) % {n}", "({k} - {d} + 2 * {n}) % {n}", "{k} < {d} ? 0 : {k} - {d}",
          "{k} == 0 ? {n} - 1 : {k} - 1", "{k} >= {d} ? {k} - {d} : {k}", "{k} ? {k} - 1 : 0",
          "({k} + {n} - 1) & ({n} - 1)", "{d} < {k} ? {k} - {d} : {n} - 1 - {k}"]
AFTER = ["({k} + {d}) % {n}", "{k} + {d} < {n} ? {k} + {d} : {n} - 1", "{k} == {n} - 1 ? 0 : {k} + 1",
         "{k} + 1 != {n} ? {k} + 1 : {k}", "({k} + {d}) & ({n} - 1)", "{k} + {d} >= {n} ? 0 : {k} + {d}",
         "(({k} + {d}) % {n} + {n}) % {n}", "{n} - 1 > {k} ? {k} + 1 : 0"]
AT_EDGE = ["{k} == 0", "{k} < {d}", "{k} <= {d}", "{k} + {d} >= {n}", "{k} == {n} - {d}", "{k} > {n} - {d}",
           "{k} == 0 || {k} == {n} - 1", "(long){k} + 1 == {n}", "(unsigned){k} - 1 >= (unsigned){n} - 2"]
CELL_UPDATES = [
    "Y[{at}] = X[{at}] + 0.3f * (X[{p}] * A[{at}] - X[{q}] * X[{r}]);",
    "Y[{at}] = A[{at}] > 0.113f ? X[{at}] - X[{p}] : X[{q}] * X[{at}];",
    "if (X[{at}] > 0.213f) Y[{at}] = X[{p}] * A[{at}]; else Y[{at}] = X[{q}] / (2 + X[{r}] * X[{r}]);",
    "if (A[{at}] * X[{at}] > 0.013f) s += X[{p}] * (B[{at}] > 0.113f ? X[{q}] : A[{r}]);",
    "Y[{at}] = A[{at}] > 0.113f ? X[{p}] * A[{at}] : X[{q}] * (X[{r}] > 0.213f ? 2 : A[{p}]);",
    "if ({edge}) Y[{at}] = 0; else Y[{at}] = 0.3f * (X[{p}] + X[{q}]) * A[{at}];",
    "if (!({edge})) s += X[{p}] * X[{q}];",
    "{{ Real f = X[{at}] * X[{p}] / (2 + A[{at}] * A[{at}]); Y[{at}] -= f; Y[{p}] += f; }}",
    "X[{at}] = 0.3f * (X[{p}] + X[{q}] * A[{at}]);"]


def random_stencil(rng: random.Random) -> list:
    """One step from X into Y on a grid of one or two axes, with edges of any kind."""
    axes = rng.choice([[("i", "n")], [("i", "n"), ("j", "m")], [("i", "m"), ("j", "n")]])
    has_ghosts = {k: rng.random() < 0.35 for k, _ in axes}

    def spelled(forms: list[str], k: str, n: str) -> str:
        return rng.choice(forms).format(k=k, n=n, d=rng.choice([1, 1, 2]))

    def neighbour() -> str:
        return ", ".join(k + rng.choice(["", "_before", "_after"]) for k, _ in axes)

    body = [rng.choice(CELL_UPDATES).format(at=", ".join(k for k, _ in axes), p=neighbour(), q=neighbour(),
                                            r=neighbour(), edge=spelled(AT_EDGE, *rng.choice(axes)))
            for _ in range(rng.choice([1, 1, 2]))]
    for k, n in reversed(axes):
        before, after = (f"{k} - 1", f"{k} + 1") if has_ghosts[k] else (
            spelled(BEFORE, k, n), spelled(AFTER, k, n))
        bounds = ("1", f"{n} - 1") if has_ghosts[k] else (rng.choice("0001"), n)
        body = [Loop(k, *bounds, [f"count {k}_before = {before}, {k}_after = {after};", *body],
                     is_downward=rng.random() < 0.15)]
    return body


def random_sketch(rng: random.Random, deepest: int) -> list:
    """A nest at most that deep. A statement `CALL` in it stands for a call of a helper."""
    if deepest >= 2 and rng.random() < 0.12:
        return random_stencil(rng)
    if deepest >= 3 and rng.random() < 0.5:
        return rng.choice(KERNELS)
    return [random_nest(rng, min(deepest, rng.choice([1, 2, 2, 2, 3, 3, 4])), [])]
