"""Computes a sparse Jacobian or Hessian as an array of SciPy, and keeps its pattern for reuse."""

from __future__ import annotations

import contextlib
import weakref
from typing import Any

import numpy
import scipy.sparse

from .arguments import Arguments
from .calls import Caller, Seeds
from .errors import Error
from .layout import Node
from .library import Library, Values, ffi, memory_at


class Pattern:
    """It owns C's struct, which holds work arrays and so serves one call at a time."""

    def __init__(self, library: Library, values: Values, layout: str) -> None:
        make, _, release = library.routines
        pointer = make(values)
        self.memory = memory_at(pointer)
        self.finalizer = weakref.finalize(self, release, {"pattern:": self.memory})
        self.finalizer.atexit = False
        record = library.signature["structs"][make.description["result"]["element"]["struct"]]
        offsets = {member["name"]: member["offset"] for member in record["members"]}

        def member(name: str, type_: str) -> Any:
            return ffi.cast(f"{type_} *", ffi.cast("char *", pointer) + offsets[name])[0]

        def indices(name: str, count: int) -> Any:
            return numpy.frombuffer(
                memory_at(member(name, "int *"), count * ffi.sizeof("int"))[:], numpy.intc
            )

        self.shape = member("rows", "int"), member("columns", "int")
        self.indices = indices("column" if layout == "csr" else "row", member("nonzeros", "int"))
        self.starts = indices("start", self.shape[layout == "csc"] + 1)


class SparseMatrix:
    def __init__(
        self,
        library: Library,
        layout: str,
        is_triangle: bool,
        result: Node | None,
        arguments: Arguments,
    ) -> None:
        self._library, self._layout, self._is_triangle = library, layout, is_triangle
        self._arguments = arguments
        self._caller = Caller(library.routines[1], result, arguments)
        self._spare_patterns: list[Pattern] = []

    def compute(self, given: Values, seeds: Seeds) -> Any:
        """The generated code fails if a pattern does not suit the arguments. A new one is made then."""
        with contextlib.suppress(IndexError, Error):
            pattern = self._spare_patterns.pop()
            return self._fill(pattern, given, self._convert(given), seeds)
        values = self._convert(given)
        return self._fill(Pattern(self._library, values, self._layout), given, values, seeds)

    def _convert(self, given: Values) -> Values:
        return self._arguments.convert(self._arguments.with_outputs_copied(given))

    def _fill(self, pattern: Pattern, given: Values, values: Values, seeds: Seeds) -> Any:
        values["pattern:"] = pattern.memory
        values["matrix:"] = entries = numpy.zeros(pattern.indices.size, self._caller.matrix_dtype())
        try:
            self._caller.call(given, values, seeds)
        except Error:
            pattern.finalizer.detach()  # The thunk has freed it.
            raise
        self._spare_patterns.append(pattern)
        form = scipy.sparse.csr_array if self._layout == "csr" else scipy.sparse.csc_array
        matrix = form((entries, pattern.indices.copy(), pattern.starts.copy()), pattern.shape)
        return form(_mirror(matrix.tocoo())) if self._is_triangle else matrix


def _mirror(lower: Any) -> Any:
    """Unlike a sum with the transpose, it keeps the entries that happen to be zero."""
    inner = lower.row != lower.col
    rows = numpy.concatenate([lower.row, lower.col[inner]])
    columns = numpy.concatenate([lower.col, lower.row[inner]])
    entries = numpy.concatenate([lower.data, lower.data[inner]])
    return scipy.sparse.coo_array((entries, (rows, columns)), lower.shape)
