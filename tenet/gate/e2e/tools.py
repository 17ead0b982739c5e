"""A stdio MCP server with which a critic uses the running product: `tools URL BROWSER ARTIFACTS`."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from tenet.errors import TenetError
from tenet.gate.e2e.player import Player, StepFailed
from tenet.gate.e2e.visitor import Visit, Visitor
from tenet.records.scenario import METHODS, Step, compile_steps
from tenet.text import plain, shorten

PAGE_CHARACTERS = 12_000
T = TypeVar("T")

PERFORM = """Use the running product as a person would, then get the page as it stands. The steps are those \
of a scenario, and the session carries over between calls. Stops at the first step that fails.

Example: [{"open": "/"}, {"fill": {"Name": "Ada"}}, {"click": "Save"}, {"see": "Saved"}]

Actions: open (a path), click, double click, hover, check, uncheck (the words on the thing), fill, select \
({label: value}), press (a key), type, "reload", "back", viewport (phone, or 375x667), dialogs (accept or \
dismiss). Add "in" (words in the same row, card or form) or "nth" to choose among several.
Checks: see, url, title, checked, enabled, value ({label: value}); each also as "not see" and so on.
Requests: get, post, put, patch, delete (a path), with "body", "form" or "headers"; then status, json, \
output, header. A 4xx answer fails unless the step has that "status"."""


class Explorer:
    def __init__(self, visit: Visit, artifacts: Path) -> None:
        self._visitor, self._artifacts = Visitor(visit), artifacts
        self._player = Player(self._visitor, _refuse)
        self._earlier: list[Step] = []

    def perform(self, entries: list[Any]) -> str:
        try:
            script = compile_steps(entries, (), "steps", self._earlier)
            for step in script:
                if step.verb in ("run", "restart", "upload"):
                    _refuse(step)
        except TenetError as error:
            raise ToolError(f"{error} {error.hint}") from None
        self._player.notes.clear()
        try:
            self._player.play(script)
        except StepFailed as failure:
            failed = failure.step or script[-1]
            self._earlier += script[: script.index(failed) + 1] if failed in script else script
            lines = [f"Failed at {failed.place} (`{failed.words}`). {failure}"]
        else:
            self._earlier += script
            lines = ["Every step passed.", *self._player.notes]
            if (reply := self._player.reply) and any(step.verb in METHODS for step in script):
                lines.append(f"The last request answered {reply.code}:\n{shorten(reply.text, 4000)}")
        if any(step.in_browser for step in script):
            lines.append(self.read_page())
        return plain("\n".join(lines))

    def read_page(self) -> str:
        fault = self._rest()
        page = self._visitor.tab.describe(PAGE_CHARACTERS)
        return f"{fault}\n{page}".strip()

    def screenshot(self, whole_page: bool) -> list[str | Image]:
        fault = self._rest()
        self._artifacts.mkdir(parents=True, exist_ok=True)
        path = self._artifacts / f"explored-{len(list(self._artifacts.glob('explored-*'))) + 1:02}.png"
        page = self._visitor.tab.page
        # Models refuse a picture with a side over 8000 pixels.
        page.screenshot(path=path, full_page=whole_page, clip={"x": 0, "y": 0, "width": 4000, "height": 4000})
        return [Image(path=path), f"{fault}\nSaved as {path}".strip()]

    def _rest(self) -> str:
        """Open the entry point if nothing is open yet, and say what went wrong meanwhile."""
        try:
            if not self._visitor.browsing:
                self._earlier += compile_steps([{"open": "/"}], (), "steps")
                self._player.play(self._earlier[-1:])
            self._visitor.watch([])
        except StepFailed as failure:
            return str(failure)
        return ""


def _refuse(step: Step) -> NoReturn:
    raise TenetError(f"`{step.verb}` is not available here.", hint="Only the browser and requests are.")


def main(url: str, browser: str, artifacts: str) -> None:
    explorer = Explorer(Visit(url=url, browser=browser, timeout=5), Path(artifacts))
    server = MCPServer("browser", log_level="WARNING")
    thread = ThreadPoolExecutor(1)  # Playwright's objects belong to the thread that made them.

    async def call(function: Callable[..., T], *arguments: object) -> T:
        try:
            return await asyncio.wrap_future(thread.submit(function, *arguments))
        except ToolError:
            raise
        except Exception as error:  # The SDK would withhold the reason from the model.
            raise ToolError(f"The browser failed: {shorten(str(error), 1000)}") from error

    @server.tool(description=PERFORM, structured_output=False)
    async def perform(steps: list[dict[str, Any] | str]) -> str:
        return await call(explorer.perform, steps)

    @server.tool(structured_output=False)
    async def read_page() -> str:
        """The current page as an accessibility tree, with its address and console errors."""
        return await call(explorer.read_page)

    @server.tool(structured_output=False)
    async def screenshot(whole_page: bool = False) -> list[str | Image]:
        """A picture of the current page, for judging layout. Also saved, so that a finding can name it."""
        return await call(explorer.screenshot, whole_page)

    server.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
