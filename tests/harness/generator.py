"""Makes a valid C function from a seed: `double fSEED(int n, double *x)`.

Every array has room for SIZE elements beyond any pointer to it, n is at most MOST, and a subscript
is a counter below n plus at most 4. So no access is out of bounds, whatever is generated.

A program *on boundaries* also has conditions, subscripts and trip counts that turn on whether a
product was rounded, and loops to checkpoint. They rest on `grid`, which holds the rounded multiples
of 0.1, and on `clock` and `ticks`, which never depend on x.
"""
import random

SIZE, MOST = 32, 20
PRELUDE = """#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double weight; int count; double *values; double pair[2]; } Item;
"""
BOUNDARY_PRELUDE = PRELUDE + "#include <adc/annotate.h>\nextern const double grid[];\n"
CLOCKS = "double dt = grid[1], clock = grid[3], ticks[3] = {grid[2], grid[7], grid[9]};\n"


class Scope:
    """The names that a statement may use."""

    def __init__(self, scalars, arrays, counters=(), in_loop=False, depth=0):
        self.scalars, self.arrays, self.counters = list(scalars), list(arrays), list(counters)
        self.in_loop, self.depth = in_loop, depth

    def inner(self, counter=None):
        return Scope(self.scalars, self.arrays, self.counters + [counter] * bool(counter),
                     self.in_loop or bool(counter), self.depth + 1)


