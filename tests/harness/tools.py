"""What the test runners share: comment lines, commands, compilers and reporting."""
import argparse
import collections
import concurrent.futures
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import tempfile
import zlib

HARNESS = pathlib.Path(__file__).resolve().parent
ROOT = HARNESS.parent.parent

TIMEOUT_SECONDS = 120
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
# Without contraction, generated code must give the original's bits.
CHECKED = ["-std=gnu11", "-O1", "-g1", "-ffp-contract=off", "-fsanitize=address,undefined",
           "-fno-sanitize-recover=all", "-DADC_ALWAYS_VECTORS"]
QUICKLY = ["-O0"]  # It misses the warnings that need the optimiser.
LINK_QUICKLY = ["-fuse-ld=gold"]
IS_EXHAUSTIVE = "ADC_EXHAUSTIVE" in os.environ


class Failure(Exception):
    pass


def find_program(variable, *names):
    """The program that an environment variable names, or else the first of `names` on PATH."""
    return os.environ.get(variable) or next(filter(shutil.which, names), names[-1])


ADC = pathlib.Path(os.environ.get("ADC", ROOT / "build" / "adc")).resolve()
GCC = find_program("ADC_GCC", "gcc")
GXX = find_program("ADC_GXX", "g++")
CLANG = find_program("ADC_CLANG", "clang-19", *(f"clang-{n}" for n in range(30, 16, -1)), "clang")

# Each level of adc, with the compiler that builds its output.
LEVELS = {"-O2": GCC, "-O0": CLANG}


def share_of(path, choices):
    """One of the choices, by the test's name; or all, if $ADC_EXHAUSTIVE is set."""
    choices = list(choices)
    return choices if IS_EXHAUSTIVE else [choices[zlib.crc32(path.name.encode()) % len(choices)]]


def directives(path):
    """The (key, text) of each line of the form `// key: text`."""
    return re.findall(r"^// (\w+): (.*?)\s*$", path.read_text(errors="replace"), re.M)


def run(*command, **options):
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, capture_output=True, text=True, errors="replace",
                              timeout=TIMEOUT_SECONDS, check=False, **options)
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Failure(f"{shlex.join(words)}\n{error}") from None


def describe(result):
    return f"exit {result.returncode}: {shlex.join(result.args)}\n{result.stderr}"


def must_run(*command, **options):
    result = run(*command, **options)
    if result.returncode != 0:
        raise Failure(describe(result) + result.stdout)
    return result


def cached_object(adc, compiler, source, *flags, base=CHECKED):
    """Compiles one of the harness's own files, once for all the tests of a build directory."""
    name = "".join([source.stem, "-", pathlib.Path(compiler).name, *flags, ".o"])
    path = adc.parent / "tests" / "objects" / name
    newest = max(source.stat().st_mtime, pathlib.Path(__file__).stat().st_mtime)
    if not path.exists() or path.stat().st_mtime < newest:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = pathlib.Path(scratch) / name
            must_run(compiler, *base, *WARNINGS, *flags, "-c", source, "-o", draft)
            draft.replace(path)
    return path


def absolute_path(text):
    return pathlib.Path(text).resolve()


def test_parser(description):
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", nargs="*", type=absolute_path, help="default: all of them")
    parser.add_argument("--adc", type=absolute_path, default=ADC)
    parser.add_argument("--keep", type=absolute_path, metavar="DIR",
                        help="leave what each test generates and builds under DIR")
    return parser


def check_each(tests, check, keep):
    """Calls check(test, scratch directory) for each test, in parallel. Gives an exit status."""
    lines_shown = 200 if len(tests) == 1 else 8

    def passes(test):
        with tempfile.TemporaryDirectory() as temporary:
            scratch = keep / test.stem if keep else pathlib.Path(temporary)
            scratch.mkdir(parents=True, exist_ok=True)
            try:
                check(test, scratch)
            except Failure as failure:
                lines = str(failure).splitlines()[:lines_shown]
                print(f"FAIL {test.name}:", "\n    ".join(lines), flush=True)
                return False
        return True

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(passes, tests))
    print(f"{passed} of {len(tests)} passed")
    return 0 if tests and passed == len(tests) else 1


def seed_parser(description, count):
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=count)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--adc", type=absolute_path, default=ADC)
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="build there")
    return parser


def add_compiler_option(parser):
    parser.add_argument("--clang", dest="cc", action="store_const", const=CLANG, default=GCC,
                        help="build with Clang instead of GCC")


def seed_groups(options, size, kind=lambda seed: None):
    """The seeds that the options ask for, in groups of at most that size and of one kind."""
    alike = collections.defaultdict(list)
    for seed in range(options.first, options.first + options.count):
        alike[kind(seed)].append(seed)
    return [seeds[start:start + size] for seeds in alike.values() for start in range(0, len(seeds), size)]


def entry_options(names):
    return [word for name in names for word in ("-f", name)]


def seed_reports(output):
    """The lines in which a driver says that a seed has failed."""
    return re.findall(r"^seed .*", output, re.MULTILINE)


def print_tally(tally):
    for kind, count in tally.most_common():
        print(f"{count:7} {kind}")


def check_seeds(groups, check, options):
    """Calls check(seeds, options, scratch directory) for each group, and prints the lines that it
    returns, which start with "seed N:". A group that raises a Failure is halved until one seed is
    left. Gives an exit status."""

    def mismatches(seeds):
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or pathlib.Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            try:
                return check(seeds, options, folder)
            except Failure as failure:
                if len(seeds) == 1:
                    return [f"seed {seeds[0]}: " + "\n    ".join(str(failure).splitlines()[:4])]
        half = len(seeds) // 2
        return mismatches(seeds[:half]) + mismatches(seeds[half:])

    failed, count = 0, sum(map(len, groups))
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for lines in pool.map(mismatches, groups):
            failed += len({line.split(":")[0] for line in lines})
            print(*lines, sep="\n", end="\n" * bool(lines), flush=True)
    print(f"{count - failed} of {count} passed")
    if failed:
        print("To repeat one alone, add: --first SEED --count 1 --keep DIR")
    return 1 if failed else 0
