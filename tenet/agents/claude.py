"""Claude Code, headless."""

import json
import shlex
import sys
import uuid
from collections.abc import Sequence
from typing import Any

import msgspec

from tenet.agents.adapter import Progress, Reply, Request, Session, Trouble, TroubleKind
from tenet.agents.failures import dead_server, regained
from tenet.agents.servers import claude_servers
from tenet.agents.supervisor import Finished
from tenet.places import shipped
from tenet.records.permissions import Permissions
from tenet.records.squad import SQUADS
from tenet.text import shorten

_ENV = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # It is shared by all worktrees, and would leak between jobs.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "BASH_DEFAULT_TIMEOUT_MS": "600000",
    "TENET_OWN_HOOKS": "1",  # Tells the project's copy of Tenet's hooks to stand aside.
}
_ERRORS: dict[str, TroubleKind] = {
    "rate_limit": "limit",
    "server_error": "outage",
    "authentication_failed": "access",
    "billing_error": "access",
}
_REASONS: dict[str, TroubleKind] = {"prompt_too_long": "overflow", "budget_exhausted": "share"}
# Without the last two, a missing tool gives only a warning, and the model may opt out call by call.
_SANDBOX = {"sandbox": {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}}


def squad_settings(permissions: Permissions | None) -> dict[str, Any]:
    """Claude Code would load a squad's CLAUDE.md on reading any file beside it, and in a worktree too."""
    rules = {"permissions": msgspec.to_builtins(permissions)} if permissions else {}
    return {"claudeMdExcludes": [f"**/{SQUADS}/**"], **rules}


def author_settings(*, sandbox: bool = False, permissions: Permissions | None = None) -> str:
    """Tenet's hooks by absolute path, so that they work whatever the worktree and PATH hold."""
    template = shipped("hooks/claude-code-author.json").read_text()
    python = json.dumps(shlex.quote(sys.executable))[1:-1]
    hooks = json.loads(template.replace("$PYTHON", python))
    return json.dumps(hooks | squad_settings(permissions) | (_SANDBOX if sandbox else {}))


