"""`tenet mcp audit`: the MCP servers that the user's own conversations load, and what they cost."""

import json
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from tenet.agents import opencode_settings
from tenet.agents.codex_settings import codex_home
from tenet.install import mcp_history
from tenet.install.changes import apply
from tenet.install.settings_files import load, render, table
from tenet.install.sync import MCP_FILES, command_of

HISTORY_DAYS = 90
_CHARACTERS_PER_TOKEN = 4
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}")


@dataclass(frozen=True)
class Configured:
    cli: str
    name: str
    file: str  # Relative to the project, or absolute.
    entry: dict[str, Any]
    enabled: bool


class Row(msgspec.Struct, frozen=True):
    cli: str
    name: str
    file: str
    enabled: bool
    last_used: float | None
    tools: tuple[str, ...] = ()
    tokens: int | None = None  # Of its tools' descriptions, which go with every call to the model.
    problem: str = ""


def _claude_state() -> str:
    return str(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"))


def configured(root: Path) -> Iterator[Configured]:
    """Where two files name the same server, the later one here wins, as it does in the CLI."""
    state = load(root, _claude_state())
    mine = table(table(state, "projects", _claude_state()), str(root), _claude_state())
    refusals = [mine, *(load(root, f".claude/settings{kind}.json") for kind in ("", ".local"))]
    refused = [name for settings in refusals for name in settings.get("disabledMcpjsonServers", ())]
    opencode = [*map(str, opencode_settings.users_files()), *opencode_settings.NAMES]
    layers = {
        "claude": [(_claude_state(), state), (".mcp.json", load(root, ".mcp.json")), (_claude_state(), mine)],
        "codex": [
            (name, load(root, name)) for name in (str(codex_home() / "config.toml"), ".codex/config.toml")
        ],
        "opencode": [
            (name, opencode_settings.read(root / name)) for name in opencode if (root / name).is_file()
        ],
    }
    for cli, files in layers.items():
        found: dict[str, Configured] = {}
        for file, settings in files:
            entries = table(settings, MCP_FILES[cli].key, file)
            for name in entries:
                under = found[name].entry if name in found and cli != "claude" else {}
                entry = {**under, **table(entries, name, file)}
                off = name in mine.get("disabledMcpServers", ()) or (file == ".mcp.json" and name in refused)
                enabled = not off if cli == "claude" else bool(entry.get("enabled", True))
                found[name] = Configured(cli, name, file, entry, enabled)
        yield from found.values()


def _expanded(text: object) -> str:
    return _VARIABLE.sub(lambda found: os.environ.get(found[1] or found[3], found[2] or ""), str(text))


def _measure(root: Path, server: Configured, last_used: float | None) -> Row:
    from tenet.agents.api.remote import connect

    row = partial(Row, server.cli, server.name, server.file, server.enabled, last_used)
    if not server.enabled:
        return row()
    if not (command := [_expanded(word) for word in command_of(server.entry)]):
        return row(problem="remote, so not measured")
    given = table(server.entry, "environment" if server.cli == "opencode" else "env", server.file)
    env = {**os.environ, **{name: _expanded(value) for name, value in given.items()}}
    try:
        with (
            Path(os.devnull).open("w") as silence,
            connect(server.name, command, env, root / server.entry.get("cwd", "."), silence, 20) as remote,
        ):
            tools = remote.tools
    except Exception:  # It is someone else's program, and the other servers are still worth showing.
        return row(problem="did not start")
    names = tuple(tool["name"].removeprefix(f"mcp__{server.name}__") for tool in tools)
    return row(names, len(json.dumps(tools, separators=(",", ":"))) // _CHARACTERS_PER_TOKEN)


def last_uses(servers: list[Configured], days: int) -> list[float | None]:
    since = time.time() - days * 86400
    uses = {
        cli: mcp_history.last_uses(cli, [server.name for server in servers if server.cli == cli], since)
        for cli in {server.cli for server in servers}
    }
    return [uses[server.cli].get(server.name) for server in servers]


def audit(root: Path) -> list[Row]:
    """Starts each enabled local server, to list its tools."""
    servers = list(configured(root))
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(partial(_measure, root), servers, last_uses(servers, HISTORY_DAYS)))


def turn_off(root: Path, server: Configured) -> str:
    """With the CLI's own switch, so that nothing is deleted. Returns the file that holds it."""
    file = {"claude": _claude_state(), "codex": server.file, "opencode": "opencode.json"}[server.cli]
    settings = load(root, file)
    if server.cli == "claude":
        mine = settings.setdefault("projects", {}).setdefault(str(root), {})
        mine.setdefault("disabledMcpServers", []).append(server.name)
    else:
        settings.setdefault(MCP_FILES[server.cli].key, {}).setdefault(server.name, {})["enabled"] = False
    apply(root, {file: render(root, file, settings)})
    return file
