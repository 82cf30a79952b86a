"""Decides which parts of a function's arguments are inputs, outputs and work arrays."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy

from .conversion import flatten, to_array
from .errors import Error
from .layout import Leaf, Node, Struct, route_of
from .library import Values


class Selection:
    """Some leaves, in the form in which a caller gives and gets them. That has one item for each
    node, which is a dict for a struct. Several items make a tuple."""

    def __init__(self, nodes: Sequence[Node], leaves: Collection[Leaf]) -> None:
        self.nodes = [node for node in nodes if any(leaf in leaves for leaf in node.leaves())]
        self.leaves = list(
            dict.fromkeys(leaf for node in self.nodes for leaf in node.leaves() if leaf in leaves)
        )
        self.routes = [leaf.route for leaf in self.leaves]
        self._ancestors = {  # Of the leaves, and with them.
            part
            for node in self.nodes
            for part in node.walk()
            if any(leaf in self.leaves for leaf in part.leaves())
        }
        self._has_structs = any(isinstance(node, Struct) for node in self.nodes)
        self._is_one_leaf = len(self.nodes) == 1 and not self._has_structs

    def floating(self) -> Selection:
        return Selection(self.nodes, [leaf for leaf in self.leaves if leaf.is_floating])

    def group(self, items: Sequence[Any]) -> Any:
        """From an item for each leaf."""
        by_route = dict(zip(self.routes, items))

        def tree(node: Node) -> Any:
            if not isinstance(node, Struct):
                return by_route[node.route]
            return {
                name: tree(member)
                for name, member in node.members.items()
                if member in self._ancestors
            }

        trees = tuple(map(tree, self.nodes))
        return trees[0] if len(trees) == 1 else trees or None

    def collect(self, values: Values, prefix: str = "") -> Any:
        """From what a call has left under the keys with this prefix."""
        if self._is_one_leaf:
            return as_result(values[prefix + self.routes[0]])
        items = [as_result(values[prefix + route]) for route in self.routes]
        return self.group(items) if self._has_structs else tuple(items) or None

    def ungroup(self, given: Any, what: str) -> list[Any]:
        """Gives an array for each leaf, or None for zeros."""
        items = [given] if len(self.nodes) == 1 else given
        if not isinstance(items, (tuple, list)) or len(items) != len(self.nodes):
            paths = ", ".join(node.path for node in self.nodes)
            raise TypeError(f"'{what}' takes a tuple with an item for each of {paths}")
        parts: Values = {}
        for item, node in zip(items, self.nodes):
            flatten(item, node, parts)
        return [
            to_array(parts[leaf.route], leaf, f"the {what} of '{leaf.path}'")
            if leaf.route in parts
            else None
            for leaf in self.leaves
        ]


def as_result(value: Any) -> Any:
    """A number for what has no axes."""
    return value.item() if type(value) is numpy.ndarray and not value.ndim else value


class Roles:
    def __init__(
        self,
        parameters: Sequence[Node],
        result: Node | None,
        scratch: Sequence[str],
        wrt: Sequence[str] | None,
        out: Sequence[str] | None,
    ) -> None:
        self._nodes = {node.route: node for root in parameters for node in root.walk()}
        named_inputs = self._find("wrt", wrt or [])
        named_outputs = self._find("out", out or [])
        named_work = [
            node
            for node in self._find("scratch", scratch)
            if node not in named_inputs + named_outputs
        ]
        self.scratch = set(_leaves(named_work))
        usable = [leaf for leaf in _leaves(parameters) if leaf not in self.scratch]
        floats = [leaf for leaf in usable if leaf.is_floating and leaf.is_used]
        returned = [result] if result else []

        if out is None and not any(leaf.is_floating for leaf in _leaves(returned)):
            self.outputs = Selection(parameters, [leaf for leaf in floats if leaf.is_written])
        else:
            self.outputs = Selection(named_outputs, usable)
        if wrt is None:
            others = [leaf for leaf in floats if leaf not in self.outputs.leaves]
            self.inputs = Selection(parameters, others or floats)
        else:
            self.inputs = Selection(named_inputs, usable).floating()
        for node in named_inputs:
            if node not in self.inputs.nodes:
                raise Error(f"wrt: '{node.path}' holds no floating data that Python can pass")
        for node in named_outputs:
            if node not in self.outputs.nodes or all(map(_is_constant, node.leaves())):
                raise Error(f"out: '{node.path}' is no array or member that can be written")
        for node in named_work:
            if not node.is_pointer or any(map(_is_constant, node.leaves())) or not node.leaves():
                raise Error(f"scratch: '{node.path}' is no array that can be written")

        # A member is left out only if it is named: a struct that is written is mostly read too.
        self.optional = self.scratch | {
            leaf
            for leaf in self.outputs.leaves
            if leaf not in self.inputs.leaves
            and (leaf in parameters or leaf in _leaves(named_outputs))
        }
        self.returned = Selection(
            [*returned, *self.outputs.nodes], [*_leaves(returned), *self.outputs.leaves]
        )
        self.differentiated = self.returned.floating()
        # adc's work arrays are floating: those of integers have no shadows to begin with.
        self._work = [
            node for node in named_work if isinstance(node, Struct) or node.leaves()[0].is_floating
        ] + [
            leaf
            for leaf in floats
            if leaf.is_pointer
            and leaf.is_written
            and not leaf.is_trusted
            and not leaf.type["const"]
            and leaf not in self.inputs.leaves + self.outputs.leaves
        ]

    def _find(self, option: str, paths: Sequence[str]) -> list[Node]:
        for path in paths:
            if route_of(path) not in self._nodes:
                known = ", ".join(node.path for node in self._nodes.values())
                raise Error(f"{option}: '{path}' is no parameter or member; there are {known}")
        return list(dict.fromkeys(self._nodes[route_of(path)] for path in paths))

    def options(self) -> list[str]:
        """What tells adc the same. An array that is only written on the way is a work array."""
        if not self.inputs.leaves:
            raise Error("the function has no floating input that Python can pass")
        lists: dict[str, Sequence[Node]] = {
            "--wrt": self.inputs.leaves,
            "--scratch": self._work,
            "--out": [leaf for leaf in self.outputs.leaves if leaf.is_floating],
        }
        return [
            word
            for option, leaves in lists.items()
            for leaf in leaves
            for word in (option, leaf.path)
        ]


def _leaves(nodes: Sequence[Node]) -> list[Leaf]:
    return [leaf for node in nodes for leaf in node.leaves()]


def _is_constant(leaf: Leaf) -> bool:
    return leaf.type["const"] or not (leaf.is_pointer or "->" in leaf.path or "[]" in leaf.path)
