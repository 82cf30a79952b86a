"""Adds to a call's arguments what one generated function takes besides: shadows, and a result."""

from __future__ import annotations

from typing import Any, Dict, Optional, Tuple

import numpy

from .arguments import Arguments
from .conversion import Array
from .layout import Leaf, Node, Struct
from .library import Routine, Values
from .structs import pack

# By key, the derivatives that do not start as zeros. Each has the name that the caller knows it
# by, or None if it is one number that the package has chosen.
Seeds = Dict[str, Tuple[Optional[str], Array]]


class Caller:
    def __init__(self, routine: Routine, result: Node | None, arguments: Arguments) -> None:
        self.routine, self._result, self._arguments = routine, result, arguments
        self._is_direct = result is None or (isinstance(result, Leaf) and result.is_direct)
        self._is_bool = result is not None and result.type["kind"] == "bool"
        leaves = {leaf.route: leaf for leaf in arguments.leaves}
        self._shadows: list[tuple[str, Leaf, bool]] = []  # With whether C only reads it.
        self._result_prefixes = []
        for key, parameter in routine.parameters.items():
            if parameter["role"] == "primal" or "of" not in parameter:
                continue
            if parameter["of"] == "return":
                self._result_prefixes.append(parameter["role"] + ":")
            else:
                is_const = parameter["type"].get("element", {}).get("const", False)
                self._shadows.append((key, leaves[parameter["of"]], is_const))

    def matrix_dtype(self) -> numpy.dtype[Any]:
        return numpy.dtype(f"f{self.routine.parameters['matrix:']['type']['element']['bytes']}")

    def call(self, given: Values, values: Values, seeds: Seeds | None = None) -> Values:
        for key, leaf, is_const in self._shadows:
            shape = () if leaf.is_direct else values[leaf.route].shape
            if seeds and key in seeds:
                seed = _seed(seeds[key], leaf, shape)
                values[key] = seed if is_const and not self._arguments.outputs else seed.copy()
            else:
                values[key] = numpy.zeros(shape, leaf.dtype)
        for prefix in self._result_prefixes:
            self._add_result(prefix, values, seeds or {})
        if self._is_direct:
            result = self.routine(values)
            values["return"] = bool(result) if self._is_bool else result
        else:
            self._add_result("", values, {})
            self.routine(values)
        if self._arguments.outputs:
            self._arguments.write_back(given, values)
        return values

    def _add_result(self, prefix: str, values: Values, seeds: Seeds) -> None:
        """Makes memory for the result, or for a shadow of it."""
        for leaf in self._result.leaves() if self._result else ():
            key = prefix + leaf.route
            values[key] = (
                _seed(seeds[key], leaf, leaf.axes).copy()
                if key in seeds
                else numpy.zeros(leaf.axes, leaf.dtype)
            )
        if isinstance(self._result, Struct):
            pack(self._result, values, prefix)


def _seed(seed: tuple[str | None, Array], leaf: Leaf, shape: tuple[int, ...]) -> Array:
    name, array = seed
    if name is None:
        return array.reshape(shape)
    if array.shape != shape:
        raise ValueError(
            f"the {name} of '{leaf.path}' has the shape {array.shape}, but needs {shape}"
        )
    return array