class ClaudeDialect:
    def __init__(self, program: Sequence[str], request: Request) -> None:
        self._session = request.session or Session(str(uuid.uuid4()))
        self._result: dict[str, Any] = {}
        self._tokens: dict[str, int] = {}
        self._error = ""
        self._until: float | None = None
        self._refused = False
        self._begun = False
        self._permissions = request.permissions.rooted(request.workspace.path)
        self._toolless: list[str] = []
        self.env = _ENV
        self.argv = [*program, "-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]
        if request.model:
            self.argv += [f"--model={request.model}"]
        if request.dollars:
            self.argv += [f"--max-budget-usd={self._session.dollars + request.dollars:.4f}"]
        if request.servers:
            self.argv += ["--mcp-config", json.dumps({"mcpServers": claude_servers(request.servers)})]
        self._allowed = [f"mcp__{name}" for name in request.servers]
        self.argv += self._author(request) if request.schema is None else self._critic(request)

    def _author(self, request: Request) -> list[str]:
        web = {rule.partition("(")[0] for rule in request.permissions.allow} & {"WebFetch", "WebSearch"}
        return [
            *("--permission-mode", "acceptEdits", "--allowedTools", ",".join(["Bash,Read", *self._allowed])),
            *("--tools", ",".join(["Bash,Read,Edit,Write,Grep,Glob", *sorted(web)])),
            *("--settings", author_settings(sandbox=request.sandbox, permissions=self._permissions)),
            *("--resume" if request.session else "--session-id", self._session.id),
        ]

    def _critic(self, request: Request) -> list[str]:
        # --safe-mode would silently remove the MCP server. With --system-prompt, nothing leaks without it.
        isolation = ["--allowedTools", ",".join(self._allowed)] if self._allowed else ["--safe-mode"]
        web, closed = "WebSearch,WebFetch", self._permissions.for_claude_alone
        return [
            *isolation,
            *(("--disallowedTools", *closed) if closed else ()),
            *(("--allowedTools", web) if request.web else ()),
            *("--restricted", "--no-session-persistence", "--permission-mode", "dontAsk"),
            *("--tools", web if request.web else "Read,Grep,Glob", "--system-prompt", request.system),
            *("--json-schema", json.dumps(request.schema)),
        ]

    def read(self, line: str) -> Progress:
        try:
            event = json.loads(line)
            kind = event.get("type"), event.get("subtype")
        except (ValueError, AttributeError):
            return Progress(activity=line)
        if kind[0] == "assistant":
            return self._assistant(event)
        if kind == ("system", "init"):
            self._toolless = [s["name"] for s in event.get("mcp_servers", ()) if s.get("status") == "failed"]
            return Progress(hooked=True, hopeless=bool(self._toolless))
        if kind[0] == "result":
            self._result = event
        elif kind[0] == "rate_limit_event" and event.get("rate_limit_info", {}).get("status") == "rejected":
            self._until = event["rate_limit_info"].get("resetsAt")
        elif kind == ("system", "api_retry"):
            # It would retry a bad key for three minutes. One retry covers a login that was being renewed.
            self._refused = event.get("error") == "authentication_failed" and event.get("attempt", 0) >= 2
            return Progress(f"retrying after {event.get('error')}", hopeless=self._refused)
        return Progress()

    def _assistant(self, event: dict[str, Any]) -> Progress:
        message = event.get("message", {})
        self._error = event.get("error") or ""
        self._begun = self._begun or not self._error
        # Each block of a message comes as an event of its own, repeating the message's usage.
        before = self._tokens.get(message.get("id", ""), 0)
        now = self._tokens[message.get("id", "")] = max(before, _tokens(message.get("usage")))
        return Progress("\n".join(filter(None, map(_describe, message.get("content", ())))), now - before)

    def reply(self, finished: Finished) -> Reply:
        result = self._result
        cost = result.get("total_cost_usd")  # Of the whole conversation, resumed parts included.
        answer = result.get("structured_output")
        resumable = self._begun or self._session.dollars > 0
        return Reply(
            trouble=self._trouble(finished),
            text=result.get("result") or "",
            answer="" if answer is None else json.dumps(answer),
            tokens=max(sum(self._tokens.values()), _tokens(result.get("usage"))),
            dollars=None if cost is None else max(cost - self._session.dollars, 0),
            session=Session(self._session.id, cost or self._session.dollars) if resumable else None,
        )

    def _trouble(self, finished: Finished) -> Trouble | None:
        if self._toolless:
            return dead_server(self._toolless[0])
        result = self._result
        reason = result.get("terminal_reason")
        # `subtype: success` is also said of API failures.
        if finished.code == 0 and result.get("is_error") is False and reason == "completed":
            return None
        if self._refused:
            return Trouble("access", "its API key or login was refused")
        said = result.get("result") or "; ".join(result.get("errors", ())) or finished.stderr.strip()
        detail = shorten(said, 2000) or finished.outcome
        if until := regained(detail) or self._until:
            return Trouble("limit", detail, until)
        if result.get("api_error_status") in (401, 403, 404) or "unknown option" in finished.stderr:
            return Trouble("access", detail)
        if detail.startswith("Sandbox required but unavailable"):
            return Trouble("access", detail)
        if detail.startswith("No conversation found"):
            return Trouble("overflow", detail)
        return Trouble(_REASONS.get(reason or "") or _ERRORS.get(self._error, "crash"), detail)


def _tokens(usage: dict[str, Any] | None) -> int:
    """Reads from the prompt cache are left out: a long conversation rereads itself at every turn."""
    names = ("input_tokens", "output_tokens", "cache_creation_input_tokens")
    return sum((usage or {}).get(name) or 0 for name in names)


def _describe(block: dict[str, Any]) -> str:
    if block.get("type") != "tool_use":
        return str(block.get("text", ""))
    given = block.get("input", {})
    target = next((given[key] for key in ("command", "file_path", "pattern") if key in given), "")
    return f"{block.get('name')} {target}".strip()
