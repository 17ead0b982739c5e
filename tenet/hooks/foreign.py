"""`python -m tenet.hooks.foreign EVENT`: a Codex or OpenCode author's hook, put in Claude Code's terms."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tenet.agents.hooking import call_hook, denial

_HEADER = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$", re.MULTILINE)

ToolCall = tuple[str, dict[str, Any]]


def patch_calls(patch: str) -> Iterator[ToolCall]:
    """What an `apply_patch` does, one file at a time."""
    _, *pieces = _HEADER.split(patch)
    updated = ""
    for action, typed, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path = typed.strip()
        if action == "Add File":
            content = "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith("+"))
            yield "Write", {"file_path": path, "content": content}
        elif action == "Delete File":
            yield "Bash", {"command": shlex.join(["rm", "--", path])}
        else:
            if action == "Move to":
                yield "Bash", {"command": shlex.join(["mv", "--", updated, path])}
            updated = path
            edits = [
                {"old_string": _side(hunk, "-"), "new_string": _side(hunk, "+")}
                for hunk in re.split(r"^@@.*$", body, flags=re.MULTILINE)
                if hunk.strip()
            ]
            yield "MultiEdit", {"file_path": path, "edits": edits}


def _side(hunk: str, mark: str) -> str:
    return "\n".join(line[1:] for line in hunk.split("\n") if line.startswith((" ", mark)))


def _calls(tool: str, given: dict[str, Any]) -> Iterator[ToolCall]:
    command = str(given.get("command"))
    if tool != "apply_patch":
        yield tool, given
    # Codex also applies a patch that is written as a shell command.
    if tool == "apply_patch" or (tool == "Bash" and re.search(r"\bapply_?patch\b", command)):
        yield from patch_calls(command)


def answer(event: str, payload: dict[str, Any]) -> dict[str, Any]:
    if event != "PreToolUse":
        return call_hook(event, payload)
    given = payload["tool_input"]
    cwd = str(Path(payload["cwd"], given.get("workdir") or ""))  # Codex has done this itself.
    for tool, tool_input in _calls(payload["tool_name"], given):
        said = call_hook(event, {**payload, "cwd": cwd, "tool_name": tool, "tool_input": tool_input})
        if denial(said):
            return said
    return {}


if __name__ == "__main__":
    if reply := answer(sys.argv[1], json.loads(sys.stdin.buffer.read())):
        print(json.dumps(reply))
