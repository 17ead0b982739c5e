"""Reading and rewriting the CLIs' settings files, which are mostly the user's."""

import json
import re
from pathlib import Path
from typing import Any

import tomlkit

from tenet.errors import TenetError
from tenet.install import claude_settings
from tenet.records import document


def load(root: Path, name: str) -> dict[str, Any]:
    """`name` may be absolute. A TOML file keeps its comments and layout when it is rendered again."""
    text = document.decode((root / name).read_bytes(), name) if (root / name).exists() else ""
    try:
        found = tomlkit.parse(text) if name.endswith(".toml") else json.loads(text.strip() or "{}")
    except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        way = ", or rename it to opencode.jsonc if it has comments" * name.endswith("opencode.json")
        raise TenetError(
            f"{name}: {error}. It was left alone.", hint=f"Mend it{way}, then try again."
        ) from None
    return table({"": found}, "", name)


def table(parent: dict[str, Any], key: str, source: object) -> dict[str, Any]:
    """What is under a key. It is empty, and not part of `parent`, if there is nothing."""
    if not isinstance(found := parent.get(key, {}), dict):
        what = f"`{key}`" if key else "it"
        raise TenetError(f"{source}: {what} is not a table of settings.", hint="Mend it, then try again.")
    return found


def render(root: Path, name: str, settings: dict[str, Any]) -> bytes:
    if name.endswith(".toml"):
        # A removed table leaves behind the blank line that stood before it.
        return re.sub(r"(\r?\n)\s*\Z", r"\1", tomlkit.dumps(settings)).encode()
    return claude_settings.render(root, settings, name)
