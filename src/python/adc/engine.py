"""Builds each derivative of a function on first use, and calls it on values that go by route."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from .arguments import Arguments
from .build import Program
from .calls import Caller, Seeds
from .conversion import Array
from .errors import Error
from .layout import Leaf, Node
from .library import Library, Values
from .roles import Roles
from .shortcut import Shortcut, can_repeat, write_shortcut

if TYPE_CHECKING:
    from .sparse import SparseMatrix

CALLS_PER_SHORTCUT = 64  # To write one takes as long as dozens of calls without.


class Engine:
    """`plain` has the function itself, and `options` has the user's for each of adc's commands."""

    def __init__(
        self,
        program: Program,
        plain: Library,
        result: Node | None,
        parameters: Sequence[Node],
        roles: Roles,
        options: Mapping[str, Sequence[str]],
    ) -> None:
        self.name: str = plain.routines[0].description["source"]
        self.roles, self.arguments = roles, Arguments(self.name, parameters, roles)
        self.has_floating_result = (
            isinstance(result, Leaf) and result.is_floating and not result.axes
        )
        self._program, self._result, self._options = program, result, options
        self._callers = {"lower": Caller(plain.routines[0], result, self.arguments)}
        self._sparse: dict[tuple[str, str], SparseMatrix] = {}
        self._shortcuts: dict[str, Shortcut] = {}
        self._slow_calls: Counter[str] = Counter()
        self._has_shortcuts = result is None or (
            isinstance(result, Leaf) and result.is_direct and result.dtype.kind != "b"
        )
        self._lock = threading.Lock()

    def tangent(self, role: str, tangent: Any) -> Seeds:
        inputs = self.roles.inputs
        return {
            f"{role}:{route}": ("tangent", array)
            for route, array in zip(inputs.routes, inputs.ungroup(tangent, "tangent"))
            if array is not None
        }

    def weights(self, role: str, cotangent: Any) -> Seeds:
        """By default, the result alone counts. An output that is one number may stand for that."""
        outputs = self.roles.differentiated
        if cotangent is not None:
            return {
                f"{role}:{route}": ("cotangent", array)
                for route, array in zip(outputs.routes, outputs.ungroup(cotangent, "cotangent"))
                if array is not None
            }
        if not self.has_floating_result and [leaf.axes for leaf in outputs.leaves] not in (
            [()],
            [(1,)],
        ):
            raise Error(
                f"'{self.name}' does not give one floating number; use jacobian, or "
                "weigh its outputs with the cotangent of vjp, hvp or hessian"
            )
        first = outputs.leaves[0]
        return {f"{role}:{first.route}": (None, numpy.ones((), first.dtype))}

    def _library(self, command: str, *more: str) -> Library:
        return self._program.library(
            command, [*self.roles.options(), *self._options[command], *more]
        )

    def _caller(self, command: str) -> Caller:
        with self._lock:
            if command not in self._callers:
                (routine,) = self._library(command).routines
                self._callers[command] = Caller(routine, self._result, self.arguments)
        return self._callers[command]

    def run(self, command: str, given: Values, seeds: Seeds | None = None) -> Values:
        caller = self._callers.get(command) or self._caller(command)
        values = self.arguments.convert(given)
        if "matrix:" in caller.routine.parameters:
            self._add_matrix(command, caller.matrix_dtype(), values)
        return caller.call(given, values, seeds)

    def call(self, command: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Values:
        """As `run` with no seeds, but quicker for a call that is like earlier ones."""
        shortcut = self._shortcuts.get(command)
        if shortcut and (values := shortcut(args, kwargs)):
            return values
        given = self.arguments.bind(args, kwargs)
        values = self.run(command, given)
        self._slow_calls[command] += 1
        is_due = self._slow_calls[command] % CALLS_PER_SHORTCUT == 2
        if is_due and self._has_shortcuts and can_repeat(self.arguments, given):
            self._shortcuts[command] = write_shortcut(
                self._callers[command].routine, self.arguments, len(args), (*kwargs,), given, values
            )
        return values

    def products(self, given: Values, seeds: Seeds) -> list[Array]:
        """adc's hvp gives the result a weight of 1, so any other weight is made up for here."""

        def products(given: Values, seeds: Seeds) -> list[Array]:
            values = self.run("hvp", given, seeds)
            return [values[f"product:{route}"] for route in self.roles.inputs.routes]

        if self._result is None or not any(leaf.is_floating for leaf in self._result.leaves()):
            return products(given, seeds)
        if not self.has_floating_result:
            raise Error(f"'{self.name}' returns several numbers, so hvp cannot weigh them")
        _, weight = seeds.get("shadow:return", (None, numpy.zeros(())))
        if weight.ndim:
            raise ValueError(f"the cotangent of the result is one number, not {weight.shape}")
        if weight == 1:
            return products(given, seeds)
        own = {key: seed for key, seed in seeds.items() if key.startswith("direction:")}
        if own.keys() >= seeds.keys() - {"shadow:return"}:
            return [numpy.asarray(weight * part, part.dtype) for part in products(given, own)]
        alone = products(self.arguments.with_outputs_copied(given), own)
        return [
            numpy.asarray(whole + (weight - 1) * part, part.dtype)
            for whole, part in zip(products(given, seeds), alone)
        ]

    def _add_matrix(self, command: str, dtype: numpy.dtype[Any], values: Values) -> None:
        rows = columns = sum(numpy.size(values[route]) for route in self.roles.inputs.routes)
        if command == "jacobian":
            rows = sum(
                numpy.size(values[leaf.route])
                if leaf.route in values
                else int(numpy.prod(leaf.axes))
                for leaf in self.roles.differentiated.leaves
            )
        if command == "hessian":
            values["gradient:"] = numpy.zeros(columns, dtype)
        values["matrix:"] = numpy.zeros((rows, columns), dtype)

    def sparse_matrix(self, command: str, sparse: bool | str) -> SparseMatrix:
        from .sparse import SparseMatrix

        layout = "csr" if sparse is True else str(sparse)
        if layout not in ("csr", "csc"):
            raise ValueError(f"'sparse' is True, False, 'csr' or 'csc', not {sparse!r}")
        with self._lock:
            if (command, layout) not in self._sparse:
                self._sparse[command, layout] = SparseMatrix(
                    self._library(command, "--sparse", layout),
                    layout,
                    command == "hessian",
                    self._result,
                    self.arguments,
                )
        return self._sparse[command, layout]
