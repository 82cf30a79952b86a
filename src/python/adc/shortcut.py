"""Repeats a call for arguments of the same form, as an optimiser or an integrator makes them.

The first call has tested the sizes and inferred the lengths. All that is left to test is that each
argument needs no conversion and has the shape that it had then. Loops over those tests would
take longer than a small C function, so they are written out as a Python function.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Callable, Dict, Optional, Tuple

import numpy

from .arguments import Arguments
from .conversion import IS_CONTIGUOUS_AND_ALIGNED, integer_range, members_of
from .layout import Leaf, Node, Struct
from .library import Routine, Values, address_of, from_buffer

IS_WRITABLE = 0x400  # NumPy's flag.
NUMPYS_ALIGNMENT = 16
HELPERS = {
    "address_of": address_of,
    "from_buffer": from_buffer,
    "members_of": members_of,
    **{name: getattr(numpy, name) for name in ("array", "may_share_memory", "ndarray", "zeros")},
}

# It takes a call's arguments and keywords. It gives None, and does nothing, unless those fit.
Shortcut = Callable[[Tuple[Any, ...], Dict[str, Any]], Optional[Values]]


def can_repeat(arguments: Arguments, given: Values) -> bool:
    """Sizes must not depend on what an array holds, as a second call could change that."""

    def is_plain(node: Node) -> bool:
        value = given.get(node.route)
        if isinstance(node, Struct):
            return (
                value is not None and not node.axes and node.record["alignment"] <= NUMPYS_ALIGNMENT
            )
        if not isinstance(node, Leaf):
            return value is None
        if node in arguments.outputs and not node.is_pointer:
            return False
        if value is None:
            return True
        if node.is_direct:
            return isinstance(value, (float, int))
        return (
            type(value) is numpy.ndarray
            and value.dtype is node.dtype
            and value.flags.c_contiguous
            and node.route not in arguments.size_variables
            and node.route not in arguments.copied
        )

    return not arguments.movable and all(map(is_plain, arguments.nodes))


def _fields(struct: Struct) -> Iterator[Node]:
    for member in struct.members.values():
        if isinstance(member, Struct) and not member.is_pointer:
            yield from _fields(member)
        else:
            yield member


class _Writer:
    """Collects the lines of the function. It has a variable for each key of the call's values."""

    def __init__(self, arguments: Arguments, given: Values, values: Values) -> None:
        self._arguments, self._given, self._values = arguments, given, values
        self._variables: dict[str, str] = {}
        self.lines: list[str] = []
        self.scope: dict[str, Any] = dict(HELPERS)

    def variable(self, key: str) -> str:
        return self._variables.setdefault(key, f"v{len(self._variables)}")

    def constant(self, value: Any) -> str:
        name = f"c{len(self.scope)}"
        self.scope[name] = value
        return name

    def leave_if(self, *tests: str) -> None:
        self.lines.append(f"if {' or '.join(tests)}: return None")

    def unpack(self, keys: Iterable[str], source: str) -> None:
        self.lines.append(f"[{', '.join(map(self.variable, keys))}] = {source}")

    def is_given(self, key: str) -> bool:
        return self._given.get(key) is not None

    def expect(self, node: Node) -> None:
        """Tests that an argument, or a member, is like that of the first call."""
        name, first = self.variable(node.route), self._given.get(node.route)
        if first is None:
            self.leave_if(f"{name} is not None")
        elif isinstance(node, Struct):
            self.leave_if(f"{name} is None")
            routes = [member.route for member in node.members.values()]
            self.unpack(routes, f"members_of({name}, {self.constant(node)})")
            for member in node.members.values():
                self.expect(member)
        elif isinstance(node, Leaf):
            self.leave_if(*self._misfits(node, name, first))

    def _misfits(self, leaf: Leaf, name: str, first: Any) -> list[str]:
        if not leaf.is_direct:
            flags = IS_CONTIGUOUS_AND_ALIGNED | IS_WRITABLE * (leaf in self._arguments.outputs)
            return [
                f"type({name}) is not ndarray",
                f"{name}.dtype is not {self.constant(leaf.dtype)}",
                f"{name}.shape != {first.shape}",
                f"{name}.flags.num & {flags} != {flags}",
            ]
        if leaf.route in self._arguments.size_variables:
            known = self.constant(first)
            return [f"type({name}) is not type({known})", f"{name} != {known}"]
        if leaf.is_floating:
            return [f"not isinstance({name}, (float, int))"]
        allowed = integer_range(leaf)
        return [f"not isinstance({name}, int)", f"not {allowed.start} <= {name} < {allowed.stop}"]

    def make(self, key: str) -> None:
        """What the caller does not give is an implied length, zeros, or a null pointer."""
        first = self._values[key]
        if key in self._arguments.implied:
            source = str(int(first))
        elif type(first) is numpy.ndarray:
            source = f"zeros({first.shape}, {self.constant(first.dtype)})"
        else:
            source = self.constant(first)
        self.lines.append(f"{self.variable(key)} = {source}")

    def pack(self, struct: Struct) -> None:
        names, formats, offsets, items = [], [], [], []
        for field in _fields(struct):
            names.append(name := self.variable(field.route))
            offsets.append(field.offset)
            if isinstance(field, Leaf) and not field.is_pointer:
                formats.append((field.dtype, field.axes))
                items.append(f"{name}, ")
            else:
                formats.append((numpy.dtype(numpy.uintp), ()))
                items.append(f"address_of({name}), ")
        size = struct.record["bytes"]
        record: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
        dtype = self.constant(numpy.dtype(record))
        self.lines.append(f"{self.variable(struct.route)} = array(({''.join(items)}), {dtype})")

    def call(self, routine: Routine) -> None:
        items = [
            f"from_buffer({self.variable(key)})"
            if slot in routine.addresses
            else self.variable(key)
            for slot, key in enumerate(routine.keys)
        ]
        entries = [f"{key!r}: {name}" for key, name in self._variables.items()]
        self.lines += [
            f"values = {{{', '.join(entries)}}}",
            f"values['return'] = {self.constant(routine.invoke)}([{', '.join(items)}], values)",
            "return values",
        ]


def write_shortcut(
    routine: Routine,
    arguments: Arguments,
    count: int,
    keywords: tuple[str, ...],
    given: Values,
    values: Values,
) -> Shortcut:
    """From a call that `can_repeat`, with `count` positional arguments and no seeds."""
    writer = _Writer(arguments, given, values)
    nodes = {node.route: node for node in arguments.nodes}
    routes = [*arguments.names[:count], *map(arguments.route_of, keywords)]
    writer.leave_if(
        f"len(args) != {count}", f"tuple(kwargs) != {keywords}" if keywords else "kwargs"
    )
    writer.unpack(routes, "*args, *kwargs.values()" if keywords else "args")
    for route in routes:
        writer.expect(nodes[route])
    for pair in arguments.rivals:
        if all(writer.is_given(leaf.route) for leaf in pair):
            first, second = (writer.variable(leaf.route) for leaf in pair)
            writer.leave_if(f"may_share_memory({first}, {second})")
    for key in values:
        if key != "return" and not writer.is_given(key):
            writer.make(key)
    for node in reversed(arguments.nodes):
        if isinstance(node, Struct) and (node.is_pointer or "." not in node.route):
            writer.pack(node)
    writer.call(routine)
    exec("\n    ".join(["def repeat(args, kwargs):", *writer.lines]), writer.scope)  # noqa: S102
    shortcut: Shortcut = writer.scope.pop("repeat")
    return shortcut
