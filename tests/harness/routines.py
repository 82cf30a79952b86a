"""Makes a routine from a seed: sketches.py's nests, spelled in one of the ways that libraries do.

A routine works in its caller's arrays, which nests.h lists. Now and then a bound or a subscript is
changed, so that a well-known nest just loses the property that adc looks for. Any subscript will do
in most arrays, since the driver measures what a routine touches. For that, the text has each access
between the marks « and ».
"""
from __future__ import annotations

import random
import re
from typing import NamedTuple

import sketches
from sketches import Loop

INPUTS, OUTPUTS = ["a", "b"], ["x", "y", "z", "loss"]
ARRAYS = [*INPUTS, "c", *OUTPUTS]
MEMBERS = ["n", "m", "ld", "steps", *ARRAYS, "order"]
HELPER_PARAMETERS = ("count n, count m, count ld, count steps, Real alpha, const Real *a, "
                     "const Real *b, Real *c, Real *x, Real *y, Real *loss, int *order")
WORK_LENGTH = "(n + m + steps + 4)"

MATRICES = ["{i} * ld + {j}"] * 5 + ["{i} * m + {j}", "{i} * n + {j}"] * 2 + [
    "{i} + {j} * ld", "{i} + {j} * n", "{i} * (m + 1) + {j}", "{i} * 8 + {j}", "2 * {i} * m + {j}",
    "{i} * ({i} + 1) / 2 + {j}", "({i} * m + {j}) * ld", "{i} * m + {j} + m"]
VECTORS = ["{j}"] * 8 + ["{j} * ld", "2 * {j}", "{j} + n"]
# Those of the first list stay within the range of a counter.
SAFE_SLIPS = ["{k}", "{k}", "{k} / 2", "{k} % 3", "{high} - 1 - {k}", "0", "order[{k}]"]
SLIPS = ["{old} + 1", "{old} + 1", "{old} + {k}", "2 * {k}", "{old} + m", "({k} < ld ? {k} : ld)"]
SIGNED_SLIPS = ["{old} - 1", "{old} - {k}"]
GUARDS = ["{j} < ld", "{j} + 1 < m", "{i} == 2", "(unsigned)({j} - 2) < (unsigned)m", "{i} != {j}",
          "{j} >= {i}", "(unsigned){j} - 3u >= (unsigned)m", "A[{j}] > 0.213f", "X[{j}] < 0.317f",
          "({i} + {j}) % 2", "order[{j}] > 1", "steps > 2"]

ENDINGS = ["«*loss» = s;"] * 4 + ["«*loss» += s / (n + 1);", "«loss[0]» = s, «loss[1]» = sin(s);",
                                  "if (steps > 0) «*loss» = s;", "«*loss» = s, «z[0]» *= «b[0]»;"]


class Array(NamedTuple):
    name: str
    matrix: str  # How the cell in row {i} and column {j} is subscripted.
    vector: str
    is_const: bool = False
    is_bounded: bool = False  # It has a declared length, which subscripts must respect.


class Routine(NamedTuple):
    name: str
    text: str
    parameters: list[str]  # Or the members of its struct. All take `alpha` after these.
    has_struct: bool
    has_result: bool
    depth: int
    traits: str  # For nests.h.


class Scope(NamedTuple):
    arrays: list[Array]
    roles: dict[str, Array]
    loops: tuple[Loop, ...] = ()
    is_helper: bool = False


