"""Reads a C function's parameters from its signature, as trees of structs, arrays and numbers.

A *leaf* is one number or one array. A member of an array of structs is one leaf, with an axis for
that array. Every derivative is that of a leaf, so no shadow struct is ever built.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy

from . import formulas, thunks
from .errors import Error
from .thunks import Json

DTYPE_KINDS = {"bool": "b", "int": "i", "uint": "u", "float": "f"}


def route_of(path: str) -> str:
    """`p->k`, `p.k` and `p[].k` are all `p.k`."""
    return ".".join(re.findall(r"\w+", path))


@dataclass(eq=False)
class Node:
    route: str
    path: str  # As adc's options spell it.
    type: Json
    offset: int = 0  # Where it, or the pointer to it, lies in the memory that holds it.
    strides: tuple[int, ...] = ()  # Of its axes there.
    is_pointer: bool = False
    axes: tuple[Json, ...] = ()  # A formula for the length of each; None if that is not known.
    count: Json = None  # A formula for the product of those, if only that is known.
    is_used: bool = True
    is_written: bool = False
    is_trusted: bool = False  # The caller has chosen to do without a test of its size.

    def walk(self) -> Iterator[Node]:
        yield self

    def leaves(self) -> list[Leaf]:
        return [node for node in self.walk() if isinstance(node, Leaf)]


@dataclass(eq=False)
class Leaf(Node):
    dtype: numpy.dtype[Any] = field(default_factory=lambda: numpy.dtype(float))
    is_direct: bool = False  # It is held as a Python number, and not as an array.
    is_flat: bool = False  # Its one axis stands for an array of any shape.

    @property
    def is_floating(self) -> bool:
        return self.dtype.kind == "f"


@dataclass(eq=False)
class Handle(Node):
    """A pointer to what Python has no form for, or to a string. It is passed on as it comes."""


@dataclass(eq=False)
class Struct(Node):
    record: Json = None
    members: dict[str, Node] = field(default_factory=dict)

    def walk(self) -> Iterator[Node]:
        yield self
        for member in self.members.values():
            yield from member.walk()


def _dtype(type_: Json) -> numpy.dtype[Any] | None:
    try:
        return numpy.dtype(f"{DTYPE_KINDS[type_['kind']]}{type_['bytes']}")
    except (KeyError, TypeError):
        return None


def _unfold(type_: Json) -> tuple[tuple[Json, ...], Json]:
    """The lengths of an array of arrays, and what it is made of."""
    if type_["kind"] != "array":
        return (), type_
    lengths, element = _unfold(type_["element"])
    return (type_["length"], *lengths), element


class LayoutReader:
    """`shapes` has the sizes that adc was not told in full: a tuple, or None for no test.
    `formula_of` asks adc for the formula that a path would have with another length."""

    def __init__(
        self,
        signature: Json,
        shapes: Mapping[str, tuple[str | int, ...] | None],
        formula_of: Callable[[str, str], Json],
    ) -> None:
        self._records = signature["structs"]
        (self._function,) = signature["functions"]
        self._source = signature["sources"][self._function["source"]]
        self._shapes, self._formula_of = shapes, formula_of

    def parameters(self) -> list[Node]:
        parameters = self._function["parameters"]
        if not all(parameter["name"] for parameter in parameters):
            raise Error(f"give each parameter of '{self._function['source']}' a name")
        roots = [self._read(Node(one["name"], one["name"], one["type"]), ()) for one in parameters]
        for root in roots:
            self._mark_accesses(root)
        return roots

    def result(self) -> Node | None:
        type_ = self._function["result"]
        if type_["kind"] == "void":
            return None
        result = self._read(Node("return", "return", type_), ())
        if any(node.is_pointer for node in result.walk()):
            raise Error(
                f"'{self._function['source']}' returns a pointer, which has no size; "
                "load a function that fills an array instead"
            )
        return result

    def _read(self, place: Node, around: tuple[int, ...]) -> Node:
        """`place` has the axes of the arrays of structs that it lies in. `around` has the records."""
        type_ = place.type
        if type_["kind"] == "pointer":
            place.is_pointer = True
            place.is_trusted = self._shapes.get(place.route, ()) is None
            type_ = self._source["types"].get(place.route, type_["element"])
        lengths, element = _unfold(type_)
        dtype = _dtype(element)
        record = self._records[element["struct"]] if element["kind"] == "struct" else {}
        is_plain = dtype is not None or (self._is_plain(record) and element["struct"] not in around)
        if place.is_pointer and (place.axes or not is_plain or self._is_string(place, element)):
            return Handle(**vars(place))
        if not is_plain or not (place.is_pointer or all(isinstance(n, int) for n in lengths)):
            raise Error(f"'{place.path}' has the type {place.type['c']}, which Python cannot pass")
        place.type = element
        if place.is_pointer:
            self._add_pointers_axes(place, lengths)
        else:
            size = record.get("bytes") or element.get("bytes")
            place.strides += tuple(size * math.prod(lengths[i + 1 :]) for i in range(len(lengths)))
            place.axes += lengths
        if dtype is None:
            return self._read_members(Struct(**vars(place), record=record), around)
        leaf = Leaf(**vars(place), dtype=dtype)
        leaf.is_direct = not leaf.axes and thunks.is_direct(element)
        leaf.is_flat = leaf.is_pointer and len(leaf.axes) == 1 and self._is_product(leaf)
        return leaf

    def _is_plain(self, record: Json) -> bool:
        return (
            "members" in record
            and not record["union"]
            and not any("bits" in member for member in record["members"])
        )

    def _is_string(self, place: Node, element: Json) -> bool:
        if element["c"] not in ("char", "const char") or place.route in self._source["sizes"]:
            return False
        return element["const"] or not any(
            one["writes"]
            and one["parameter"] == place.route.partition(".")[0]
            and one["path"] in (place.route, None)
            for one in self._source["accesses"]
        )

    def _is_product(self, leaf: Leaf) -> bool:
        (axis,) = leaf.axes
        return (leaf.route not in self._shapes or leaf.is_trusted) and (
            axis is None
            or isinstance(axis, int)
            or bool(formulas.operations(axis) & {"mul", "shl"})
        )

    def _add_pointers_axes(self, place: Node, rows: tuple[Json, ...]) -> None:
        size = self._source["sizes"].get(place.route)
        if not size or not formulas.is_known(size["formula"]) or place.is_trusted:
            is_one = not size and not rows and place.type["kind"] == "struct"
            place.axes = (
                () if is_one else (None, *(n if isinstance(n, int) else None for n in rows))
            )
            return
        formula = size["formula"]
        lengths = (*(self._shapes.get(place.route) or [size["c"]]), *rows)
        is_fixed = all(isinstance(n, int) for n in rows)
        if len(lengths) == len(rows) + 1 and is_fixed:
            place.axes = (formulas.unclamped(formula), *rows)
        else:
            place.axes = tuple(self._axis(place, length, formula, is_fixed) for length in lengths)
        if None in place.axes:
            # adc counts in the largest part of a row whose length is constant.
            varying = [i for i, length in enumerate(rows) if not isinstance(length, int)]
            place.count = ["mul", formula, math.prod(rows[max(varying, default=-1) + 1 :])]
        if place.axes == (1,) and place.type["kind"] == "struct":
            place.axes = ()

    def _axis(self, place: Node, length: str | int | None, whole: Json, is_fixed: bool) -> Json:
        """The formula of one axis. `is_fixed` says that no row has a variable length."""
        if not isinstance(length, str):
            return length
        if re.fullmatch(r"[1-9]\d*", length):
            return int(length)
        if length in formulas.variables(whole):
            return length
        formula = self._formula_of(place.path, length)
        axis = formulas.unclamped(formula) if is_fixed else formulas.row_count(formula)
        return axis if formulas.is_known(axis) else None

    def _read_members(self, struct: Struct, around: tuple[int, ...]) -> Struct:
        offset, strides = struct.offset, struct.strides
        if struct.is_pointer:
            if len(struct.axes) > 1:
                raise Error(f"'{struct.path}' has rows of structs, which Python cannot pass")
            offset, strides = 0, (struct.record["bytes"],) * len(struct.axes)
        subscripts = "[]" * (len(struct.axes) - struct.path.count("[]"))
        prefix = struct.path + subscripts + ("->" if struct.is_pointer and not subscripts else ".")
        for name, start, type_ in self._members(struct.record, offset):
            place = Node(
                f"{struct.route}.{name}",
                prefix + name,
                type_,
                start,
                strides,
                axes=struct.axes,
                is_trusted=struct.is_trusted and bool(struct.axes),
            )
            struct.members[name] = self._read(place, (*around, struct.type["struct"]))
        return struct

    def _members(self, record: Json, offset: int) -> Iterator[tuple[str, int, Json]]:
        """Those of an anonymous struct count as the record's own."""
        for member in record["members"]:
            inner = None if member["name"] else self._records[member["type"]["struct"]]
            if inner and self._is_plain(inner):
                yield from self._members(inner, offset + member["offset"])
            else:
                yield member["name"] or "(anonymous)", offset + member["offset"], member["type"]

    def _mark_accesses(self, root: Node) -> None:
        """An access that names no pointer of the tree may be to any of them."""
        pointers = {node.route for node in root.walk() if node.is_pointer} | {root.route}
        accesses = [one for one in self._source["accesses"] if one["parameter"] == root.route]

        def mark(node: Node, is_written: bool) -> None:
            node.is_written = is_written
            if node.is_pointer:
                own = [
                    one
                    for one in accesses
                    if one["path"] == node.route or one["path"] not in pointers
                ]
                is_function = node.type.get("element", {}).get("kind") == "function"
                node.is_used = bool(own) or is_function
                node.is_written = any(one["writes"] for one in own)
                if any(one["frees"] for one in own) and not isinstance(node, Handle):
                    raise Error(
                        f"'{self._function['source']}' may free or reallocate '{node.path}', whose "
                        "memory is Python's; load a function that passes it a copy from malloc"
                    )
                is_array = any(one["subscripts"] and one["path"] == node.route for one in own)
                self._require_size(node, is_array)
            for member in node.members.values() if isinstance(node, Struct) else ():
                mark(member, node.is_written)

        mark(root, False)

    def _require_size(self, node: Node, is_subscripted: bool) -> None:
        if isinstance(node, Handle) or not node.is_used or node.is_trusted:
            return
        is_sized = node.route in self._source["sizes"]
        if node.count is None and None in node.axes or is_subscripted and not is_sized:
            problem = "cannot be worked out in Python" if is_sized else "is not known"
            raise Error(
                f"the size of '{node.path}' {problem}; give it as in "
                f"sizes={{'{node.path}': 'n'}}, or as None to do without a test"
            )
