"""Turns the value that a caller gives for one leaf into what C takes, or says what is wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy
from numpy.typing import NDArray

from .layout import Handle, Leaf, Node, Struct
from .library import Values, ffi, memory_at

Array = NDArray[Any]

IS_CONTIGUOUS_AND_ALIGNED = 0x101  # NumPy's flags.
ACCEPTED_KINDS = {"f": "fiub", "i": "iub", "u": "iub", "b": "iub"}


def integer_range(leaf: Leaf) -> range:
    if leaf.dtype.kind == "b":
        return range(2)
    return range(numpy.iinfo(leaf.dtype).min, numpy.iinfo(leaf.dtype).max + 1)


def to_array(value: Any, leaf: Leaf, name: str) -> Array:
    """It is the value itself, or a view of it, if that has the right type and layout."""
    wanted = "real numbers" if leaf.is_floating else "integers"
    try:
        array = numpy.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name} is not an array of {wanted}: {error}") from None
    if hasattr(value, "mask") and isinstance(value, numpy.ma.MaskedArray) and value.mask.any():
        raise ValueError(f"{name} has masked elements, which C would take for numbers")
    if array.dtype.kind == "V" and numpy.can_cast(array.dtype, numpy.float32):  # As bfloat16 is.
        array = array.astype(numpy.float32)
    is_empty_list = array.size == 0 and not isinstance(value, numpy.ndarray)
    if array.dtype.kind not in ACCEPTED_KINDS[leaf.dtype.kind] and not is_empty_list:
        given = array.dtype if array.ndim else type(value).__name__
        raise TypeError(f"{name} takes {wanted}, not {given}")
    if not leaf.is_floating and array.size and not numpy.can_cast(array.dtype, leaf.dtype):
        for end in int(array.min()), int(array.max()):
            if end not in integer_range(leaf):
                raise ValueError(f"{name} has the value {end}, which no {leaf.type['c']} can hold")
    return numpy.require(array, leaf.dtype, ["C_CONTIGUOUS", "ALIGNED"])


def _to_leaf(value: Any, leaf: Leaf) -> Any:
    array = to_array(value, leaf, f"'{leaf.path}'")
    if array.shape == (0,) and all(isinstance(axis, int) for axis in leaf.axes[1:]):
        array = array.reshape(0, *leaf.axes[1:])  # An empty list has no rows to show their shape.
    if array.ndim != len(leaf.axes) and not (leaf.is_flat and (array.ndim or leaf.axes == (1,))):
        rank = len(leaf.axes)
        wanted = f"an array with {rank} ax{'i' if rank == 1 else 'e'}s" if rank else "one number"
        raise ValueError(f"'{leaf.path}' takes {wanted}, but has the shape {array.shape}")
    return array.item() if leaf.is_direct else array


def _to_handle(value: Any, handle: Handle) -> Any:
    if handle.axes:
        raise TypeError(f"'{handle.path}' is a pointer within an array, which can only be None")
    if isinstance(value, ffi.CData) and ffi.typeof(value).kind in ("pointer", "array", "function"):
        return memory_at(value)
    if handle.type["element"]["c"] not in ("char", "const char"):
        is_void = handle.type["element"]["kind"] == "void"
        hint = f"; or give its type, as in types={{'{handle.path}': 'Model'}}" * is_void
        raise TypeError(
            f"'{handle.path}' takes a pointer of cffi, as Python has no form for "
            f"{handle.type['c']}{hint}"
        )
    if not isinstance(value, (str, bytes)):
        raise TypeError(f"'{handle.path}' takes a string, not {type(value).__name__}")
    return bytearray(value.encode() if isinstance(value, str) else value) + b"\0"


def converter(node: Leaf | Handle) -> Callable[[Any], Any]:
    """Each starts with a quick test for a value that needs no conversion."""
    if isinstance(node, Handle):
        return lambda value: _to_handle(value, node)
    dtype, rank, is_flat, ndarray = node.dtype, len(node.axes), node.is_flat, numpy.ndarray

    def convert_array(value: Any) -> Any:
        if (
            type(value) is ndarray
            and value.dtype is dtype
            and (value.ndim == rank or is_flat and value.ndim)
            and value.flags.num & IS_CONTIGUOUS_AND_ALIGNED == IS_CONTIGUOUS_AND_ALIGNED
        ):
            return value
        return _to_leaf(value, node)

    def convert_real(value: Any) -> Any:
        return float(value) if isinstance(value, (float, int)) else _to_leaf(value, node)

    if not node.is_direct:
        return convert_array
    if node.is_floating:
        return convert_real
    allowed = integer_range(node)
    return lambda value: value if type(value) is int and value in allowed else _to_leaf(value, node)


def members_of(value: Any, struct: Struct) -> Iterable[Any]:
    """In C's order, with None for those that it lacks. Of a list of structs, each is a list."""
    names = struct.members
    if type(value) is dict or isinstance(value, Mapping):
        if not value.keys() <= names.keys():
            unknown = min(map(repr, value.keys() - names.keys()))
            raise TypeError(f"'{struct.path}' has no member {unknown}; it has {', '.join(names)}")
        return map(value.get, names)
    if isinstance(value, (numpy.ndarray, numpy.void)) and value.dtype.names:
        return [value[name] if name in value.dtype.names else None for name in names]
    if isinstance(value, (list, tuple)) and not hasattr(value, "_fields") and struct.axes:
        columns = zip(*(members_of(element, struct) for element in value))
        return [
            None if all(member is None for member in column) else list(column) for column in columns
        ] or [[] for _ in names]
    if (
        hasattr(value, "__dataclass_fields__")
        or hasattr(value, "_fields")
        or (hasattr(value, "__dict__") or hasattr(value, "__slots__"))
        and not hasattr(value, "__array__")
    ):
        return [
            getattr(value, name if hasattr(value, name) else name + "_", None) for name in names
        ]
    raise TypeError(f"'{struct.path}' takes a dict or a dataclass, not {type(value).__name__}")


def flatten(value: Any, node: Node, into: Values) -> None:
    """Files each part of the value under its route. What is missing or None is left out."""
    if value is None:
        return
    into[node.route] = value
    if isinstance(node, Struct):
        for part, member in zip(members_of(value, node), node.members.values()):
            flatten(part, member, into)
