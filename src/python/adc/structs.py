"""Lays leaves out in memory as the structs that C takes."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy

from .conversion import Array
from .layout import Leaf, Node, Struct
from .library import Values, address_of


def _fill(
    block: Array, struct: Struct, values: Values, prefix: str, outer: tuple[int, ...]
) -> None:
    for member in struct.members.values():
        key = prefix + member.route
        if isinstance(member, Struct) and member.is_pointer and key not in values:
            pack(member, values, prefix)
        if member.is_pointer:
            if not member.strides:  # Those within an array stay null.
                numpy.ndarray((), numpy.uintp, block, member.offset)[()] = address_of(values[key])
        elif isinstance(member, Struct):
            _fill(block, member, values, prefix, outer)
        elif isinstance(member, Leaf):
            shape = (*outer, *member.axes[len(outer) :])
            view = (
                numpy.ndarray(shape, member.dtype, block, member.offset, member.strides)
                if block.size
                else numpy.zeros(shape, member.dtype)
            )
            view[...] = values.get(key, 0)
            values[key] = view


def pack(struct: Struct, values: Values, prefix: str = "") -> None:
    """Adds the struct's memory to the values. Its leaves become views of that, and start as zeros
    if they had no value. `prefix` is that of their keys."""
    outer: tuple[int, ...] = ()
    if struct.is_pointer and struct.axes:
        lengths = {len(values[leaf.route]) for leaf in struct.leaves()}
        if len(lengths) != 1:
            raise ValueError(f"the members of '{struct.path}' have different lengths")
        outer = tuple(lengths)
    size, alignment = math.prod(outer) * struct.record["bytes"], struct.record["alignment"]
    memory = numpy.zeros(size + alignment, numpy.uint8)
    start = -address_of(memory) % alignment
    values[prefix + struct.route] = block = memory[start : start + size]
    _fill(block, struct, values, prefix, outer)


def pointers_in(struct: Struct) -> Iterator[Node]:
    """The members that are pointers, with those of the structs that it holds."""
    for member in struct.members.values():
        if member.is_pointer and not member.strides:
            yield member
        elif isinstance(member, Struct) and not member.is_pointer:
            yield from pointers_in(member)


def has_moved(pointer: Node, holder: Struct, values: Values) -> bool:
    """Whether C has stored another address in that member."""
    stored = numpy.ndarray((), numpy.uintp, values[holder.route], pointer.offset)
    return int(stored) != address_of(values[pointer.route])
