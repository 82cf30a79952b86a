"""Opens a library that build.py has made, and calls its thunks without the GIL."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Dict

import _cffi_backend  # The whole of cffi would import a C parser, which takes longer than a load.

from . import thunks
from .errors import Error
from .state import Copy, State, Variable
from .thunks import Json

# What one call works with. The key of an argument is its route, such as `rod.kappa`; that of a
# derivative has its role in front, as in `shadow:rod.kappa`.
Values = Dict[str, Any]

DONE, FAILED, ABANDONED, NOT_STARTED = range(4)  # CallStatus in guard.c.

_backend: Any = _cffi_backend  # Its stubs lack types.
ffi = _backend.FFI()
from_buffer = ffi.from_buffer
_ADDRESS = ffi.typeof("uintptr_t")
_abandoned_arguments: list[object] = []  # Threads may still be using them.


def memory_at(pointer: Any, size: int = 0) -> Any:
    """A buffer, which is how Values holds all that goes by address."""
    return ffi.buffer(ffi.cast("char *", pointer), size)


def address_of(buffer: Any) -> int:
    return int(_backend.cast(_ADDRESS, from_buffer(buffer)))


def _spans(values: Values) -> tuple[range, ...]:
    spans = []
    for key, value in values.items():
        if ":" not in key:  # It is no derivative.
            with contextlib.suppress(TypeError, ValueError):  # It is a number.
                start = address_of(value)
                spans.append(range(start, start + len(from_buffer(value))))
    return tuple(spans)


def _key(parameter: Json) -> str:
    role, route = parameter["role"], parameter.get("of")
    return str(route if role == "primal" else f"{role}:{route}" if route else f"{role}:")


class Routine:
    """One generated function."""

    def __init__(self, library: Library, description: Json) -> None:
        self.description = description
        self.parameters = {_key(parameter): parameter for parameter in description["parameters"]}
        self.keys = [*self.parameters, *["return"] * thunks.has_result_buffer(description)]
        result, types = thunks.prototype(description)
        self.addresses = [number for number, type_ in enumerate(types) if type_ == "void *"]
        self._type = ffi.typeof(f"{result}(*)({', '.join(types) or 'void'})")
        self._library = library
        self._open(library.path)

    def _open(self, path: Path) -> None:
        # It stays loaded, as its threads and its users' pointers may outlive this object.
        self._handle = _backend.load_library(str(path), os.RTLD_NOW | os.RTLD_NODELETE)
        self._entries = (
            self._handle.load_function(self._type, f"adc_thunk_{self.description['name']}"),
            self._handle.load_function(ffi.typeof("char *(*)(void)"), "adc_guard_message"),
            # A finalizer frees a pattern at any time, and that runs none of the user's code.
            None if self.keys == ["pattern:"] else self._library.copy_in(path, self._handle),
        )

    def __call__(self, values: Values) -> Any:
        arguments = list(map(values.__getitem__, self.keys))
        for number in self.addresses:
            arguments[number] = from_buffer(arguments[number])
        return self.invoke(arguments, values)

    def invoke(self, arguments: list[Any], values: Values) -> Any:
        """`values` has all the memory that the arguments lead to."""
        thunk, message, copy = self._entries
        result = self._library.state.call(copy, thunk, arguments) if copy else thunk(*arguments)
        status = ffi.errno
        if copy and "arguments" in copy.keeps:
            self._library.state.keep(copy, _spans(values), dict(values))
        if status == DONE:
            return result
        if status == NOT_STARTED:
            path = self._library.path
            with tempfile.TemporaryDirectory(dir=path.parents[1], prefix="copy-") as folder:
                self._open(Path(shutil.copy(path, folder)))
            return self(values)
        if status == ABANDONED:
            _abandoned_arguments.append(values)
        raise Error(ffi.string(message()).decode(errors="replace"))


class Library:
    """`sections` has the data of the objects that were linked in: a name, an offset and a size."""

    def __init__(self, path: Path, signature: Json, sections: Json, state: State | None) -> None:
        self.path, self.signature, self._sections = path, signature, sections
        self.state = state or State()
        self._is_isolated = state is None
        self.routines = [Routine(self, function) for function in signature["functions"]]

    def copy_in(self, path: Path, handle: Any) -> Copy | None:
        """The variables of the library as it was opened there, if it has any to share."""
        if self._is_isolated or not (self.signature["state"] or self._sections):
            return None
        address = handle.load_function(ffi.typeof("uintptr_t(*)(int)"), "adc_state_address")
        image = range(address(0), address(1))
        variables = [
            Variable(
                one["id"],
                one["name"],
                memory_at(address(number), one["bytes"]) if address(number) else None,
                one["addresses"],
            )
            for number, one in enumerate(self.signature["state"], 2)
        ] + [
            Variable(name, name, memory_at(image[offset], size) if offset else None, True)
            for name, offset, size in self._sections
        ]
        (source,) = self.signature["sources"].values()
        protect = handle.load_function(ffi.typeof("void(*)(void *)"), "adc_guard_protect")
        copy = Copy(variables, image, source["keeps"], lambda starts: protect(from_buffer(starts)))
        return self.state.copies.setdefault(str(path), copy)
