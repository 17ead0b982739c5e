"""Which agent plays a role: choosing it, starting it, and waiting out its provider's trouble."""

import math
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tenet.agents import sandbox
from tenet.agents.adapter import Dialect, Request, Trouble
from tenet.agents.api import ApiDialect
from tenet.agents.calls import Call, Errand, NoAnswer, ignore
from tenet.agents.claude import ClaudeDialect
from tenet.agents.codex import CodexDialect
from tenet.agents.command import CommandDialect
from tenet.agents.opencode import OpenCodeDialect
from tenet.agents.products import PRODUCTS
from tenet.agents.seats import Seat, Seats
from tenet.errors import RunStopped, TenetError
from tenet.records.config import CONFIG_PATH, Choice, Config, Server
from tenet.records.job import Job
from tenet.records.permissions import Permissions
from tenet.records.squad import Squad, work_of
from tenet.text import duration, one_line

ASKS = 3  # How often an agent is asked before it counts as broken.
MAX_BACKOFF_SECONDS = 900

T = TypeVar("T")
_INTERPRETER = re.compile(r"python[\d.]*|node|bun|(ba|z|da)?sh|ruby|perl")
_DIALECTS: Mapping[str, Callable[[list[str], Request], Dialect]] = {
    "claude": ClaudeDialect,
    "codex": CodexDialect,
    "opencode": OpenCodeDialect,
    "api": ApiDialect,
    "command": CommandDialect,
}


