"""The one gate, from cheap to dear: the diff, the project's checks, then the critics side by side."""

import contextlib
import importlib
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace as changed
from functools import cache, partial

from msgspec.structs import replace

from tenet.agents.calls import Errand, NoAnswer
from tenet.agents.scope import Cancelled
from tenet.agents.workspace import Workspace
from tenet.errors import RunStopped
from tenet.gate import diff, evidence
from tenet.gate.bench import Bench, Failed
from tenet.gate.change import Change
from tenet.gate.checks import FLAKY, Checks
from tenet.gate.critics import Critics, squads_of
from tenet.gate.verdicts import Panel, bounded
from tenet.globs import matches
from tenet.records.config import CRITICS
from tenet.records.redact import Redactor
from tenet.records.review import Ruling
from tenet.records.settings import Settings
from tenet.records.verdict import Evidence, Finding, Opinion, blocker
from tenet.text import digest

TEST_EVIDENCE = "test-evidence"


class Gate:
    def __init__(self, settings: Settings, bench: Bench, panel: Panel | None, redactor: Redactor) -> None:
        """With no `panel`, only what needs no model is done."""
        self.settings, self.bench, self.panel, self.redactor = settings, bench, panel, redactor
        self.checks = Checks(bench)
        config = settings.config
        self._rules = digest(config.setup, config.test, config.checks, config.serve, settings.critics)

    def key(self, change: Change) -> str:
        """A verdict holds for as long as this stays the same."""
        repo = self.bench.repo
        rules = [squad.body for squad in squads_of(self.settings, repo, change)]
        return digest(change.code, repo.objects.code(change.base), change.terms, self._rules, rules)

    def candidate(self, change: Change) -> str:
        """The change as a commit of Tenet's own, with the base's records and no word of the author's."""
        tree = self.bench.repo.objects.with_records(change.code, change.base)
        return self.bench.repo.commit(tree, [change.base], f"Candidate for {change.job.id}")

    def judge(
        self,
        change: Change,
        errand: Errand,
        known: Mapping[str, Opinion] | None = None,
        keep: Callable[[Opinion], object] = lambda _: None,
        on_checked: Callable[[], object] = lambda: None,
    ) -> tuple[Opinion, ...]:
        """`known` are opinions already paid for, and `keep` is told of each new one. Raises NoAnswer."""
        with errand.scope.child() as scope:
            return _Trip(self, change, changed(errand, scope=scope), known or {}, keep).run(on_checked)

    def copy_for(
        self, role: str, commit: str, errand: Errand
    ) -> contextlib.AbstractContextManager[Workspace]:
        """A scratch copy for a model to look at. Only one that can run code waits for `setup`."""
        return self.bench.copy(
            commit, errand, role, set_up=bool(self.panel and self.panel.agents.runs_code(role))
        )

    def warm_up(self) -> None:
        """Load the parsers and the critics' prompts before anything waits for them."""
        importlib.import_module("tenet.gate.evidence.examine")
        if self.panel:
            self.panel.prompts.load(f"prompts/{role}.md" for role in (*CRITICS, "final-critic"))

    @property
    def copies_per_trip(self) -> int:
        """How many scratch copies with `setup` one trip uses at once."""
        runs_code = [bool(self.panel and self.panel.agents.runs_code(role)) for role in CRITICS]
        config = self.settings.config
        return bool(self.checks.commands) + sum(runs_code[:2]) + (runs_code[2] or bool(config.serve))

    def rule(self, change: Change, source: str, finding: Finding, reason: str, errand: Errand) -> Ruling:
        """A fresh critic decides a dispute."""
        role = "test-critic" if source == TEST_EVIDENCE else source
        critics = Critics(self.settings, self.panel, self.bench.repo, changed(change, earlier=()), errand)
        with self.copy_for(role, self.candidate(change), errand) as workspace:
            opinion = critics.ask(role, workspace, template="dispute", finding=finding, reason=reason)
        stands = [f for f in opinion.findings if f.blocks]
        because = " ".join(f.detail for f in stands or opinion.findings)
        return Ruling(finding=finding, reason=reason, overruled=not stands, because=because)


