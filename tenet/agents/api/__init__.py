"""The Claude API as an agent. The loop is a child process, so the runner never imports the SDK."""

import json
import uuid
from collections.abc import Sequence
from typing import Any

import msgspec

from tenet.agents import files, sandbox
from tenet.agents.adapter import Progress, Reply, Request, Session, Trouble
from tenet.agents.supervisor import Finished
from tenet.records.config import Server
from tenet.text import shorten

DEFAULT_MODEL = "claude-sonnet-5-6"


class Order(msgspec.Struct, frozen=True):
    """What the child is told, beside the prompt on its standard input."""

    model: str
    system: str
    schema: dict[str, Any] | None
    servers: dict[str, Server]
    transcript: str  # Empty for a call that is never resumed.
    resume: bool
    web: bool
    shell: str


class ApiDialect:
    def __init__(self, program: Sequence[str], request: Request) -> None:
        self._session = request.session
        self._id = request.session.id if request.session else uuid.uuid4().hex
        self._tokens = 0
        self._end: dict[str, Any] = {}
        author = request.schema is None
        order = Order(
            request.model or DEFAULT_MODEL,
            request.system,
            None if request.schema is None else dict(request.schema),
            dict(request.servers),
            str(files.conversations(request.workspace) / f"{self._id}.json") if author else "",
            request.session is not None,
            request.web,
            sandbox.shell(request.workspace) if author and request.sandbox else "bash",
        )
        self.env = {"TENET_HOOK": "1"}  # When the project is Tenet itself, the loop is not the worktree's.
        self.argv = [*program, "-P", "-m", "tenet.agents.api.loop", msgspec.json.encode(order).decode()]

    def read(self, line: str) -> Progress:
        try:
            event = dict(json.loads(line))
        except (ValueError, TypeError):
            return Progress(activity=line)
        if event.get("end"):
            self._end = event
        if tokens := event.get("tokens", 0):
            self._tokens += tokens
            self._session = Session(self._id)
        return Progress(event.get("activity", ""), tokens, hooked=event.get("hooked", False))

    def reply(self, finished: Finished) -> Reply:
        end, trouble = self._end, None
        if not end:
            trouble = Trouble("crash", f"{finished.outcome}: {shorten(finished.stderr.strip(), 2000)}")
        elif "trouble" in end:
            trouble = Trouble(**end["trouble"])
        return Reply(trouble, end.get("text", ""), end.get("answer", ""), self._tokens, session=self._session)
