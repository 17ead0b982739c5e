"""This machine as a site. A runner has one, and so has each node of a cluster."""

import contextlib
import dataclasses
import secrets
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tenet.agents.adapter import Reply, Request
from tenet.agents.calls import Errand
from tenet.agents.routing import Agents
from tenet.agents.workspace import Workspace
from tenet.engine import live
from tenet.engine.site import Listener, Question, Station
from tenet.engine.station import LocalStation
from tenet.gate.bench import Bench
from tenet.gate.checks import Checks
from tenet.gate.gate import Gate
from tenet.gate.verdicts import Panel
from tenet.records.config import CRITICS, Choice, Config
from tenet.records.plan import Plan
from tenet.records.scenario import Scenario
from tenet.records.settings import Settings
from tenet.records.verdict import Finding

T = TypeVar("T")


def require_cast(agents: Agents, settings: Settings, plan: Plan) -> None:
    agents.require(["author", *CRITICS, *settings.critics])
    agents.require_authors(plan.jobs.values())
    agents.require_squads(settings.squads, plan.jobs.values())


class Workshop:
    name = ""

    def __init__(self, run: str, gate: Gate, panel: Panel) -> None:
        self._run, self._gate, self._panel, self._bench = run, gate, panel, gate.bench
        self.judge, self.rule = gate.judge, gate.rule
        self._stations: dict[str, LocalStation] = {}
        self._hooks: dict[str, Callable[[dict[str, Any]], dict[str, str]]] = {}  # By each author's token.

    def require(self, plan: Plan) -> None:
        if any(job.state == "waiting" for job in plan.jobs.values()):
            require_cast(self._panel.agents, settings := self._gate.settings, plan)
            self._gate.checks.require_means({**settings.scenarios, **plan.scenarios})

    def follow_slots(self, resize: Callable[[int], object]) -> None:
        pass

    def station(self, job: str) -> LocalStation:
        return self._stations.setdefault(job, LocalStation(self._bench, self._gate.redactor, job))

    def occupied(self) -> list[tuple[str, Station]]:
        return [(job, self.station(job)) for job in list(self._bench.occupants)]

    def prepare(self, job: str, base: str, errand: Errand, jobs_left: int = 0) -> None:
        writing = min(len(self._bench.occupants), self._bench.config.parallel)
        self._gate.warm_up()
        copies = writing * self._gate.copies_per_trip
        self._bench.prepare(base, errand, copies=copies, desks=min(writing * 2, jobs_left))

    def author(
        self,
        job: str,
        choice: Choice,
        request: Callable[[Workspace], Request],
        errand: Errand,
        listener: Listener,
    ) -> Reply:
        def on_hook(hook: dict[str, Any]) -> dict[str, str]:
            if hook.get("event") != "Stop":
                return listener.on_hook(hook)
            with turn, call.process.held():
                return listener.on_hook(hook)

        station, token, turn = self.station(job), secrets.token_hex(16), threading.Lock()
        asked = request(station.workspace(errand))
        env = {
            **asked.env,
            **self._bench.author_env(),
            "TENET_OUTBOX": str(station.outbox_path),
            "TENET_SOCKET": str(live.socket_path(self._bench.repo, self._run)),
            "TENET_CONVERSATION": token,
        }
        self._hooks[token] = on_hook
        try:
            with turn:
                call = self._panel.agents.launch(choice, dataclasses.replace(asked, env=env), errand)
            call.on_usage = listener.on_progress
            call.past_first_hook.add_done_callback(lambda _: listener.past_first_hook())
            return call.finish()
        finally:
            del self._hooks[token]

    def hook(self, request: dict[str, Any]) -> dict[str, str]:
        """Answers what an author's hook sent to this machine's socket."""
        handle = self._hooks.get(request.get("conversation", ""))
        return handle(request) if handle else {}

    def verify(
        self, commit: str, scenarios: Mapping[str, Scenario], errand: Errand, instead: Config | None = None
    ) -> list[Finding]:
        if instead is None:
            return self._gate.checks.verify(commit, scenarios, errand)
        with contextlib.closing(Bench(self._bench.repo, instead, f"{self._run} start")) as bench:
            return Checks(bench).verify(commit, scenarios, errand)

    def ask(self, question: Question[T], errand: Errand) -> T:
        role = question.role
        with self._bench.copy(
            question.commit, errand, role, set_up=question.set_up, records=question.records
        ) as workspace:
            return self._panel.ask(role, question.prompt, workspace, errand, question.kind, question.read)
