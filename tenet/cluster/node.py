"""What a node does for the runner: the local workshop's own code, over a cached repository.

Only the node knows its credentials and its folders, so it redacts all text that it sends.
"""

import contextlib
import copy
import dataclasses
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from tenet.agents import supervisor
from tenet.agents.adapter import Reply, Request, Trouble
from tenet.agents.calls import Errand
from tenet.agents.keeper import MARK
from tenet.agents.routing import Agents
from tenet.agents.scope import Cancelled
from tenet.agents.workspace import Workspace
from tenet.cluster.berth import Berth
from tenet.cluster.kit import Kit
from tenet.cluster.warrant import Warrant, WarrantedAgents
from tenet.engine import live
from tenet.engine.logs import Logs
from tenet.engine.site import Listener, Question
from tenet.engine.workshop import Workshop
from tenet.errors import RunStopped, TenetError
from tenet.gate.bench import Bench, Failed, is_occupied
from tenet.gate.change import Change
from tenet.gate.credentials import make_redactor
from tenet.gate.gate import Gate
from tenet.gate.verdicts import Panel
from tenet.git import bundles
from tenet.prompts import Prompts
from tenet.records.config import Choice, Config
from tenet.records.plan import Plan
from tenet.records.redact import Redactor
from tenet.records.review import Outbox, Ruling
from tenet.records.scenario import Scenario
from tenet.records.verdict import Finding, Opinion

T = TypeVar("T")
Parcel = tuple[str, bytes]  # A commit, and the bundle that holds it.

MAX_ARTIFACT_BYTES = 50 << 20


