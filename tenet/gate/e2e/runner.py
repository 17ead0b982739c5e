"""Runs scenarios one after another, each on a fresh server and fresh files, and words the results."""

import contextlib
import functools
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from tenet.agents import supervisor
from tenet.agents.workspace import Workspace
from tenet.gate.e2e import words
from tenet.gate.e2e.driver import Driver, DriverLost
from tenet.gate.e2e.files import Snapshot
from tenet.gate.e2e.player import Player, Reply, StepFailed
from tenet.gate.e2e.server import Product, ProductDown, serving, tail
from tenet.gate.e2e.visitor import Visit
from tenet.records.scenario import Scenario, Step
from tenet.records.verdict import Category, Evidence, Finding, blocker
from tenet.text import count, duration, one_line, plain

COMMAND_SECONDS = 120


@dataclass(frozen=True)
class _Result:
    failed_at: str = ""
    problem: str = ""
    saved: str = ""
    notes: Sequence[str] = ()


def run_scenarios(
    scenarios: Mapping[str, Scenario],
    workspace: Workspace,
    *,
    serve: str,
    browser: str | None,
    artifacts: Path,
) -> Evidence:
    """Every scenario either passes or is named by a blocker. The workspace's files are left as found."""
    if not scenarios:
        return Evidence()
    findings: list[Finding] = []
    measured, unmeasured = [], []
    unrun: dict[tuple[str, Category], list[str]] = {}
    down: tuple[str, Category] | None = None  # Once the server would not start, no one waits for it again.
    with (
        tempfile.TemporaryDirectory(prefix="tenet-") as store,
        contextlib.closing(Driver(workspace)) as driver,
    ):
        files = Snapshot(workspace.path, Path(store, "files"), workspace.scope, spare=artifacts)
        stage = _Stage(workspace, serve, browser or "", driver, files)
        for number, (name, scenario) in enumerate(scenarios.items(), 1):
            began, excuse = time.monotonic(), down if scenario.needs_server else None
            if scenario.needs_browser and not browser:
                excuse = "No browser was found. Install Chromium or Chrome, or set `browser`.", "harness"
            folder = artifacts.absolute() / f"{number:02}-{re.sub(r'[^A-Za-z0-9_.-]+', '-', name)[:80]}"
            try:
                result = _Result() if excuse else stage.run(scenario, folder)
            except ProductDown as error:
                excuse = down = f"{error}\n{error.hint}", error.category
            except (DriverLost, OSError) as error:
                excuse = str(error), "harness"
            if excuse:
                unrun.setdefault(excuse, []).append(f"`{name}`")
                unmeasured.append(f"Scenario `{name}` did not run.")
            elif result.problem:
                about = one_line(scenario.title or scenario.body, 300)
                heading = f"Scenario `{name}` failed at {result.failed_at}."
                parts = heading, about and f"It is about: {about}", result.problem, result.saved
                findings.append(blocker(plain("\n".join(filter(None, parts)))))
                measured.append(heading)
            else:
                steps = count(len(scenario.steps) + len(scenario.never), "step")
                notes = "".join(f"; {note}" for note in result.notes)
                took = duration(time.monotonic() - began)
                measured.append(plain(f"Scenario `{name}` passed its {steps} in {took}{notes}."))
    for (reason, category), names in unrun.items():
        noun = "Scenario" if len(names) == 1 else "Scenarios"
        findings.append(blocker(f"{noun} {', '.join(names)} could not run. {reason}", category))
    return Evidence(findings=tuple(findings), measured=tuple(measured), unmeasured=tuple(unmeasured))


def _link_check(scenario: Scenario) -> list[Step]:
    """The set-up steps, then a search for the first page opened, unless that is the entry point."""
    script = scenario.script
    index, first = next(((i, step) for i, step in enumerate(script) if step.verb == "open"), (0, None))
    if not first or first.direct or first.expects.startswith(("4", "5")) or scenario.never:
        return []
    if words.page_of(first.target) == "/":
        return []
    return [*script[:index], msgspec.structs.replace(first, verb="reach")]


@dataclass(frozen=True)
class _Stage:
    workspace: Workspace
    serve: str
    browser: str
    driver: Driver
    files: Snapshot

    def run(self, scenario: Scenario, folder: Path) -> _Result:
        result = self._play(scenario, scenario.script, folder)
        if result.problem or not (search := _link_check(scenario)):
            return result
        # On a server of its own, because following links can change a product's data.
        linked = self._play(scenario, search, folder / "links")
        if linked.problem:
            (folder / "passed.png").unlink(missing_ok=True)
            return linked
        return replace(result, notes=[*result.notes, *linked.notes])

    def _play(self, scenario: Scenario, script: Sequence[Step], folder: Path) -> _Result:
        try:
            if not scenario.needs_server:
                return self._steps(scenario, script, None, folder)
            with serving(self.workspace, self.serve) as product:
                files = str(self.workspace.path.resolve())
                visit = Visit(url=product.url, browser=self.browser, files=files, traced=True)
                self.driver.arrive(
                    msgspec.structs.replace(visit, timeout=scenario.timeout, allow=scenario.allow)
                )
                return self._steps(scenario, script, product, folder)
        finally:
            self.files.restore()

    def _steps(
        self, scenario: Scenario, script: Sequence[Step], product: Product | None, folder: Path
    ) -> _Result:
        player = Player(self.driver, functools.partial(self._locally, product), scenario.allow)
        step, problem = script[-1], ""
        try:
            player.play(script)
            if product and step.verb != "reach":
                self.driver.watch([])  # The last step may yet throw.
        except StepFailed as failure:
            step, problem = failure.step or step, str(failure)
            if step.never:
                problem = f"This must never happen. {problem}"
            elif scenario.never:
                problem += (
                    "\nThe set-up was not completed, so what must never happen was not put to the test."
                )
        page = saved = log = ""
        if product:
            if outcome := product.ended():
                problem = f"{problem}\nThe server {outcome} during the scenario.".strip()
            keep = problem or step.verb != "reach"
            page, saved = self.driver.leave(folder if keep else None, bool(problem))
            if problem:
                time.sleep(0.25)  # The answer can arrive before the server's account of it has been read.
            log = f"Server log, last lines:\n{tail(product.log()) or '(empty)'}"
        problem = problem and "\n".join(filter(None, (problem, page, log)))
        return _Result(f"{step.place} (`{step.words}`)", problem, saved, player.notes)

    def _locally(self, product: Product | None, step: Step) -> Reply:
        if product and step.verb == "restart":
            try:
                product.restart()
            except ProductDown as error:
                raise StepFailed(str(error)) from None
            return Reply()
        workspace = product.workspace if product else self.workspace
        command = replace(workspace.shell(step.target, step.timeout or COMMAND_SECONDS), stdin=step.value)
        finished = supervisor.run(command, workspace.scope, workspace.log)
        if finished.ending != "exited" or finished.code < 0:
            raise StepFailed(f"It {finished.outcome}. Output:\n{tail(finished.stdout + finished.stderr)}")
        return Reply(code=finished.code, text=finished.stdout)
