"""Makes an Operation a function of PyTorch's autograd, which runs it on the host."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy
import torch

from .engine import Engine
from .operation import Kind, Operation


def _apply(operation: Operation, kind: Kind, *tensors: Any) -> list[Any]:
    return list(_Function.apply(operation, kind, *tensors))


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
            raise NotImplementedError("adc gives PyTorch no third derivatives")
        else:
            seeds = _filled(adjoints, operation, kind, x[0])
            is_pull = kind is Kind.PULL
            d_x = _apply(
                operation, Kind.CURVE, *x, *(vectors + seeds if is_pull else seeds + vectors)
            )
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
        return tuple(map(torch.add, pulled, _apply(operation, Kind.CURVE, *x, *w, *v)))

    @staticmethod
    def vmap(
        info: Any, axes: Sequence[Any], operation: Operation, kind: Kind, *tensors: Any
    ) -> tuple[tuple[Any, ...], int]:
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


def _has_tensor(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_has_tensor, value))
    return isinstance(value, torch.Tensor)


def _to_tensor(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if _has_tensor(value):
        return torch.stack([_to_tensor(item) for item in value])
    return torch.from_numpy(numpy.array(value))


def wrap(engine: Engine) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        operation = Operation(engine, engine.arguments.bind(args, kwargs), _has_tensor, _to_tensor)
        return engine.roles.returned.group(_apply(operation, Kind.VALUE, *operation.operands))

    call.__name__ = engine.name
    return call
