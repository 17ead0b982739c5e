"""When each CLI last called an MCP server, from the conversations that it keeps on this machine."""

import contextlib
import os
import re
import sqlite3
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path

from tenet.agents.codex_settings import codex_home
from tenet.errors import TenetError

_CALL = re.compile(rb'"(?:name|namespace)": ?"mcp__([\w-]+)"')
_MOMENT = re.compile(rb'"timestamp": ?"(\d{4}-[\d-]+T[\d:.]+Z)"')


def last_uses(cli: str, servers: Collection[str], since: float) -> dict[str, float]:
    if cli == "opencode":
        calls, joint = _opencode_calls(since), "_"
    else:
        claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        folder = claude / "projects" if cli == "claude" else codex_home() / "sessions"
        calls, joint = _transcript_calls(folder, since), "__"
    uses: dict[str, float] = {}
    for tool, moment in calls:
        for server in servers:
            if moment >= since and _plain(tool + joint).startswith(_plain(server + joint)):
                uses[server] = max(moment, uses.get(server, 0))
    return uses


def _plain(name: str) -> str:
    """The CLIs differ in which characters of a server's name they replace."""
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _transcript_calls(folder: Path, since: float) -> Iterable[tuple[str, float]]:
    for path in folder.rglob("*.jsonl"):
        with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
            for line in file if path.stat().st_mtime >= since else ():
                called = b'"mcp__' in line and (b'"tool_use"' in line or b'"function_call"' in line)
                if called and (moment := _MOMENT.search(line)):
                    seconds = datetime.fromisoformat(moment[1].decode()).timestamp()
                    yield from ((tool.decode(), seconds) for tool in _CALL.findall(line))


def _opencode_calls(since: float) -> Iterable[tuple[str, float]]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")
    query = (
        "SELECT json_extract(data, '$.tool') AS tool, max(time_created) / 1000.0 FROM part "
        "WHERE time_created >= ? AND tool IS NOT NULL GROUP BY tool"
    )
    for path in data.glob("opencode*.db"):
        with contextlib.closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            try:
                yield from database.execute(query, [since * 1000])
            except sqlite3.Error as error:  # Unknown use must not pass for no use.
                raise TenetError(
                    f"{path}: OpenCode's history cannot be read: {error}.",
                    hint="Close OpenCode and try again, or check its version with `tenet doctor`.",
                ) from None
