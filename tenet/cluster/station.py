"""A job's worktree on a node. It stays there until the job is over or the node is lost."""

import contextlib
from collections.abc import Callable
from operator import methodcaller
from typing import Any

from tenet.agents.calls import Errand
from tenet.agents.scope import Scope
from tenet.cluster.fleet import Fleet
from tenet.cluster.link import Link
from tenet.cluster.node import Node
from tenet.cluster.warrant import issued
from tenet.engine.run import Run
from tenet.engine.site import Lost
from tenet.records.review import Outbox


class FarStation:
    def __init__(self, run: Run, fleet: Fleet, job: str) -> None:
        self._run, self._fleet, self._job = run, fleet, job
        self.link: Link | None = None
        self._shared = ""  # A commit that both sides have. Empty until there is a worktree.
        self._code = ""  # The last that crossed.

    def adopt(self, link: Link, shared: str) -> None:
        """Takes over a worktree that an earlier runner left."""
        self.link, self._shared = link, link.provide(shared)

    @property
    def placed(self) -> Link:
        assert self.link, "A job has a node from its first slot."
        return self.link

    @property
    def where(self) -> str:
        return f"its worktree on the node {self.placed.machine.name}"

    def _do(self, method: str, *args: object, **options: object) -> Any:
        if not self._shared:
            return None
        return self.placed.call(Node.at_station, self._job, methodcaller(method, *args, **options))

    def reserve(self, scope: Scope, on_wait: Callable[[], object]) -> Callable[[], object]:
        before = self.link
        self.link, release = self._fleet.leases.take(scope, before, on_wait)
        if not before:
            self._run.logs.write(self._job, "tenet", f"on the node {self.link.machine.name}")
        return release

    def resume(self, name: str) -> bool:
        return bool(self._do("resume", name))

    def build(self, name: str, base: str, code: str, errand: Errand) -> str:
        self._shared, self._code = self.placed.provide(base, code), code
        with issued(errand, self._run.panel.agents) as warrant:
            return self.placed.call(Node.build, self._job, name, base, code, warrant)

    def read(self, name: str) -> tuple[str, list[str]] | None:
        if not (
            found := self._shared and self.placed.call(Node.read, self._job, name, self._shared, self._code)
        ):
            return None
        code, dropped, parcel = found
        if parcel:
            self.placed.accept(*parcel)
            self._shared, self._code = parcel[0], code
        return code, dropped

    def unsaved(self, saved: str | None) -> str | None:
        if not (parcel := self._shared and self.placed.call(Node.unsaved, self._job, saved, self._shared)):
            return None
        self.placed.accept(*parcel)
        return parcel[0]

    def left_out(self) -> list[str]:
        return self._do("left_out") or []

    def outbox(self) -> Outbox:
        return self.placed.call(Node.outbox, self._job)

    def clear_outbox(self) -> None:
        with contextlib.suppress(Lost):
            self._do("clear_outbox")

    def is_full(self) -> bool:
        with contextlib.suppress(Lost):
            return bool(self._do("is_full"))
        return False

    def unmark(self) -> None:
        with contextlib.suppress(Lost):
            self._do("unmark")

    def leave(self, *, for_good: bool = False) -> None:
        with contextlib.suppress(Lost):
            self._do("leave", for_good=for_good)
        if for_good:
            self.link, self._shared, self._code = None, "", ""
