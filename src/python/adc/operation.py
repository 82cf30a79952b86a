"""A call as a function of arrays alone, which is what JAX and PyTorch can differentiate.

With x for the operands and J for the Jacobian by those that are inputs, there are four *kinds*.
Each is linear in what follows x, and the derivatives of each are made of these again:

    VALUE(x)        all that the function gives
    PUSH(x, v)      J v, for the floating outputs
    PULL(x, w)      the transpose of J, times w
    CURVE(x, w, v)  the derivative of PULL(x, w) in the direction v
"""

from __future__ import annotations

import copy
import enum
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy

from .calls import Seeds
from .conversion import Array, to_array
from .engine import Engine
from .errors import Error
from .layout import Leaf
from .library import Values


class Kind(enum.Enum):
    VALUE = enum.auto()
    PUSH = enum.auto()
    PULL = enum.auto()
    CURVE = enum.auto()


class Form(NamedTuple):
    shape: tuple[int, ...]
    dtype: numpy.dtype[Any]


class Operation:
    """The operands are the inputs, and then the other arguments that are tensors. Those that a size
    depends on are constants, as are all the rest."""

    def __init__(
        self,
        engine: Engine,
        given: Values,
        has_tensor: Callable[[Any], bool],
        to_tensor: Callable[[Any], Any],
    ) -> None:
        self._engine, roles = engine, engine.roles
        fixed = engine.arguments.size_variables
        self.input_count = len(roles.inputs.leaves)
        self.leaves = roles.inputs.leaves + [
            leaf
            for leaf in engine.arguments.leaves
            if leaf not in roles.inputs.leaves
            and leaf.route not in fixed
            and has_tensor(given.get(leaf.route))
        ]
        for leaf in self.leaves:
            if leaf.route not in given:
                raise TypeError(f"{engine.name} needs a value for '{leaf.path}'")
        self.operands = [to_tensor(given[leaf.route]) for leaf in self.leaves]
        routes = [leaf.route for leaf in self.leaves]
        self._constants: Values = {
            route: {} if route in engine.arguments.struct_routes else _snapshot(value)
            for route, value in given.items()
            if route not in routes
        }
        values = engine.arguments.convert(
            self._given(
                [
                    given[leaf.route]
                    if leaf.route in fixed
                    else numpy.zeros(tuple(operand.shape), leaf.dtype)
                    for leaf, operand in zip(self.leaves, self.operands)
                ]
            )
        )

        def forms(leaves: Sequence[Leaf]) -> list[Form]:
            return [
                Form(
                    numpy.shape(values[leaf.route]) if leaf.route in values else leaf.axes,
                    leaf.dtype,
                )
                for leaf in leaves
            ]

        self.is_floating = [leaf.is_floating for leaf in roles.returned.leaves]
        self.forms = {
            Kind.VALUE: forms(roles.returned.leaves),
            Kind.PUSH: forms(roles.differentiated.leaves),
            Kind.PULL: forms(roles.inputs.leaves),
            Kind.CURVE: forms(roles.inputs.leaves),
        }

    def _given(self, operands: Sequence[Array]) -> Values:
        given = {
            **self._constants,
            **{leaf.route: array for leaf, array in zip(self.leaves, operands)},
        }
        return self._engine.arguments.with_outputs_copied(given)

    def split(self, items: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Into those for the operands, and the rest."""
        return list(items[: len(self.leaves)]), list(items[len(self.leaves) :])

    def refuse_other_inputs(self, is_varied: Sequence[bool]) -> None:
        """The derivative by an operand that is no input would else be taken for zero."""
        for leaf, varies in list(zip(self.leaves, is_varied))[self.input_count :]:
            if varies and leaf.is_floating:
                raise Error(f"a derivative by '{leaf.path}' is asked for; name it in wrt")

    def run(self, kind: Kind, arrays: Sequence[Array]) -> list[Array]:
        operands, vectors = self.split(arrays)
        engine, given = self._engine, self._given(operands)
        inputs, outputs = engine.roles.inputs, engine.roles.differentiated
        if kind is Kind.CURVE:
            return engine.products(
                given,
                {
                    **_seeds("shadow", outputs.leaves, vectors),
                    **_seeds("direction", inputs.leaves, vectors[len(outputs.leaves) :]),
                },
            )
        if kind is Kind.VALUE:
            values, keys = engine.run("lower", given), engine.roles.returned.routes
        else:
            seeded, found = (inputs, outputs) if kind is Kind.PUSH else (outputs, inputs)
            values = engine.run(
                "jvp" if kind is Kind.PUSH else "vjp",
                given,
                _seeds("shadow", seeded.leaves, vectors),
            )
            keys = [f"shadow:{route}" for route in found.routes]
        return [
            numpy.require(values[key], form.dtype, "C") for key, form in zip(keys, self.forms[kind])
        ]


def _snapshot(value: Any) -> Any:
    """The caller may change a constant before the derivative runs."""
    return copy.deepcopy(value) if isinstance(value, (numpy.ndarray, list)) else value


def _seeds(role: str, leaves: Sequence[Leaf], arrays: Sequence[Array]) -> Seeds:
    return {
        f"{role}:{leaf.route}": (role, to_array(array, leaf, role))
        for leaf, array in zip(leaves, arrays)
    }
