"""The programs that are timed and checked, and how a driver of tests/kernels is built for one.

A kernel is `double objective(n, m, k, x, data)`, which allocates its own memory, and is
differentiated by x. A routine is `void routine(n, m, a, b, c)`, or takes those in a `struct job`.
It works in its caller's arrays, in the type that it names `real`, and is differentiated by all.

    // size: n=360 m=264 a=n*n:dominant b=n*m c=0
    // small: n=19 m=21

The first line gives the integers that are timed, and then each array's length. Arrays are random in
[-1, 1); a `dominant` one is a square matrix with a large diagonal. The second gives the integers
that the tests change.
"""
import re

import tools

KERNELS = sorted((tools.ROOT / "examples" / "kernels").glob("*.c"))
ROUTINES = sorted((tools.ROOT / "examples" / "routines").glob("*.c"))
DRIVERS = tools.ROOT / "tests" / "kernels"
INTEGERS = ("n", "m", "k")
MOST_ARRAYS = 3


class Benchmark:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text()
        self.is_routine = re.search(r"\broutine\(", self.text) is not None
        self.is_in_float = "typedef float real;" in self.text
        self.entry = "routine" if self.is_routine else "objective"

    def line(self, key):
        text = dict(tools.directives(self.path)).get(key, "")
        return dict(re.findall(r"(\w+)=(\S+)", text))

    def integers(self, is_small=False):
        given = self.line("size") | (self.line("small") if is_small else {})
        if not given:
            raise tools.Failure(f"{self.path} has no `// size:` line")
        return {name: int(given.get(name, 0)) for name in INTEGERS}

    def lengths(self, integers):
        """The length of each array, by its name."""
        return {name: int(eval(text.removesuffix(":dominant"), {}, integers))
                for name, text in self.line("size").items() if name not in INTEGERS}

    def arguments(self, integers):
        """A driver's command line."""
        size = self.line("size")
        arrays = [f"{length}:dominant" if size[name].endswith(":dominant") else length
                  for name, length in self.lengths(integers).items()]
        return [*integers.values(), *arrays, *[0] * (MOST_ARRAYS - len(arrays))]

    def macros(self):
        """What tells calls.h the signature."""
        if not self.is_routine:
            return []
        signature = "-DON_STRUCT" if "struct job" in self.text else "-DON_POINTERS"
        return [signature, "-DIN_FLOAT"] if self.is_in_float else [signature]

    def sources(self, scratch):
        """What a driver needs beside the derivatives."""
        if not self.is_in_float:
            return [self.path]
        widened = scratch / "widened.c"
        widened.write_text(f'#include "{DRIVERS / "widened.h"}"\n#include "{self.path}"\n')
        return [self.path, widened]

    def differentiate(self, adc, name, scratch, *flags, command="grad"):
        """Writes the function benchmark_NAME, and gives its file."""
        output = scratch / f"{name}.c"
        inputs = [] if self.is_routine else ["--wrt", "x"]
        tools.must_run(adc, command, self.path, "-f", self.entry, *inputs,
                       "--name", f"benchmark_{name}", *flags, "-o", output)
        return output
