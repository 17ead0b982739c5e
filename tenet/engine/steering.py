"""The steers in force for one run."""

import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tenet.agents.scope import Scope
from tenet.engine.branch import RunBranch, Update
from tenet.engine.inbox import Inbox
from tenet.errors import TenetError, suggest
from tenet.records import document
from tenet.records.job import Job
from tenet.records.plan import match_ids
from tenet.records.redact import Redactor
from tenet.records.steer import INBOX, MAX_CHARACTERS, Steer, SteerFile
from tenet.text import digest, one_line, timestamp


def steer_id(file: str) -> str:
    stem = file.removesuffix(".md")
    slug = re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:60]
    return slug if slug == stem and file != stem else f"{slug}-{digest(file)[:4]}"


class Steering:
    """A steer counts from the moment it is read. Its record follows, since the branch may have to wait."""

    def __init__(
        self, branch: RunBranch, inbox: Inbox, redactor: Redactor, report: Callable[[str, str, str], object]
    ) -> None:
        self._branch, self.inbox, self._redactor, self._report = branch, inbox, redactor, report
        self.steers = {name: replace(steer, receipts=()) for name, steer in branch.steers.items()}
        self._problems: dict[str, str] = {}
        self.on_change: Callable[[], object] = lambda: None
        self._lock = threading.RLock()
        self._waiters: list[threading.Event] = []
        self._inherited = {stamp for stamp in inbox.stamps().values() if inbox.is_anothers(stamp)}

    def in_force(self) -> list[Steer]:
        return [steer for steer in self.steers.values() if not steer.retired]

    @property
    def routes_by_path(self) -> bool:
        return any(steer.paths for steer in self.steers.values())

    @property
    def unsettled(self) -> Steer | None:
        """The oldest directive that the planner has yet to answer, or an emergency that is not lifted."""
        waiting = (s for s in self.in_force() if (s.binds and not s.planner) or s.is_alarm)
        return min(waiting, key=lambda steer: (not steer.is_alarm, steer.at), default=None)

    @property
    def problems(self) -> tuple[str, ...]:
        present = self.inbox.stamps() if self._problems else {}
        return tuple(problem for file, problem in self._problems.copy().items() if file in present)

    def reaching(self, job: Job, touched: Sequence[str]) -> list[Steer]:
        steers = (steer for steer in self.steers.values() if steer.reaches(job, touched))
        return sorted(steers, key=lambda steer: (steer.at, steer.id))

    def settle(self, scope: Scope) -> None:
        """Wait for the planner, which may yet change or cancel the job that is about to land."""
        while True:
            with self._lock:
                if not self.unsettled:
                    return
                self._waiters.append(changed := threading.Event())
            scope.wait(changed)

    def scan(self) -> None:
        with self._lock:
            for file, stamp in self.inbox.saved():
                self._problems.pop(file, None)
                try:
                    self._take(file, stamp)
                except TenetError as error:
                    if (self.inbox.folder / file).exists():
                        self._problems[file] = f"{error} {error.hint}"
                        self._report("", "ignored", self._problems[file])

    def _take(self, file: str, stamp: str) -> None:
        source = f"{INBOX}/{file}"
        saved = document.parse(SteerFile, document.read_bytes(self.inbox.folder / file), source)
        if saved == SteerFile() or not self._is_ours(saved, stamp, source):
            return
        saved = self._redactor.instructions.record(self._checked(saved, source))
        present = self.inbox.stamps()
        renamed = (s for s in self.steers.values() if s.key == saved.key and s.file not in present)
        known = self.steers.get(steer_id(file)) or next(
            (s for s in self.steers.values() if s.file == file), None
        )
        known = known or next((steer for steer in renamed if not steer.retired and not steer.lifted), None)
        self.inbox.claim(stamp)
        if known and known.stamp == stamp:
            return
        if known and known.key == saved.key and saved.kind != "emergency":
            self.put(replace(known, file=file, stamp=stamp, retired=saved.retired))
            return
        name = known.id if known else steer_id(file)
        self.put(Steer(**msgspec.structs.asdict(saved), id=name, file=file, stamp=stamp, at=timestamp()))
        self._report("", "steer", f"{saved.kind} `{name}`: {one_line(saved.body, 120)}")

    def _is_ours(self, saved: SteerFile, stamp: str, source: str) -> bool:
        if not saved.run:
            return stamp not in self._inherited
        wanted = saved.run.removeprefix("tenet/").lower()
        if wanted == self._branch.name.lower():
            return True
        runs = [Path(ref).name for ref in self._branch.repo.refs("refs/heads/tenet/")]
        if wanted not in map(str.lower, runs):
            raise TenetError(
                f"{source} names the run `{saved.run}`, which is unknown.", hint=suggest(wanted, runs)
            )
        return False

    def _checked(self, saved: SteerFile, source: str) -> SteerFile:
        jobs = self._branch.jobs
        if not saved.body and saved.kind != "emergency":
            raise TenetError(f"{source} has no text.", hint="Write it below the frontmatter.")
        if len(saved.body) > MAX_CHARACTERS:
            raise TenetError(f"{source} is over {MAX_CHARACTERS:,} characters long.", hint="Shorten it.")
        if re.match(r"(?i)\s*(kind|jobs|paths|squad|run):[^\n]*\n", saved.body):
            raise TenetError(
                f"{source}: its settings are not in frontmatter.",
                hint="Put them between two lines holding only `---`, at the top of the file.",
            )
        saved = replace(saved, jobs=match_ids(saved.jobs, jobs))
        for name in saved.jobs:
            if name not in jobs:
                raise TenetError(f"{source} names `{name}`, an unknown job.", hint=suggest(name, jobs))
        squads = {job.squad.lower() for job in jobs.values() if job.squad}
        for name in saved.squad:
            if name.lower() not in squads:
                raise TenetError(f"{source}: no job is in the squad `{name}`.", hint=suggest(name, squads))
        return saved

    def put(self, steer: Steer) -> None:
        with self._lock:
            self.steers = {**self.steers, steer.id: steer}
            while self._waiters:
                self._waiters.pop().set()
        self.on_change()

    def answered(self, steer: Steer, planner: str) -> None:
        """Unless it was edited meanwhile, in which case the planner is asked again."""
        with self._lock:
            if (current := self.steers[steer.id]).key == steer.key:
                self.put(replace(current, planner=self._redactor.text(planner)))

    def lift(self) -> None:
        for steer in self.in_force():
            if steer.is_alarm:
                self.put(replace(steer, lifted=True))

    def retire(self, name: str) -> Steer:
        named = (s for s in self.steers.values() if name in (s.id, s.file) or Path(name).name == s.file)
        if (steer := next(named, None)) is None:
            raise TenetError(f"This run has no steer `{name}`.", hint=suggest(name, self.steers))
        self.put(replace(steer, retired=True))
        return steer

    def unrecorded(self) -> Update | None:
        recorded = {name: replace(steer, receipts=()) for name, steer in self._branch.steers.items()}
        changed = [steer for steer in self.steers.values() if steer != recorded.get(steer.id)]
        return Update(f"Record steer {', '.join(s.id for s in changed)}", steers=changed) if changed else None
