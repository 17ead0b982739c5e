"""An author's hooks pass each event to the runner, and its answer back. The runner decides everything."""

import os

from tenet.hooks.answers import Answer, context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RELAYED = ("SessionStart", "PostToolUse", "PostToolUseFailure", "Stop")


def handle(event: str, payload: "dict[str, Any]") -> Answer:
    if event == "PreToolUse":
        from tenet.hooks.guarding import guard_author

        return guard_author(payload)
    if event not in _RELAYED:
        return {}
    from tenet import wire

    request = {
        "verb": "hook",
        "conversation": os.environ.get("TENET_CONVERSATION"),
        "event": event,
        "source": payload.get("source"),
    }
    answer = wire.ask(os.environ.get("TENET_SOCKET", ""), request) or {}
    if "block" in answer:
        return {"decision": "block", "reason": answer["block"]}
    return context(event, str(answer["context"])) if "context" in answer else {}
