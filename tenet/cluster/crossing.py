"""What a value becomes on its way between the runner and a node.

Data is pickled. A `Callback` stays with the runner, and the node gets a function that calls it. A `Scope`
becomes that of the call on the other side.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from tenet.agents.scope import Scope


@dataclass(frozen=True, eq=False)
class Callback:
    """Unless the node `waits` for an answer, it must not block, and calls arrive in the order made."""

    function: Callable[..., Any]
    waits: bool = False

    def __call__(self, *args: Any) -> Any:
        return self.function(*args)


class Outcome(NamedTuple):
    value: Any = None
    error: BaseException | None = None

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value


class Message(NamedTuple):
    """From a node: the arguments for a callback, or with no `callback` the call's own Outcome."""

    callback: int | None
    ticket: int | None  # What the answer must bear, if one is awaited.
    data: bytes


def outcome(function: Callable[..., Any], *args: Any) -> Outcome:
    try:
        return Outcome(function(*args))
    except BaseException as error:
        return Outcome(error=error)


class Packer(pickle.Pickler):
    def __init__(self) -> None:
        super().__init__(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        self._file = file
        self.callbacks: list[Callback] = []
        self.scope = Scope()

    def pack(self, value: object) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def persistent_id(self, value: object) -> object:
        if isinstance(value, Callback):
            self.callbacks.append(value)
            return len(self.callbacks) - 1, value.waits
        if isinstance(value, Scope):
            self.scope = value
            return "scope"
        return None

    def reducer_override(self, value: object) -> Any:
        """Pickle would call an exception's class with its message alone."""
        if isinstance(value, BaseException) and not isinstance(value, OSError):
            return _error, (type(value), value.args), vars(value)
        return NotImplemented


def _error(kind: type[BaseException], args: tuple[object, ...]) -> BaseException:
    error = kind.__new__(kind)
    error.args = args
    return error


def pack(value: object) -> bytes:
    return Packer().pack(value)


def unpack(data: bytes, scope: Scope, callback: Callable[[int, bool], object] | None = None) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: Any) -> object:
            return callback(*name) if callback and name != "scope" else scope

    return Unpacker(io.BytesIO(data)).load()
