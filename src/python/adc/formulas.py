"""Evaluates and solves the sizes in a signature, which are trees such as ["mul", 3, "n"]."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from .library import Values
from .thunks import Json


def _divide(x: Any, y: Any) -> Any:
    if isinstance(x, float):
        return x / y
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)  # C rounds toward zero.


OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "div": _divide,
    "rem": lambda x, y: x - _divide(x, y) * y,
    "shl": lambda x, y: x << min(y, 64),
    "shr": operator.rshift,
    "invert": operator.invert,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.not_,
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "bool": bool,
    "int": int,
    "float": float,
    "ceil": lambda x: float(math.ceil(x)),
    "floor": lambda x: float(math.floor(x)),
    "sqrt": math.sqrt,
    "fabs": abs,
    "fmin": min,
    "fmax": max,
}


def is_known(formula: Json) -> bool:
    if not isinstance(formula, list):
        return formula is not None
    name, *operands = formula
    return (name in OPERATIONS or name in ("select", "index")) and all(map(is_known, operands))


def variables(formula: Json) -> set[str]:
    if isinstance(formula, list):
        return set().union(*map(variables, formula[1:]))
    return {formula} if isinstance(formula, str) else set()


def operations(formula: Json) -> set[str]:
    return {formula[0]}.union(*map(operations, formula[1:])) if isinstance(formula, list) else set()


def evaluate(formula: Json, values: Values) -> Any:
    if isinstance(formula, str):
        return values[formula]
    if not isinstance(formula, list):
        return formula
    if formula[0] == "select":
        return evaluate(formula[2 if evaluate(formula[1], values) else 3], values)
    operands = [evaluate(operand, values) for operand in formula[1:]]
    if formula[0] != "index":
        return OPERATIONS[formula[0]](*operands)
    array, index = operands
    if not 0 <= index < array.size:
        raise ValueError(f"'{formula[1]}' has no element {index}")
    return array.item(index)


def unclamped(formula: Json) -> Json:
    """Without the test that makes a negative size zero."""
    is_select = isinstance(formula, list) and formula[0] == "select"
    return formula[2] if is_select and formula[1::2] == [["gt", formula[2], 0], 0] else formula


def row_count(formula: Json) -> Json:
    """Of a size that is a clamped count of rows, times their length. None for any other form."""
    if isinstance(formula, list) and formula[0] == "select" and isinstance(formula[2], list):
        for factor in formula[2][1:] if formula[2][0] == "mul" else ():
            if formula[1] == ["gt", factor, 0]:
                return factor
    return None


def as_line(formula: Json) -> tuple[str, int, int] | None:
    """Gives (n, a, b) if the formula is `a * n + b` wherever that is positive."""
    if isinstance(formula, list) and formula[0] == "select" and formula[3] == 0:
        formula = formula[2]  # The test that makes a negative size zero.
    if len(variables(formula)) != 1 or operations(formula) - {"add", "sub", "mul", "shl"}:
        return None
    (name,) = variables(formula)
    at = [evaluate(formula, {name: n}) for n in range(4)]
    slope = at[1] - at[0]
    is_line = slope > 0 and at == [at[0] + slope * n for n in range(4)]
    return (name, slope, at[0]) if is_line else None
