#!/usr/bin/env python3
"""Differentiates random programs, and compares each mode with the others and with the original.

The values of every generated function must be the original's, bit for bit. The gradient must be the
same at -O0 and -O2 and agree with forward mode, and a batch must agree with a loop. Programs are
built many to a file; a file that fails to build or crashes is halved until one program is left.
"""
import argparse
import concurrent.futures
import pathlib
import sys
import tempfile

import generator
import tools

GROUP = 50
COMMANDS = {"tuned": ["grad"], "plain": ["grad", "-O0"], "jvp": ["jvp"], "batch": ["batch"]}


def build(seeds, options, folder):
    (folder / "source.c").write_text(generator.PRELUDE + "".join(map(generator.program, seeds)))
    (folder / "programs.h").write_text("".join(f"PROGRAM({seed})\n" for seed in seeds))
    (folder / "renames.h").write_text("".join(f"#define f{s}_grad f{s}_plain\n" for s in seeds))
    flags = tools.CHECKED if options.checked else ["-ffp-contract=off", "-DADC_ALWAYS_VECTORS"]
    flags = flags + tools.QUICKLY
    entries = [word for seed in seeds for word in ("-f", f"f{seed}")]
    for name, words in COMMANDS.items():
        tools.must_run(options.adc, *words, "source.c", *entries, *["--verify"] * options.checked,
                       "-o", f"{name}.c", cwd=folder)
        tools.must_run(options.cc, *flags, *tools.WARNINGS, "-c", f"{name}.c",
                       *["-include", "renames.h"] * (name == "plain"), cwd=folder)
    tools.must_run(options.cc, *flags, "-w", "-I.", tools.HARNESS / "random_driver.c", "source.c",
                   *(f"{name}.o" for name in COMMANDS), "-lm", "-o", "program", cwd=folder)


def mismatches(seeds, options):
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or pathlib.Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            build(seeds, options, folder)
            return tools.must_run(folder / "program").stdout.splitlines()
        except tools.Failure as failure:
            if len(seeds) == 1:
                return [f"seed {seeds[0]}: " + "\n    ".join(str(failure).splitlines()[:4])]
    half = len(seeds) // 2
    return mismatches(seeds[:half], options) + mismatches(seeds[half:], options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=GROUP)
    parser.add_argument("--checked", action="store_true", help="verify the IR, and use sanitizers")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--adc", type=tools.absolute_path, default=tools.ADC)
    parser.add_argument("--cc", default=tools.CLANG)
    parser.add_argument("--keep", type=tools.absolute_path, metavar="DIR", help="build there")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    groups = [seeds[start:start + GROUP] for start in range(0, len(seeds), GROUP)]
    failed = 0
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for lines in pool.map(lambda group: mismatches(group, options), groups):
            failed += len(lines)
            print(*lines, sep="\n", end="\n" * bool(lines), flush=True)
    print(f"{len(seeds) - failed} of {len(seeds)} passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
