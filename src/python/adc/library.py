"""Opens a library that build.py has made, and calls its thunks without the GIL."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Dict

import _cffi_backend  # The whole of cffi would import a C parser, which takes longer than a load.

from . import thunks
from .errors import Error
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


def _key(parameter: Json) -> str:
    role, route = parameter["role"], parameter.get("of")
    return str(route if role == "primal" else f"{role}:{route}" if route else f"{role}:")


class Routine:
    """One generated function."""

    def __init__(self, path: Path, description: Json) -> None:
        self.description = description
        self.parameters = {_key(parameter): parameter for parameter in description["parameters"]}
        self.keys = [*self.parameters, *["return"] * thunks.has_result_buffer(description)]
        result, types = thunks.prototype(description)
        self.addresses = [number for number, type_ in enumerate(types) if type_ == "void *"]
        self._type = ffi.typeof(f"{result}(*)({', '.join(types) or 'void'})")
        self._path = path
        self._open(path)

    def _open(self, path: Path) -> None:
        # It stays loaded, as its threads and its users' pointers may outlive this object.
        self._handle = _backend.load_library(str(path), os.RTLD_NOW | os.RTLD_NODELETE)
        self._entries = (
            self._handle.load_function(self._type, f"adc_thunk_{self.description['name']}"),
            self._handle.load_function(ffi.typeof("char *(*)(void)"), "adc_guard_message"),
        )

    def __call__(self, values: Values) -> Any:
        arguments = list(map(values.__getitem__, self.keys))
        for number in self.addresses:
            arguments[number] = from_buffer(arguments[number])
        return self.invoke(arguments, values)

    def invoke(self, arguments: list[Any], values: Values) -> Any:
        """`values` has all the memory that the arguments lead to."""
        thunk, message = self._entries
        result = thunk(*arguments)
        status = ffi.errno
        if status == DONE:
            return result
        if status == NOT_STARTED:
            with tempfile.TemporaryDirectory(dir=self._path.parents[1], prefix="copy-") as folder:
                self._open(Path(shutil.copy(self._path, folder)))
            return self(values)
        if status == ABANDONED:
            _abandoned_arguments.append(values)
        raise Error(ffi.string(message()).decode(errors="replace"))


class Library:
    def __init__(self, path: Path, signature: Json) -> None:
        self.signature = signature
        self.routines = [Routine(path, function) for function in signature["functions"]]
