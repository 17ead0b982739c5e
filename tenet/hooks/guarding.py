"""PreToolUse: asks the guard about a tool call."""

import json
import os
import sys

from tenet.guard import judge


def guard_author() -> None:
    call = json.loads(sys.stdin.buffer.read())
    checkout, worktree = os.environ["TENET_CHECKOUT"], os.environ["TENET_WORKTREE"]
    if denial := judge(call["tool_name"], call["tool_input"], call["cwd"], checkout, author_of=worktree):
        reason = f"Tenet's guard stopped this. {denial.loss} {denial.safer}"
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}))
