"""The `providers` setting: how many calls one provider is given at once."""

import threading
from collections.abc import Callable

from tenet.agents.scope import Scope


class Seats:
    """First come, first served."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._line: list[threading.Event] = []  # Those at its head are seated.
        self._lock = threading.Lock()

    def join(self) -> threading.Event:
        with self._lock:
            self._line.append(ticket := threading.Event())
            self._admit()
        return ticket

    def leave(self, ticket: threading.Event) -> None:
        with self._lock:
            self._line.remove(ticket)
            self._admit()

    def _admit(self) -> None:
        for ticket in self._line[: self._count]:
            ticket.set()


class Seat:
    """One call's claim. A provider without a cap has no `seats`."""

    def __init__(self, seats: Seats | None, on_wait: Callable[[], object]) -> None:
        self._seats, self._on_wait = seats, on_wait
        self._ticket: threading.Event | None = None

    def take(self, scope: Scope) -> None:
        if self._seats and not self._ticket:
            ticket = self._ticket = self._seats.join()
            if not ticket.is_set():
                self._on_wait()
                scope.wait(ticket)

    def give(self) -> None:
        ticket, self._ticket = self._ticket, None
        if self._seats and ticket:
            self._seats.leave(ticket)
