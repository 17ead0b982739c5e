"""MCP servers, as each CLI's settings describe them."""

from collections.abc import Mapping
from typing import Any

from tenet.records.config import Server

Entries = dict[str, dict[str, Any]]


def claude_servers(servers: Mapping[str, Server]) -> Entries:
    return {
        name: {"command": server.command[0], "args": list(server.command[1:])}
        | ({"env": {variable: f"${{{variable}}}" for variable in server.env}} if server.env else {})
        for name, server in servers.items()
    }


def codex_servers(servers: Mapping[str, Server]) -> Entries:
    return {
        name: {"command": server.command[0], "args": list(server.command[1:])}
        | ({"env_vars": list(server.env)} if server.env else {})
        for name, server in servers.items()
    }


def opencode_servers(servers: Mapping[str, Server]) -> Entries:
    """OpenCode hands a server its whole environment."""
    return {name: {"type": "local", "command": list(server.command)} for name, server in servers.items()}
