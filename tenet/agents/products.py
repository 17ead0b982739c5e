"""The agent CLIs that Tenet knows, and the versions that its tests drive."""

import os
import shutil
from dataclasses import dataclass


@dataclass(frozen=True)
class Product:
    title: str
    package: str  # On npm.
    tested: str


PRODUCTS = {
    "claude": Product("Claude Code", "@anthropic-ai/claude-code", "2.1.358"),
    "codex": Product("Codex", "@openai/codex", "0.177.4"),
    "opencode": Product("OpenCode", "opencode-ai", "1.19.5"),
}
KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")  # Either serves the `api` agent.


def installed() -> list[str]:
    """The built-in agents that could run here, in order of preference."""
    keyed = any(os.environ.get(name) for name in KEYS)
    return [name for name in PRODUCTS if shutil.which(name)] + ["api"] * keyed


def second_opinion(author: str) -> str:
    """An installed agent that is, or can use, another vendor's model."""
    others = ("claude", "api", "opencode") if author == "codex" else ("codex", "opencode", "claude")
    same = (author, "claude") if author == "api" else (author,)
    return next((name for name in others if name in installed() and name not in same), "")
