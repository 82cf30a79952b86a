"""`adc.load`, which turns its keywords into adc's options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Union

from .build import Program
from .engine import Engine
from .errors import Error
from .function import Function
from .layout import LayoutReader, route_of
from .roles import Roles
from .state import Value
from .thunks import Json

Path = Union[str, "os.PathLike[str]"]
Size = Union[str, int, Sequence[Union[str, int]], None]

DERIVATIVES = ("grad", "vjp", "jvp", "hvp", "jacobian", "hessian")

# adc's options that leave the parameters as they are, with the commands that are given each. Those
# of SHARED_OPTIONS apply to the plain function too.
SHARED_OPTIONS = ("embed", "fast_math", "parallel", "portable", "vector_bytes")
DERIVATIVE_OPTIONS = {
    **dict.fromkeys(
        ["const", "rule", "checkpoint", "tape_budget", "strong_zero", "explain"], DERIVATIVES
    ),
    "width": ("jacobian", "hessian"),
    "direction": ("jacobian",),
}


def _words(name: str, given: Path | Iterable[Path]) -> list[str]:
    items = (
        given if isinstance(given, Iterable) and not isinstance(given, (str, bytes)) else [given]
    )
    try:
        return [os.fsdecode(item) for item in items]
    except TypeError:
        raise TypeError(f"'{name}' takes a string or a list of strings") from None


def _paths(name: str, given: str | Iterable[str] | None) -> list[str] | None:
    return (
        None
        if given is None
        else [path for word in _words(name, given) for path in word.split(",")]
    )


def _spell(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [option] if value else []
    items = [str(value)] if isinstance(value, int) else _words(name, value)
    return [word for item in items for word in (option, item)]


def _size_option(path: str, size: Size) -> list[str]:
    if isinstance(size, (tuple, list)):
        size = " * ".join(f"({length})" for length in size) or 1
    return [] if size is None else ["--size", f"{path}[{size}]"]


def load(
    files: Path | Iterable[Path],
    function: str,
    *,
    wrt: str | Iterable[str] | None = None,
    out: str | Iterable[str] | None = None,
    sizes: Mapping[str, Size] | None = None,
    scratch: str | Iterable[str] = (),
    types: Mapping[str, str] | None = None,
    flags: Path | Iterable[Path] = (),
    isolated: bool = False,
    **options: Any,
) -> Function:
    """Reads a function from C files, and builds it unless the cache has it.

    wrt      the inputs: parameters, or paths such as "rod->kappa"
    out      the outputs, besides the result
    sizes    for each array, its length as a C expression, or its shape as a tuple of those
    scratch  work arrays, which a call may leave out
    types    for each `void *`, the type that it points to
    flags    for the compiler and the linker, one word each
    isolated whether the function and each derivative keep their global variables to themselves
    options  adc's own, such as embed=True or const=["noise"]
    """
    sizes, types = {} if sizes is None else sizes, {} if types is None else types
    for name, value, wanted in (
        ("function", function, str),
        ("sizes", sizes, Mapping),
        ("types", types, Mapping),
    ):
        if not isinstance(value, wanted):
            raise TypeError(f"'{name}' takes a {'dict' if wanted is Mapping else 'string'}")
    for name in sorted(options.keys() - {*SHARED_OPTIONS, *DERIVATIVE_OPTIONS}):
        raise TypeError(
            f"load has no option '{name}'; it has wrt, out, sizes, scratch, types, "
            f"flags, isolated, {', '.join([*SHARED_OPTIONS, *DERIVATIVE_OPTIONS])}"
        )
    if "," in function:
        raise Error(f"'{function}' is not the name of one function")

    return _load(
        [os.path.abspath(file) for file in _words("files", files)],
        function,
        _paths("wrt", wrt),
        _paths("out", out),
        dict(sizes),
        _paths("scratch", scratch) or [],
        dict(types),
        _words("flags", flags),
        bool(isolated),
        options,
    )[0]


def _unpickle(arguments: tuple[Any, ...], digest: str, values: dict[str, Value]) -> Function:
    function, program = _load(*arguments)
    if program.digest != digest:
        raise Error(
            f"the C files of '{function.__name__}' have changed since it was loaded and pickled"
        )
    if program.state:
        program.state.adopt(values)
    return function


def _load(
    files: list[str],
    function: str,
    wrt: list[str] | None,
    out: list[str] | None,
    sizes: dict[str, Size],
    scratch: list[str],
    types: dict[str, str],
    flags: list[str],
    isolated: bool,
    options: dict[str, Any],
) -> tuple[Function, Program]:
    shared = [
        "-f",
        function,
        *_spell("as", [f"{path}={type_}" for path, type_ in types.items()]),
        *(word for name in SHARED_OPTIONS for word in _spell(name, options.get(name))),
    ]
    sized = [word for path, size in sizes.items() for word in _size_option(path, size)]
    all_flags = ["-fopenmp"] * bool(options.get("parallel")) + flags
    program = Program(files, all_flags, shared + sized, isolated)
    plain = program.library("lower")

    def formula_of(path: str, length: str) -> Json:
        signature = Program(files, all_flags, shared).signature(_size_option(path, length))
        return signature["sources"][function]["sizes"][route_of(path)]["formula"]

    reader = LayoutReader(
        plain.signature,
        {
            route_of(path): None if size is None else tuple(size)
            for path, size in sizes.items()
            if size is None or isinstance(size, (tuple, list))
        },
        formula_of,
    )
    parameters, result = reader.parameters(), reader.result()
    annotated = plain.signature["sources"][function]["scratch"]
    roles = Roles(parameters, result, [*annotated, *scratch], wrt, out)
    by_command = {
        command: [
            word
            for name, commands in DERIVATIVE_OPTIONS.items()
            if command in commands
            for word in _spell(name, options.get(name))
        ]
        for command in DERIVATIVES
    }
    arguments = files, function, wrt, out, sizes, scratch, types, flags, isolated, options

    def reduce() -> tuple[Any, ...]:
        values = program.state.export() if program.state else {}
        return _unpickle, (arguments, program.digest, values)

    return Function(Engine(program, plain, result, parameters, roles, by_command), reduce), program
