"""`.tenet/config.md`."""

import re
import shlex
from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.records.document import Names, Record, Value, parse
from tenet.records.header import canonical

CONFIG_PATH = ".tenet/config.md"
CRITICS = ("code-critic", "test-critic", "e2e-critic")
ROLES = ("default", "interviewer", "designer", "planner", "author", *CRITICS, "final-critic", "router")

Positive = Annotated[float, Meta(gt=0)]
Phrases = Annotated[tuple[str, ...], Meta(extra={"split": re.compile(r"[,;]").split})]
CommandLine = Annotated[tuple[str, ...], Meta(extra={"split": shlex.split})]


class Agent(Value, frozen=True, kw_only=True):
    kind: Literal["command", "claude", "codex", "opencode", "api"] = "command"
    command: CommandLine = ()
    provider: str = ""  # Whose cap in `providers` it counts against.


BUILT_IN_AGENTS = {
    "claude": Agent(kind="claude"),
    "codex": Agent(kind="codex"),
    "opencode": Agent(kind="opencode"),
    "api": Agent(kind="api"),
}
_PROVIDERS = {"claude": "anthropic", "api": "anthropic", "codex": "openai"}


class Provider(Value, frozen=True, kw_only=True):
    shorthand: ClassVar[str] = "parallel"
    parallel: Annotated[int, Meta(ge=1, le=1024)]  # Calls at once, in all roles together.


class Server(Value, frozen=True, kw_only=True):
    """An MCP server that speaks over standard input and output."""

    shorthand: ClassVar[str] = "command"
    command: CommandLine
    env: Names = ()  # The variables that it needs. Only their names, since this file is committed.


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
    mcp: Names = ()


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


class Knowledge(Value, frozen=True, kw_only=True):
    """Which prompts get notes, and how many a prompt or a job gets."""

    sensitive: Phrases = (
        *("deploy", "release", "publish", "production", "prod", "rollback"),
        *("migration", "drop", "truncate", "delete", "force push", "credential"),
    )
    notes: Annotated[int, Meta(ge=0, le=50)] = 5
    characters: Annotated[int, Meta(ge=500, le=50_000)] = 4000


class Cluster(Value, frozen=True, kw_only=True):
    cpus: Annotated[float, Meta(ge=0.01)] = 1  # Of a node's, for each author.
    parallel: Annotated[int, Meta(ge=1, le=256)] = 256
    send: tuple[str, ...] = ()  # Files that git does not track.
    env: Names = ()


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
    providers: dict[str, Provider] = {}
    mcp: dict[str, Server] = {}
    budget: Budgets = Budgets()
    knowledge: Knowledge = Knowledge()
    limits: Limits = Limits()
    cluster: Cluster = Cluster()

    def agent(self, name: str) -> Agent:
        return self.agents.get(name) or BUILT_IN_AGENTS[name]

    def role(self, name: str) -> Role:
        """A role with its gaps filled from `default`. A model name is not carried over to another agent."""
        default = self.roles.get("default", Role())
        usual = default.agent or "claude"
        role = self.roles.get(name, Role())
        if role.agent not in ("", usual):
            return replace(role, mcp=role.mcp or default.mcp)
        return Role(
            agent=usual,
            model=role.model or default.model,
            fallback=role.fallback or default.fallback,
            stronger=role.stronger or default.stronger,
            mcp=role.mcp or default.mcp,
        )

    def provider(self, choice: Choice) -> str:
        agent = self.agent(choice.agent)
        prefix = choice.model.rpartition("/")[0].partition("/")[0] if agent.kind == "opencode" else ""
        return agent.provider or prefix or _PROVIDERS.get(agent.kind, choice.agent)

    def require_servers(self, names: tuple[str, ...], source: str) -> None:
        for name in names:
            if name not in self.mcp:
                hint = suggest(name, self.mcp) if self.mcp else f"Define it under `mcp` in {CONFIG_PATH}."
                raise TenetError(f"{source}: there is no MCP server `{name}`.", hint=hint)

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
        config.require_servers(role.mcp, source)
        roles[name] = role
    for name, server in config.mcp.items():
        _check_server(name, server, source)
    for name, agent in config.agents.items():
        if agent.kind == "command" and not agent.command:
            raise TenetError(
                f"{source}: the agent `{name}` has no command.", hint="Add `command: [program, argument]`."
            )
    choices = [Choice(agent=name) for name in (*BUILT_IN_AGENTS, *config.agents)]
    for role in map(replace(config, roles=roles).role, roles):
        choices += [replace(choice, agent=choice.agent or role.agent) for choice in (role, *role.fallback)]
    providers = set(map(config.provider, choices))
    for name in config.providers.keys() - providers:
        hint = suggest(_PROVIDERS.get(name, name), providers)
        raise TenetError(f"{source}: no agent has the provider `{name}`.", hint=hint)
    paths = dict.fromkeys(config.cluster.send, "cluster.send") | dict.fromkeys(config.copy, "copy")
    for pattern, setting in paths.items():
        if not pattern or pattern.startswith(("/", "~")) or ".." in pattern.split("/"):
            raise TenetError(
                f"{source}: `{setting}` names `{pattern}`, which is not inside the project.",
                hint="Use a path relative to the project's root.",
            )
    return replace(config, roles=roles)


def _check_server(name: str, server: Server, source: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*", name) or name in ("tenet", "browser"):
        raise TenetError(
            f"{source}: an MCP server cannot be called `{name}`.",
            hint="Use letters, digits, `-` and `_`. The names `tenet` and `browser` are Tenet's own.",
        )
    if not server.command:
        raise TenetError(
            f"{source}: the MCP server `{name}` has no command.", hint="Add `command: [program, argument]`."
        )
    if not all(variable.isidentifier() for variable in server.env):
        raise TenetError(
            f"{source}: `env` of the MCP server `{name}` holds more than names.",
            hint="List the names of its variables, and keep their values in your environment.",
        )
