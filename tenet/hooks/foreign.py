"""What Codex and OpenCode tell their hooks, put in Claude Code's terms."""

import os
import re
import shlex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    ToolCall = tuple[str, dict[str, Any]]

_HEADER = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$"


def patch_calls(patch: str) -> "Iterator[ToolCall]":
    """What an `apply_patch` does, one file at a time."""
    _, *pieces = re.split(_HEADER, patch)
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


def _from_opencode(tool: str, given: "dict[str, Any]", servers: list[str]) -> "ToolCall":
    if tool == "apply_patch":
        return tool, {"command": given.get("patchText")}
    for server in servers:
        if tool.startswith(prefix := re.sub(r"[^\w-]", "_", server) + "_"):
            return f"mcp__{server}__{tool.removeprefix(prefix)}", given
    return tool.capitalize(), {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in given.items()}


def translated(cli: str, event: str, payload: "dict[str, Any]") -> "dict[str, Any]":
    """A call that does several things lists them as `parts`. It is still authorised as a whole."""
    os.environ["CLAUDE_PROJECT_DIR"] = os.getcwd()  # A hook starts where the conversation did.
    payload = {**payload, "cli": cli}
    if event == "UserPromptSubmit" and payload.get("agent_id"):
        payload["prompt"] = ""  # A subagent's prompt is the model's, and authorises nothing.
    if event != "PreToolUse":
        return payload
    tool, given = payload["tool_name"], payload["tool_input"]
    if cli == "opencode":
        tool, given = _from_opencode(tool, given, payload.get("servers", []))
        if tool == "Bash":  # Codex has done this itself.
            payload["cwd"] = os.path.join(payload["cwd"], given.get("workdir") or "")
    command = str(given.get("command")) if tool in ("Bash", "apply_patch") else ""
    parts = [(tool, given)] * (tool != "apply_patch")
    # Codex also applies a patch that is written as a shell command.
    if tool == "apply_patch" or "apply_patch" in command or "applypatch" in command:
        parts += patch_calls(command)
    return {**payload, "tool_name": tool, "tool_input": given, "parts": parts}
