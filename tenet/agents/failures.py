"""Sorting what a provider said into Tenet's kinds of trouble."""

import re
from datetime import UTC, datetime

from tenet.agents.adapter import Trouble, TroubleKind
from tenet.text import shorten

_RESET = re.compile(r"regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC")
# The first match counts. Codex gives no status code for several of these.
_WORDS: dict[TroubleKind, str] = {
    "overflow": r"prompt is too long|ran out of room|context.(window|length)|exceeds the maximum length"
    r"|no rollout found|session not found",
    "access": r"credit balance|quota exceeded|insufficient.quota|status:? 40[1-4]"
    r"|missing environment variable"
    r"|api.key|not logged in|log ?in again|sign in again|model.{0,60}(not found|not supported|does not exist)"
    r"|unexpected argument|unknown feature|error loading config",
    "limit": r"usage limit|rate.limit|too many requests|status:? 429",
    "outage": r"high demand|overloaded|at capacity|status:? 5\d\d|stream (disconnected|closed)|timed out"
    r"|connection (failed|error|reset)|cannot connect|internal server error|service unavailable",
}
_STATUSES: dict[int, TroubleKind] = {
    **dict.fromkeys((401, 402, 403, 404), "access"),
    **dict.fromkeys((408, *range(500, 600)), "outage"),
    413: "overflow",
}


def regained(said: str) -> float | None:
    """When one of Anthropic's usage limits ends."""
    reset = _RESET.search(said)
    return datetime.fromisoformat(f"{reset[1]}T{reset[2]}").replace(tzinfo=UTC).timestamp() if reset else None


def sort(said: str, status: int = 0, until: float | None = None, otherwise: TroubleKind = "crash") -> Trouble:
    detail = shorten(said.strip(), 2000)
    worded = next((kind for kind, words in _WORDS.items() if re.search(words, detail, re.I)), None)
    if status == 429 and "quota" not in detail.lower():  # A spent quota is a 429 that no wait mends.
        worded = "limit"
    return Trouble(_STATUSES.get(status) or worded or otherwise, detail, regained(detail) or until)


def dead_server(name: str) -> Trouble:
    what = "its browser tools" if name == "browser" else f"the MCP server `{name}`"
    return Trouble("crash", f"could not start {what}")
