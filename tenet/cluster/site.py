"""A Ray cluster as a site. Judging that a lost node cuts short goes on at another, with what was paid for."""

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from tenet.agents.adapter import Reply, Request
from tenet.agents.calls import Errand
from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.cluster import connection, kit
from tenet.cluster.crossing import Callback
from tenet.cluster.fleet import Fleet
from tenet.cluster.link import Link
from tenet.cluster.node import Node
from tenet.cluster.station import FarStation
from tenet.cluster.warrant import Warrant, issued
from tenet.engine import live, tidying
from tenet.engine.conversation import CHECKPOINT_SECONDS
from tenet.engine.desk import Desk
from tenet.engine.run import Run
from tenet.engine.site import Listener, Lost, Question, Site, Station
from tenet.gate.change import Change
from tenet.guard.authorisations import Action, Authorisations
from tenet.records.config import CONFIG_PATH, Choice, Config
from tenet.records.plan import Plan
from tenet.records.review import Ruling
from tenet.records.scenario import Scenario
from tenet.records.verdict import Finding, Opinion

T = TypeVar("T")


@contextlib.contextmanager
def opened(address: str, run: Run, scope: Scope) -> Iterator[Site]:
    """`run` is as it would be on this machine."""
    cluster = Cluster(run)
    with connection.joined(address), contextlib.closing(cluster.fleet):
        cluster.start(scope)
        yield cluster


class Cluster:
    name = "cluster"

    def __init__(self, run: Run) -> None:
        self._run, self._kit = run, kit.gather(run.repo, run.name, run.gate.settings)
        self.fleet = Fleet(run, self._equip)
        self._stations: dict[str, FarStation] = {}
        self._started = False

    def start(self, scope: Scope) -> None:
        run = self._run
        for job, station in run.here.occupied():  # The run was on this machine until now.
            if ledger := run.ledgers.get(job):
                Desk(station, run.ledgers, job).checkpoint(ledger, strict=False)
            tidying.give_up(run, job, station)
        if unsent := sorted(run.gate.bench.copied.keys() - self._kit.files.keys()):
            hint = f"To give nodes a file, list it under `cluster.send` in {CONFIG_PATH}."
            run.report("", "note", f"These stay on this machine: {', '.join(unsent[:10])}. {hint}")
        if (run.repo.root / ".gitmodules").is_file():
            run.report(
                "", "note", "Submodules are not sent. On a node they are empty until `setup` fetches them."
            )
        if not connection.wants_token():
            run.report("", "warning", f"{connection.UNAUTHENTICATED} {connection.AUTHENTICATE}")
        self.fleet.start(scope)
        self._started = True

    def _equip(self, link: Link) -> None:
        run = self._run
        link.open(self._kit)
        link.call(Node.require, run.plan)
        for job, name in link.occupants.items():
            ledger = run.ledgers.get(job)
            if ledger and ledger.review.worktree == name and not self._started:
                self.station(job).adopt(link, ledger.review.base)
            else:  # The job has gone on without it.
                (station := FarStation(run, self.fleet, job)).adopt(link, self._kit.head)
                tidying.give_up(run, job, station)

    def require(self, plan: Plan) -> None:
        """Each node is asked as it joins."""

    def follow_slots(self, resize: Callable[[int], object]) -> None:
        def follow() -> None:
            # With no node left, one job still starts, and waits for the next.
            resize(slots := max(self.fleet.slots, 1))
            self._run.purse.parallel = slots

        self.fleet.on_change = follow
        follow()

    def station(self, job: str) -> FarStation:
        return self._stations.setdefault(job, FarStation(self._run, self.fleet, job))

    def occupied(self) -> list[tuple[str, Station]]:
        return [(job, station) for job, station in self._stations.copy().items() if station.link]

    def prepare(self, job: str, base: str, errand: Errand, jobs_left: int = 0) -> None:
        (link := self.station(job).placed).provide(base)
        with issued(errand, self._run.panel.agents) as warrant:
            link.call(Node.prepare, job, base, warrant, jobs_left)

    def author(
        self,
        job: str,
        choice: Choice,
        request: Callable[[Workspace], Request],
        errand: Errand,
        listener: Listener,
    ) -> Reply:
        def on_hook(hook: dict[str, Any]) -> dict[str, str]:
            return self._on_denial(job, hook) if hook.get("event") == "Denied" else listener.on_hook(hook)

        def tick() -> None:
            """A node's disk can vanish, so even an author that shows no sign of progress is checkpointed."""
            while not ended.wait(CHECKPOINT_SECONDS / 2):
                listener.on_progress()

        link, ended, rules = self.station(job).placed, threading.Event(), kit.guard_rules(self._run.repo.root)
        heard = Listener(
            Callback(on_hook, waits=True), Callback(listener.on_progress), Callback(listener.past_first_hook)
        )
        threading.Thread(target=tick, daemon=True).start()
        try:
            with issued(errand, self._run.panel.agents) as warrant:
                return link.call(Node.author, job, choice, request, warrant, heard, rules)
        finally:
            ended.set()

    def _on_denial(self, job: str, hook: dict[str, Any]) -> dict[str, str]:
        """The guard runs on the node, but the user's authorisations never leave their repository."""
        run = self._run
        told = (str(hook.get(field)) for field in ("folder", "shown", "call", "loss"))
        action = Action(f"{run.name}/{job}", *told)._replace(runner=str(live.socket_path(run.repo, run.name)))
        request = Authorisations(str(run.repo.root)).attempt(action)
        return {"granted" if request.granted else "code": request.code}

    def _somewhere(
        self, errand: Errand, base: str, code: str | None, work: Callable[[Link, Warrant], T]
    ) -> T:
        """At the job's own node if it has one, since its copies are warm there."""
        while True:
            errand.scope.check()
            station = self._stations.get(errand.env["TENET_JOB"])
            link = station and station.link
            link = link if link and not link.lost else self.fleet.anywhere(errand.scope)
            try:
                link.provide(base, code)
                with issued(errand, self._run.panel.agents) as warrant:
                    return work(link, warrant)
            except Lost as lost:
                errand.log("tenet", f"{lost} Another takes over.")

    def judge(
        self,
        change: Change,
        errand: Errand,
        known: Mapping[str, Opinion],
        keep: Callable[[Opinion], object],
        on_checked: Callable[[], object],
    ) -> tuple[Opinion, ...]:
        def note(opinion: Opinion) -> None:
            paid_for[opinion.source] = opinion
            keep(opinion)

        paid_for, callbacks = dict(known), (Callback(note), Callback(cache(on_checked)))
        return self._somewhere(
            errand,
            change.base,
            change.code,
            lambda link, warrant: link.call(Node.judge, change, warrant, paid_for, *callbacks),
        )

    def rule(self, change: Change, source: str, finding: Finding, reason: str, errand: Errand) -> Ruling:
        return self._somewhere(
            errand,
            change.base,
            change.code,
            lambda link, warrant: link.call(Node.rule, change, source, finding, reason, warrant),
        )

    def verify(
        self, commit: str, scenarios: Mapping[str, Scenario], errand: Errand, instead: Config | None = None
    ) -> list[Finding]:
        return self._somewhere(
            errand,
            commit,
            None,
            lambda link, warrant: link.call(Node.verify, commit, scenarios, warrant, instead),
        )

    def ask(self, question: Question[T], errand: Errand) -> T:
        sent: Question[T] = dataclasses.replace(question, read=Callback(question.read, waits=True))
        return self._somewhere(
            errand, question.commit, None, lambda link, warrant: link.call(Node.ask, sent, warrant)
        )
