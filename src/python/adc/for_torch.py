"""Makes an Operation a function of PyTorch's autograd, which runs it on the host."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy
import torch

from .engine import Engine
from .operation import Kind, Operation


def _apply(operation: Operation, kind: Kind, *tensors: Any) -> list[Any]:
    return list(_Function.apply(operation, kind, *tensors))


class _Last(torch.autograd.Function):  # type: ignore[misc]
    """Passes a tensor on, and fails if autograd comes to need the derivative by it."""

    generate_vmap_rule = True

    @staticmethod
    def forward(tensor: Any) -> Any:
        return tensor.view_as(tensor)

    @staticmethod
    def setup_context(*_: Any) -> None:
        pass

    @staticmethod
    def backward(*_: Any) -> NoReturn:
        raise NotImplementedError("adc gives PyTorch no third derivatives")

    jvp = backward


def _curve(operation: Operation, x: Sequence[Any], w: Sequence[Any], v: Sequence[Any]) -> list[Any]:
    """It has a derivative by v alone, which is what torch.autograd.functional.hvp takes."""
    return _apply(operation, Kind.CURVE, *map(_Last.apply, [*x, *w]), *v)


class _Function(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(operation: Operation, kind: Kind, *tensors: Any) -> tuple[Any, ...]:
        results = operation.run(kind, [tensor.numpy(force=True) for tensor in tensors])
        return tuple(torch.from_numpy(result).to(tensors[0].device) for result in results)

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], output: Sequence[Any]) -> None:
        context.operation, context.kind, *tensors = inputs
        context.save_for_backward(*tensors)
        context.save_for_forward(*tensors)
        context.set_materialize_grads(False)
        context.mark_non_differentiable(*(one for one in output if not one.is_floating_point()))

    @staticmethod
    def backward(context: Any, *adjoints: Any) -> tuple[Any, ...]:
        operation, kind = context.operation, context.kind
        x, vectors = operation.split(context.saved_tensors)
        operation.refuse_other_inputs(context.needs_input_grad[2:])
        if kind is Kind.VALUE:
            floating = [one for one, is_kept in zip(adjoints, operation.is_floating) if is_kept]
            d_x = _apply(operation, Kind.PULL, *x, *_filled(floating, operation, Kind.PUSH, x[0]))
            d_vectors: list[Any] = []
        elif kind is Kind.CURVE:
            w = vectors[: len(operation.forms[Kind.PUSH])]
            d_v = _curve(operation, x, w, _filled(adjoints, operation, kind, x[0]))
            d_x, d_vectors = [], [*[None] * len(w), *d_v]
        else:
            seeds = _filled(adjoints, operation, kind, x[0])
            is_pull = kind is Kind.PULL
            d_x = _curve(operation, x, *((vectors, seeds) if is_pull else (seeds, vectors)))
            d_vectors = (
                _apply(operation, Kind.PUSH if is_pull else Kind.PULL, *x, *seeds)
                if any(operation.split(context.needs_input_grad[2:])[1])
                else [None] * len(vectors)
            )
        return (None, None, *d_x, *[None] * (len(x) - len(d_x)), *d_vectors)

    @staticmethod
    def jvp(context: Any, *tangents: Any) -> tuple[Any, ...]:
        operation, kind = context.operation, context.kind
        (x, w), (d_x, d_w) = operation.split(context.saved_tensors), operation.split(tangents[2:])
        operation.refuse_other_inputs([tangent is not None for tangent in d_x])
        v = _filled(d_x, operation, Kind.PULL, x[0])
        if kind is Kind.VALUE:
            pushed = iter(_apply(operation, Kind.PUSH, *x, *v))
            return tuple(
                next(pushed) if is_floating else None for is_floating in operation.is_floating
            )
        if kind is not Kind.PULL:
            raise NotImplementedError("adc gives PyTorch forward mode only over reverse mode")
        pulled = _apply(operation, Kind.PULL, *x, *_filled(d_w, operation, Kind.PUSH, x[0]))
        return tuple(map(torch.add, pulled, _curve(operation, x, w, v)))

    @staticmethod
    def vmap(
        info: Any, axes: Sequence[Any], operation: Operation, kind: Kind, *tensors: Any
    ) -> tuple[tuple[Any, ...], int]:
        if info.batch_size == 0:
            empty = [numpy.zeros((0, *form.shape), form.dtype) for form in operation.forms[kind]]
            return tuple(torch.from_numpy(one).to(tensors[0].device) for one in empty), 0
        items = [
            _apply(
                operation,
                kind,
                *(
                    tensor if axis is None else tensor.select(axis, item)
                    for tensor, axis in zip(tensors, axes[2:])
                ),
            )
            for item in range(info.batch_size)
        ]
        return tuple(map(torch.stack, zip(*items))), 0


def _filled(tensors: Sequence[Any], operation: Operation, kind: Kind, model: Any) -> list[Any]:
    """One for each result of that kind, with zeros in place of None."""
    return [
        torch.zeros(form.shape, device=model.device) if tensor is None else tensor
        for tensor, form in zip(tensors, operation.forms[kind])
    ]


def _tensors(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def _has_tensor(value: Any) -> bool:
    return bool(_tensors(value))


def _to_tensor(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.float() if value.dtype is torch.bfloat16 else value  # NumPy lacks that.
    if _has_tensor(value):
        return torch.stack([_to_tensor(item) for item in value])
    return torch.from_numpy(numpy.array(value))


def wrap(engine: Engine) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        given = engine.arguments.bind(args, kwargs)
        operation = Operation(engine, given, _has_tensor, _to_tensor)
        results = _apply(operation, Kind.VALUE, *operation.operands)
        # As with PyTorch's own operations, so that the next layer of a model can take them.
        if types := [one.dtype for one in _tensors([*given.values()]) if one.is_floating_point()]:
            widest = functools.reduce(torch.promote_types, types)
            results = [one.to(widest) if one.is_floating_point() else one for one in results]
        return engine.roles.returned.group(results)

    call.__name__ = engine.name
    return call
