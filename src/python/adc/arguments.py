"""Takes the arguments of one call from Python's form to C's, and the outputs back again."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from .conversion import converter, flatten
from .errors import Error
from .layout import Handle, Leaf, Node, Struct
from .library import Values, memory_at
from .roles import Roles
from .sizes import Sizes, size_variables
from .structs import has_moved, pack, pointers_in

NULL = memory_at(0)


class Arguments:
    """Each argument is a value of its own: the function sees no overlap that it could tell, and
    changes no array of the caller but an output."""

    def __init__(self, name: str, parameters: Sequence[Node], roles: Roles) -> None:
        self._name, self._roles, self._parameters = name, roles, parameters
        self.nodes = nodes = [node for root in parameters for node in root.walk()]
        self.leaves = [node for node in nodes if isinstance(node, Leaf)]
        self._sizes = Sizes(self.leaves, roles.scratch)
        self.implied, self.size_variables = self._sizes.implied, size_variables(self.leaves)
        self._all_names = {root.route for root in parameters}
        self.names = [root.route for root in parameters if root.route not in self.implied]
        self._structs = [root for root in parameters if isinstance(root, Struct)]
        self.struct_routes = {node.route for node in nodes if isinstance(node, Struct)}
        self._converters = [
            (node.route, converter(node)) for node in nodes if isinstance(node, (Leaf, Handle))
        ]
        self.outputs = roles.outputs.leaves
        arrays = [leaf for leaf in self.leaves if leaf.is_pointer]
        self.copied = [
            leaf.route for leaf in arrays if leaf.is_written and leaf not in self.outputs
        ]
        # A member that points into another array would share that one's derivatives.
        self.rivals = [
            (first, second) if second not in self.outputs else (second, first)
            for first, second in itertools.combinations(
                [leaf for leaf in arrays if leaf.route not in self.copied], 2
            )
            if any(
                leaf in self.outputs
                or "." in leaf.route
                and (first in roles.inputs.leaves or second in roles.inputs.leaves)
                for leaf in (first, second)
            )
        ]
        self.movable = [  # The pointers on the way to outputs that C may overwrite.
            (pointer, holder)
            for holder in nodes
            if isinstance(holder, Struct) and holder.is_pointer and holder.is_written
            for pointer in pointers_in(holder)
            if any(leaf in self.outputs for leaf in pointer.leaves())
        ]
        self._is_simple = not (self.outputs or self.copied or self.rivals)

    def route_of(self, keyword: str) -> str:
        """An underscore may follow a name that Python has a use for."""
        return keyword if keyword in self._all_names else keyword.removesuffix("_")

    def bind(self, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Values:
        """Gives what the caller has passed, by route."""
        given = dict(zip(self.names, positional))
        if len(given) < len(positional):
            raise TypeError(
                f"{self._name}({', '.join(self.names)}) takes {len(self.names)} "
                f"arguments, but has got {len(positional)}"
            )
        for keyword in keywords:
            name = self.route_of(keyword)
            if name not in self._all_names:
                raise TypeError(
                    f"{self._name}({', '.join(self.names)}) has no argument '{keyword}'"
                )
            if name in given:
                raise TypeError(f"{self._name} has got two values for '{name}'")
            given[name] = keywords[keyword]
        for struct in self._structs:
            flatten(given.pop(struct.route, None), struct, given)
        return given

    def convert(self, given: Values) -> Values:
        values = {}
        for route, convert in self._converters:
            value = given.get(route)
            if value is not None:
                values[route] = convert(value)
        self._sizes.infer(values)
        self._sizes.check(values)
        if not self._is_simple:
            self._protect(given, values)
        if len(values) < len(self._converters):
            for root in self._parameters:
                self._complete(root, given, values)
            for route in sorted(self.implied - values.keys()):
                raise TypeError(f"{self._name} needs '{route}', or an array that implies it")
        for struct in self._structs:
            if struct.route not in values:
                pack(struct, values)
        return values

    def _protect(self, given: Values, values: Values) -> None:
        for leaf in self.outputs:
            array = given.get(leaf.route)
            if isinstance(array, numpy.ndarray):
                if not array.flags.writeable:
                    raise ValueError(f"'{leaf.path}' is an output, but is read-only")
                if not numpy.can_cast(leaf.dtype, array.dtype, "same_kind"):
                    raise TypeError(
                        f"'{leaf.path}' is an output of {leaf.dtype}, which an array "
                        f"of {array.dtype} cannot hold"
                    )
            elif leaf.route in values and not leaf.is_direct:  # Its memory may be immutable.
                values[leaf.route] = values[leaf.route].copy()
        for route in self.copied:
            if route in values:
                values[route] = values[route].copy()
        for first, second in self.rivals:
            if first.route in values and second.route in values:
                self._separate(first, second, given, values)

    def _separate(self, first: Leaf, second: Leaf, given: Values, values: Values) -> None:
        if second in self.outputs:
            arrays = given[first.route], given[second.route]
            if all(isinstance(one, numpy.ndarray) for one in arrays) and numpy.shares_memory(
                *arrays
            ):
                raise ValueError(f"the outputs '{second.path}' and '{first.path}' overlap")
        elif numpy.may_share_memory(values[first.route], values[second.route]):
            values[second.route] = values[second.route].copy()

    def _complete(self, node: Node, given: Values, values: Values) -> None:
        """Makes up what the caller has left out, if that may be left out."""
        if node.route in values or node.route in self.implied:
            return
        is_optional = any(leaf in self._roles.optional for leaf in node.leaves())
        may_be_null = (
            node.is_pointer
            and (node.is_trusted or not node.is_used)
            and not any(leaf in self._roles.inputs.leaves for leaf in node.leaves())
        )
        if isinstance(node, Struct) and (node.route in given or is_optional):
            for member in node.members.values():
                self._complete(member, given, values)
        elif isinstance(node, Leaf) and is_optional:
            values[node.route] = numpy.zeros(self._sizes.shape(node, values), node.dtype)
        elif may_be_null:
            for part in node.walk():
                values[part.route] = NULL
        else:
            raise TypeError(
                f"{self._name}({', '.join(self.names)}) needs a value for '{node.path}'"
            )

    def write_back(self, given: Values, values: Values) -> None:
        """Updates the outputs that C had to be given a copy of."""
        for pointer, holder in self.movable:
            if has_moved(pointer, holder, values):
                raise Error(
                    f"{self._name} has made '{pointer.path}' point to other memory, which Python "
                    "cannot follow; load a function that copies the output into its array"
                )
        for leaf in self.outputs:
            array = given.get(leaf.route)
            if isinstance(array, numpy.ndarray) and array is not values[leaf.route]:
                array[...] = values[leaf.route]

    def with_outputs_copied(self, given: Values) -> Values:
        """For a call that changes nothing of the caller's."""
        return {
            **given,
            **{
                leaf.route: given[leaf.route].copy()
                for leaf in self.outputs
                if isinstance(given.get(leaf.route), numpy.ndarray)
            },
        }
