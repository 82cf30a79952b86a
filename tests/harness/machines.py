#!/usr/bin/env python3
"""Has adc read each case for other machines, and builds the output with their compilers.

Where qemu can run the result, it is checked as cases.py checks it. Each case takes one mode on each
machine, by its name; with $ADC_EXHAUSTIVE set, it takes all of them.
"""
import dataclasses
import sys

import cases
import tools
from tools import Failure

MODES = ["grad", "plain-grad", "hvp"]
FLAGS = ["-std=gnu11", "-ffp-contract=off", f"-I{tools.ROOT / 'include'}"]


@dataclasses.dataclass
class Machine:
    target: str
    emulator: str = None  # Without one, Clang only compiles the output.
    headers: tuple = ()
    macros: tuple = ("-DADC_ALWAYS_VECTORS",)  # For the C compiler.

    def flags(self):
        return [f"--target={self.target}", *self.headers]

    def compiler(self):
        return [f"{self.target}-gcc"] if self.emulator else [tools.CLANG, *self.flags()]


MACHINES = {
    "aarch64": Machine("aarch64-linux-gnu", "qemu-aarch64", macros=()),
    "arm32": Machine("arm-linux-gnueabihf", "qemu-arm"),
    # Apple's own headers are not free, so those of glibc stand in.
    "apple": Machine("arm64-apple-macos14",
                     headers=("-isystem", "/usr/aarch64-linux-gnu/include", "-U__nonnull")),
    "windows": Machine("x86_64-w64-mingw32",
                       headers=("-isystem", "/usr/share/mingw-w64/include")),
}


def check_mode(case, options, machine, name, scratch):
    mode, output = cases.ALL_MODES[name], scratch / f"{machine.target}-{name}.c"
    flags = [*case.flags, *["--"] * ("--" not in case.flags), *machine.flags()]
    tools.must_run(options.adc, mode.command, case.path, "-f", "f", "--verify", mode.level,
                   *mode.options(case), "-o", output, *flags, cwd=case.path.parent)
    generated, program = output.with_suffix(".o"), output.with_suffix("")
    checks = ["-O1", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    tools.must_run(*machine.compiler(), *FLAGS, *machine.macros, *tools.WARNINGS,
                   *checks * bool(machine.emulator), f"-I{case.path.parent}", "-c", output, "-o", generated)
    if not machine.emulator:
        return
    driver = tools.cached_object(options.adc, machine.compiler()[0], tools.HARNESS / "case_driver.c",
                                 *mode.macros(), base=FLAGS)
    macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
    tools.must_run(*machine.compiler(), *FLAGS, "-w", *macros, generated, driver,
                   *[case.path] * ("--embed" not in case.flags), "-static", "-lm", "-o", program)
    case.emulator = [machine.emulator]
    for point in case.points:
        cases.check_point(case, program, point)


def check(path, options, scratch):
    for name in options.machine or MACHINES:
        case = cases.Case(path)
        if not case.points or name in case.absent_machines:
            continue
        modes = [mode for mode in [*MODES, *tools.share_of(path, cases.WIDE_MODES)]
                 if mode not in case.refusing_modes]
        chosen = options.mode or tools.share_of(path.with_name(name + path.name), modes)
        # The oracle of a second derivative comes from the gradient's program.
        for mode in dict.fromkeys(["grad"] * ("hvp" in chosen and bool(MACHINES[name].emulator)) + chosen):
            try:
                check_mode(case, options, MACHINES[name], mode, scratch)
            except Failure as failure:
                raise Failure(f"on {name}: {failure}") from None


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--machine", action="append", choices=MACHINES, help="repeatable")
    parser.add_argument("--mode", action="append", choices=[*MODES, *cases.WIDE_MODES], help="repeatable")
    options = parser.parse_intermixed_args()
    tests = options.tests or sorted((tools.ROOT / "tests" / "cases").glob("*.c"))
    return tools.check_each(tests, lambda path, scratch: check(path, options, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
