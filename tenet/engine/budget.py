"""Budgets in money, tokens and time."""

import threading
from collections.abc import Callable

from tenet.errors import RunStopped
from tenet.records.config import CONFIG_PATH, Config, JobBudget, RunBudget
from tenet.records.spend import Spend


class OverBudget(Exception):
    """One job has used its budget."""


def run_over_budget(what: str) -> RunStopped:
    return RunStopped(
        f"The run reached its budget of {what}. Work in progress is checkpointed.",
        hint=f"Raise `budget.run` in {CONFIG_PATH}, then run the same command again.",
    )


def _reached(spent: Spend, budget: JobBudget | RunBudget) -> str:
    if spent.dollars >= budget.dollars:
        return f"${budget.dollars:,.2f}"
    return f"{budget.tokens:,.0f} tokens" if spent.tokens >= budget.tokens else ""


class Purse:
    """What the whole run has spent, in this process and before it."""

    def __init__(self, config: Config, spent: Spend, stop: Callable[[RunStopped], object]) -> None:
        self.config, self._spent, self._stop = config, spent, stop
        self.parallel = config.parallel
        self._lock = threading.Lock()

    def add(self, spend: Spend) -> None:
        with self._lock:
            self._spent += spend
        if reached := _reached(self._spent, self.config.budget.run):
            self._stop(run_over_budget(reached))

    def share(self) -> float:
        """Agents report cost only when they end, so calls that run together each get part of the rest."""
        if reached := _reached(self._spent, self.config.budget.run):
            raise run_over_budget(reached)
        left = self.config.budget.run.dollars - self._spent.dollars
        return max(left / self.parallel, min(left, 1.0))


class Account:
    """The meter for one job, or with no `spent`, for calls that are about the whole run."""

    def __init__(
        self,
        purse: Purse,
        charge: Callable[[str, Spend, bool], object],
        spent: Callable[[], Spend] | None = None,
        halt: Callable[[], object] = lambda: None,
    ) -> None:
        self._purse, self._charge, self._spent, self._halt = purse, charge, spent, halt
        self._budget = purse.config.budget.job

    def exhausted(self) -> str:
        """Why the job may spend no more, if that is so."""
        if self._spent is None:
            return ""
        spent, budget = self._spent(), self._budget
        late = f"{budget.minutes:g} minutes of agent time" if spent.seconds >= budget.minutes * 60 else ""
        reached = _reached(spent, budget) or late
        return (
            reached and f"It reached its budget of {reached}. Raise `budget.job` in {CONFIG_PATH} to go on."
        )

    def allowance(self) -> tuple[float, float]:
        if reason := self.exhausted():
            raise OverBudget(reason)
        spent = self._spent() if self._spent else Spend()
        dollars = min(self._purse.share(), self._budget.dollars - spent.dollars)
        return max(dollars, 0.001), self._budget.minutes * 60 - spent.seconds

    def add(self, role: str, spend: Spend, *, final: bool) -> None:
        self._charge(role, spend, final)
        self._purse.add(spend)
        if not final and self.exhausted():
            self._halt()