class Agents:
    def __init__(self, config: Config, root: Path, announce: Callable[[str], object] = ignore) -> None:
        self._config, self._root, self._announce = config, root, announce
        self.latest: Callable[[], Config] = lambda: config  # A run follows edits to its roles.
        self._lock = threading.Lock()
        self._resting: dict[Choice, float] = {}  # Until when, by the wall clock: a reset is a time of day.
        self._strikes: dict[Choice, int] = {}
        self._seats = {name: Seats(provider.parallel) for name, provider in config.providers.items()}

    def program(self, agent: str) -> list[str]:
        """A relative path is taken from the user's checkout, since an author could rewrite a worktree's."""
        spec = self._config.agent(agent)
        return self._anchored(spec.command or (sys.executable if spec.kind == "api" else spec.kind,))

    def _anchored(self, command: Iterable[str]) -> list[str]:
        program, *arguments = command
        if "/" in program:
            program = str(self._root / Path(program).expanduser())
        if arguments and _INTERPRETER.fullmatch(Path(program).name) and _is_file(self._root / arguments[0]):
            arguments[0] = str(self._root / arguments[0])
        return [program, *arguments]

    def require(self, roles: Iterable[str]) -> None:
        for role in roles:
            settings = self._config.role(role)
            self._require(f"The {role}", settings.agent, settings.mcp, f"`roles` in {CONFIG_PATH}")
            for choice in self._choices(role) if role == "author" else ():
                self._require_sandbox(choice.agent)

    def require_authors(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if job.state == "waiting" and (job.agent or job.mcp):
                self._config.require_agent(job.agent, source := f"jobs/{job.id}.md")
                self._config.require_servers(job.mcp, source)
                agent = job.agent or self._config.role("author").agent
                self._require(f"The author of {job.id}", agent, job.mcp, source)
                self._require_sandbox(agent)

    def require_squads(self, squads: Mapping[str, Squad], jobs: Iterable[Job]) -> None:
        for job, squad in work_of(squads, jobs):
            self.require_authors([staffed := squad.staffed(job)])
            for choice in self._choices("author", job=staffed):
                self._require_rules(choice.agent, squad.permissions, f"{squad.folder}/CLAUDE.md")

    def _require_rules(self, agent: str, permissions: Permissions, source: str) -> None:
        if (rules := permissions.for_claude_alone) and self._config.agent(agent).kind != "claude":
            raise TenetError(
                f"{source}: Tenet cannot hold the author `{agent}` to `{one_line(rules[0])}`.",
                hint="Give the squad `agent: claude`, with no other fallback, or keep to `Edit(PATH)` rules.",
            )

    def _require_sandbox(self, agent: str) -> None:
        kind = self._config.agent(agent).kind if self._config.sandbox else ""
        if kind in ("opencode", "api"):  # Claude Code and Codex have their own.
            sandbox.require(agent)
        elif kind == "command":
            raise TenetError(
                f"`sandbox` is on, and the author `{agent}` has none that Tenet can turn on.",
                hint=f"Choose another author, or turn `sandbox` off in {CONFIG_PATH}.",
            )

    def _require(self, who: str, agent: str, servers: Iterable[str], source: str) -> None:
        needs = {f"is `{agent}`": self.program(agent)[0]}
        needs |= {f"uses the MCP server `{name}`": self.server(name).command[0] for name in servers}
        for what, program in needs.items():
            if not shutil.which(program):
                how = f" with `npm install -g {PRODUCTS[program].package}`" if program in PRODUCTS else ""
                raise TenetError(
                    f"{who} {what}, but `{program}` is not installed or not executable.",
                    hint=f"Install it{how}, or change {source}.",
                )

    def server(self, name: str) -> Server:
        server = self._config.mcp[name]
        return Server(command=tuple(self._anchored(server.command)), env=server.env)

    def runs_code(self, role: str) -> bool:
        """Whether, as a critic, it may run the project and so needs `setup`."""
        return any(self._config.agent(choice.agent).kind == "command" for choice in self._choices(role))

    def _choices(self, role: str, stronger: bool = False, job: Job | None = None) -> list[Choice]:
        settings = self._config.role(role)
        agent, model = (job and job.agent) or settings.agent, job.model if job else ""
        if agent == settings.agent:  # A model's name means nothing to another agent.
            model = (stronger and settings.stronger) or model or settings.model
        rest = [Choice(agent=c.agent or settings.agent, model=c.model) for c in settings.fallback]
        return [Choice(agent=agent, model=model), *rest]

    def choose(self, role: str, errand: Errand, *, stronger: bool = False, job: Job | None = None) -> Choice:
        """The role's first agent that is not resting, waiting for one if need be."""
        told = None
        while True:
            self._config = self.latest()
            choices, now = self._choices(role, stronger, job), time.time()
            waits = [self._resting.get(choice, 0) - now for choice in choices]
            if min(waits) <= 0:
                return next(choice for choice, wait in zip(choices, waits, strict=True) if wait <= 0)
            if told != (told := choices):
                errand.log(role, f"waiting {duration(min(waits))} for {choices[0]}")
            errand.scope.sleep(min(*waits, 2))  # The user may name another agent meanwhile.

    def seat(self, choice: Choice, role: str, errand: Errand) -> Seat:
        """A claim on the provider, yet to be taken."""
        provider = self._config.provider(choice)
        return Seat(self._seats.get(provider), lambda: errand.log(role, f"waiting for a turn at {provider}"))

    def start(self, choice: Choice, request: Request, errand: Errand) -> Call:
        seat = self.seat(choice, request.role, errand)
        try:
            seat.take(errand.scope)
            return self.launch(choice, request, errand, seat)
        except BaseException:
            seat.give()
            raise

    def launch(self, choice: Choice, request: Request, errand: Errand, seat: Seat | None = None) -> Call:
        """The caller has taken a seat. One that is given here is given back when the call ends."""
        self._require_rules(choice.agent, request.permissions, "The squad's CLAUDE.md")
        dollars, seconds = errand.meter.allowance()
        servers = {name: self.server(name) for name in (*self._config.role(request.role).mcp, *request.mcp)}
        if request.tools:
            servers["browser"] = Server(command=tuple(request.tools))
        limits = self._config.limits
        minutes = limits.author_minutes if request.role == "author" else limits.critic_minutes
        dollars = dollars if math.isfinite(dollars) else 0
        request = replace(request, model=choice.model, dollars=dollars, servers=servers)
        request = replace(request, sandbox=self._config.sandbox)
        dialect = _DIALECTS[self._config.agent(choice.agent).kind](self.program(choice.agent), request)
        return Call(dialect, request, errand, (min(minutes * 60, seconds), limits.silence_minutes * 60), seat)

    def absorb(self, choice: Choice, trouble: Trouble | None) -> bool:
        """Deal with trouble that is the provider's and not the work's. True means: call again."""
        if trouble and trouble.kind == "access":
            raise RunStopped(
                f"The agent {choice} cannot work: {one_line(trouble.detail, 400)}",
                hint="Check its login, key, credit and model name, then run the same command again.",
            )
        with self._lock:
            if trouble is None or trouble.kind not in ("limit", "outage"):
                self._strikes.pop(choice, None)
                return trouble is not None and trouble.kind == "share"
            now = time.time()
            if self._resting.get(choice, 0) <= now:  # Calls that fail together count once.
                strikes = self._strikes[choice] = self._strikes.get(choice, 0) + 1
                backoff = self._config.limits.backoff_seconds * 2 ** min(strikes - 1, 20)
                wait = trouble.until - now if trouble.until and trouble.until > now else 0
                wait = wait or min(backoff, MAX_BACKOFF_SECONDS)
                self._resting[choice] = now + wait
                what = "hit a limit" if trouble.kind == "limit" else "is unavailable"
                self._announce(f"{choice} {what} and rests for {duration(wait)}: {one_line(trouble.detail)}")
        return True

    def ask(
        self, request: Request, errand: Errand, read: Callable[[str], T], again: Callable[[str], str]
    ) -> T:
        """An answer that `read` accepts. If it raises ValueError, `again` words that for the agent."""
        asked, current = 0, request
        while True:
            choice = self.choose(request.role, errand)
            reply = self.start(choice, current, errand).finish()
            errand.scope.check()
            if self.absorb(choice, reply.trouble):
                continue
            if reply.trouble:
                problem = reply.trouble.detail
            else:
                try:
                    if not reply.answer:
                        raise ValueError(f"it holds no JSON object: {one_line(reply.text) or '(nothing)'}")
                    return read(reply.answer)
                except (ValueError, RecursionError) as error:
                    problem = f"gave an answer that could not be used: {error}"
                    current = replace(request, prompt=f"{request.prompt}\n\n{again(str(error))}")
            errand.log(request.role, problem)
            if (asked := asked + 1) == ASKS:
                errand.meter.allowance()
                raise NoAnswer(f"The {request.role} was asked {ASKS} times; the last time it {problem}")


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # An argument such as a script's text is too long for a file name.
        return False
