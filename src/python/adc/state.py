"""Makes all the libraries of one program act as if they had one set of global and static variables.

Each library has a *copy* of those that it uses. Calls take turns, and before a call goes to another
library than the last one did, what has changed is carried over. A value that points into its own
library would mean something else in another, so that library *owns* it, and the others raise.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from .errors import Error
from .thunks import Json

WAY_OUT = "or load with isolated=True if no call depends on what another has left there"


class Variable(NamedTuple):
    id: str
    name: str
    memory: Any  # A buffer; or None if it is out of reach, as one that is thread-local is.
    holds_addresses: bool


class Value(NamedTuple):
    name: str
    data: bytes
    owner: Copy | None = None
    obstacle: str = ""  # Why it has an owner.


def _points_into(data: Any, span: range) -> bool:
    words = numpy.frombuffer(data, numpy.uintp, len(data) // numpy.dtype(numpy.uintp).itemsize)
    return bool(((words >= span.start) & (words <= span.stop)).any())


class Copy:
    """One library's variables. `image` has its addresses, `keeps` is as in the signature, and
    `protect` tells its guard which blocks it must not free."""

    def __init__(
        self, variables: Sequence[Variable], image: range, keeps: Json, protect: Callable[..., None]
    ) -> None:
        self.variables, self._image, self.keeps, self.protect = variables, image, keeps, protect
        self._seen = {one.id: one.memory[:] for one in variables if one.memory is not None}

    def save(self, values: dict[str, Value]) -> None:
        for id_, name, memory, holds_addresses in self.variables:
            if memory is None:
                values[id_] = Value(name, b"", self, "is thread-local or has no name at file scope")
            elif (data := memory[:]) != self._seen[id_]:
                self._seen[id_] = data
                is_owned = holds_addresses and (
                    "globals_in_blocks" in self.keeps or _points_into(data, self._image)
                )
                obstacle = "may lead to a function or a variable of the program"
                values[id_] = Value(name, data, self if is_owned else None, obstacle)

    def restore(self, values: Mapping[str, Value]) -> None:
        for id_, name, memory, _ in self.variables:
            if not (value := values.get(id_)) or value.owner is self:
                continue
            if value.owner or memory is None or len(memory) != len(value.data):
                raise Error(
                    f"cannot share '{name}' with the function or derivative that has used it "
                    f"before, as it {value.obstacle if value.owner else 'is out of reach here'}; "
                    f"set it within the function, {WAY_OUT}"
                )
            if value.data is not self._seen[id_]:
                memory[:] = self._seen[id_] = value.data


class State:
    def __init__(self) -> None:
        self.copies: dict[str, Copy] = {}  # By path, as a library that is opened twice exists once.
        self._values: dict[str, Value] = {}  # Those that have changed since the start.
        self._holder: Copy | None = None  # Its variables may be newer than those.
        self._running: Copy | None = None
        # Arguments that a variable may point to, and those that a heap block may, by their spans.
        self._lent: dict[tuple[range, ...], object] = {}
        self._given: dict[tuple[range, ...], object] = {}
        self._protected = numpy.zeros(1, numpy.uintp)  # Where those start, and a zero.
        self._lock = threading.RLock()
        os.register_at_fork(before=self._save, after_in_child=self._unlock)

    def _save(self) -> None:
        with self._lock:
            self._hand_to(self._running)

    def _unlock(self) -> None:
        self._lock = threading.RLock()

    def _hand_to(self, copy: Copy | None) -> None:
        if self._holder:
            self._holder.save(self._values)
        self._holder = None
        if copy:
            copy.restore(self._values)
            copy.protect(self._protected)
        self._holder = copy

    def call(self, copy: Copy, thunk: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        with self._lock:
            if self._holder is not copy:
                self._hand_to(copy)
            outer, self._running = self._running, copy
            try:
                return thunk(*arguments)
            finally:
                self._running = outer
                if outer:  # This call has come from a callback.
                    self._hand_to(outer)

    def keep(self, copy: Copy, spans: tuple[range, ...], memory: object) -> None:
        """Keeps a call's arguments alive for as long as the program may point to them."""
        with self._lock:
            (self._given if "arguments_in_blocks" in copy.keeps else self._lent)[spans] = memory
            copy.save(self._values)
            pointers = [value.data for value in self._pointers()]
            self._lent = {
                spans: memory
                for spans, memory in self._lent.items()
                if any(not data or _points_into(data, span) for data in pointers for span in spans)
            }
            starts = [span.start for spans in (*self._lent, *self._given) for span in spans if span]
            self._protected = numpy.array([*starts, 0], numpy.uintp)
            for one in list(self.copies.values()):
                one.protect(self._protected)

    def _pointers(self) -> list[Value]:
        """The changed values that may hold an address."""
        ids = {
            variable.id
            for copy in list(self.copies.values())
            for variable in copy.variables
            if variable.holds_addresses
        }
        return [value for id_, value in self._values.items() if id_ in ids]

    def export(self) -> dict[str, Value]:
        """What another process needs in order to go on from here."""
        with self._lock:
            self._save()
            if fixed := [one for one in self._values.values() if one.owner] or self._pointers():
                raise Error(
                    f"cannot pickle the program's state, as '{fixed[0].name}' holds an address or "
                    f"is out of reach; load the function in each process, {WAY_OUT}"
                )
            return dict(self._values)

    def adopt(self, values: Mapping[str, Value]) -> None:
        """Takes on what `export` gave. What this process has set besides stays as it is."""
        with self._lock:
            self._hand_to(None)
            self._values.update(values)
