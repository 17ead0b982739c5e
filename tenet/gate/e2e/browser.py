"""One Chromium for this process, which loads no page from outside the product."""

import contextlib
import functools
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserContext, Error, sync_playwright

from tenet.gate.e2e import words

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@functools.cache
def script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8").strip().removesuffix(";")


class Chromium:
    def __init__(self, executable: str) -> None:
        self._product = ""
        playwright = sync_playwright().start()
        playwright.selectors.register("around", script("around"))
        try:
            self._browser = playwright.chromium.launch(executable_path=executable, args=FLAGS)
        except Error:
            playwright.stop()
            raise
        # Playwright's own routes are not asked about redirects; the browser's Fetch domain is.
        self._gate = self._browser.new_browser_cdp_session()
        self._gate.on("Fetch.requestPaused", self._admit)
        self._gate.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def context(self, product: str) -> BrowserContext:
        """Has no cookies, storage or cache."""
        self._product = product
        context = self._browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-US")
        context.add_init_script(script("activity"))
        return context

    def _admit(self, paused: dict[str, Any]) -> None:
        request = {"requestId": paused["requestId"]}
        with contextlib.suppress(Error):  # The page may have moved on.
            if words.in_product(paused["request"]["url"], self._product):
                self._gate.send("Fetch.continueRequest", request)
            else:
                self._gate.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})


launched = functools.cache(Chromium)

if __name__ == "__main__":
    with sync_playwright() as started:
        print(started.chromium.executable_path)
