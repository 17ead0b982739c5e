"""The parts of an open run that its jobs share."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from tenet.agents.calls import Errand, Meter
from tenet.agents.scope import Scope
from tenet.engine import store
from tenet.engine.branch import RunBranch
from tenet.engine.budget import Account, Purse
from tenet.engine.ledger import Ledgers
from tenet.engine.logs import Logs
from tenet.engine.odds import Odds
from tenet.engine.site import Site
from tenet.engine.steering import Steering
from tenet.engine.workshop import Workshop
from tenet.gate.change import SpecBrief, brief
from tenet.gate.gate import Gate
from tenet.gate.verdicts import Panel
from tenet.git.repo import Repo
from tenet.memory.briefs import Briefs
from tenet.memory.library import Library
from tenet.records.config import Config
from tenet.records.job import Job
from tenet.records.plan import Plan
from tenet.records.run import run_folder
from tenet.records.scenario import Scenario
from tenet.records.spend import Spend
from tenet.records.squad import Squad

# The job (or none), a word for what happened, and the rest of the line.
Report = Callable[[str, str, str], object]


@dataclass(frozen=True)
class Run:
    name: str
    repo: Repo
    config: Config
    plan: Plan  # For its spec and scenarios. The jobs, which can change, are the branch's.
    branch: RunBranch
    ledgers: Ledgers
    gate: Gate
    panel: Panel
    here: Workshop
    site: Site  # Where the work is done: `here`, or a cluster.
    steering: Steering
    purse: Purse
    logs: Logs
    report: Report
    briefs: Briefs
    odds: Odds = field(default_factory=Odds)
    _specs: dict[tuple[str, ...], SpecBrief] = field(default_factory=dict)

    @cached_property
    def library(self) -> Library:
        return Library(self.repo.root, self.config)

    def spec_for(self, covers: tuple[str, ...]) -> SpecBrief:
        if covers not in self._specs:
            path, budget = f"{run_folder(self.name)}/spec.md", self.config.limits.prompt_characters // 2
            self._specs[covers] = brief(self.plan.spec, self.plan.harness, covers, path, budget)
        return self._specs[covers]

    def squad_of(self, job: Job) -> Squad | None:
        return self.gate.settings.squads.get(job.squad)

    def due(self, jobs: Collection[str], base: str) -> Mapping[str, Scenario]:
        """The scenarios whose jobs are all in a tree made of `base` and these jobs."""
        planned = {
            name: scenario
            for name, scenario in self.plan.scenarios.items()
            if all(j in jobs or store.has_landed(self.repo, self.name, j, base) for j in scenario.jobs)
        }
        return {f"project-{name}": found for name, found in self.gate.settings.scenarios.items()} | planned

    def errand(self, scope: Scope, job: str = "", meter: Meter | None = None) -> Errand:
        return Errand(
            scope,
            meter or Account(self.purse, self._charge),
            self.logs.artifacts(job),
            {"TENET_RUN": self.name, "TENET_JOB": job, "TENET_ATTEMPT": "1"},
            lambda speaker, text: self.logs.write(job, speaker, text),
        )

    def _charge(self, role: str, spend: Spend, _final: bool) -> None:
        with self.branch.lock:
            spent = self.branch.record.spend
            self.branch.record = replace(
                self.branch.record, spend={**spent, role: spent.get(role, Spend()) + spend}
            )
