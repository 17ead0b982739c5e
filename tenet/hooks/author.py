"""An author's hooks pass each event to the runner, and its answer back. The runner decides everything."""

import json
import os
import sys

from tenet import wire

_RELAYED = ("SessionStart", "PostToolUse", "PostToolUseFailure", "Stop")


def relay(event: str) -> None:
    if event not in _RELAYED:
        return
    source = json.loads(sys.stdin.buffer.read() or "{}").get("source") if event == "SessionStart" else None
    request = {
        "verb": "hook",
        "conversation": os.environ.get("TENET_CONVERSATION"),
        "event": event,
        "source": source,
    }
    answer = wire.ask(os.environ.get("TENET_SOCKET", ""), request) or {}
    if "block" in answer:
        print(json.dumps({"decision": "block", "reason": answer["block"]}))
    elif "context" in answer:
        print(
            json.dumps(
                {"hookSpecificOutput": {"hookEventName": event, "additionalContext": answer["context"]}}
            )
        )
