"""Hooks in the user's own conversations. Git and the gate are loaded only when files have changed."""

import os

from tenet.hooks.answers import Answer, context
from tenet.memory import triggers
from tenet.sessions.trail import Trail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WORKER_EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PostToolUse": "post-tool-use",
    "Stop": "stop",
}


def handle(event: str, payload: "dict[str, Any]") -> Answer:
    project = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or payload.get("cwd") or ".")
    root = project
    while root != "/" and not os.path.exists(f"{root}/.git"):
        root = os.path.dirname(root)
    root = project if root == "/" else root
    trail = None if "cli" in payload else Trail.of(root, str(payload.get("session_id") or ""))
    if event == "PreToolUse":
        return _before_tool(payload, root, trail)
    if event in _WORKER_EVENTS:
        triggers.announce(root, _WORKER_EVENTS[event], {"hook": payload})
    if event == "SessionStart":
        return _session_start(root)
    if event == "UserPromptSubmit":
        return _prompt(str(payload.get("prompt") or ""), root, trail)
    if trail and event in ("PostToolUse", "PostToolUseFailure"):
        if trail.after(payload, failed=event != "PostToolUse") and not trail.has("open"):
            from tenet.sessions import turn

            return turn.first_edit(trail)
    elif trail and event == "Stop" and trail.is_due():
        from tenet.sessions import turn

        return turn.stop(trail, str(payload.get("last_assistant_message") or ""))
    return {}


def _before_tool(call: "dict[str, Any]", root: str, trail: Trail | None) -> Answer:
    from tenet.hooks.guarding import guard_conversation

    call.setdefault("cwd", root)
    allowed, answer = guard_conversation(call, root, trail.made if trail else None)
    if allowed and trail:
        try:
            trail.before(call)
        except OSError as error:  # A full disk must not stop the command that would free it.
            return answer | {"systemMessage": f"Tenet will not commit what this call changes: {error}"}
    return answer


def _session_start(root: str) -> Answer:
    """Gives the conversation its STATE.md, at its start and again after compaction."""
    from pathlib import Path

    from tenet.engine import standing
    from tenet.memory import state

    squad = os.path.basename(os.environ.get("TENET_SQUAD", ""))
    text = state.told(state.texts(Path(root), squad), squad, standing.news(Path(root)))
    return context("SessionStart", text) if text else {}


def _prompt(prompt: str, root: str, trail: Trail | None) -> Answer:
    from tenet.guard import typed
    from tenet.memory import reminder

    codes = typed.codes(prompt)
    if trail:
        trail.heard("" if codes else prompt)
    said = _authorise(codes, prompt, root) if codes or "authori" in prompt.lower() else ""
    notes = "" if codes else reminder.for_prompt(root, prompt)
    text = "\n\n".join(filter(None, [said and f"Tenet: {said}", notes]))
    return context("UserPromptSubmit", text) | ({"systemMessage": said} if said else {}) if text else {}


def _authorise(codes: list[str], prompt: str, root: str) -> str:
    from tenet.errors import TenetError
    from tenet.guard.authorisations import Authorisations, confirmation

    book, lines = Authorisations(root), []
    for code in codes:
        try:
            request = book.grant(code, "typed in a conversation")
            lines.append(confirmation(request) + " Repeat exactly that call." * (not request.action.runner))
        except TenetError as error:
            lines.append(f"Nothing was authorised. {error} {error.hint}")
    if not codes and any(not known.granted and known.code in prompt.upper() for known in book.all()):
        lines.append("Nothing was authorised: `authorize CODE` must stand alone on the first line.")
    return "\n".join(lines)
