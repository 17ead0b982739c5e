"""Tenet's own commands, and ways for an agent to type in the user's name."""

import re

from tenet.guard import typed
from tenet.guard.call import Call, options
from tenet.guard.denial import Stop, self_authorisation
from tenet.guard.programs import each
from tenet.guard.world import UNKNOWN, World

_DRIVING = (
    "retry",
    "cancel",
    "steer",
    "land",
    "run",
    "pause",
    "resume",
    "pr",
    "clean",
    "init",
    "new",
    "ask",
    "merge",
    "checkpoint",
)
_AUTHORISES = re.compile(r"(?im)(^|tenet\s+|[\"':])[ \t/]*authori[sz]e\s+\S+[ \t.]*($|[\"'])")


def check_prompt(text: str) -> None:
    if _AUTHORISES.search(text) or any(map(typed.codes, text.splitlines())):
        raise self_authorisation("this would type an authorisation in the user's name")


def check_verb(world: World, verb: str) -> None:
    if verb in ("authorize", "authorise") or UNKNOWN in verb:
        raise self_authorisation("an agent would approve its own action")
    if verb in ("hook", "hooks"):
        raise self_authorisation("an agent would feed Tenet's hook, which takes its input as the user's")
    if verb == "uninstall":
        raise Stop(
            "tenet-hooks",
            "Tenet's hooks would be removed, and the guard with them.",
            "Leave that to the user.",
        )
    if world.worktree and verb in _DRIVING:
        raise Stop(
            "author-tenet",
            f"tenet {verb} would let a job steer the run that judges it.",
            "Put your question or request in the file that $TENET_OUTBOX names.",
        )


def tenet(call: Call) -> str:
    verb = "hook" if call.name == "tenet-hook" else "".join(options(call.args, "-C").operands[:1])
    check_verb(call.shell.world, verb)
    action = "".join(options(call.args, "-C").operands[1:2])
    if verb == "worker" and (action == "install" or UNKNOWN in action):
        raise Stop(
            "worker-install",
            "A script would run unattended, as the user, without their say.",
            "Ask the user to read it and run `tenet worker install NAME` in a terminal of their own.",
            authorisable=False,
        )
    if verb in ("land", "pr") and any(arg.startswith("--confirm") for arg in call.args):
        raise self_authorisation("an agent would confirm deleted files or CI changes in the user's name")
    return UNKNOWN


def agent(call: Call) -> str:
    check_prompt("\n".join([*call.args, call.stdin]))
    if any("disableAllHooks" in arg for arg in options(call.args, "--settings").values("--settings")):
        raise Stop("tenet-hooks", "That agent would run without Tenet's guard.", "Leave its hooks on.")
    return UNKNOWN


def terminal(call: Call) -> str:
    found = options(call.args, "-t -s -n -c -S -L -X -x -y")
    words = [word for word in found.operands if word not in ("Enter", "C-m")]
    verb, text = found.value("-X") or "".join(words[:1]), " ".join(words[not found.has("-X") :])
    if verb.startswith(("send", "new", "split", "stuff", "set-buffer")):
        check_prompt(text)
        inner = call.shell.child()
        inner.in_script = True  # It may be prose for some other program.
        inner.run(text)
    return UNKNOWN


MODELS = {
    **each("tenet tenet-hook tenet-harness", tenet),
    **each("claude codex opencode", agent),
    **each("tmux screen", terminal),
}
