#!/usr/bin/env python3
"""Differentiates random programs, and compares each mode with the others and with the original.

The values of every generated function must be the original's, bit for bit. The gradient must be the
same at -O0 and -O2 and agree with forward mode, and a batch must agree with a loop. Programs are
built many to a file; a file that fails to build or crashes is halved until one program is left.

With --boundaries, the programs decide on the last bit of a product, and the compilers are free to
change that bit. Then the gradient must match differences of its own value, on a dirty heap.
"""
import sys

import generator
import tools

GROUP = 50
COMMANDS = {"tuned": ["grad"], "plain": ["grad", "-O0"], "jvp": ["jvp"], "batch": ["batch"]}


def build(seeds, options, folder):
    (folder / "source.c").write_text(generator.PRELUDE + "".join(map(generator.program, seeds)))
    (folder / "programs.h").write_text("".join(f"PROGRAM({seed})\n" for seed in seeds))
    (folder / "renames.h").write_text("".join(f"#define f{s}_grad f{s}_plain\n" for s in seeds))
    flags = tools.CHECKED if options.checked else ["-ffp-contract=off", "-DADC_ALWAYS_VECTORS"]
    vector_bytes = (32, 16, 64)[seeds[0] // GROUP % 3]
    flags = [*flags, f"-DADC_VECTOR_BYTES={vector_bytes}"]
    flags, compiler = flags + tools.QUICKLY, options.cc or tools.CLANG
    entries = tools.entry_options(f"f{seed}" for seed in seeds)
    for name, words in COMMANDS.items():
        tools.must_run(options.adc, *words, "source.c", *entries, *["--verify"] * options.checked,
                       "-o", f"{name}.c", cwd=folder)
        tools.must_run(compiler, *flags, *tools.WARNINGS, "-c", f"{name}.c",
                       *["-include", "renames.h"] * (name == "plain"), cwd=folder)
    tools.must_run(compiler, *flags, "-w", "-I.", tools.HARNESS / "random_driver.c", "source.c",
                   *(f"{name}.o" for name in COMMANDS), "-lm", "-o", "program", cwd=folder)


def compare_modes(seeds, options, folder):
    build(seeds, options, folder)
    return tools.must_run(folder / "program").stdout.splitlines()


def check_boundaries(seeds, options, folder):
    programs = (generator.program(seed, on_boundaries=True) for seed in seeds)
    (folder / "source.c").write_text(generator.BOUNDARY_PRELUDE + "".join(programs))
    (folder / "programs.h").write_text("".join(f"PROGRAM({seed})\n" for seed in seeds))
    entries = tools.entry_options(f"f{seed}" for seed in seeds)
    include = f"-I{tools.ROOT / 'include'}"
    tools.must_run(options.adc, options.command, "source.c", *entries, include,
                   *["--verify"] * options.checked, "-o", "derivatives.c", cwd=folder)
    tools.must_run(tools.GCC, f"-D{options.command.upper()}", "-I.", "-c",
                   tools.HARNESS / "boundary_driver.c", cwd=folder)
    lines = []
    for compiler in [options.cc] if options.cc else [tools.GCC, tools.CLANG]:
        tools.must_run(compiler, *options.cflags.split(), "-w", "-c", "derivatives.c", cwd=folder)
        tools.must_run(tools.GCC, "boundary_driver.o", "derivatives.o", "-lm", "-o", "program",
                       cwd=folder)
        lines += [f"{line} with {compiler}"
                  for line in tools.must_run(folder / "program").stdout.splitlines()]
    return lines


def main():
    parser = tools.seed_parser(__doc__, count=GROUP)
    parser.add_argument("--checked", action="store_true", help="verify the IR, and use sanitizers")
    parser.add_argument("--cc", help="default: Clang, and with --boundaries GCC too")
    parser.add_argument("--boundaries", action="store_true")
    parser.add_argument("--cflags", default="-O3 -march=native", help="for --boundaries")
    parser.add_argument("--command", choices=["grad", "hvp"], default="grad", help="likewise")
    options = parser.parse_args()
    groups = tools.seed_groups(options, GROUP)
    return tools.check_seeds(groups, check_boundaries if options.boundaries else compare_modes, options)


if __name__ == "__main__":
    sys.exit(main())
