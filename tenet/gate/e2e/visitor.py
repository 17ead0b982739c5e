"""One user's visit to the product: requests, and a browser tab once a step needs one."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tenet.gate.e2e import api
from tenet.gate.e2e.player import Reply
from tenet.records.document import Value
from tenet.records.scenario import METHODS, Step

if TYPE_CHECKING:
    from tenet.gate.e2e.tab import Tab


class Visit(Value, frozen=True, kw_only=True):
    url: str
    browser: str
    timeout: float = 10
    allow: tuple[str, ...] = ()
    files: str = ""  # The folder from which files may be uploaded.
    traced: bool = False


class Visitor:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self._cookies: dict[str, str] = {}

    @functools.cached_property
    def tab(self) -> "Tab":
        from tenet.gate.e2e.tab import Tab

        tab = Tab(self.visit)
        tab.set_cookies(self._cookies)
        return tab

    @property
    def browsing(self) -> bool:
        return "tab" in vars(self)

    def act(self, step: Step) -> Reply:
        if step.verb not in METHODS:
            from tenet.gate.e2e import actions

            return actions.act(self.tab, step)
        before = self.tab.cookies() if self.browsing else self._cookies
        self._cookies = dict(before)
        reply = api.request(step, self.visit.url, self._cookies, step.timeout or self.visit.timeout)
        if self.browsing:
            self.tab.set_cookies(dict(self._cookies.items() - before.items()))
        return reply

    def watch(self, checks: Sequence[Step]) -> None:
        if checks or self.browsing:
            from tenet.gate.e2e import looking

            looking.watch(self.tab, checks)

    def leave(self, folder: Path | None, failed: bool) -> tuple[str, str]:
        """End the visit. Returns what the page showed, and where the pictures of it are."""
        return self.tab.close(folder, failed) if self.browsing else ("", "")