class Generator:
    clocks = ""  # More declarations for each function.

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed, self.names = seed, 0
        self.callees, self.definitions = [], []
        self.exit = "return s0;"

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    # ---- Expressions ----

    def subscript(self, scope):
        if not scope.counters or self.chance(0.15):
            return str(self.random.randrange(6))
        counter = scope.counters[-1] if self.chance(0.7) else self.pick(*scope.counters)
        return self.pick(counter, counter, counter, f"{counter} + {self.random.randrange(1, 5)}",
                         f"n - 1 - {counter}", f"{counter} % 3", f"{counter} * 7 % n")

    def element(self, scope):
        return f"{self.pick(*scope.arrays)}[{self.subscript(scope)}]"

    def leaf(self, scope):
        if self.chance(0.12):
            return self.pick("0.3", "1.25", "-0.7", *(f"0.1 * {i}" for i in scope.counters))
        return self.element(scope) if self.chance(0.55) else self.pick(*scope.scalars)

    def expression(self, scope, depth=2):
        if depth == 0 or self.chance(0.2):
            return self.leaf(scope)
        x, y = self.expression(scope, depth - 1), self.expression(scope, depth - 1)
        if self.chance(0.08):
            return f"({self.condition(scope)} ? {x} : {y})"
        return self.pick(f"({x} + {y})", f"({x} - {y})", f"({x} * {y})", f"(0.4 * {x} * {y})",
                         f"(0.5 * {x})", f"({x} / (2 + fabs({y})))", f"sin({x})", f"fmax({x}, {y})",
                         f"sqrt(1 + {x} * {x})", f"({x} > 0 ? sqrt({x}) : {y})", f"({x} + {y})")

    def bounded(self, scope):
        value = self.expression(scope)
        return self.pick(f"tanh({value})", f"0.25 * {value}", f"0.25 * {value}", f"cos({value})")

    def condition(self, scope):
        if scope.counters and self.chance(0.3):
            return f"{self.pick(*scope.counters)} % {self.pick(2, 3, 5)} == 1"
        return f"{self.leaf(scope)} {self.pick('<', '>')} {self.pick('0.2', self.leaf(scope))}"

    # ---- Statements ----

    def block(self, scope, most=3):
        statements = [self.statement(scope) for _ in range(self.random.randint(1, most))]
        return "{\n" + "\n".join(statements) + "\n}"

    def statement(self, scope):
        kinds = [self.assignment] * 5 + [self.store] * 5 + [self.declaration, self.move, self.jump]
        kinds += [self.call] * 2 * bool(self.callees)
        if scope.depth < 3:
            kinds += [self.branch] * 2 + [self.switch, self.struct, self.heap, self.retry]
        if len(scope.counters) < 2 and scope.depth < 3:
            kinds += [self.loop] * 4 + [self.independent_loop] * 4 + [self.sweep] * 2
        return self.pick(*kinds)(scope)

    def assignment(self, scope):
        return f"{self.pick(*scope.scalars)} {self.pick('=', '+=', '+=', '-=')} {self.bounded(scope)};"

    def store(self, scope):
        return f"{self.element(scope)} {self.pick('=', '=', '+=', '*=')} {self.bounded(scope)};"

    def declaration(self, scope):
        name, value = self.fresh("t"), self.expression(scope)
        scope.scalars.append(name)
        return f"; double {name} = {value};"

    def move(self, scope):
        first, second = self.pick(*scope.arrays), self.pick(*scope.arrays)
        return self.pick(f"memmove({first} + {self.pick(0, 1, 3)}, {second}, n * sizeof(double));",
                         f"memset({first} + 1, 0, 3 * sizeof(double));",
                         "{ double *held = p; p = q; q = held; }",
                         f"p = {self.condition(scope)} ? q : {self.pick('x', 'x + 2', 'a + 1')};")

    def jump(self, scope):
        targets = [self.exit] + ["break;", "continue;"] * 2 * scope.in_loop
        return f"if ({self.condition(scope)} && {self.condition(scope)}) {self.pick(*targets)}"

    def call(self, scope):
        callee = self.pick(*self.callees)
        if self.chance(0.2):
            callee = f"({self.condition(scope)} ? {callee} : {self.pick(*self.callees)})"
        arguments = f"n, {self.pick(0, 1)}, {self.leaf(scope)}, " + ", ".join(
            self.pick(*scope.arrays) for _ in range(2))
        name = self.fresh("r")
        return (f"{{ double {name} = {callee}({arguments}); "
                f"{self.pick(*scope.scalars)} += {self.pick(name, f'sin({name})')}; }}")

    def branch(self, scope):
        text = f"if ({self.condition(scope)}) {self.block(scope.inner())}"
        return text + f" else {self.block(scope.inner(), 2)}" * self.chance(0.5)

    def switch(self, scope):
        arms = "".join(f"case {k}: {self.block(scope.inner(), 1)} {self.pick('break;', '')}\n"
                       for k in range(3))
        return f"switch ((int)(2 + 1.9 * sin({self.leaf(scope)}))) {{\n{arms}}}"

    def struct(self, scope):
        one, two, inner = self.fresh("item"), self.fresh("item"), scope.inner()
        inner.scalars += [f"{two}.weight", f"{two}.pair[n % 2]", f"{one}.pair[1]"]
        inner.arrays.append(f"{two}.values")
        return (f"{{ Item {one} = {{{self.leaf(scope)}, n, {self.pick(*scope.arrays)}, "
                f"{{{self.leaf(scope)}}}}}, {two} = {one};\n{self.block(inner)} }}")

    def heap(self, scope):
        name, inner = self.fresh("heap"), scope.inner()
        inner.arrays.append(name)
        inner.in_loop, outer_exit, self.exit = False, self.exit, ";"
        body, self.exit = self.block(inner), outer_exit
        grow = f"{name} = realloc({name}, {2 * SIZE} * sizeof(double));" * self.chance(0.3)
        return (f"{{ double *{name} = calloc({SIZE}, sizeof(double));\n{name}[2] = {self.leaf(scope)};"
                f" {grow}\n{body}\ns1 += {name}[2]; free({name}); }}")

    def retry(self, scope):
        """A loop made of jumps, with two ways in."""
        tries, top, middle = self.fresh("tries"), self.fresh("top"), self.fresh("middle")
        return (f"{{ int {tries} = 0;\nif ({self.condition(scope)}) goto {middle};\n"
                f"{top}: {self.block(scope.inner(), 1)}\n{middle}: {self.block(scope.inner(), 1)}\n"
                f"if (++{tries} < 3 && {self.condition(scope)}) goto {top}; }}")

    def loop_head(self, scope, i):
        heads = [f"for (int {i} = 0; {i} < n; {i}++)"] * 4 + [
            f"for (int {i} = n - 1; {i} >= 0; {i}--)", f"for (int {i} = 1; {i} < n; {i} += 2)",
            f"for (int {i} = 0; {i} < 3 && {i} < n; {i}++)", f"for (int {i} = n; {i}-- > 0;)",
            f"for (long {i} = 0; {i} != n; {i}++)"]
        heads += [f"for (int {i} = 0; {i} < {outer}; {i}++)" for outer in scope.counters]
        return self.pick(*heads)

    def loop(self, scope):
        i = self.fresh("i")
        return f"{self.loop_head(scope, i)} {self.block(scope.inner(i))}"

    def independent_loop(self, scope):
        """Iterations that share a sum and scratch, and so can be fused and run in lanes; or almost."""
        i, j, term = self.fresh("i"), self.fresh("j"), self.fresh("term")
        inputs = Scope(["s2"], [self.pick(*scope.arrays), "x"], scope.counters + [i])
        row = inputs.inner(j)
        both = Scope(["s2", term], row.arrays + ["scratch"] * 3, row.counters)
        filled = self.pick(*[SIZE] * 4, "n", f"{i}")
        fill = f"for (int {j} = 0; {j} < {filled}; {j}++) scratch[{j}] = x[{j}] * {self.expression(inputs, 1)};"
        step = self.pick(*[f"{term} += {self.expression(both)};"] * 2,
                         f"{term} = fmin({term}, {self.expression(both)});",
                         f"if ({self.condition(both)}) {term} = {self.bounded(both)};")
        end = self.pick(*[f"s0 += 0.01 * sin({term});"] * 4, f"s0 = 0.5 * s0 + sin({term});",
                        f"{self.pick(*scope.arrays)}[{i}] = sin({term});",
                        f"if ({term} > 0) s0 += 0.01 * {term};", f"s2 += 0.01 * sin({term});")
        return (f"{self.loop_head(scope, i)} {{\ndouble {term} = {self.leaf(inputs)};\n"
                f"{fill if self.chance(0.7) else ''}\n{self.loop_head(inputs, j)} {step}\n{end}\n}}")

    def sweep(self, scope):
        """A stencil, whose arrays may overlap."""
        i, source = self.fresh("i"), self.pick(*scope.arrays)
        terms = " + ".join(f"{self.pick('0.2', '0.1 * s1', f'0.1 * {source}[{i}]')} * "
                           f"{source}[{i} + {self.random.randrange(5)}]" for _ in range(3))
        target = f"{self.pick(*scope.arrays)}[{i} + {self.pick(0, 1, 2)}]"
        return f"{self.loop_head(scope, i)} {self.pick(target, target, 's0')} {self.pick('=', '+=')} {terms};"

    # ---- Functions ----

    def add_callee(self):
        name = self.fresh(f"g{self.seed}_")
        scope = Scope(["s0", "s1", "s2"], ["x", "a", "p", "q"], depth=2)
        again = f"if (depth) s1 += 0.3 * {name}(n, depth - 1, s0, a, x);" * self.chance(0.4)
        self.definitions.append(
            f"static double {name}(int n, int depth, double s2, double *x, double *a) {{\n"
            f"double s0 = s2, s1 = a[1], *p = x, *q = a, scratch[{SIZE}] = {{0}};\n"
            f"{self.clocks}{self.block(scope, 2)}\n{again}\nreturn s0 * s1;\n}}")
        self.callees.append(name)

    def function(self):
        for _ in range(self.pick(0, 0, 1, 2)):
            self.add_callee()
        self.exit = "goto done;"
        arrays = self.pick(["x", "a", "p", "q"], ["x", "a", "b"], ["a", "b", "b", "p"], ["a", "b"])
        body = self.block(Scope(["s0", "s1", "s2"], arrays), 4)
        result = self.pick("s0", "s0", "s0 + s1", "s0 * s1 + s2", "s0 + a[2] * b[3]", "sin(s0) + p[1]")
        return "\n".join(self.definitions + [f"""double f{self.seed}(int n, double *x) {{
double s0 = x[0], s1 = x[1] * x[2], s2 = 0.5 * x[3], a[{SIZE + 4}], scratch[{SIZE}] = {{0}};
double *b = malloc({SIZE} * sizeof(double)), *p = a, *q = b;
for (int i = 0; i < {SIZE + 4}; i++) a[i] = b[i % {SIZE}] = 0.9 * x[i] - 0.1;
{self.clocks}{body}
done:;
double result = {result};
free(b);
return result;
}}
"""])


