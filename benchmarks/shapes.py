"""Seeded plans, and the times that they would take with no overhead at all."""

import heapq
import random
from dataclasses import dataclass, field

import networkx


@dataclass(frozen=True)
class Shape:
    needs: dict[str, list[str]]  # Each job comes after its needs.
    seconds: dict[str, float]  # Of one attempt by its author.
    slots: int
    critic: float  # Seconds for each of the three.
    rejected: set[str] = field(default_factory=set)  # The first attempt fails, and the second takes as long.

    def tries(self, job: str) -> int:
        return 1 + (job in self.rejected)

    @property
    def author_time(self) -> float:
        return sum(self.tries(job) * seconds for job, seconds in self.seconds.items())

    @property
    def bound(self) -> float:
        """The longest chain of first attempts, or all the work spread over the slots, plus one gate."""
        ends: dict[str, float] = {}
        for job, needs in self.needs.items():
            ends[job] = max((ends[need] for need in needs), default=0) + self.seconds[job]
        again = [ends[job] + self.critic + self.seconds[job] for job in self.rejected]
        return max(*ends.values(), *again, self.author_time / self.slots) + self.critic

    @property
    def in_waves(self) -> float:
        """A wave starts when the last has ended. A job keeps its slot through three critics in turn."""
        total = 0.0
        for wave in networkx.topological_generations(networkx.DiGraph(self.needs).reverse()):
            slots = [0.0] * self.slots
            for job in sorted(wave):
                heapq.heapreplace(slots, slots[0] + self.tries(job) * (self.seconds[job] + 3 * self.critic))
            total += max(slots)
        return total


def _names(size: int) -> list[str]:
    return [f"j{number:02}" for number in range(size)]


def _durations(chance: random.Random, jobs: list[str], *, skewed: bool = False) -> dict[str, float]:
    """From 1 to 10 s: evenly, or mostly short with a few long."""
    return {job: round(1 + 9 * chance.random() ** (3 if skewed else 1), 1) for job in jobs}


def twelve() -> Shape:
    needs = {
        f"l{level}j{n}": [f"l{level - 1}j{m}" for m in range(4) if level]
        for level in range(3)
        for n in range(4)
    }
    return Shape(needs, dict.fromkeys(needs, 2.0), slots=4, critic=1)


def chain(seed: int) -> Shape:
    jobs = _names(8)
    needs = {job: jobs[max(number - 1, 0) : number] for number, job in enumerate(jobs)}
    return Shape(needs, _durations(random.Random(seed), jobs), slots=8, critic=2)


def wide(seed: int) -> Shape:
    jobs = _names(40)
    return Shape({job: [] for job in jobs}, _durations(random.Random(seed), jobs), slots=8, critic=2)


def irregular(seed: int, *, skewed: bool = False, rejections: bool = False) -> Shape:
    """Each job needs up to three of the ones before it."""
    chance, jobs = random.Random(seed), _names(40)
    needs = {job: chance.sample(jobs[:n], min(n, chance.randint(0, 3))) for n, job in enumerate(jobs)}
    seconds = _durations(chance, jobs, skewed=skewed)
    rejected = set(chance.sample(jobs, len(jobs) // 4)) if rejections else set()
    return Shape(needs, seconds, slots=8, critic=2, rejected=rejected)


def instant(size: int) -> Shape:
    jobs = _names(size)
    return Shape({job: [] for job in jobs}, dict.fromkeys(jobs, 0.0), slots=4, critic=0)
