"""What every agent adapter provides. An adapter translates; the supervisor spawns and cleans up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from tenet.agents.supervisor import Finished
from tenet.agents.workspace import Workspace
from tenet.records.config import Server
from tenet.records.permissions import Permissions

TroubleKind = Literal[
    "limit",  # The provider asks us to wait.
    "outage",  # The provider is down or unreachable.
    "access",  # A bad key, no credit, an unknown model or a missing program: no call can work.
    "share",  # The call used the money that it was given.
    "overflow",  # The conversation no longer fits, or cannot be resumed.
    "stall",
    "killed",
    "timeout",
    "crash",
]


@dataclass(frozen=True)
class Trouble:
    kind: TroubleKind
    detail: str
    until: float | None = None  # When a limit resets, if the provider said.


@dataclass(frozen=True)
class Session:
    """A conversation that can be taken up again."""

    id: str
    dollars: float = 0  # Its cost so far.
    tokens: int = 0  # Likewise, for an agent that reports running totals.


@dataclass(frozen=True)
class Request:
    role: str
    prompt: str
    workspace: Workspace
    system: str = ""  # Replaces the agent's own instructions, where it has any.
    schema: Mapping[str, Any] | None = None  # Of the answer. Such a call is read-only, in a fresh context.
    tools: Sequence[str] = ()  # The command line of an MCP server.
    web: bool = False  # It may search and read the web.
    session: Session | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    model: str = ""
    dollars: float = 0  # The most that the call may cost.
    sandbox: bool = False  # An author's commands must run in the agent's own sandbox.
    permissions: Permissions = field(default_factory=Permissions)  # Of an author's squad.
    mcp: Sequence[str] = ()  # Names of MCP servers, beside those that the role has.
    servers: Mapping[str, Server] = field(default_factory=dict)  # All that it gets. Filled in on starting.


@dataclass(frozen=True)
class Progress:
    """What one line of an agent's output tells us."""

    activity: str = ""
    tokens: int = 0
    hooked: bool = False  # The agent is past the point at which its SessionStart hook calls in.
    hopeless: bool = False  # The agent would go on retrying something that cannot work.


@dataclass(frozen=True)
class Reply:
    trouble: Trouble | None = None
    text: str = ""
    answer: str = ""  # JSON text, for a request with a schema.
    tokens: int = 0
    dollars: float | None = None  # None is unknown, which is not zero.
    session: Session | None = None


class Dialect(Protocol):
    """One call to one agent."""

    argv: list[str]
    env: dict[str, str]

    def read(self, line: str) -> Progress: ...

    def reply(self, finished: Finished) -> Reply:
        """Time limits, signals and missing programs are the same for all agents, and are added later."""