class BoundaryGenerator(Generator):
    clocks = CLOCKS

    def residue(self, scope):
        """Zero if each operation is rounded, and otherwise less than 1e-14 in size."""
        i = self.pick(*scope.counters[-2:]) if scope.counters else "n"
        time = self.pick("clock", "clock", f"ticks[{i} % 3]")
        return self.pick(*[f"{i} * dt - grid[{i}]"] * 3, f"grid[{i} + 2] - ({i} + 2) * dt",
                         f"{time} * 3 - ({time} + {time} + {time})", f"{time} * dt - dt * {time}")

    def zero_or_one(self, scope):
        return f"(int)(1 + 1e14 * ({self.residue(scope)}))"

    def subscript(self, scope):
        if not self.chance(0.1):
            return super().subscript(scope)
        i = self.pick(*scope.counters) if scope.counters else "3"
        return self.pick(f"{i} + {self.zero_or_one(scope)}", f"(int)(({i} * dt + dt) * 10)",
                         f"(int)floor(({i} * dt + grid[3]) / dt)")

    def leaf(self, scope):
        if not self.chance(0.12):
            return super().leaf(scope)
        return self.pick("clock", f"floor(1e14 * ({self.residue(scope)}))",
                         f"copysign(0.5, {self.residue(scope)})",
                         *[f"sin({i} * dt)" for i in scope.counters] * 3)

    def condition(self, scope):
        if self.chance(0.4):
            return super().condition(scope)
        return f"{self.residue(scope)} {self.pick('>', '<', '>=', '!=')} 0"

    def loop_head(self, scope, i):
        if not self.chance(0.1):
            return super().loop_head(scope, i)
        return self.pick(f"for (int {i} = {self.zero_or_one(scope)}; {i} < n; {i}++)",
                         f"for (int {i} = 0; {i} < n && {i} * dt - grid[3] < 0; {i}++)")

    def tick(self, scope):
        cell = f"ticks[{self.pick(0, *(f'{i} % 3' for i in scope.counters))}]"
        return self.pick("clock = 0.7 * clock + dt;", f"{cell} = {cell} * dt + 0.3 * clock;",
                         f"clock = clock / (1 + dt) + dt * {cell};")

    def statement(self, scope):
        return self.tick(scope) if self.chance(0.08) else super().statement(scope)

    def decision(self, scope):
        """Each outcome leaves its own mark on the result."""
        s, j = self.pick(*scope.scalars), self.fresh("j")
        i, array = self.pick(*scope.counters), self.pick(*scope.arrays)
        change = f"{s} = 0.5 * {s} + sin({s} * {self.element(scope)});"
        return self.pick(
            *[f"if ({self.residue(scope)} {self.pick('>', '<', '==')} 0) {change}"] * 3,
            f"if ({self.condition(scope)}) {change} else {self.store(scope)}",
            f"for (int {j} = 0; {j} <= {self.zero_or_one(scope)}; {j}++) {change}",
            f"{s} += 0.1 * {array}[{i} + {self.zero_or_one(scope)}] * {self.leaf(scope)};",
            f"{s} += 0.1 * {self.leaf(scope)} * floor(1e14 * ({self.residue(scope)}));",
            f"{s} += 0.1 * fmax({array}[{i}] * ({i} * dt) + {array}[1], {self.leaf(scope)});")

    def steps(self, scope):
        """A product that has another use is fused in fewer places, and that use is taped."""
        i = scope.counters[-1]
        other_use = self.pick(f"sin({i} * dt)", f"sin({i} * dt)", "sin(clock * 3)", "cos(clock * dt)")
        kinds = [self.assignment, self.decision] + [self.call] * 4 * bool(self.callees)
        steps = [f"{self.pick(*scope.scalars)} += 0.1 * {self.element(scope)} * {other_use};",
                 self.decision(scope), self.pick(self.tick, self.tick, *kinds)(scope)]
        self.random.shuffle(steps)
        return "{\n" + "\n".join(steps) + "\n}"

    def taped_loop(self):
        scope = Scope(["s0", "s1"], ["x"], ["i"], depth=3)
        return f"{self.loop_head(Scope([], []), 'i')} {self.steps(scope)}"

    def checkpointed_loop(self):
        scope = Scope(["s0", "s1"], ["a"], ["i"], depth=3)
        return (f"double a[{SIZE}];\nmemcpy(a, x, sizeof a);\nADC_CHECKPOINT({self.pick(1, 3)})\n"
                f"for (int i = 0; i < n; i++) {self.steps(scope)}")

    def redone_loop(self):
        """The adjoint of its sum is not known in advance."""
        steps = self.steps(Scope(["term"], ["x"], ["i", "j"], depth=3))
        return (f"for (int i = 0; i < n; i++) {{\ndouble term = x[i];\n{self.clocks}"
                f"for (int j = 0; j < n; j++) {steps}\ns0 += 0.1 * term;\n}}")

    def function(self):
        """Most are one small loop, as optimising compilers take long over the others."""
        if self.chance(0.03):
            return super().function()
        if self.chance(0.06):
            self.add_callee()
        loop = self.pick(*[self.taped_loop] * 6, self.checkpointed_loop, self.redone_loop)()
        return "\n".join(self.definitions + [f"""double f{self.seed}(int n, double *x) {{
double s0 = x[0], s1 = x[1] * x[2];
{self.clocks}{loop}
return {self.pick("s0 + s1", "sin(s0) + s1", "s0 * s1")};
}}
"""])


def program(seed, on_boundaries=False):
    return (BoundaryGenerator if on_boundaries else Generator)(seed).function()
