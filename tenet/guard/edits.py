"""The file-editing tools."""

import os
from typing import Any

from tenet.guard import files, paths
from tenet.guard.denial import Stop
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN


def judge(shell: Shell, tool: str, given: dict[str, Any]) -> None:
    word = os.path.expanduser(
        str(given.get("file_path") or given.get("notebook_path") or "").replace("\0", "")
    )
    world, path = shell.world, shell.resolve(word)
    for form in (path, shell.resolve(word, follow=False)):
        files.guard_role(world, form, but="settings")
        if paths.role(form, world.root, []) == "settings" and not world.is_temp(form):
            before = world.read(path) if os.path.exists(path) else "{}"
            _keeps_hooks(world.show(form), before, _after(before, tool, given))
            return
    content = given.get("content")
    if tool == "Write" and not (isinstance(content, str) and content.strip() and not paths.is_secret(path)):
        files.replace(shell, path, str(content or ""))


def _after(text: str, tool: str, given: dict[str, Any]) -> str:
    if tool == "Write":
        return str(given.get("content"))
    edits = given.get("edits")
    for edit in edits if isinstance(edits, list) else [given]:
        if not isinstance(edit, dict) or (old := str(edit.get("old_string"))) not in text:
            return UNKNOWN  # Claude Code matches more loosely than this, so the edit may still apply.
        text = text.replace(old, str(edit.get("new_string")), -1 if edit.get("replace_all") else 1)
    return text


def _keeps_hooks(name: str, before: str, after: str) -> None:
    old, new = _settings(before) or ({}, []), _settings(after)
    if new is None:
        fault = "would not be valid settings, and Claude Code then drops the whole file"
    elif new[0].get("disableAllHooks") and not old[0].get("disableAllHooks"):
        fault = "would turn off all hooks"
    elif any(hook not in new[1] for hook in old[1]):
        fault = "would lose or change one of Tenet's hooks"
    elif any(
        key.startswith("TENET_") and value != old[0].get("env", {}).get(key)
        for key, value in new[0].get("env", {}).items()
    ):
        fault = "would change the variables that Tenet's hooks go by"
    else:
        return
    raise Stop("tenet-hooks", f"{name} {fault}, and the guard with it.", "Leave Tenet's entries as they are.")


def _settings(text: str) -> tuple[dict[str, Any], list[object]] | None:
    """The settings and Tenet's hooks among them, or None if Claude Code would reject their shape."""
    import json

    try:
        settings = json.loads(text)
        hooks = [
            (event, group.get("matcher"), hook)
            for event, groups in settings.get("hooks", {}).items()
            for group in groups
            for hook in group["hooks"]
        ]
        timed = all(isinstance(hook.get("timeout", 1), int | float) for _, _, hook in hooks)
        if not (timed and isinstance(settings.get("env", {}), dict)):
            return None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    return settings, [entry for entry in hooks if "tenet" in str(entry[2])]