class _Trip:
    """One change's way through the gate."""

    def __init__(
        self,
        gate: Gate,
        change: Change,
        errand: Errand,
        known: Mapping[str, Opinion],
        keep: Callable[[Opinion], object],
    ) -> None:
        self._gate, self._change, self._errand, self._known, self._keep = gate, change, errand, known, keep
        self._repo, self._config = gate.bench.repo, gate.settings.config
        self._files = self._repo.objects.changes(self._repo.objects.code(change.base), change.code)
        self._commit = gate.candidate(change)
        self._opinions: list[Opinion] = []
        self._flaky: tuple[Finding, ...] = ()
        self._sharing = threading.Lock()
        self._critics = Critics(gate.settings, gate.panel, self._repo, change, errand)

    def run(self, on_checked: Callable[[], object]) -> tuple[Opinion, ...]:
        findings = list(diff.inspect(self._repo, self._change, self._files, self._gate.redactor))
        if len(self._critics.parts) > diff.MAX_PARTS:
            findings.append(blocker("The diff is too large to review. Leave out generated files.", "harness"))
        if findings:
            return (Opinion(source="diff", findings=bounded(findings)),)
        with contextlib.ExitStack() as stack:
            bare = partial(self._gate.bench.copy, self._commit, self._errand, "critics", set_up=False)
            self._shared = cache(lambda: stack.enter_context(bare()))
            try:
                checked, seconds = self._check(stack)
            except Failed as failed:
                return (Opinion(source="checks", findings=(failed.finding,)),)
            self._opinions.append(
                Opinion(
                    source="checks",
                    findings=self._flaky,
                    measured=tuple(f"`{line}` passed." for line in self._gate.checks.commands),
                    unmeasured=() if self._config.test else ("No `test` command is set, so no tests ran.",),
                )
            )
            on_checked()
            lanes: list[Callable[[], object]] = [
                partial(self._critic, "code-critic"),
                partial(self._tests, checked, seconds),
                self._product,
            ]
            for role, critic in self._gate.settings.critics.items():
                if not critic.paths or any(matches(file.path, critic.paths) for file in self._files):
                    lanes.append(partial(self._critic, role))
            self._side_by_side(lanes)
        order = ["checks", "code-critic", TEST_EVIDENCE, "test-critic", "scenarios", "e2e-critic"]
        order += self._gate.settings.critics
        return tuple(sorted(self._opinions, key=lambda opinion: order.index(opinion.source)))

    def _check(self, stack: contextlib.ExitStack) -> tuple[Callable[[], Workspace], float]:
        """Raises Failed. Returns the copy that passed, which `stack` then holds, and the suite's seconds."""
        checks = self._gate.checks
        if not checks.commands:
            return cache(lambda: stack.enter_context(self._copy("checks"))), 0
        try:
            with contextlib.ExitStack() as trial:
                workspace = trial.enter_context(self._copy("checks"))
                seconds = checks.run(workspace, self._change.base)
                stack.push(trial.pop_all())
                return lambda: workspace, seconds
        except Failed as failed:
            if self._flaky or failed.timed_out:
                raise
            self._flaky = (replace(failed.finding, severity="advisory", detail=f"{FLAKY} {failed}"),)
        # In a clean copy, or a formatter that fails and mends the files would pass the second time.
        return self._check(stack)

    def _side_by_side(self, lanes: Sequence[Callable[[], object]]) -> None:
        def stop_the_rest(lane: Future[object]) -> None:
            if not isinstance(lane.exception(), NoAnswer | Failed | None):
                self._errand.scope.cancel()

        with ThreadPoolExecutor(len(lanes)) as pool:
            futures = [pool.submit(lane) for lane in lanes]
            for future in futures:
                future.add_done_callback(stop_the_rest)
        errors = [error for future in futures if (error := future.exception())]
        for error in sorted(errors, key=lambda error: isinstance(error, Cancelled)):
            if not isinstance(error, NoAnswer | Failed):
                raise error
        if failed := next((error for error in errors if isinstance(error, Failed)), None):
            self._opinions[0] = Opinion(source="checks", findings=(failed.finding,))
        # A critic that never answered matters only if nothing else has failed the change.
        if errors and all(opinion.passed for opinion in self._opinions):
            raise errors[0]

    def _obtain(self, source: str, produce: Callable[[], Opinion]) -> Opinion:
        opinion = self._known.get(source)
        if opinion is None:
            self._keep(opinion := produce())
        settled = {finding.id for finding in self._change.overruled}
        opinion = replace(opinion, findings=tuple(f for f in opinion.findings if f.id not in settled))
        self._opinions.append(opinion)
        self._errand.log(source, "passed" if opinion.passed else "did not pass")
        return opinion

    def _copy(self, speaker: str) -> contextlib.AbstractContextManager[Workspace]:
        return self._gate.bench.copy(self._commit, self._errand, speaker)

    def _view(self, role: str) -> contextlib.AbstractContextManager[Workspace]:
        """Critics that can only read look at the same copy."""
        assert self._gate.panel
        if self._gate.panel.agents.runs_code(role) or self._config.role(role).mcp:
            return self._gate.copy_for(role, self._commit, self._errand)
        with self._sharing:
            return contextlib.nullcontext(self._shared())

    def _critic(self, role: str, found: Opinion | None = None) -> None:
        def produce() -> Opinion:
            with self._view(role) as workspace:
                return self._critics.ask(role, workspace, evidence=found)

        try:
            if self._gate.panel:
                self._obtain(role, produce)
        except NoAnswer as error:
            if role in CRITICS:
                raise
            raise RunStopped(str(error), hint="Mend or remove its file in .tenet/critics/.") from None

    def _tests(self, checked: Callable[[], Workspace], suite_seconds: float) -> None:
        job, budget = self._change.job, self._config.limits.evidence_minutes * 60
        subject = evidence.Subject(self._files, job.kind, job.text, self._config.test, suite_seconds, budget)
        found = self._obtain(
            TEST_EVIDENCE, lambda: _opinion(TEST_EVIDENCE, evidence.gather(subject, checked))
        )
        if found.passed:
            self._critic("test-critic", replace(found, findings=(*found.findings, *self._flaky)))

    def _product(self) -> None:
        due = self._change.scenarios
        explore = self._config.serve and self._gate.panel and "e2e-critic" not in self._known
        if not (due or explore):
            self._critic("e2e-critic")
            return
        with self._copy("e2e-critic") as workspace:
            found = _opinion("scenarios", self._gate.checks.scenarios(due, workspace, self._errand))
            if due:
                self._opinions.append(found)
            if found.passed and self._gate.panel:
                self._obtain("e2e-critic", lambda: self._critics.explore(workspace, found, self._gate.checks))


def _opinion(source: str, found: Evidence) -> Opinion:
    return Opinion(
        source=source, findings=bounded(found.findings), measured=found.measured, unmeasured=found.unmeasured
    )
