"""The `parallel` setting: how many authors may write at once."""

import threading
from collections.abc import Callable

from tenet.engine.attempt import Attempts


class Slots:
    """A job that is coming back with findings goes before any that has not begun."""

    def __init__(self, count: int, on_free: Callable[[], object]) -> None:
        self.count = self._free = count
        self._on_free = on_free
        self._queue: list[tuple[Slot, threading.Event]] = []
        self._lock = threading.Lock()

    @property
    def available(self) -> bool:
        return self._free > 0

    def resize(self, count: int) -> None:
        with self._lock:
            self._free, self.count = self._free + count - self.count, count
            self._grant()
        self._on_free()

    def claim(self) -> "Slot | None":
        """For a new job, if there is room."""
        with self._lock:
            if not self.available:
                return None
            self._free -= 1
            return Slot(self)

    def request(self, slot: "Slot") -> threading.Event:
        granted = threading.Event()
        with self._lock:
            self._queue.append((slot, granted))
            self._grant()
        return granted

    def release(self, slot: "Slot") -> None:
        with self._lock:
            self._queue = [entry for entry in self._queue if entry[0] is not slot]
            self._free += slot.held
            slot.held = False
            self._grant()
        self._on_free()

    def _grant(self) -> None:
        self._queue.sort(key=lambda entry: -entry[0].rank)
        while self.available and self._queue:
            slot, granted = self._queue.pop(0)
            self._free, slot.held = self._free - 1, True
            granted.set()


class Slot:
    """One job's claim, which it gives up while it waits for a verdict."""

    def __init__(self, slots: Slots) -> None:
        self._slots, self.held, self.rank = slots, True, 0
        self._release: Callable[[], object] | None = None

    def take(self, attempts: Attempts) -> None:
        if not self.held:
            attempts.enter("waiting", "for a free slot")
            attempts.scope.wait(self._slots.request(self))
        self._release = self._release or attempts.desk.station.reserve(
            attempts.scope, lambda: attempts.enter("waiting", "for room on a node")
        )
        attempts.enter("running")

    def give(self) -> None:
        if self._release:
            self._release()
            self._release = None
        self._slots.release(self)
