"""The agent CLIs that Tenet knows, and the versions that its tests drive."""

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
