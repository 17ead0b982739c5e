"""Calling an author's hooks as Claude Code would, for the agents that do not."""

import json
import os
import subprocess
import sys
from typing import Any


def call_hook(event: str, payload: dict[str, Any]) -> dict[str, Any]:
    """The hook's answer. A guard that fails, in any way, has denied the call."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "tenet", "hook", event, "--author"],
        input=json.dumps({**payload, "hook_event_name": event}).encode(),
        capture_output=True,
        env={**os.environ, "TENET_HOOK": "1"},
    )
    try:
        if done.returncode == 0:
            return dict(json.loads(done.stdout.strip() or "{}"))
    except (ValueError, TypeError):
        pass
    if event != "PreToolUse":
        return {}
    reason = f"Tenet's guard failed, so this was not run. {done.stderr.decode(errors='replace')[-500:]}"
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason.strip()}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


def denial(answer: dict[str, Any]) -> str:
    said = answer.get("hookSpecificOutput", {})
    if said.get("permissionDecision", "allow") == "allow":
        return ""
    return str(said.get("permissionDecisionReason") or "Tenet's guard stopped this.")


def context(answer: dict[str, Any]) -> str:
    return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))
