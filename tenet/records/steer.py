"""Steers: what a user saves in the inbox, and what a run records of it."""

from collections.abc import Iterable
from typing import Literal

from tenet.globs import matches, mentioned
from tenet.records.document import Names, Record, Value
from tenet.records.job import Job
from tenet.text import digest

INBOX = ".tenet/steer"
MAX_CHARACTERS = 100_000

SteerKind = Literal["directive", "context", "emergency"]


class SteerFile(Record, frozen=True, kw_only=True):
    kind: SteerKind = "directive"
    run: str = ""
    jobs: Names = ()
    paths: Names = ()
    squad: Names = ()
    retired: bool = False

    @property
    def key(self) -> str:
        return digest(self.kind, self.jobs, self.paths, self.squad, self.body)

    def reaches(self, job: Job, touched: Iterable[str]) -> bool:
        """A path reaches a job that has changed it, or whose text names it."""
        if not (self.jobs or self.paths or self.squad):
            return True
        return (
            job.id in self.jobs
            or job.squad.lower() in map(str.lower, self.squad)
            or any(matches(path, self.paths) for path in touched)
            or mentioned(job.text, self.paths)
        )


class Receipt(Value, frozen=True, kw_only=True):
    steer: str
    key: str  # Of the version that was delivered.
    job: str = ""  # Given in the steer's record; a job's own review leaves it out.
    delivered: str = ""  # When the author got it. Empty if it finished first, and only the critics did.
    via: Literal["prompt", "hook", "critics"]
    honoured: bool | None = None  # The critics' last answer, for a directive.


class Steer(SteerFile, frozen=True, kw_only=True):
    id: str
    file: str
    stamp: str  # Of the saved file, to tell a new save from the one already recorded.
    at: str
    lifted: bool = False  # An emergency that `tenet resume` has ended.
    planner: str = ""  # What the planner made of a directive. Empty until it has answered.
    receipts: tuple[Receipt, ...] = ()

    @property
    def is_alarm(self) -> bool:
        return self.kind == "emergency" and not (self.lifted or self.retired)

    @property
    def binds(self) -> bool:
        return self.kind == "directive" and not self.retired
