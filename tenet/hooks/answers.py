"""Answers in the shapes that Claude Code reads."""

Answer = dict[str, object]


def context(event: str, text: str) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def decision(verdict: str, reason: str) -> Answer:
    fields = {"permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}
