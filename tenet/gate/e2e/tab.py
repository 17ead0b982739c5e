"""A fresh browser session: what goes wrong in it, whether it is at rest, and what it shows."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import ConsoleMessage, Dialog, Error, Frame, Page, Request, Response, WebError

from tenet.gate.e2e import browser, words
from tenet.gate.e2e.player import StepFailed
from tenet.gate.e2e.visitor import Visit
from tenet.text import one_line, plain, shorten

POLL_MS = 30
LOOK_MS = 10_000  # For one look at a page. Only a page that has frozen takes this long.
_TWO_FRAMES = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Tab:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.status = 0  # Of the page that the current action loaded.
        self.accepts_dialogs = True
        self.dialogs: list[str] = []  # Shown since the last action.
        self.console: deque[str] = deque(maxlen=15)
        self._requests: dict[Request, tuple[float, float]] = {}  # Open since when, and worth how long a wait.
        self._faults: list[str] = []
        self.context = browser.launched(visit.browser).context(visit.url)
        self.context.set_default_timeout(LOOK_MS)
        self.context.on("request", self._on_request)
        self.context.on("response", self._on_response)
        self.context.on("requestfinished", self._on_end)
        self.context.on("requestfailed", self._on_end)
        self.context.on("weberror", self._on_error)
        self.context.on("console", self._on_console)
        self.context.on("dialog", self._on_dialog)
        if visit.traced:
            self.context.tracing.start(snapshots=True)
        self.context.new_page()

    @property
    def page(self) -> Page:
        """The newest one, as a person follows a link into a new tab."""
        return self.context.pages[-1] if self.context.pages else self.context.new_page()

    @property
    def frames(self) -> list[Frame]:
        return [frame for frame in self.page.frames if frame.url or not frame.parent_frame]

    @property
    def address(self) -> str:
        return words.short(self.page.url, self.visit.url)

    def cookies(self) -> dict[str, str]:
        return {cookie["name"]: cookie["value"] for cookie in self.context.cookies()}

    def set_cookies(self, cookies: dict[str, str]) -> None:
        for name, value in cookies.items():
            with contextlib.suppress(Error):  # A browser ignores a cookie that is not well formed.
                self.context.add_cookies([{"name": name, "value": value, "url": self.visit.url}])

    def complain(self) -> None:
        """Raise what went wrong since this was last asked."""
        faults, self._faults = list(dict.fromkeys(self._faults)), []
        if faults:
            raise StepFailed("\n".join(faults[:5]))

    def polling(self, seconds: float) -> Iterator[float]:
        """Yields the time spent so far, last when it is `seconds` or more."""
        began = time.monotonic()
        while True:
            self.complain()
            yield (spent := time.monotonic() - began)
            if spent >= seconds:
                return
            with contextlib.suppress(Error):  # The page closed itself.
                self.page.wait_for_timeout(min(POLL_MS + spent * 50, 200))

    def loading(self, patience: float) -> bool:
        """A request that has been open for longer than `patience` is taken for a stream or a long poll."""
        now = time.monotonic()
        return any(now - since < min(patience, limit) for since, limit in self._requests.values())

    def busy(self) -> bool:
        return bool(self.page.locator(":root").evaluate("() => window.__tenetBusy?.()"))

    def settle(self, patience: float) -> None:
        """Let what an action started arrive and be drawn."""
        for _ in self.polling(patience):
            with contextlib.suppress(Error):  # A navigation took the page away.
                self.page.wait_for_function(_TWO_FRAMES, timeout=patience * 1000)
                if not self.loading(patience):
                    break
        self.complain()

    def describe(self, limit: int) -> str:
        try:
            outline = self.page.locator(":root").aria_snapshot(timeout=3000) or "(nothing)"
        except Error:
            outline = "(the page does not respond)"
        lines = [f"The page at {self.address} shows:", shorten(outline, limit)]
        lines += [f"A dialog said: {one_line(message)}" for message in self.dialogs[-3:]]
        lines += ["Console errors:", *self.console] if self.console else ["Console errors: none."]
        return plain("\n".join(lines))

    def close(self, folder: Path | None, failed: bool) -> tuple[str, str]:
        page, saved = self.describe(3000) if failed else "", []
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            picture = folder / ("failed.png" if failed else "passed.png")
            with contextlib.suppress(Error):
                self.page.screenshot(path=picture)
                saved.append(f"Screenshot: {picture}")
            if failed:
                with contextlib.suppress(Error):
                    self.context.tracing.stop(path=folder / "trace.zip")
                    saved.append(f"Trace (for `playwright show-trace`): {folder / 'trace.zip'}")
        self.context.close()
        return page, "\n".join(saved)

    def _named(self, request: Request) -> str:
        return one_line(f"{request.method} {words.short(request.url, self.visit.url)}")

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in ("eventsource", "media"):
            self._requests[request] = time.monotonic(), math.inf
        foreign = request.url.startswith("http") and not words.in_product(request.url, self.visit.url)
        if foreign and _loads_page(request):
            self._faults.append(f"It leads out of the product, to {one_line(request.url)}.")

    def _on_response(self, response: Response) -> None:
        request = response.request
        if _loads_page(request):
            self.status = response.status
            # The page that is left behind never reports the end of its requests.
            self._requests = {request: (time.monotonic(), math.inf)}
        elif request.resource_type == "fetch":  # Never finishes if the page does not read the body.
            self._requests[request] = time.monotonic(), 1
        if response.status < 400 or request.url.endswith("/favicon.ico"):
            return
        answer = f"{self._named(request)} answered {response.status}."
        ours = words.is_local(request.url)
        if response.status >= 500 and ours and "server errors" not in self.visit.allow:
            self._faults.append(answer)
        else:
            self.console.append(answer)

    def _on_end(self, request: Request) -> None:
        self._requests.pop(request, None)
        if request.failure and request.failure != "net::ERR_ABORTED":
            self.console.append(f"{self._named(request)} failed: {request.failure}.")

    def _on_error(self, event: WebError) -> None:
        error = event.error
        stack = "\n".join((error.stack or error.message).replace(self.visit.url, "").splitlines()[:6])
        said = f"The page threw an error: {stack[:1000]}"
        (self.console if "page errors" in self.visit.allow else self._faults).append(said)

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.console.append(one_line(message.text, 400))

    def _on_dialog(self, dialog: Dialog) -> None:
        self.dialogs.append(dialog.message)
        with contextlib.suppress(Error):
            if self.accepts_dialogs:
                dialog.accept(dialog.default_value)
            else:
                dialog.dismiss()


def _loads_page(request: Request) -> bool:
    try:
        return request.is_navigation_request() and not request.frame.parent_frame
    except Error:  # A new tab's first request comes before its frame.
        return True
