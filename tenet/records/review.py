"""A job's history. It is checkpointed on the job's branch, and lands with the job."""

from typing import Literal

from tenet.records.document import Names, Record, Value
from tenet.records.note import Lesson
from tenet.records.spend import Spend
from tenet.records.steer import Receipt
from tenet.records.verdict import Finding, Opinion


class Round(Value, frozen=True, kw_only=True):
    """One trip through the gate."""

    attempt: int
    at: str
    key: str  # Of everything that was judged: the code, its base, the job, the spec and the directives.
    code: str
    author: str = ""
    opinions: tuple[Opinion, ...]

    @property
    def blockers(self) -> tuple[Finding, ...]:
        return tuple(finding for opinion in self.opinions for finding in opinion.blockers)

    @property
    def passed(self) -> bool:
        return not self.blockers


class Dispute(Value, frozen=True, kw_only=True):
    finding: str
    reason: str


class Ruling(Value, frozen=True, kw_only=True):
    finding: Finding
    reason: str
    overruled: bool
    because: str = ""


class Outbox(Record, frozen=True, kw_only=True):
    """An author's only channel to Tenet. The body is its notes for the jobs that build on this one."""

    question: str = ""
    disputes: tuple[Dispute, ...] = ()
    drift: tuple[str, ...] = ()  # Where the project notes no longer match the code.
    lessons: tuple[Lesson, ...] = ()
    decisions: tuple[Lesson, ...] = ()
    withdraw: Names = ()  # Codes of denied actions that the job turned out not to need.


class Hold(Value, frozen=True, kw_only=True):
    """Why a job is blocked. A `fault` lies outside the job, so the next `tenet run` tries again."""

    kind: Literal["attempts", "question", "fault"]
    reason: str
    at: str


class Review(Record, frozen=True, kw_only=True):
    base: str  # The run branch's commit that the job's code builds on.
    ahead: str = ""  # Set while `base` holds work that has yet to land: the run branch's commit under it.
    merges: str = ""  # A commit of the user's that lands with the job. `base` then is a trial merge of it.
    started: str = ""
    task: str = ""  # The job's key when it was last worked on.
    worktree: str = ""  # Names the one worktree whose files are at least as new as this checkpoint.
    stage: Literal["new", "writing", "submitted"] = "new"
    moved: bool = False  # The submitted work was merged with code that its author has not seen.
    misled: bool = False  # It began ahead, on code that did not land as it was, and is yet to be judged.
    redone: Spend = Spend()  # Its author's, on work begun ahead that had to go back for that reason.
    failures: int = 0
    retried: int = 0  # How many failures there were at the last `tenet retry`.
    granted: int = 0  # Failures that no longer count towards `max_attempts`.
    repeats: int = 0  # Rounds that brought back an earlier tree or the same findings.
    mishaps: int = 0  # Times in a row that the author was killed, stalled or ran out of context.
    hold: Hold | None = None
    cancelled: bool = False
    author: str = ""
    notices: tuple[str, ...] = ()  # For the author's next prompt.
    conflicts: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    question: str = ""  # The last one asked, so that the next author can make sense of the answer.
    flaky: tuple[str, ...] = ()  # Checks that failed, and passed when run again.
    notes: str = ""
    drift: tuple[str, ...] = ()
    lessons: tuple[Lesson, ...] = ()
    disputes: tuple[Dispute, ...] = ()  # Not yet ruled on.
    rulings: tuple[Ruling, ...] = ()
    receipts: tuple[Receipt, ...] = ()
    spend: dict[str, Spend] = {}
    unfinished: Round | None = None  # Opinions already paid for, of a round that was cut short.
    rounds: tuple[Round, ...] = ()

    @property
    def attempt(self) -> int:
        """The number of the attempt under way."""
        return self.failures + 1

    @property
    def attempts(self) -> int:
        """How many have been made or begun."""
        idle = self.stage == "new" or self.ahead or (self.hold is not None and self.hold.kind == "attempts")
        return self.failures if idle else self.attempt

    @property
    def last_failure(self) -> Round | None:
        return next((round_ for round_ in reversed(self.rounds) if not round_.passed), None)
