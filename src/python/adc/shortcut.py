"""Repeats a call of value_and_grad for arguments of the same form, as an optimiser makes them.

The first call has tested the sizes and inferred the lengths. All that is left to test is that each
argument needs no conversion and has the shape that it had then.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from numpy import ndarray, zeros

from .arguments import Arguments
from .conversion import IS_CONTIGUOUS_AND_ALIGNED, integer_range
from .layout import Leaf
from .library import Routine, Values, from_buffer
from .sizes import size_variables


def has_shortcut(arguments: Arguments) -> bool:
    """Sizes must not depend on what an array holds, as a second call could change that."""
    fixed = size_variables(arguments.leaves)
    return arguments.are_passed_as_they_are and all(
        leaf.is_direct or (leaf.axes and leaf.route not in fixed) for leaf in arguments.leaves
    )


class Shortcut:
    """`values` are those of the first call. A *slot* is a position among the thunk's arguments."""

    def __init__(
        self, routine: Routine, arguments: Arguments, inputs: Sequence[Leaf], values: Values
    ) -> None:
        self._routine, self._names = routine, arguments.names
        slots = {key: slot for slot, key in enumerate(routine.parameters)}
        leaves = {leaf.route: leaf for leaf in arguments.leaves}
        fixed = size_variables(arguments.leaves)
        self._slots = [
            None if key in self._names or key not in leaves else values[key] for key in slots
        ]
        self._arrays: list[tuple[int, int, Any, Any]] = []
        self._reals: list[tuple[int, int]] = []
        self._integers: list[tuple[int, int, range]] = []
        self._fixed: list[tuple[int, int, Any]] = []
        for position, name in enumerate(self._names):
            leaf, place = leaves[name], (position, slots[name])
            if not leaf.is_direct:
                self._arrays.append((*place, leaf.dtype, getattr(values[name], "shape", None)))
            elif name in fixed:
                self._fixed.append((*place, values[name]))
            elif leaf.is_floating:
                self._reals.append(place)
            else:
                self._integers.append((*place, integer_range(leaf)))
        self._shadows = [
            (slots[f"shadow:{leaf.route}"], values[f"shadow:{leaf.route}"].shape, leaf.dtype)
            for leaf in inputs
        ]

    def repeat(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Any] | None:
        """Gives None, and does nothing, unless the arguments fit."""
        if len(args) + len(kwargs) != len(self._names):
            return None
        if kwargs:
            args = (*args, *map(kwargs.get, self._names[len(args) :]))
        slots = self._slots.copy()
        for position, slot, dtype, shape in self._arrays:
            array = args[position]
            if (
                type(array) is not ndarray
                or array.dtype is not dtype
                or array.shape != shape
                or array.flags.num & IS_CONTIGUOUS_AND_ALIGNED != IS_CONTIGUOUS_AND_ALIGNED
            ):
                return None
            slots[slot] = from_buffer(array)
        for position, slot in self._reals:
            number = slots[slot] = args[position]
            if not isinstance(number, (float, int)):
                return None
        for position, slot, allowed in self._integers:
            number = slots[slot] = args[position]
            if type(number) is not int or number not in allowed:
                return None
        for position, slot, before in self._fixed:
            number = slots[slot] = args[position]
            if type(number) is not type(before) or number != before:
                return None
        shadows = []
        for slot, shape, dtype in self._shadows:
            shadow = zeros(shape, dtype)
            slots[slot] = from_buffer(shadow)
            shadows.append(shadow)
        value = self._routine.invoke(slots)
        if len(shadows) == 1:
            return value, shadow if shape else shadow.item()
        return value, tuple([shadow if shadow.ndim else shadow.item() for shadow in shadows])
