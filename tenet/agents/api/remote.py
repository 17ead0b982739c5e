"""A blocking client for MCP servers."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import ImageContent, TextContent

from tenet.agents.api.tools import MAX_RESULT, Refused
from tenet.text import shorten


class Remote:
    def __init__(self, name: str, portal: BlockingPortal, client: Client) -> None:
        self._prefix, self._portal, self._client = f"mcp__{name}__", portal, client
        self.tools: list[dict[str, Any]] = []  # As the Messages API takes them.
        cursor = None
        for _ in range(100):
            page = portal.call(partial(client.list_tools, cursor=cursor))
            self.tools += [
                {
                    "name": self._prefix + t.name,
                    "description": t.description or "",
                    "input_schema": t.input_schema,
                }
                for t in page.tools
            ]
            if not (cursor := page.next_cursor):
                break

    def call(self, tool: str, given: dict[str, Any]) -> list[dict[str, Any]]:
        try:
            result = self._portal.call(
                partial(
                    self._client.call_tool, tool.removeprefix(self._prefix), given, read_timeout_seconds=600
                )
            )
        except Exception as error:  # Whatever a server does wrong, the conversation can go on.
            raise Refused(f"The server failed: {error}") from error
        text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
        if result.is_error:
            raise Refused(shorten(text, MAX_RESULT))
        pictures = [
            {"type": "image", "source": {"type": "base64", "media_type": block.mime_type, "data": block.data}}
            for block in result.content
            if isinstance(block, ImageContent)
        ]
        return [{"type": "text", "text": shorten(text.strip(), MAX_RESULT) or "(no text)"}, *pictures]


@contextlib.contextmanager
def connect(
    name: str,
    command: Sequence[str],
    env: Mapping[str, str] = os.environ,
    cwd: Path | None = None,
    errors: TextIO = sys.stderr,
    seconds: float = 60,
) -> Iterator[Remote]:
    """The server ends with the block."""
    started = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(env), cwd=cwd)
    client = Client(stdio_client(started, errors), read_timeout_seconds=seconds)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Remote(name, portal, client)
