"""Codex, headless."""

import contextlib
import json
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from tenet.agents import codex_settings, failures, files, sandbox, schemas
from tenet.agents.adapter import Progress, Reply, Request, Session, Trouble
from tenet.agents.command import json_in
from tenet.agents.servers import codex_servers
from tenet.agents.supervisor import Finished
from tenet.places import runtime_home
from tenet.text import digest

_OFF = (
    "unified_exec_tty",  # What is typed into a terminal passes no hook.
    "unbounded_connection_retries",
    *("memories", "multi_agent", "goals", "plugins", "remote_plugin", "apps", "tool_suggest"),
    *("browser_use", "computer_use", "image_generation", "api_key_model_discovery", "daemon_updates"),
)
_RESET = re.compile(r"try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)", re.IGNORECASE)


class CodexDialect:
    def __init__(self, program: Sequence[str], request: Request) -> None:
        self._request, self._session = request, request.session
        self._thread = self._text = self._error = ""
        self._usage: dict[str, int] | None = None
        settings, self.env = codex_settings.users_settings()
        settings |= {
            "approval_policy": "never",
            "web_search": "live" if request.web else "disabled",
            "check_for_update_on_startup": False,
            "agents.enabled": False,  # Its newer models get subagents whatever the features say.
            "features": dict.fromkeys(_OFF, False) | {"hooks": request.schema is None},
            "mcp_servers": {
                name: entry
                | {"required": True, "startup_timeout_sec": 60, "default_tools_approval_mode": "approve"}
                for name, entry in codex_servers(request.servers).items()
            },
        }
        flags = self._author(settings) if request.schema is None else self._critic(settings)
        self.argv = [
            *(*program, "exec", "--json", "--ignore-user-config", "--skip-git-repo-check", *flags),
            *codex_settings.as_arguments(settings),
            *([f"--model={request.model}"] if request.model else []),
            *(["resume", request.session.id] if request.session else []),
            "-",
        ]

    def _author(self, settings: dict[str, Any]) -> list[str]:
        settings["hooks"] = codex_settings.author_hooks()
        # Without the network, even loopback is refused.
        settings["sandbox_workspace_write.network_access"] = not self._request.sandbox
        settings["project_doc_fallback_filenames"] = ["CLAUDE.md"]
        writable = files.for_committing(self._request.workspace)
        if self._request.sandbox:
            writable.append(temporary := sandbox.temporary_folder())
            settings["shell_environment_policy"].setdefault("set", {})["TMPDIR"] = str(temporary)
            settings["sandbox_workspace_write.exclude_slash_tmp"] = True
            settings["sandbox_workspace_write.exclude_tmpdir_env_var"] = True
        return ["--sandbox=workspace-write", *(f"--add-dir={path}" for path in writable)]

    def _critic(self, settings: dict[str, Any]) -> list[str]:
        request = self._request
        settings |= {"project_doc_max_bytes": 0, "skills.include_instructions": False}
        if request.web:  # What it cannot read, a page cannot talk it into sending.
            settings["features"] |= {"shell_tool": False, "view_image": False}
        flags = ["--sandbox=read-only", "--ephemeral", "--ignore-rules"]
        try:
            schema = schemas.strict(request.schema or {})
        except ValueError:
            settings["developer_instructions"] = schemas.instructions(request)
            return flags
        settings["developer_instructions"] = request.system
        path = files.write_json(runtime_home() / f"schema-{digest(schema)}.json", schema)
        return [*flags, f"--output-schema={path}"]

    def read(self, line: str) -> Progress:
        try:
            event = json.loads(line)
            kind, item = event.get("type"), event.get("item", {})
        except (ValueError, AttributeError):
            return Progress(activity=line)
        if kind == "thread.started":
            self._thread = event["thread_id"]
        elif kind == "turn.completed":
            self._usage = event.get("usage", {})
            return Progress(hooked=True)
        elif kind in ("error", "turn.failed"):
            self._error = event.get("error", event).get("message", "")
            # It would retry a bad key five times. One retry covers a login that was being renewed.
            return Progress(
                self._error, hopeless=bool(re.match(r"Reconnecting\W+2/.*status 401", self._error))
            )
        elif item and item.get("type") != "error":
            self._session = self._session or Session(self._thread)
            self._text = item["text"] if item.get("type") == "agent_message" else self._text
            began = kind == "item.started" or item.get("type") == "agent_message"
            return Progress(_describe(item) if began else "", hooked=True)
        return Progress()

    def reply(self, finished: Finished) -> Reply:
        if finished.code or self._usage is None:
            return Reply(self._trouble(finished), session=self._session)
        usage, before = self._usage, self._session.tokens if self._session else 0
        # The usage of a resumed thread includes its earlier runs.
        total = (
            usage.get("input_tokens", 0) - usage.get("cached_input_tokens", 0) + usage.get("output_tokens", 0)
        )
        return Reply(
            text=self._text,
            answer=schemas.without_nulls(json_in(self._text)),
            tokens=max(total - before, 0),
            session=Session(self._thread, tokens=total),
        )

    def _trouble(self, finished: Finished) -> Trouble:
        said = self._error or finished.stderr.strip() or finished.outcome
        if dead := re.search(r"required MCP servers failed to initialize: ([\w-]+)", said):
            return failures.dead_server(dead[1])
        return failures.sort(said, until=reset_time(said, datetime.now()))


def reset_time(said: str, now: datetime) -> float | None:
    """Codex gives it only in prose, in local time, to the minute, and with no date if it is today."""
    if reset := _RESET.search(said):
        day = f"{reset[1]}{reset[2]}" if reset[1] else f"{now:%b %d, %Y}"
        with contextlib.suppress(ValueError):
            moment = datetime.strptime(f"{day} {reset[3]}", "%b %d, %Y %I:%M %p")
            return (moment + timedelta(minutes=1)).timestamp()
    return None


def _describe(item: dict[str, Any]) -> str:
    if changes := item.get("changes"):
        return "\n".join(f"{change.get('kind')} {change.get('path')}" for change in changes)
    return str(item.get("text") or item.get("command") or item.get("tool") or "")
