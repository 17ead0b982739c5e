"""`.tenet/config.md`."""

import shlex
from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.records.document import Record, Value, parse
from tenet.records.header import canonical

CONFIG_PATH = ".tenet/config.md"
CRITICS = ("code-critic", "test-critic", "e2e-critic")
ROLES = ("default", "interviewer", "designer", "planner", "author", *CRITICS, "final-critic", "router")

Positive = Annotated[float, Meta(gt=0)]


class Agent(Value, frozen=True, kw_only=True):
    kind: Literal["command", "claude"] = "command"
    command: Annotated[tuple[str, ...], Meta(extra={"split": shlex.split})] = ()


BUILT_IN_AGENTS = {"claude": Agent(kind="claude")}


class Choice(Value, frozen=True, kw_only=True):
    """An agent, and a model where its own default will not do."""

    shorthand: ClassVar[str] = "agent"
    agent: str = ""
    model: str = ""

    def __str__(self) -> str:
        return f"{self.agent} ({self.model})" if self.model else self.agent


class Role(Choice, frozen=True, kw_only=True):
    fallback: tuple[Choice, ...] = ()  # Tried in order during a limit or an outage.
    stronger: str = ""  # The model for an author's last resort.


class JobBudget(Value, frozen=True, kw_only=True):
    dollars: Positive = 25
    tokens: Positive = 10_000_000
    minutes: Positive = 240


class RunBudget(Value, frozen=True, kw_only=True):
    dollars: Positive = 250
    tokens: Positive = 100_000_000
    minutes: Positive = 1440


class SessionBudget(Value, frozen=True, kw_only=True):
    """For the critics of one conversation."""

    dollars: Positive = 5
    tokens: Positive = 2_000_000
    minutes: Positive = 120


class Sessions(Value, frozen=True, kw_only=True):
    enabled: bool = True
    merge: Literal["auto", "request", "never"] = "auto"
    retries: Annotated[int, Meta(ge=0, le=7)] = 2  # Claude Code overrides a ninth block in a row.


class Budgets(Value, frozen=True, kw_only=True):
    job: JobBudget = JobBudget()
    run: RunBudget = RunBudget()
    session: SessionBudget = SessionBudget()


class Limits(Value, frozen=True, kw_only=True):
    author_minutes: Positive = 90
    critic_minutes: Positive = 30
    check_minutes: Positive = 30
    evidence_minutes: Positive = 5
    silence_minutes: Positive = 20
    backoff_seconds: Positive = 30
    prompt_characters: Annotated[int, Meta(ge=2000)] = 200_000


class Config(Record, frozen=True, kw_only=True):
    parallel: Annotated[int, Meta(ge=1, le=256)] = 4
    max_attempts: Annotated[int, Meta(ge=1, le=1000)] = 3
    look_ahead: bool = True
    final_reviews: Annotated[int, Meta(ge=0, le=20)] = 3
    setup: tuple[str, ...] = ()
    setup_inputs: tuple[str, ...] = ()
    test: str = ""
    checks: tuple[str, ...] = ()
    serve: str = ""
    browser: str = ""
    copy: tuple[str, ...] = (".env",)
    sandbox: bool = False
    sessions: Sessions = Sessions()
    agents: dict[str, Agent] = {}
    roles: dict[str, Role] = {}
    budget: Budgets = Budgets()
    limits: Limits = Limits()

    def agent(self, name: str) -> Agent:
        return self.agents.get(name) or BUILT_IN_AGENTS[name]

    def role(self, name: str) -> Role:
        """A role with its gaps filled from `default`. A model name is not carried over to another agent."""
        default = self.roles.get("default", Role())
        usual = default.agent or "claude"
        role = self.roles.get(name, Role())
        if role.agent not in ("", usual):
            return role
        return Role(
            agent=usual,
            model=role.model or default.model,
            fallback=role.fallback or default.fallback,
            stronger=role.stronger or default.stronger,
        )

    def require_agent(self, name: str, source: str) -> None:
        known = [*self.agents, *BUILT_IN_AGENTS]
        if name and name not in known:
            raise TenetError(f"{source}: there is no agent `{name}`.", hint=suggest(name, known))


def parse_config(data: bytes, source: str = CONFIG_PATH) -> Config:
    config = parse(Config, data, source)
    roles = {}
    for typed, role in config.roles.items():
        name = canonical(typed).replace("_", "-")
        if name not in ROLES:
            raise TenetError(f"{source}: there is no role `{typed}`.", hint=suggest(name, ROLES))
        if name in roles:
            raise TenetError(f"{source}: the role `{name}` is set twice.", hint="Keep one of them.")
        for choice in (role, *role.fallback):
            config.require_agent(choice.agent, source)
        roles[name] = role
    for name, agent in config.agents.items():
        if agent.kind == "command" and not agent.command:
            raise TenetError(
                f"{source}: the agent `{name}` has no command.", hint="Add `command: [program, argument]`."
            )
    for pattern in config.copy:
        if not pattern or pattern.startswith(("/", "~")) or ".." in pattern.split("/"):
            raise TenetError(
                f"{source}: `copy` names `{pattern}`, which is not inside the project.",
                hint="Use a path relative to the project's root.",
            )
    return replace(config, roles=roles)
