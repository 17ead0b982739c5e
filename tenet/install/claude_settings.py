"""Tenet's entries in `.claude/settings.json`. Everything else in that file is the user's.

Codex keeps its hooks in the same form.
"""

import json
import re
from pathlib import Path
from typing import Any

from tenet.errors import TenetError
from tenet.places import shipped
from tenet.records import document

PATH = ".claude/settings.json"

Settings = dict[str, Any]


def read(root: Path, name: str = PATH) -> Settings:
    path = root / name
    text = document.decode(document.read_bytes(path), name) if path.exists() else ""
    try:
        settings = json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        raise TenetError(
            f"{name}:{error.lineno}: not valid JSON: {error.msg}. It was left alone.",
            hint="Mend it (JSON allows no comments or trailing commas), then try again.",
        ) from None
    if not _is_well_formed(settings):
        raise TenetError(
            f"{name}: `hooks` is not in the form that the CLI reads. It was left alone.",
            hint="`claude doctor` names the fault. " * (name == PATH) + "Mend it, then try again.",
        )
    return dict(settings)


def _is_well_formed(settings: Any) -> bool:
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        return False
    return all(
        isinstance(groups, list)
        and all(isinstance(group, dict) and isinstance(group.get("hooks"), list) for group in groups)
        and all(isinstance(hook, dict) for group in groups for hook in group["hooks"])
        for groups in settings.get("hooks", {}).values()
    )


def render(root: Path, settings: Settings, name: str = PATH) -> bytes:
    """With the file's own indentation."""
    before = (root / name).read_bytes() if (root / name).exists() else b""
    indent = re.search(rb'\n([ \t]+)"', before)
    return (
        json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    ).encode()


def is_ours(hook: dict[str, Any]) -> bool:
    return bool(
        re.search(r"\bexec tenet hook \w+$|; tenet hook \w+ --cli=codex\b", str(hook.get("command", "")))
    )


def without_tenet(settings: Settings) -> Settings:
    events = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = [
            {**group, "hooks": theirs}
            for group in groups
            if (theirs := [hook for hook in group["hooks"] if not is_ours(hook)]) or not group["hooks"]
        ]
        if kept or not groups:
            events[event] = kept
    if events or not settings.get("hooks"):
        return {**settings, "hooks": events} if "hooks" in settings else settings
    return {key: value for key, value in settings.items() if key != "hooks"}


def with_tenet(settings: Settings, cli: str = "claude-code") -> Settings:
    """Unchanged if Tenet's hooks are already there as they should be, wherever the user has moved them."""
    ours = json.loads(shipped(f"hooks/{cli}.json").read_text())["hooks"]
    present = settings.get("hooks", {})
    if all(group in present.get(event, ()) for event, groups in ours.items() for group in groups):
        return settings
    theirs = without_tenet(settings).get("hooks", {})
    return {**settings, "hooks": theirs | {event: [*theirs.get(event, ()), *ours[event]] for event in ours}}
