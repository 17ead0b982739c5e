"""An author's slot is a placement group: Ray chooses the node, and keeps its CPU from other work."""

import contextlib
import threading
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from ray.util import placement_group, placement_group_table, remove_placement_group

from tenet.agents.scope import Scope
from tenet.cluster.connection import NODE_ID
from tenet.cluster.link import Link

# Ray takes most of a second to grant what was only just given back, so a slot waits for the next job.
LINGER_SECONDS = 2


class _Lease(NamedTuple):
    link: Link
    group: Any


class Leases:
    def __init__(self, cpus: float, await_links: Callable[[Scope], list[Link]]) -> None:
        self._cpus, self._await_links = cpus, await_links
        self._idle: list[tuple[float, _Lease]] = []
        self._wanted: list[Link] = []  # By jobs that can work nowhere else.
        self._lock = threading.Lock()

    def take(
        self, scope: Scope, only: Link | None, on_wait: Callable[[], object]
    ) -> tuple[Link, Callable[[], None]]:
        """The node, and how to give the slot back. Raises Lost if `only` is."""
        with contextlib.ExitStack() as waiting:
            if only:
                self._wanted.append(only)
                waiting.callback(self._wanted.remove, only)
            while not (lease := self._attempt(partial(self._choices, scope, only), on_wait)):
                pass
        return lease.link, partial(self._give, lease)

    def _choices(self, scope: Scope, only: Link | None) -> list[Link]:
        """A job that is coming back with findings goes before any that has not begun."""
        scope.check()
        if only and only.lost:
            raise only.lose()
        links = [only] if only else self._await_links(scope)
        return [link for link in links if link not in self._wanted] or links

    def _attempt(self, choices: Callable[[], list[Link]], on_wait: Callable[[], object]) -> _Lease | None:
        """None once the choices have changed."""
        if lease := self._reuse(links := choices()):
            return lease
        nodes = {link.machine.id: link for link in links}
        selector = {NODE_ID: f"in({','.join(nodes)})"}
        group = placement_group([{"CPU": self._cpus}], bundle_label_selector=[selector])
        with contextlib.ExitStack() as asking:
            asking.callback(remove_placement_group, group)
            while not group.wait(1):
                if (lease := self._reuse(links)) or choices() != links:
                    return lease
                on_wait()
            if link := nodes.get(placement_group_table(group)["bundles_to_node_id"][0]):
                asking.pop_all()
                return _Lease(link, group)
        return None

    def _reuse(self, links: Collection[Link]) -> _Lease | None:
        with self._lock:
            for entry in self._idle:
                if entry[1].link in links:
                    self._idle.remove(entry)
                    return entry[1]
        return None

    def _give(self, lease: _Lease) -> None:
        with self._lock:
            self._idle.append((time.monotonic(), lease))

    def expire(self) -> None:
        with self._lock:
            due = sum(time.monotonic() - since > LINGER_SECONDS for since, _ in self._idle)
            expired, self._idle = self._idle[:due], self._idle[due:]
        for _, lease in expired:
            remove_placement_group(lease.group)
