"""Makes an Operation a primitive of JAX, which runs it on the host."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy
from jax import numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .engine import Engine
from .operation import Kind, Operation

_primitive = Primitive("adc")
_primitive.multiple_results = True


def _apply(operation: Operation, kind: Kind, *arrays: Any) -> list[Any]:
    return list(_primitive.bind(*arrays, operation=operation, kind=kind))


def _avals(*_: Any, operation: Operation, kind: Kind) -> list[Any]:
    return [
        jax.core.ShapedArray(form.shape, jax.dtypes.canonicalize_dtype(form.dtype))
        for form in operation.forms[kind]
    ]


def _run(*arrays: Any, operation: Operation, kind: Kind) -> list[Any]:
    results = operation.run(kind, [numpy.asarray(array) for array in arrays])
    return [
        numpy.asarray(result, aval.dtype)
        for result, aval in zip(results, _avals(operation=operation, kind=kind))
    ]


def _call_back(*arrays: Any, **call: Any) -> Any:
    forms = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in _avals(**call)]
    return jax.pure_callback(functools.partial(_run, **call), forms, *arrays)


def _batch(arrays: Sequence[Any], axes: Sequence[int | None], **call: Any) -> tuple[Any, list[int]]:
    def one(items: Sequence[Any]) -> Any:
        return _primitive.bind(
            *(array if item is None else item for array, item in zip(arrays, items)), **call
        )

    batches = [
        None if axis is None else jnp.moveaxis(array, axis, 0) for array, axis in zip(arrays, axes)
    ]
    count = next(len(batch) for batch in batches if batch is not None)
    if _has_tracer(arrays) or count == 0:
        results = jax.lax.map(one, batches)
    else:  # Outside jit, that loop would be compiled anew at each call.
        hosts = jax.device_get(batches)
        items = [
            _run(*(a if host is None else host[i] for a, host in zip(arrays, hosts)), **call)
            for i in range(count)
        ]
        results = [jnp.asarray(numpy.stack(column)) for column in zip(*items)]
    return results, [0] * len(results)


def _bend(operation: Operation, x: Sequence[Any], u: Sequence[Any], v: Sequence[Any]) -> list[Any]:
    """The second derivative of each output along u and v, at the cost of a CURVE for each number."""
    avals = _avals(operation=operation, kind=Kind.PUSH)

    def of_number(chosen: Any, index: Any) -> Any:
        w = [
            jnp.zeros(aval.shape, aval.dtype)
            if aval is not chosen
            else (jnp.arange(math.prod(aval.shape)) == index).astype(aval.dtype).reshape(aval.shape)
            for aval in avals
        ]
        return sum(map(jnp.vdot, _apply(operation, Kind.CURVE, *x, *w, *u), v))

    return [
        jax.lax.map(functools.partial(of_number, aval), jnp.arange(math.prod(aval.shape)))
        .astype(aval.dtype)
        .reshape(aval.shape)
        for aval in avals
    ]


def _is_given(tangent: Any) -> bool:
    return type(tangent) is not ad.Zero


def _tangents(
    arrays: Sequence[Any], tangents: Sequence[Any], *, operation: Operation, kind: Kind
) -> tuple[list[Any], list[Any]]:
    (x, vectors), (d_x, d_vectors) = operation.split(arrays), operation.split(tangents)
    operation.refuse_other_inputs(list(map(_is_given, d_x)))
    u = list(map(ad.instantiate_zeros, d_x[: operation.input_count]))
    results = _apply(operation, kind, *arrays)
    if kind is Kind.VALUE:
        pushed = iter(_apply(operation, Kind.PUSH, *x, *u))
        return results, [
            next(pushed) if is_floating else numpy.zeros(result.shape, jax.dtypes.float0)
            for result, is_floating in zip(results, operation.is_floating)
        ]
    terms = []
    if kind is Kind.CURVE:
        count = len(operation.forms[Kind.PUSH])
        if any(map(_is_given, [*d_x, *d_vectors[:count]])):
            raise NotImplementedError("adc gives JAX no third derivatives")
        d_vectors[:count] = vectors[:count]
    elif any(map(_is_given, d_x)):
        terms.append(
            _bend(operation, x, u, vectors)
            if kind is Kind.PUSH
            else _apply(operation, Kind.CURVE, *x, *vectors, *u)
        )
    if any(map(_is_given, d_vectors)):
        terms.append(_apply(operation, kind, *x, *map(ad.instantiate_zeros, d_vectors)))
    return results, [functools.reduce(jnp.add, parts) for parts in zip(*terms)]


def _transpose(
    cotangents: Sequence[Any], *arrays: Any, operation: Operation, kind: Kind
) -> list[Any]:
    x, vectors = operation.split(arrays)
    kept = vectors[: len(operation.forms[Kind.PUSH])] if kind is Kind.CURVE else []
    opposite = {Kind.PUSH: Kind.PULL, Kind.PULL: Kind.PUSH, Kind.CURVE: Kind.CURVE}[kind]
    results = _apply(operation, opposite, *x, *kept, *map(ad.instantiate_zeros, cotangents))
    return [None] * (len(x) + len(kept)) + [
        result.astype(vector.aval.dtype) if ad.is_undefined_primal(vector) else None
        for result, vector in zip(results, vectors[len(kept) :])
    ]


_primitive.def_impl(lambda *arrays, **call: list(map(jnp.asarray, _run(*arrays, **call))))
_primitive.def_abstract_eval(_avals)
mlir.register_lowering(_primitive, mlir.lower_fun(_call_back, multiple_results=True))
batching.primitive_batchers[_primitive] = _batch
ad.primitive_jvps[_primitive] = _tangents
ad.primitive_transposes[_primitive] = _transpose


def _has_tracer(value: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree_util.tree_leaves(value))


def wrap(engine: Engine) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        operation = Operation(engine, engine.arguments.bind(args, kwargs), _has_tracer, jnp.asarray)
        return engine.roles.returned.group(_apply(operation, Kind.VALUE, *operation.operands))

    call.__name__ = engine.name
    return call
