"""PreToolUse: asks the guard about a tool call, and looks for the user's authorisation."""

import os

from tenet.guard import Denial, judge
from tenet.hooks.answers import Answer, decision

TYPE_CHECKING = False  # Importing `typing` would cost more than judging an everyday call.
if TYPE_CHECKING:
    from typing import Any

    from tenet.guard.authorisations import Request
    from tenet.guard.world import Made

# A job is never parked for these: an author may not do them at all, or need only say them more plainly.
_NEVER_PARKS = ("author-", "outside-worktree", "tenet-", "git-internals", "too-complex", "unreadable")


def _stopped(denial: Denial, then: str = "") -> Answer:
    return decision("deny", f"Tenet's guard stopped this. {denial.loss} {denial.safer} {then}".strip())


def _judged(call: "dict[str, Any]", checkout: str, **context: "Any") -> Denial | None:
    """For a call with several `parts`, such as a patch, the user is told of every loss at once."""
    parts = call.get("parts", [(call["tool_name"], call["tool_input"])])
    found = [d for tool, given in parts if (d := judge(tool, given, call["cwd"], checkout, **context))]
    if len(found) < 2:
        return found[0] if found else None
    from tenet.guard.full import combined

    return combined(found)


def _attempt(call: "dict[str, Any]", checkout: str, denial: Denial, asker: str, runner: str) -> "Request":
    from tenet.guard.authorisations import Authorisations, describe

    action = describe(asker, call["cwd"], call["tool_name"], call["tool_input"], denial.loss, runner)
    return Authorisations(checkout).attempt(action)


def _relayed(call: "dict[str, Any]", denial: Denial) -> "dict[str, object] | None":
    """On a cluster's node, since the authorisations are with the runner."""
    from tenet import wire
    from tenet.guard.authorisations import describe

    action = describe("", call["cwd"], call["tool_name"], call["tool_input"], denial.loss)._asdict()
    hook = {"verb": "hook", "event": "Denied", "conversation": os.environ["TENET_CONVERSATION"]}
    return wire.ask(os.environ["TENET_SOCKET"], action | hook)


def guard_conversation(call: "dict[str, Any]", checkout: str, made: "Made") -> tuple[bool, Answer]:
    """Whether the call may go ahead, and the answer."""
    denial = _judged(call, checkout, made=made)
    if denial is None:
        return True, {}
    if not denial.authorisable:
        return False, _stopped(denial)
    request = _attempt(call, checkout, denial, str(call.get("session_id", "")), "")
    if request.granted and "cli" in call:  # Their hooks can only deny.
        return True, {}
    if request.granted:
        return True, decision("allow", f"The user authorised this once, with the code {request.code}.")
    then = (
        f"If it must be done, tell the user why and ask them to type: authorize {request.code}\n"
        "Then repeat exactly this call. Do not get the same result another way."
    )
    # The user reads the action in Tenet's words, and not only in the model's.
    shown = f"Tenet stopped `{request.action.shown}`. {denial.loss} To allow it once, type: authorize"
    return False, _stopped(denial, then) | {"systemMessage": f"{shown} {request.code}"}


def guard_author(call: "dict[str, Any]") -> Answer:
    env = os.environ
    checkout, worktree = env["TENET_CHECKOUT"], env["TENET_WORKTREE"]
    denial = _judged(call, checkout, author_of=worktree)
    if denial is None:
        return {}
    if not denial.authorisable or denial.rule.startswith(_NEVER_PARKS):
        return _stopped(denial)
    if "TENET_NODE" in env:
        if not (answer := _relayed(call, denial)):
            return _stopped(denial)
        granted, code = "granted" in answer, answer.get("code")
    else:
        asker = f"{env['TENET_RUN']}/{env['TENET_JOB']}"
        request = _attempt(call, checkout, denial, asker, env["TENET_SOCKET"])
        granted, code = request.granted, request.code
    if granted:
        return {}
    return _stopped(
        denial,
        f"Only the user can allow it, with `tenet authorize {code}`. Do what does not depend on it "
        "and finish: the job is then parked until they answer. If the job turns out not to need it, put "
        f"`withdraw: {code}` in your outbox's frontmatter. Do not get the same result another way.",
    )
