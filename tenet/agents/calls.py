"""One call to an agent: running it, logging it and metering it."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from tenet.agents.adapter import Dialect, Reply, Request, Trouble
from tenet.agents.scope import Scope
from tenet.agents.seats import Seat
from tenet.agents.supervisor import Command, Finished, Process
from tenet.records.spend import Spend


class NoAnswer(Exception):
    """An agent was asked several times, and never gave an answer that could be read."""


class Meter(Protocol):
    def allowance(self) -> tuple[float, float]:
        """The dollars and seconds that the next call may use. Raises when a budget is spent."""

    def add(self, role: str, spend: Spend, *, final: bool) -> None: ...


def ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Errand:
    """On whose behalf agents and checks run."""

    scope: Scope
    meter: Meter
    artifacts: Path  # For screenshots and traces.
    env: Mapping[str, str] = field(default_factory=dict)
    log: Callable[[str, str], object] = ignore  # Who spoke, and what they said.


class Call:
    """One running agent."""

    def __init__(
        self,
        dialect: Dialect,
        request: Request,
        errand: Errand,
        limits: tuple[float, float],
        seat: Seat | None,
    ) -> None:
        self._seat = seat
        self._dialect, self._role, self._errand = dialect, request.role, errand
        self._counted = 0
        self._given_up = False
        self.on_usage: Callable[[], object] = ignore
        self.past_first_hook: Future[None] = Future()
        place = request.workspace
        env = {**place.env, **dialect.env, **request.env, "PORT": str(place.port), "TENET_ROLE": request.role}
        self._started = threading.Event()
        self.process = Process(
            Command(dialect.argv, place.path, env, request.prompt, *limits),
            errand.scope,
            self._read,
            lambda line: errand.log(self._role, line),
        )
        self._started.set()

    def _read(self, lines: str) -> None:
        news = [self._dialect.read(line) for line in lines.split("\n")]
        if activity := "\n".join(progress.activity for progress in news if progress.activity):
            self._errand.log(self._role, activity)
        if tokens := sum(progress.tokens for progress in news):
            self._counted += tokens
            self._errand.meter.add(self._role, Spend(tokens=tokens, unpriced_tokens=tokens), final=False)
            self.on_usage()
        if any(progress.hooked for progress in news) and not self.past_first_hook.done():
            self.past_first_hook.set_result(None)
        if any(progress.hopeless for progress in news):
            self._given_up = True
            self._started.wait()
            self.process.stop("exited")

    def finish(self) -> Reply:
        """Wait for the end. What was used is metered even if the call was cancelled."""
        try:
            finished = self.process.finished.result()
        finally:
            if self._seat:
                self._seat.give()
        reply = self._dialect.reply(finished)
        uncounted = reply.tokens - self._counted
        spend = Spend(
            dollars=reply.dollars or 0,
            tokens=uncounted,
            unpriced_tokens=uncounted if reply.dollars is None else -self._counted,
            seconds=finished.seconds,
            calls=1,
        )
        self._errand.meter.add(self._role, spend, final=True)
        if self._given_up:
            return reply
        return replace(reply, trouble=_interruption(finished) or reply.trouble)


def _interruption(finished: Finished) -> Trouble | None:
    if finished.ending == "unstarted":
        return Trouble("access", f"{finished.outcome}: {finished.stderr}")
    if finished.ending in ("timeout", "silent"):
        return Trouble("timeout" if finished.ending == "timeout" else "stall", finished.outcome)
    # A shell, and Claude Code itself, report a signal as 128 plus its number.
    if finished.ending == "stopped" or finished.code in (-9, -15, -2, -1, 137, 143):
        return Trouble("killed", "was killed")
    return None
