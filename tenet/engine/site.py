"""Where a run's work is done: all that touches a worktree or starts a process goes through here.

Arguments and results are plain data, callbacks and git ids, so a site may be this machine or a cluster.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from tenet.agents.adapter import Reply, Request
from tenet.agents.calls import Errand
from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.gate.change import Change
from tenet.records.config import Choice, Config
from tenet.records.plan import Plan
from tenet.records.review import Outbox, Ruling
from tenet.records.scenario import Scenario
from tenet.records.verdict import Finding, Opinion

T = TypeVar("T")


class Lost(Exception):
    """The machine that held a job's worktree has gone."""


@dataclass(frozen=True)
class Listener:
    """How a running author is heard."""

    on_hook: Callable[[dict[str, Any]], dict[str, str]]
    on_progress: Callable[[], object]
    past_first_hook: Callable[[], object]


@dataclass(frozen=True)
class Question(Generic[T]):
    """For a model that looks at a scratch copy of `commit`. `read` raises ValueError to ask again."""

    role: str
    prompt: str
    commit: str
    kind: type
    read: Callable[[str], T]
    set_up: bool = False
    records: bool = False


class Station(Protocol):
    """One job's worktree. A `name` tells one laying-out of it from another."""

    @property
    def where(self) -> str: ...

    def reserve(self, scope: Scope, on_wait: Callable[[], object]) -> Callable[[], object]:
        """Wait for room to write. Returns how to give it back."""

    def resume(self, name: str) -> bool:
        """Whether it holds `name`, which is then made ready for an author."""

    def build(self, name: str, base: str, code: str, errand: Errand) -> str:
        """Lay `code` out afresh. Returns why `setup` failed, if it did."""

    def read(self, name: str) -> tuple[str, list[str]] | None:
        """If it holds `name`: the code on disk, and the records that were changed beside it."""

    def unsaved(self, saved: str | None) -> str | None:
        """A commit of whatever work it holds, unless that is the `saved` code."""

    def left_out(self) -> list[str]:
        """Ignored files of the author's own making, caches aside."""

    def outbox(self) -> Outbox:
        """Raises TenetError for one that cannot be read."""

    def clear_outbox(self) -> None: ...

    def is_full(self) -> bool:
        """Whether its disk is."""

    def unmark(self) -> None:
        """Its files are no longer the job's work."""

    def leave(self, *, for_good: bool = False) -> None:
        """Nobody works here for now. With `for_good`, another job may have the worktree."""


class Site(Protocol):
    @property
    def name(self) -> str:
        """Empty for this machine."""

    def require(self, plan: Plan) -> None:
        """Refuse a plan whose agents, server or browser are missing."""

    def follow_slots(self, resize: Callable[[int], object]) -> None:
        """`resize` is told whenever there is room for more or fewer authors."""

    def station(self, job: str) -> Station: ...

    def occupied(self) -> list[tuple[str, Station]]:
        """The stations that hold work, each with its job."""

    def prepare(self, job: str, base: str, errand: Errand, jobs_left: int = 0) -> None:
        """Set up the scratch copies that the job's gate will need, and desks for the authors to come."""

    def author(
        self,
        job: str,
        choice: Choice,
        request: Callable[[Workspace], Request],
        errand: Errand,
        listener: Listener,
    ) -> Reply:
        """One run of the author's process. Cancelling ends it, and there still is a reply."""

    def judge(
        self,
        change: Change,
        errand: Errand,
        known: Mapping[str, Opinion],
        keep: Callable[[Opinion], object],
        on_checked: Callable[[], object],
    ) -> tuple[Opinion, ...]: ...

    def rule(self, change: Change, source: str, finding: Finding, reason: str, errand: Errand) -> Ruling: ...

    def verify(
        self, commit: str, scenarios: Mapping[str, Scenario], errand: Errand, instead: Config | None = None
    ) -> list[Finding]:
        """The blockers that need no model, by the run's commands or those of `instead`."""

    def ask(self, question: Question[T], errand: Errand) -> T: ...
