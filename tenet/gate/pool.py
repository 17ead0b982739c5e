"""Worktrees that are kept for reuse."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass

from tenet.gate.warmth import Outputs
from tenet.git.worktree import Worktree


@dataclass
class Place:
    worktree: Worktree
    warm: Outputs | None = None
    cost: float = 0  # The most seconds that laying it out has taken.

    @property
    def key(self) -> str | None:
        return self.warm.key if self.warm else None


class Pool:
    def __init__(self, kind: str, worktree: Callable[[str], Worktree]) -> None:
        self._kind, self._worktree = kind, worktree
        self.idle: list[Place] = []
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self.size = 0

    def take(self, key: str | None) -> Place:
        """One that is set up for `key` if there is one. A caller with no key does not spoil one that is."""
        with self._lock:
            fitting = [place for place in self.idle if place.key == key]
            if choices := fitting or (sorted(self.idle, key=lambda place: not place.warm) if key else []):
                self.idle.remove(choices[-1])
                return choices[-1]
            return self._new()

    def grow(self, limit: int) -> Place | None:
        with self._lock:
            return self._new() if self.size < limit else None

    def _new(self) -> Place:
        self.size += 1
        worktrees = (self._worktree(f"{self._kind}-{number}") for number in self._numbers)
        return Place(next(w for w in worktrees if not (w.path.exists() or w.git_dir.exists())))

    def adopt(self, place: Place) -> None:
        self.size += 1
        self.give(place)

    def give(self, place: Place) -> None:
        with self._lock:
            self.idle.append(place)