class Node:
    def __init__(self, name: str) -> None:
        self._name, self.owner = name, ""
        self._stack = contextlib.ExitStack()
        self._redactor = Redactor(os.environ, [], {})

    def arrive(self, project: str, shallow: bytes) -> str | None:
        """Returns a commit that it has from an earlier run."""
        supervisor.keepers.start()
        self._berth = self._stack.enter_context(contextlib.closing(Berth(project, shallow)))
        self.repo = self._berth.repo
        return self._berth.cached

    def receive(self, bundle: bytes) -> None:
        bundles.receive(self.repo, bundle)

    def furnish(self, kit: Kit, slots: int) -> dict[str, str]:
        """Returns the name of each worktree that an earlier runner left, by job."""
        repo, config = self.repo, replace(kit.settings.config, parallel=slots)
        self._run, self.owner = kit.run, live.owner(repo, kit.run)
        self.settings = dataclasses.replace(kit.settings, config=config)
        if self._stack.enter_context(live.locked(repo, kit.run, os.getpid())):
            supervisor.end_strays(self.owner)
        repo.env[MARK] = f"{self.owner}/git"
        self._berth.furnish(kit)
        os.environ.update(kit.env, TENET_NODE=self._name)
        self._redactor = make_redactor(repo, (*config.copy, *config.cluster.send))
        for name in ("RAY_AUTH_TOKEN", "PYTHONBREAKPOINT"):  # Ray has read them, and they are not for agents.
            os.environ.pop(name, None)
        bench = self._stack.enter_context(contextlib.closing(Bench(repo, config, kit.run)))
        bench.remove_all_but(is_occupied)
        self._panel = Panel(Agents(config, repo.root), Prompts(self.settings.templates))
        self._gate = Gate(self.settings, bench, self._panel, self._redactor)
        self._workshop = Workshop(kit.run, self._gate, self._panel)
        self._stack.enter_context(live.serving(live.socket_path(repo, kit.run), self._workshop.hook))
        return {job: self._workshop.station(job).name for job in bench.occupants}

    def close(self) -> None:
        self._stack.close()

    def require(self, plan: Plan) -> None:
        from tenet.planning.readiness import require_declared

        try:
            self._workshop.require(plan)
            require_declared(plan, self.settings.config, self.repo.root)
        except TenetError as error:
            error.hint += (
                " Of yours, a node has only what is committed, or in `cluster.send` or `cluster.env`."
            )
            raise

    def redact_error(self, error: BaseException) -> None:
        error.args = tuple(self._said(part) if isinstance(part, str) else part for part in error.args)
        if isinstance(error, Failed):
            error.finding = self._redactor.record(error.finding)
        elif isinstance(error, RunStopped):
            error.args = (f"On the node {self._name}: {error}",)

    def _said(self, text: str) -> str:
        return self._redactor.instructions.text(text)

    def _told(self, trouble: Trouble | None) -> Trouble | None:
        if trouble is None:
            return None
        where = f"on the node {self._name}, " * (trouble.kind == "access")
        return dataclasses.replace(trouble, detail=where + self._redactor.text(trouble.detail))

    @contextlib.contextmanager
    def _errand(self, warrant: Warrant) -> Iterator[Errand]:
        """Screenshots and traces are sent when it ends."""
        folder, began = Logs(self.repo.root, self._run).artifacts(warrant.env["TENET_JOB"]), time.time() - 1
        try:
            yield Errand(
                warrant.scope,
                warrant,
                folder,
                warrant.env,
                lambda who, text: warrant.log(who, self._said(text)),
            )
        finally:
            for path in folder.rglob("*"):
                with contextlib.suppress(OSError):
                    found = path.lstat()
                    if (
                        found.st_mtime >= began
                        and found.st_size < MAX_ARTIFACT_BYTES
                        and not path.is_symlink()
                    ):
                        warrant.keep_artifact(str(path.relative_to(folder)), path.read_bytes())

    def _judges(self, warrant: Warrant) -> Workshop:
        gate, agents = (
            copy.copy(self._gate),
            WarrantedAgents(self.settings.config, self.repo.root, warrant, self._told),
        )
        gate.panel = Panel(agents, self._panel.prompts)
        return Workshop(self._run, gate, gate.panel)

    def at_station(self, job: str, action: Callable[[Any], T]) -> T:
        """For what takes and gives neither commits nor text."""
        return action(self._workshop.station(job))

    def build(self, job: str, name: str, base: str, code: str, warrant: Warrant) -> str:
        self.repo.objects.code(base)  # No commit holds this tree, so no bundle did.
        with self._errand(warrant) as errand:
            return self._redactor.text(self._workshop.station(job).build(name, base, code, errand))

    def read(
        self, job: str, name: str, shared: str, saved: str
    ) -> tuple[str, list[str], Parcel | None] | None:
        """The runner has the commit `shared`, and the code `saved`."""
        if (found := self._workshop.station(job).read(name)) is None:
            return None
        if found[0] == saved:
            return *found, None
        return *found, self._parcel(self.repo.commit(found[0], [shared], "Work"), shared)

    def unsaved(self, job: str, saved: str | None, shared: str) -> Parcel | None:
        commit = self._workshop.station(job).unsaved(saved)
        return self._parcel(commit, shared) if commit else None

    def _parcel(self, commit: str, shared: str) -> Parcel:
        return commit, bundles.create(self.repo, commit, [shared])

    def outbox(self, job: str) -> Outbox:
        return self._redactor.record(self._workshop.station(job).outbox())

    def prepare(self, job: str, base: str, warrant: Warrant, jobs_left: int) -> None:
        with self._errand(warrant) as errand:
            self._workshop.prepare(job, base, errand, jobs_left)

    def author(
        self,
        job: str,
        choice: Choice,
        request: Callable[[Workspace], Request],
        warrant: Warrant,
        listener: Listener,
        guard_rules: bytes | None,
    ) -> Reply:
        def on_hook(hook: dict[str, Any]) -> dict[str, str]:
            with contextlib.suppress(Cancelled):
                return listener.on_hook(
                    hook | {k: self._said(hook[k]) for k in ("shown", "loss") if k in hook}
                )
            return {}

        self._berth.set_guard_rules(guard_rules)
        with self._errand(warrant) as errand:
            heard = dataclasses.replace(listener, on_hook=on_hook)
            reply = self._workshop.author(job, choice, request, errand, heard)
        return Reply(trouble=self._told(reply.trouble), session=reply.session)

    def judge(
        self,
        change: Change,
        warrant: Warrant,
        known: Mapping[str, Opinion],
        keep: Callable[[Opinion], object],
        on_checked: Callable[[], object],
    ) -> tuple[Opinion, ...]:
        redacted = self._redactor.record
        with self._errand(warrant) as errand:
            judge = self._judges(warrant).judge
            return tuple(map(redacted, judge(change, errand, known, lambda o: keep(redacted(o)), on_checked)))

    def rule(self, change: Change, source: str, finding: Finding, reason: str, warrant: Warrant) -> Ruling:
        with self._errand(warrant) as errand:
            ruling = self._judges(warrant).rule(change, source, finding, reason, errand)
        return replace(ruling, because=self._redactor.text(ruling.because))

    def verify(
        self, commit: str, scenarios: Mapping[str, Scenario], warrant: Warrant, instead: Config | None
    ) -> list[Finding]:
        with self._errand(warrant) as errand:
            return list(map(self._redactor.record, self._workshop.verify(commit, scenarios, errand, instead)))

    def ask(self, question: Question[T], warrant: Warrant) -> T:
        heard = dataclasses.replace(question, read=lambda answer: question.read(self._said(answer)))
        with self._errand(warrant) as errand:
            return self._judges(warrant).ask(heard, errand)
