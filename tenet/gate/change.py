"""What the gate is asked to judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tenet.records.design import Design
from tenet.records.job import Job
from tenet.records.review import Ruling
from tenet.records.scenario import Scenario
from tenet.records.spec import Harness, Spec
from tenet.records.steer import Steer
from tenet.records.verdict import Finding, Opinion
from tenet.text import digest, shorten


@dataclass(frozen=True)
class SpecBrief:
    """The part of a spec that goes in one prompt."""

    covered: str = ""
    general: str = ""
    rules: str = ""
    cut: bool = False
    path: str = ""


def brief(spec: Spec, harness: Harness, covers: Sequence[str], path: str, budget: int) -> SpecBrief:
    """The covered requirements get the budget first."""
    general, covered = spec.parts(covers)
    room = max(budget - len(covered), budget // 10)
    cut = len(covered) > budget or len(general) > room
    return SpecBrief(shorten(covered, budget), shorten(general, room), harness.body, cut, path)


@dataclass(frozen=True)
class Change:
    """Holds nothing that the author said: only its code, and what it was asked to do."""

    base: str  # A commit.
    code: str  # A tree, without Tenet's records.
    job: Job
    spec: SpecBrief = field(default_factory=SpecBrief)
    directives: Sequence[Steer] = ()
    scenarios: Mapping[str, Scenario] = field(default_factory=dict)
    forbidden: Sequence[str] = ()
    design: Design | None = None
    conflicts: Sequence[str] = ()  # Files that a merge once left in conflict.
    earlier: Sequence[Finding] = ()
    rulings: Sequence[Ruling] = ()
    fix: str = ""  # A small diff from the version that the critics in `reviewed` last judged.
    reviewed: Sequence[Opinion] = ()

    @property
    def terms(self) -> str:
        """Changes when what is asked of the code does."""
        directives = [steer.key for steer in self.directives]
        return digest(self.job.key, self.spec, directives, self.scenarios, self.forbidden, self.design)

    @property
    def overruled(self) -> list[Finding]:
        return [ruling.finding for ruling in self.rulings if ruling.overruled]
