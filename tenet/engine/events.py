"""The runner's threads, and the queue through which they reach the one that decides."""

import contextlib
import errno
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from tenet.agents.scope import Cancelled, Scope
from tenet.errors import RunStopped

T = TypeVar("T")


class Halt:
    """Stops a run from any thread, and remembers the first reason."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.error: BaseException | None = None

    def __call__(self, error: BaseException) -> None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            error = RunStopped("The disk is full.", hint="Free some space, then run the same command again.")
        self.error = self.error or error
        self.scope.cancel()


class Events:
    def __init__(self, halt: Halt) -> None:
        self.halt = halt
        self._queue: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.put, self.empty = self._queue.put, self._queue.empty

    def wake(self) -> None:
        self.put(lambda: None)

    def handle_one(self, timeout: float | None) -> None:
        with contextlib.suppress(queue.Empty):
            self._queue.get(timeout=timeout)()

    def call(self, action: Callable[[], T]) -> T:
        """Do something on the loop's thread, from another."""
        result: Future[T] = Future()

        def act() -> None:
            try:
                result.set_result(action())
            except Exception as error:
                result.set_exception(error)

        self.put(act)
        return result.result()

    def spawn(self, scope: Scope, work: Callable[[], object], ended: Callable[[], object]) -> None:
        """`work` gets a thread, and an error in it stops the run. `ended` follows on the loop's thread."""

        def main() -> None:
            try:
                with self.halt.scope.on_cancel(scope.cancel), contextlib.suppress(Cancelled):
                    work()
            except BaseException as error:
                self.halt(error)
            finally:
                self.put(ended)

        threading.Thread(target=main, daemon=True).start()
