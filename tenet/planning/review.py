"""What a sound DAG can still get wrong. For a model's draft a gap is an error; for a person's, a warning."""

import bisect
import fnmatch
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tenet.engine import graph, slices
from tenet.globs import matches
from tenet.records.config import Config
from tenet.records.plan import Plan
from tenet.text import one_line

_BY_REVIEW = re.compile(r"verified by\W+review", re.IGNORECASE)


def _some(names: Iterable[str]) -> str:
    return one_line(", ".join(names), 300)


class Review:
    """Of a plan that `graph.validate` accepts. `config` is None outside a project."""

    def __init__(self, plan: Plan, config: Config | None) -> None:
        self.plan, self.config = plan, config and plan.harness.over(config)
        self.waves = graph.waves(plan.jobs)
        self._bit = {name: 1 << index for index, name in enumerate(itertools.chain(*self.waves))}
        self._upto: dict[str, int] = {}  # As bits: each job, and all that it needs however indirectly.
        for name, bit in self._bit.items():
            for need in plan.jobs[name].needs:
                bit |= self._upto[need]
            self._upto[name] = bit
        self.requirements = plan.spec.requirements()
        # R2 and R2.1 stand for each other: a part is covered by its whole, and a whole by its parts.
        self._kin = defaultdict(list, {name: [name] for name in self.requirements})
        for name in self.requirements:
            if (whole := name.partition(".")[0]) != name:
                self._kin[whole].append(name)
                self._kin[name].append(whole)
        self.builders = self._by_requirement((name, job.covers) for name, job in plan.jobs.items())
        self.scenarios = self._by_requirement((name, s.covers) for name, s in plan.scenarios.items())
        self._reviewed = {
            n for names, line in plan.spec.lines() if _BY_REVIEW.search(line) for n in names[-1:]
        }

    def _by_requirement(self, items: Iterable[tuple[str, tuple[str, ...]]]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name, covers in items:
            for requirement in dict.fromkeys(kin for c in covers for kin in self._kin.get(c.upper(), ())):
                found[requirement].append(name)
        return {requirement: found[requirement] for requirement in self.requirements}

    def proof(self, requirement: str) -> list[str]:
        """How it will be shown to hold."""
        ways = [f"scenario {name}" for name in self.scenarios[requirement]]
        tested = any(self.plan.jobs[job].kind in ("feature", "fix") for job in self.builders[requirement])
        ways += ["tests"] * (tested and (self.config is None or bool(self.config.test)))
        return ways + ["review"] * (requirement in self._reviewed)

    def gaps(self) -> list[str]:
        return [*self._requirement_gaps(), *self._scenario_gaps(), *self._job_gaps()]

    def _requirement_gaps(self) -> Iterator[str]:
        if missing := [name for name in self.requirements if not self.builders[name]]:
            yield f"No job covers: {_some(missing)}. Add each to the `covers` of the job that builds it."
        if unproven := [name for name in self.requirements if self.builders[name] and not self.proof(name)]:
            yield (
                f"Nothing verifies: {_some(unproven)}. Each needs a scenario that covers it, a feature or "
                "fix job along with a `test` command, or the words `Verified by review` in the spec."
            )

    def _scenario_gaps(self) -> Iterator[str]:
        for name, scenario in self.plan.scenarios.items():
            if not scenario.jobs and len(self.plan.jobs) > 1:
                yield f"The scenario `{name}` names no jobs, so even the first job must pass it."
            landed = 0
            for job in scenario.jobs:
                landed |= self._upto[job]
            for requirement in map(str.upper, scenario.covers):
                builders = self.builders.get(requirement, ())
                if requirement not in self._kin and not self.plan.spec.mentions(requirement):
                    yield f"The scenario `{name}` covers `{requirement}`, which is not in spec.md."
                elif landed and builders and not any(landed & self._bit[job] for job in builders):
                    yield (
                        f"The scenario `{name}` is due before any job that builds {requirement} must have "
                        f"landed. Add one of these to its `jobs`: {_some(builders)}."
                    )

    def _job_gaps(self) -> Iterator[str]:
        jobs, harness = self.plan.jobs, self.plan.harness
        if harness.bootstrap and (
            early := [j for j in jobs if not self._upto[j] & self._bit[harness.bootstrap]]
        ):
            yield f"`{harness.bootstrap}` creates the test set-up, so these must need it: {_some(early)}."
        numbers = slices.numbers(jobs) if any(job.slice for job in jobs.values()) else {}
        for name, job in jobs.items():
            if job.slice and numbers[name] > job.slice:
                yield f"`{name}` is in slice {job.slice}, but needs a job of slice {numbers[name]}."
            if banned := [path for path in job.files if matches(path, harness.forbidden)]:
                yield f"`{name}` is to change {_some(banned)}, which harness.md forbids."

    def overlaps(self) -> list[str]:
        """Jobs that may run at once on the same files. A conflict would cost a second review."""
        users: dict[str, set[str]] = defaultdict(set)
        for name, job in self.plan.jobs.items():
            for path in job.files:
                users[path.replace("\\", "/").removeprefix("./").strip("/")].add(name)
        paths = sorted(users)
        wider: dict[str, set[str]] = defaultdict(set)
        for pattern in paths:
            stem = re.split(r"[*?]", pattern)[0]
            for index in range(
                bisect.bisect_left(paths, stem), bisect.bisect_left(paths, f"{stem}\U0010ffff")
            ):
                path = paths[index]
                if path.startswith(f"{pattern}/") or (stem != pattern and fnmatch.fnmatchcase(path, pattern)):
                    wider[path] |= users[pattern]
        numbers = slices.numbers(self.plan.jobs) if users else {}
        clashes = defaultdict(list)
        for path in paths:
            # Jobs run one after another exactly if each, in this order, waits for the one before.
            ordered = sorted(users[path] | wider[path], key=lambda job: (numbers[job], self._bit[job]))
            for one, other in itertools.pairwise(ordered):
                if not self._upto[other] & self._bit[one] and not 0 < numbers[one] < numbers[other]:
                    clashes[one, other].append(path)
        return [
            f"`{one}` and `{other}` can run at once, and both change {_some(shared)}."
            for (one, other), shared in clashes.items()
        ]
