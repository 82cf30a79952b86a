#!/usr/bin/env python3
"""Runs programs that call generated functions and check the results themselves.

A program is a file with a `main`, or a folder with a main.c. That file has a line for each command
to run first, in a copy of the folder:

  // adc: grad model.c -f energy -o energy_grad.c --header energy_grad.h

Then all the C files there are linked, except the inputs of --embed and of expand, and the program
must exit 0. It declares what it calls; each generated header is forced into it, so a prototype that
differs is an error. Headers must also compile alone, as C and as C++. A line such as
`// link: -lopenblas` names libraries.
"""
import re
import shlex
import shutil
import sys

import tools


def value_of(option, words):
    return words[words.index(option) + 1] if option in words else None


def copy_program(test, commands, folder):
    """A lone file takes along the files beside it that its commands read, and headers."""
    if test.is_dir():
        shutil.copytree(test, folder, dirs_exist_ok=True)
        return
    folder.mkdir(exist_ok=True)
    for name in {test.name, *(word for words in commands for word in words)}:
        if name.endswith(".c") and (test.parent / name).is_file():
            shutil.copy(test.parent / name, folder)
    for name in re.findall(r'^#include "(.*)"', test.read_text(errors="replace"), re.M):
        if (test.parent / name).is_file():
            shutil.copy(test.parent / name, folder)


def generate(adc, level, words, folder):
    result = tools.must_run(adc, "--verify", level, f"-I{tools.HARNESS}", *words, cwd=folder)
    if "internal error" in result.stderr:
        raise tools.Failure(tools.describe(result))


def check_header(header, compiler, includes, folder):
    for checker, language in ((compiler, "c"), (tools.GXX, "c++")):
        tools.must_run(checker, *tools.WARNINGS, *includes, "-fsyntax-only", "-include", header,
                       "-include", header, "-x", language, "/dev/null", cwd=folder)


def build(main, commands, compiler, folder):
    includes = [f"-I{tools.HARNESS}", f"-I{tools.ROOT / 'include'}",
                *(word for words in commands for word in words if word.startswith("-I"))]
    openmp = ["-fopenmp"] if any("-fopenmp" in words for words in commands) else []
    headers = list(filter(None, (value_of("--header", words) for words in commands)))
    embedded = {word for words in commands if "--embed" in words or "expand" in words
                for word in words if word != value_of("-o", words)}
    for header in headers:
        check_header(header, compiler, includes, folder)
    objects = []
    for source in sorted(str(path.relative_to(folder)) for path in folder.rglob("*.c")):
        if source in embedded:
            continue
        forced = [f"-include{header}" for header in headers if source == main.name]
        objects.append(source + ".o")
        tools.must_run(compiler, *tools.CHECKED, *tools.WARNINGS, *openmp, *includes, *forced, "-c", source,
                       "-o", objects[-1], cwd=folder)
    libraries = [word for key, text in tools.directives(main) if key == "link" for word in text.split()]
    tools.must_run(compiler, *tools.CHECKED, *tools.LINK_QUICKLY, *openmp, *objects, *libraries, "-lm",
                   "-o", "program", cwd=folder)


def check(test, adc, scratch):
    main = test / "main.c" if test.is_dir() else test
    commands = [shlex.split(text) for key, text in tools.directives(main) if key == "adc"]
    if not commands:
        raise tools.Failure("the program has no `// adc:` line")
    for level, compiler in tools.LEVELS.items():
        folder = scratch / level.lstrip("-")
        copy_program(test, commands, folder)
        for words in commands:
            generate(adc, level, words, folder)
        build(main, commands, compiler, folder)
        tools.must_run(folder / "program", cwd=folder)


def main():
    options = tools.test_parser(__doc__).parse_intermixed_args()
    tests = options.tests or sorted((tools.ROOT / "tests" / "programs").glob("[a-z]*"))
    return tools.check_each(tests, lambda test, scratch: check(test, options.adc, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
