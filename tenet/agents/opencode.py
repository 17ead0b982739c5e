"""OpenCode, headless. Its plugin, hooks/opencode-job.js, sets up the call from inside and reports retries."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tenet.agents import failures, files, opencode_settings, sandbox, schemas
from tenet.agents.adapter import Progress, Reply, Request, Session, Trouble
from tenet.agents.command import json_in
from tenet.agents.servers import opencode_servers
from tenet.agents.supervisor import Finished
from tenet.places import shipped

MAX_RETRY_SECONDS = 60  # For a longer wait, Tenet's fallback does better than OpenCode's silence.
MAX_DROPS = 3  # It retries a dropped stream for ever, with no pause.

_SWITCHES = ("PROJECT_CONFIG", "CLAUDE_CODE", "AUTOUPDATE", "LSP_DOWNLOAD")
_READING = ("read", "grep", "glob")
_WEB = ("webfetch", "websearch")
_WRITING = ("bash", "edit", "todowrite", "skill", "external_directory", "doom_loop")


class OpenCodeDialect:
    def __init__(self, program: Sequence[str], request: Request) -> None:
        self._request, self._session = request, request.session
        self._ready = False
        self._text = self._reason = ""
        self._tokens = self._drops = 0
        self._dollars = 0.0
        self._failure: Trouble | None = None
        self._fatal: Trouble | None = None
        place, author = request.workspace, request.schema is None
        # Everything is denied until the plugin says otherwise, since OpenCode ignores one that fails to load.
        settings = opencode_settings.users_settings(Path(place.env.get("TENET_CHECKOUT", place.path))) | {
            "permission": {"*": "deny"},
            "plugin": [shipped("hooks/opencode-job.js").as_uri()],
            "snapshot": False,
            "share": "disabled",
        }
        if author and request.sandbox:
            settings["shell"] = sandbox.shell(place)
        self.env = {
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHES},
            "OPENCODE_DISABLE_EXTERNAL_SKILLS": "0" if author else "1",
            "OPENCODE_CONFIG": "",
            "OPENCODE_CONFIG_DIR": "",
            "OPENCODE_PERMISSION": "",
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "XDG_CONFIG_HOME": str(opencode_settings.empty_home()),
            # Several that start at once on a shared database find it locked.
            "OPENCODE_DB": str(files.conversations(place) / "opencode.db") if author else ":memory:",
            "TENET_OPENCODE": json.dumps(_for_plugin(request)),
        }
        self.argv = [*program, "run", "--format=json", f"--dir={place.path}", "--title=Tenet", "--auto"]
        self.argv += ["--print-logs", "--log-level=ERROR"]
        self.argv += [f"--model={request.model}"] if request.model else []
        self.argv += [f"--session={request.session.id}"] if request.session else []

    def read(self, line: str) -> Progress:
        try:
            event = json.loads(line)
            kind, part = event.get("type"), event.get("part", {})
        except (ValueError, AttributeError):
            return Progress(activity=line)
        if kind == "tenet_ready":
            self._ready = True
        elif kind == "tenet_dead_server":
            return self._give_up(failures.dead_server(event["name"]))
        elif kind == "tenet_retry":
            if event["wait"] > MAX_RETRY_SECONDS * 1000:  # Only a provider's Retry-After is that long.
                return self._give_up(Trouble("limit", event["message"], event["next"] / 1000))
            return Progress(f"retrying after {event['message']}")
        elif kind == "error":
            self._failure, self._reason = _sorted(event.get("error", {})), ""
        elif kind == "step_start":
            if not self._ready:
                return self._give_up(Trouble("access", "it did not load Tenet's plugin"))
            self._session, self._text = self._session or Session(event["sessionID"]), ""
            return Progress(hooked=True)
        elif kind == "text":
            self._text = part.get("text", "")
            return Progress(self._text)
        elif kind == "tool_use":
            given = part.get("state", {}).get("input", {})
            target = next((given[key] for key in ("command", "filePath", "pattern") if key in given), "")
            return Progress(f"{part.get('tool')} {target}".strip())
        elif kind == "step_finish":
            return self._step(part)
        return Progress()

    def _step(self, part: dict[str, Any]) -> Progress:
        self._reason, self._failure = part.get("reason", ""), None
        self._drops = self._drops + 1 if self._reason == "unknown" else 0
        if self._drops >= MAX_DROPS:
            return self._give_up(Trouble("outage", "its provider keeps dropping the stream"))
        used = part.get("tokens", {})
        tokens = sum(used.get(name) or 0 for name in ("input", "output", "reasoning"))
        tokens += used.get("cache", {}).get("write") or 0
        self._tokens += tokens
        self._dollars += part.get("cost") or 0
        if 0 < self._request.dollars <= self._dollars and self._reason != "stop":
            self._fatal = Trouble("share", "used the money that it was given")
        return Progress(tokens=tokens, hopeless=self._fatal is not None)

    def _give_up(self, trouble: Trouble) -> Progress:
        self._fatal = self._fatal or trouble
        return Progress(hopeless=True)

    def reply(self, finished: Finished) -> Reply:
        # Its exit status misleads both ways. Only the last step tells.
        trouble = self._fatal or self._failure
        logged = re.findall(r' error="([^"]+)"', finished.stderr)
        if trouble and logged and "Check server logs" in trouble.detail:
            trouble = failures.sort(logged[-1])
        elif not trouble and self._reason == "length":
            trouble = Trouble("overflow", "reached its model's limit of output")
        elif not trouble and self._reason != "stop":
            trouble = failures.sort(finished.stderr.strip() or f"{finished.outcome} before it had finished")
        # It says 0 of a model whose price it does not know.
        return Reply(
            trouble, self._text, json_in(self._text), self._tokens, self._dollars or None, self._session
        )


def _for_plugin(request: Request) -> dict[str, Any]:
    author = request.schema is None
    allowed = [*(_WEB if request.web else _READING), *(_WRITING if author else ())]
    allowed += [f"{name}_*" for name in request.servers]
    notes = [request.workspace.path / name for name in ("AGENTS.md", "CLAUDE.md") if author]
    return {
        "hook": [sys.executable, "-P", "-m", "tenet", "hook"] if author else None,
        "system": "" if author else schemas.instructions(request),
        "permission": {"*": "deny"} | dict.fromkeys(allowed, "allow"),
        "instructions": [str(path) for path in notes if path.is_file()][:1],
        "mcp": opencode_servers(request.servers),
        "configHome": os.environ.get("XDG_CONFIG_HOME") or str(Path.home() / ".config"),
    }


def _sorted(error: dict[str, Any]) -> Trouble:
    name, data = error.get("name", ""), error.get("data", {})
    said = str(data.get("message") or name)
    if name == "ContextOverflowError":
        return Trouble("overflow", said)
    if name == "ProviderAuthError":
        return Trouble("access", said)
    return failures.sort(
        said, data.get("statusCode") or 0, otherwise="outage" if data.get("isRetryable") else "crash"
    )