def grouped(expression: str) -> str:
    return expression if re.fullmatch(r"\w+", expression) else f"({expression})"


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class Writer:
    def __init__(self, seed: int, has_paths: bool):
        self.rng, self.name = random.Random(seed), f"routine{seed}"
        self.form = self.pick(*["pointers"] * 4, "restrict", "vla", "slices", "struct", "members",
                              "pointers" if has_paths else "rows")
        self.has_struct = self.form in ("struct", "members")
        self.count = self.pick(*["int"] * 5, "long", "size_t", "unsigned")
        self.is_signed = self.count in ("int", "long")
        self.has_result = self.chance(0.4)
        self.may_swap_parameters = self.form != "restrict" and (self.form != "members" or not has_paths)
        self.slip_rate = self.pick(0, 0, 0.03, 0.06, 0.15)
        self.helpers: list[str] = []
        self.depth = 1

    def pick(self, *choices):
        return self.rng.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def array(self, name: str) -> Array:
        is_const = name in INPUTS
        return Array(name, f"[{self.pick(*MATRICES)}]", f"[{self.pick(*VECTORS)}]", is_const)

    def with_roles(self, scope: Scope) -> Scope:
        written = self.rng.sample([array for array in scope.arrays if not array.is_const], 2)
        others = [array for array in scope.arrays if array not in written or self.chance(0.1)]
        read = self.rng.sample(others, 2)
        return scope._replace(roles={**scope.roles, **dict(zip("XYAB", written + read))})

    # ---- Statements ----

    def subscript(self, scope: Scope, array: Array, old: str) -> str:
        if array.is_bounded:
            old = re.sub(r" \+ [a-z]", "", old)
        if not scope.loops or old == "0" or not self.chance(self.slip_rate):
            return grouped(old)
        slips = SAFE_SLIPS + (SLIPS + SIGNED_SLIPS * self.is_signed) * (not array.is_bounded)
        loop = self.pick(*scope.loops)
        return grouped(self.pick(*slips).format(old=old, k=loop.counter, high=loop.high))

    def cell(self, scope: Scope, role: str, subscripts: str) -> str:
        array = scope.roles[role]
        *i, j = (self.subscript(scope, array, old) for old in subscripts.split(", "))
        where = array.matrix.format(i=i[0], j=j) if i else array.vector.format(j=j)
        return f"«{array.name}{where}»"

    def statement(self, scope: Scope, text: str) -> str:
        if text == "CALL":
            return "" if scope.is_helper else self.call(scope)
        if scope.loops and not re.match(r"Real|count|const", text) and self.chance(self.slip_rate + 0.03):
            guard = self.pick(*GUARDS).format(i=scope.loops[0].counter, j=scope.loops[-1].counter)
            text = f"if ({guard}) {text}"
        if self.has_result or scope.is_helper:
            text = text.replace("return;", "return s;")
        text = re.sub(r"(?<!Real )\*(loss|p|q)\b(?! = &)", r"«\g<0>»", text)
        return re.sub(r"\b([ABCXY])\[((?:order\[\w+\]|[^]])*)\]",
                      lambda match: self.cell(scope, *match.groups()), text)

    # ---- Loops ----

    def with_slipped_bounds(self, loop: Loop) -> Loop:
        if not self.chance(2 * self.slip_rate) or re.search("% n|_before", str(loop.body)):
            return loop
        slips = {"0": "1", "n": "m", "m": "n"} if self.chance(0.5) else {}
        for k in "ijk":
            slips.update({k: f"{k} + 1", f"{k} + 1": k})
        return self.pick(loop._replace(low=slips.get(loop.low, loop.low)),
                         loop._replace(high=slips.get(loop.high, loop.high)),
                         loop._replace(is_downward=not loop.is_downward))

    def entry_guard(self, scope: Scope, loop: Loop) -> str | None:
        """What keeps an unsigned `n - 1` from bounding the loop where it wraps."""
        size = loop.high[0]
        is_implied = any(outer.high == size for outer in scope.loops)
        if self.is_signed or not loop.high.endswith(" - 1") or is_implied:
            return None
        return f"{size} > {self.pick('0', *(outer.counter for outer in scope.loops))}"

    def loop_head(self, loop: Loop) -> str:
        i, low, high = loop.counter, loop.low, loop.high
        if loop.is_downward and self.is_signed and self.chance(0.7):
            return f"for (count {i} = {high} - 1; {i} >= {low}; {i}--)"
        if loop.is_downward:
            return f"for (count {i} = {high}; {i}-- > {low};)"
        test = f"{i} <= {high[:-4]}" if high.endswith(" + 1") else f"{i} < {high}"
        test += " && s < 1.371f" * self.chance(0.2 if i == "t" else 0.01)
        return f"for (count {i} = {low}; {test}; {i}{self.pick(*['++'] * 20, ' += 2', ' += 3')})"

    def loop(self, scope: Scope, loop: Loop) -> list[str]:
        loop = self.with_slipped_bounds(loop)
        head, guard = self.loop_head(loop), self.entry_guard(scope, loop)
        opening = f"if ({guard}) " if guard else ""
        self.depth = max(self.depth, len(scope.loops) + 1 + 2 * scope.is_helper)
        body = indented(self.block(scope._replace(loops=(*scope.loops, loop)), loop.body))
        start, test, step = head[len("for ("):-1].split(";")
        if step and self.chance(0.08):
            rest = [f"{start};", f"while ({test.strip()}) {{", *body, f"   {step};", "}"]
            return [opening + "{", *indented(rest), "}"]
        return [opening + head + " {", *body, "}"]

    def block(self, scope: Scope, sketch: list) -> list[str]:
        return [line for part in sketch for line in (
            self.loop(scope, part) if isinstance(part, Loop) else [self.statement(scope, part)])]

    # ---- Helpers ----

    def define_helper(self) -> None:
        arrays = [self.array(name) for name in "abxy"]
        scope = self.with_roles(Scope(arrays, {"C": self.array("c")}, is_helper=True))
        name = f"{self.name}_helper{len(self.helpers)}"
        sketch = sketches.random_sketch(self.rng, self.pick(1, 1, 2))
        body = self.block(scope, self.pick(sketch, self.pick(*sketches.SUMS)))
        if self.chance(0.35):
            again = f"s += {name}(n / 2, m, ld, steps, alpha, b, a, c, y, x + 1, loss, order);"
            body.insert(self.pick(0, len(body)), f"if (n > 1) {again}")
        qualifier = self.pick("", "inline ", "__attribute__((noinline)) ")
        self.helpers.append("\n".join([f"static {qualifier}Real {name}({HELPER_PARAMETERS}) {{",
                                       *indented(["Real s = 0;", *body, "return s;"]), "}\n"]))

    def call(self, scope: Scope) -> str:
        if not self.helpers or self.chance(0.3):
            self.define_helper()
        free = [array for array in scope.arrays if not array.is_bounded]
        roles = self.with_roles(scope._replace(arrays=free + free * (len(free) < 4))).roles
        counters = [loop.counter for loop in scope.loops if loop.counter != "t"]
        offsets = ["", "", *(f" + {k}{stride}" for k in counters for stride in (" * ld", " * m", ""))]
        a, b, x, y = (roles[role].name + self.pick(*offsets) for role in "ABXY")
        self.depth = max(self.depth, len(scope.loops) + 2)
        use = self.pick("", "s += ", "s += ", "if (steps > 1) s += ", "if (alpha > 0) s -= ")
        return (f"{use}{self.name}_helper{self.rng.randrange(len(self.helpers))}("
                f"{self.pick('n', 'm', *counters)}, m, ld, steps, alpha, {a}, {b}, c, {x}, {y}, "
                "loss, order);")

    # ---- The parts of a routine ----

    def nest(self, scope: Scope) -> list[str]:
        return self.block(self.with_roles(scope), sketches.random_sketch(self.rng, 4))

    def time_loop(self, scope: Scope) -> list[str]:
        scope = self.with_roles(scope)
        x, y = scope.roles["X"], scope.roles["Y"]
        step = self.pick(*sketches.STENCILS, sketches.random_stencil(self.rng), ["CALL"],
                         self.pick(*sketches.SEARCHES), *[sketches.random_sketch(self.rng, 2)] * 2)
        step = step + self.pick([], [], ["s += Y[1] * X[0];"], ["X[0] = alpha * B[t];"],
                                [sketches.up("i", "0", "n", "s += Y[i] * Y[i];")])
        if x.is_bounded or y.is_bounded or self.chance(0.4):
            back = self.pick([], [sketches.up("i", "0", "n", "X[i] = Y[i];")])
            return self.loop(scope, sketches.up("t", "0", "steps", *step, *back))
        start = []
        if not self.may_swap_parameters or self.chance(0.7):
            start = [f"Real *now = {x.name}, *next = {y.name};"]
            x, y = x._replace(name="now"), x._replace(name="next")
        ending = self.pick(*[f"{{ Real *old = {x.name}; {x.name} = {y.name}; {y.name} = old; }}"] * 3,
                           f"memmove({x.name}, {y.name}, n * sizeof(Real));")
        scope = scope._replace(roles={**scope.roles, "X": x, "Y": y})
        lines = self.loop(scope, sketches.up("t", "0", "steps", *step, ending))
        return ["{", *indented(start + lines), "}"]

    def calls(self, scope: Scope) -> list[str]:
        return self.block(self.with_roles(scope), self.pick(["CALL"], [sketches.up("i", "0", "n", "CALL")]))

    def block_move(self, scope: Scope) -> list[str]:
        target, source = self.pick("y", "z"), self.pick("b", "y", "z")
        return [self.pick(f"memset({target}, 0, m * sizeof(Real));",
                          f"memmove({target}, {source}, n * sizeof(Real));"), *self.nest(scope)]

    def with_work_array(self, scope: Scope) -> list[str]:
        work = Array("work", "[{j}]", "[{j}]", is_bounded=True)
        length = WORK_LENGTH
        if self.chance(0.4):
            work, length = work._replace(matrix=f"[{{i}} * {length} + {{j}}]"), f"{length} * {length}"
        start, end = self.pick(
            ([f"Real *work = calloc({length}, sizeof(Real));"], ["free(work);"]),
            ([f"Real work[{length}];", f"for (count i = 0; i < {length}; i++) work[i] = 0.25f;"], []))
        scope, lines = self.with_roles(scope), []
        for role in self.pick("XA", "XX", "YB", "YX"):
            sketch = sketches.random_sketch(self.rng, 3)
            lines += self.block(scope._replace(roles={**scope.roles, role: work}), sketch)
        lines = [re.sub(r"return( s)?;", "break;", line) for line in lines]
        self.depth += (is_repeated := self.chance(0.3))
        head = "for (count t = 0; t < steps; t++) {" if is_repeated else "{"
        return [head, *indented(start + lines + end), "}"]

    def body(self) -> list[str]:
        arrays = [self.array(name) for name in "abxyz"]
        matrices = {"vla": "ax", "rows": "x"}.get(self.form, "")
        arrays = [Array(array.name, "[{i}][{j}]", "[0][{j}]", array.is_const, is_bounded=True)
                  if array.name in matrices else array for array in arrays]
        scope, lines = Scope(arrays, {"C": self.array("c")}), ["Real s = 0;"]
        if self.form == "slices":
            lines += [f"y = x + {self.pick('n', 'n * m', 'n * n', 'n * ld', '1')};",
                      f"z = y + {self.pick('n', 'm', 'n * m')};"]
        if self.chance(0.1):
            lines.append(self.statement(scope, "if (n < 1 || m < 1) return;"))
        parts = [self.nest] * 9 + [self.time_loop] * 4 + [
            self.block_move, self.with_work_array, self.calls, self.calls]
        for _ in range(self.pick(*[1] * 10, 2, 2, 3)):
            lines += self.pick(*parts)(scope)
        if self.chance(0.3):
            lines += self.block(self.with_roles(scope), [sketches.up("i", "0", "n", "s += X[i] * Y[i];")])
        lines += ["s = log(2 + s * s);"] * self.chance(0.2)  # The sum's adjoint is then known late.
        return [*lines, "return s;" if self.has_result else self.pick(*ENDINGS)]

    def declaration(self, name: str) -> str:
        if name not in ARRAYS:
            return "int *order" if name == "order" else f"count {name}"
        declarator = f"*restrict {name}" if self.form == "restrict" else f"*{name}"
        if self.form == "vla" and name in "ax":
            declarator = f"(*{name})[ld]"
        if self.form == "rows" and name == "x":
            declarator = "**x"
        return f"{'const ' * (name in INPUTS)}Real {declarator}"

    def routine(self) -> Routine:
        lines = self.body()
        mentioned = {"ld", *re.findall(r"\w+", " ".join(lines))}
        names = [name for name in MEMBERS if name in mentioned]
        parameters = list(map(self.declaration, names))
        if self.form == "struct":
            lines = [f"{text} = problem->{name};" for text, name in zip(parameters, names)] + lines
        elif self.form == "members":
            lines = [re.sub(rf"\b({'|'.join(names)})\b", r"problem->\1", line) for line in lines]
        parameters = ["Problem *problem"] if self.has_struct else parameters
        head = f"{'Real' if self.has_result else 'void'} {self.name}({', '.join(parameters)}, Real alpha)"
        text = "".join(self.helpers) + "\n".join([head + " {", *indented(lines), "}\n"])
        traits = ["NEVER_OVERLAPS"] * (self.form == "restrict") + ["HAS_WIDE_ROWS"] * (self.form == "vla")
        traits += ["IS_SIGNED"] * self.is_signed
        traits += ["TAKES_ROWS"] * (self.form == "rows")
        return Routine(self.name, re.sub(r"\bcount\b", self.count, text),
                       MEMBERS if self.has_struct else names, self.has_struct, self.has_result,
                       self.depth, " | ".join(traits) or "0")


def routine(seed: int, has_paths: bool) -> Routine:
    """With paths, as with a width, the caller has no shadows of pointers."""
    return Writer(seed, has_paths).routine()
