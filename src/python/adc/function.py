"""A loaded C function, with a method for each of its derivatives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .engine import Engine
from .roles import as_result


class Function:
    """What `adc.load` gives. Each method takes the C function's arguments, without the lengths that
    arrays imply, and is built when it is first called."""

    def __init__(self, engine: Engine, reduce: Callable[[], tuple[Any, ...]]) -> None:
        self.__name__ = engine.name
        self._engine, self._reduce = engine, reduce
        self._bind, self._roles = engine.arguments.bind, engine.roles

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the arguments of `load`, a digest of the files and the program's state."""
        return self._reduce()

    def __repr__(self) -> str:
        return f"<adc.Function {self.__name__}({', '.join(self._engine.arguments.names)})>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The result, and then the outputs."""
        return self._roles.returned.collect(self._engine.call("lower", args, kwargs))

    def value_and_grad(self, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """The result, or else the one number that is the output, and its gradient."""
        engine = self._engine
        if engine.has_floating_result:
            values = engine.call("grad", args, kwargs)
        else:
            values = engine.run("vjp", self._bind(args, kwargs), engine.weights("shadow", None))
        value = values[self._roles.differentiated.routes[0]]
        gradient = self._roles.inputs.collect(values, "shadow:")
        return value if type(value) is float else value.item(), gradient

    def grad(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.value_and_grad(*args, **kwargs)[1]

    def jvp(self, /, *args: Any, tangent: Any, **kwargs: Any) -> tuple[Any, Any]:
        """What a plain call gives, and the derivative of that in the direction of the tangent."""
        values = self._engine.run(
            "jvp", self._bind(args, kwargs), self._engine.tangent("shadow", tangent)
        )
        return (
            self._roles.returned.collect(values),
            self._roles.differentiated.collect(values, "shadow:"),
        )

    def vjp(self, /, *args: Any, cotangent: Any, **kwargs: Any) -> tuple[Any, Any]:
        """What a plain call gives, and the gradient of its sum with the cotangent's weights."""
        given = self._bind(args, kwargs)
        values = self._engine.run("vjp", given, self._engine.weights("shadow", cotangent))
        return (self._roles.returned.collect(values), self._roles.inputs.collect(values, "shadow:"))

    def hvp(self, /, *args: Any, tangent: Any, cotangent: Any = None, **kwargs: Any) -> Any:
        """The Hessian times the tangent. The cotangent weighs the outputs, if there are several."""
        seeds = {
            **self._engine.tangent("direction", tangent),
            **self._engine.weights("shadow", cotangent),
        }
        products = self._engine.products(self._bind(args, kwargs), seeds)
        return self._roles.inputs.group(list(map(as_result, products)))

    def jacobian(self, /, *args: Any, sparse: bool | str = False, **kwargs: Any) -> Any:
        """It has a row for each number of the outputs, and a column for each of the inputs."""
        if sparse is False:
            return self._engine.call("jacobian", args, kwargs)["matrix:"]
        return self._engine.sparse_matrix("jacobian", sparse).compute(self._bind(args, kwargs), {})

    def hessian(
        self, /, *args: Any, sparse: bool | str = False, cotangent: Any = None, **kwargs: Any
    ) -> Any:
        """Both of its triangles. The cotangent weighs the outputs, if there are several."""
        given, weights = self._bind(args, kwargs), self._engine.weights("weight", cotangent)
        if sparse is False:
            return self._engine.run("hessian", given, weights)["matrix:"]
        return self._engine.sparse_matrix("hessian", sparse).compute(given, weights)

    def jax(self) -> Callable[..., Any]:
        """The function as an operation of JAX."""
        from .for_jax import wrap

        return wrap(self._engine)

    def torch(self) -> Callable[..., Any]:
        """The function as an operation of PyTorch."""
        from .for_torch import wrap

        return wrap(self._engine)
