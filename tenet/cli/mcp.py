"""`tenet mcp serve`, `audit` and `exec`."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from tenet.errors import TenetError, suggest
from tenet.git.repo import Repo
from tenet.text import count, one_line

if TYPE_CHECKING:
    from tenet.install.mcp_audit import Row


@click.group()
def mcp() -> None:
    """Serve Tenet over MCP, or audit other MCP servers."""


@mcp.command()
def serve() -> None:
    """Let a conversation check, start, watch and steer runs. Speaks MCP on standard input and output."""
    from tenet.views.mcp import serve

    serve()


@mcp.command("exec")
@click.argument("name")
def execute(name: str) -> None:
    """Become the server NAME of .tenet/config.md. `tenet sync` registers servers this way."""
    from tenet.agents.routing import Agents
    from tenet.records.config import CONFIG_PATH
    from tenet.records.settings import read_settings

    root = Repo(Path.cwd()).root
    config = read_settings(root).config
    config.require_servers((name,), CONFIG_PATH)
    command = Agents(config, root).server(name).command
    os.execvp(command[0], command)


@mcp.command()
@click.option("--off", "names", multiple=True, metavar="NAME", help="Turn this server off. May be repeated.")
@click.option("--off-idle", is_flag=True, help="Turn off every server that has been idle for --days.")
@click.option("--days", type=click.IntRange(1, 3650), default=30, show_default=True, metavar="N")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def audit(names: tuple[str, ...], off_idle: bool, days: int, as_json: bool) -> None:
    """Show each MCP server of Claude Code, Codex and OpenCode: its tools, their cost and its last use.

    Each enabled local server is started for a moment, to list its tools.
    """
    from tenet.install import mcp_audit

    root = Repo(Path.cwd()).root
    if names or off_idle:
        if as_json:
            raise click.UsageError("--json cannot go with --off or --off-idle.")
        _turn_off(root, names, days if off_idle else 0)
        return
    rows = mcp_audit.audit(root)
    if as_json:
        click.echo(msgspec.json.encode(rows))
    elif not rows:
        click.echo("No MCP server is configured for Claude Code, Codex or OpenCode here.")
    else:
        _print(rows, mcp_audit.HISTORY_DAYS)


def _turn_off(root: Path, names: tuple[str, ...], idle_days: int) -> None:
    from tenet.install import mcp_audit

    servers = list(mcp_audit.configured(root))
    known = {server.name for server in servers}
    for name in set(names) - known:
        raise TenetError(f"There is no MCP server `{name}`.", hint=suggest(name, known))
    uses = mcp_audit.last_uses(servers, idle_days) if idle_days else [None] * len(servers)
    chosen = [
        server
        for server, used in zip(servers, uses, strict=True)
        if server.enabled and (server.name in names or (idle_days and not used and server.name != "tenet"))
    ]
    for server in chosen:
        click.echo(
            one_line(f"Turned off {server.name} for {server.cli}, in {mcp_audit.turn_off(root, server)}.")
        )
    if not chosen:
        click.echo("There was nothing to turn off.")


def _print(rows: list["Row"], days: int) -> None:
    lines = [("CLI", "SERVER", "TOKENS", "LAST USED", "TOOLS")]
    for row in rows:
        used = (
            time.strftime("%Y-%m-%d", time.localtime(row.last_used))
            if row.last_used
            else f"not in {days} days"
        )
        tools = f"{len(row.tools)}: {one_line(', '.join(row.tools), 60)}"
        tokens = "" if row.tokens is None else f"{row.tokens:,}"
        lines.append(
            (row.cli, one_line(row.name, 40), tokens, used, row.problem or (tools if row.enabled else "off"))
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
    click.echo()
    for cli in dict.fromkeys(row.cli for row in rows):
        tokens_of = sum(row.tokens or 0 for row in rows if row.cli == cli)
        click.echo(
            f"{cli}: about {count(tokens_of, 'token')} of tool descriptions in each call to the model."
        )
    click.echo("Turn servers off with `tenet mcp audit --off NAME`, or `--off-idle`.")
