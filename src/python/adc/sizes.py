"""Takes lengths from the arrays that imply them, and tests each array against its size."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NoReturn

from . import formulas
from .conversion import integer_range
from .layout import Leaf
from .library import Values
from .thunks import Json


def size_variables(leaves: Sequence[Leaf]) -> set[str]:
    return formulas.variables(
        ["all", *(part for leaf in leaves for part in (*leaf.axes, leaf.count))]
    )


class Sizes:
    """An integer is *implied* if an axis is that, maybe times and plus constants. The arrays in
    `scratch` imply none."""

    def __init__(self, leaves: Sequence[Leaf], scratch: Collection[Leaf]) -> None:
        self._leaves = {leaf.route: leaf for leaf in leaves}
        integers = {
            leaf.route: integer_range(leaf).stop
            for leaf in leaves
            if leaf.is_direct and not leaf.is_floating
        }
        self._plain: list[tuple[str, int, str, int]] = []  # Axes that are just an integer.
        self._lines: list[tuple[Leaf, int, str, int, int]] = []
        self._others: list[Leaf] = []  # Those that `infer` does not test in full.
        for leaf in leaves:
            is_tested = leaf.count is None
            for axis, formula in enumerate(leaf.axes):
                line = None if leaf in scratch or formula is None else formulas.as_line(formula)
                if line and line[0] in integers and isinstance(formula, str):
                    self._plain.append((leaf.route, axis, formula, integers[formula]))
                    continue
                if line and line[0] in integers:
                    self._lines.append((leaf, axis, *line))
                is_tested &= formula is None
            if not is_tested:
                self._others.append(leaf)
        self.implied = {entry[2] for entry in self._plain} | {entry[2] for entry in self._lines}

    def infer(self, values: Values) -> None:
        for route, axis, name, limit in self._plain:
            if route in values:
                length = values[route].shape[axis]
                if values.setdefault(name, length) != length or length >= limit:
                    self._refuse_length(values, self._leaves[route], name, length)
        for leaf, axis, name, slope, constant in self._lines:
            if leaf.route in values and name not in values:
                array = values[leaf.route]
                values[name] = (
                    (array.size if leaf.is_flat else array.shape[axis]) - constant
                ) // slope
                if values[name] not in integer_range(self._leaves[name]):
                    self._refuse_length(values, leaf, name, values[name])

    def _refuse_length(self, values: Values, leaf: Leaf, name: str, length: int) -> NoReturn:
        integer, shape = self._leaves[name], values[leaf.route].shape
        if values[name] == length:
            reason = f"no {integer.type['c']} can hold {integer.path} = {length}"
        else:
            sources = [
                self._leaves[route].path
                for route, axis, other, _ in self._plain
                if other == name and route in values and values[route].shape[axis] == values[name]
            ]
            reason = f"{integer.path} is {values[name]}" + (
                f", as for '{sources[0]}'" if sources else ""
            )
        raise ValueError(f"'{leaf.path}' has the shape {shape}, but {reason}")

    def _length(self, leaf: Leaf, formula: Json, values: Values) -> int:
        try:
            return max(int(formulas.evaluate(formula, values)), 0)
        except KeyError as error:
            raise TypeError(f"the size of '{leaf.path}' needs the argument {error}") from None
        except (ArithmeticError, ValueError, AttributeError, TypeError) as error:
            raise ValueError(f"the size of '{leaf.path}' cannot be worked out: {error}") from None

    def shape(self, leaf: Leaf, values: Values) -> tuple[int, ...]:
        """For an array that the caller has left out."""
        if None not in leaf.axes:
            return tuple(self._length(leaf, axis, values) for axis in leaf.axes)
        if leaf.count is None:
            raise TypeError(f"the argument '{leaf.path}' is missing, and has no size")
        return (self._length(leaf, leaf.count, values),)

    def check(self, values: Values) -> None:
        for leaf in self._others:
            if leaf.route not in values:
                continue
            array = values[leaf.route]
            if leaf.is_flat or leaf.count is not None:
                count = self._length(leaf, leaf.axes[0] if leaf.is_flat else leaf.count, values)
                if array.size != count:
                    raise ValueError(f"'{leaf.path}' has {array.size} elements, but needs {count}")
            if not leaf.is_flat:
                shape = tuple(
                    own if axis is None else self._length(leaf, axis, values)
                    for own, axis in zip(array.shape, leaf.axes)
                )
                if array.shape != shape:
                    raise ValueError(
                        f"'{leaf.path}' has the shape {array.shape}, but needs {shape}"
                    )
