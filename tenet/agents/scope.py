"""Cancellation that reaches every process and wait beneath it."""

import contextlib
import threading
from collections.abc import Callable, Iterator


class Cancelled(BaseException):
    """Unwinds work whose scope was cancelled. Not an Exception, so that no error handler swallows it."""


class Scope:
    def __init__(self, owner: str = "") -> None:
        self.owner = owner  # Marks this scope's processes, so that a later runner can find strays.
        self._cancelled = threading.Event()
        self._lock = threading.RLock()
        self._callbacks: dict[object, Callable[[], object]] = {}

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
            for callback in list(self._callbacks.values()):
                callback()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()

    def wait(self, event: threading.Event, timeout: float | None = None) -> None:
        """Wait for an event that belongs to this one waiter: cancelling sets it."""
        with self.on_cancel(event.set):
            event.wait(timeout)
        self.check()

    @contextlib.contextmanager
    def on_cancel(self, callback: Callable[[], object]) -> Iterator[None]:
        """While inside, cancelling calls `callback`, which must not block."""
        key = object()
        with self._lock:
            self._callbacks[key] = callback
            if self.cancelled:
                callback()
        try:
            yield
        finally:
            with self._lock:
                del self._callbacks[key]

    @contextlib.contextmanager
    def child(self) -> Iterator["Scope"]:
        """A scope that is cancelled with this one, by itself, or on leaving the block."""
        child = Scope(self.owner)
        with self.on_cancel(child.cancel):
            try:
                yield child
            finally:
                child.cancel()
