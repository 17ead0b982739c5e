"""The project's own commands, run by Tenet."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

from tenet.agents.calls import Errand
from tenet.agents.workspace import Workspace
from tenet.errors import TenetError
from tenet.gate.bench import Bench, Failed
from tenet.gate.evidence import is_test_path
from tenet.records.config import CONFIG_PATH, Config
from tenet.records.scenario import Scenario
from tenet.records.verdict import Evidence, Finding

FLAKY = "This failed, and then passed on the same code:"
_NO_TESTS = re.compile(r"no tests ran", re.IGNORECASE)


def browser_for(config: Config) -> str | None:
    from tenet.gate.e2e import find_browser  # It brings in ssl, which a run without scenarios can spare.

    return find_browser(config.browser)


def require_means(scenarios: Mapping[str, Scenario], serve: str, browser: Callable[[], str | None]) -> None:
    """Refuse at the start what would otherwise leave the product untested for hours."""
    for name, scenario in scenarios.items():
        if scenario.needs_server and not serve:
            raise TenetError(
                f"The scenario `{name}` needs the product running, but nothing says how to start it.",
                hint=f"Set `serve` in {CONFIG_PATH} to a command that listens on $PORT.",
            )
        if scenario.needs_browser and not browser():
            raise TenetError(
                f"The scenario `{name}` needs a browser, and none is installed.",
                hint="Install Chromium or Chrome, run `playwright install chromium`, or set `browser`.",
            )


class Checks:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._config = bench, bench.config

    @property
    def commands(self) -> list[str]:
        return [line for line in (self._config.test, *self._config.checks) if line]

    @cached_property
    def browser(self) -> str | None:
        return browser_for(self._config)

    def require_means(self, scenarios: Mapping[str, Scenario]) -> None:
        require_means(scenarios, self._config.serve, lambda: self.browser)

    def run(self, workspace: Workspace, base: str) -> float:
        """Raises Failed. Returns how long the test suite took."""
        limit, seconds = self._config.limits.check_minutes * 60, 0.0
        if self._config.test:
            finished = workspace.run(self._config.test, limit)
            seconds = finished.seconds
            # pytest and unittest exit 5 when they find nothing, as they will until a project has tests.
            empty = finished.code == 5 and _NO_TESTS.search(finished.stdout) and not self._has_tests(base)
            if not (finished.ok or empty):
                raise Failed("test command", self._config.test, finished)
        for line in self._config.checks:
            if not (finished := workspace.run(line, limit)).ok:
                raise Failed("check", line, finished)
        return seconds

    def _has_tests(self, commit: str) -> bool:
        objects = self._bench.repo.objects
        files = ((path, entry) for path, entry in objects.walk(objects.code(commit)) if path.endswith(".py"))
        return any(is_test_path(path) and b"def test" in objects.read(entry.oid) for path, entry in files)

    def scenarios(self, scenarios: Mapping[str, Scenario], workspace: Workspace, errand: Errand) -> Evidence:
        if not scenarios:
            return Evidence()
        from tenet.gate.e2e import run_scenarios

        browser = self.browser if any(scenario.needs_browser for scenario in scenarios.values()) else None
        return run_scenarios(
            scenarios, workspace, serve=self._config.serve, browser=browser, artifacts=errand.artifacts
        )

    def starts(self, commit: str, errand: Errand) -> bool:
        """Whether the product comes up at this commit."""
        from tenet.gate.e2e import ProductDown, serving

        try:
            with (
                self._bench.copy(commit, errand, "serve") as workspace,
                serving(workspace, self._config.serve),
            ):
                return True
        except (Failed, ProductDown):
            return False

    def verify(self, commit: str, scenarios: Mapping[str, Scenario], errand: Errand) -> list[Finding]:
        """The blockers that need no model: for the start of a run, and for a merge."""
        try:
            if self.commands or self._config.setup:
                with self._bench.copy(commit, errand, "checks") as workspace:
                    self.run(workspace, commit)
            if not scenarios:
                return []
            with self._bench.copy(commit, errand, "scenarios") as workspace:
                return [f for f in self.scenarios(scenarios, workspace, errand).findings if f.blocks]
        except Failed as failed:
            return [failed.finding]
