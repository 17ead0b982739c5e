"""Ending processes. A caller may end what this command started, and an author what its own run started."""

import contextlib
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tenet.guard.call import Call, options
from tenet.guard.denial import Stop
from tenet.guard.programs import each
from tenet.guard.programs.printers import lines
from tenet.guard.world import OWN_PROCESS, UNKNOWN

if TYPE_CHECKING:
    import psutil

MARK = "TENET_PROCESS"  # As in agents/keeper.py, which is too heavy to import here.
_NO_SIGNAL = re.compile(r"(^| )(-0|-l|-L|--list|(-s|-n|--signal)[ =]?0)( |$)")


def _end(call: Call, targets: list[str], described: str) -> str:
    world = call.shell.world
    for target in targets if call.shell.place != "throwaway" else ():
        if target.startswith("%") and (world.has_jobs or world.worktree or call.shell.in_script):
            continue
        if call.shell.in_script and UNKNOWN in target and call.name == "kill":
            continue
        if world.worktree and call.shell.place == "here" and _is_own(target):
            continue
        raise Stop(
            "kill",
            f"{described} would be ended, with any unsaved state, and this "
            f"{'job' if world.worktree else 'command'} is not known to have started it.",
            "Look with `ps aux`. End a process of your own by the id that $! gave you, or use another port.",
        )
    return ""


def _is_own(target: str) -> bool:
    import psutil

    if not (re.fullmatch(r"-?\d{1,9}", target, re.ASCII) and abs(int(target)) > 1 and os.environ.get(MARK)):
        return False
    try:
        return bool(psutil.Process(abs(int(target))).environ().get(MARK) == os.environ[MARK])
    except psutil.NoSuchProcess:
        return not target.startswith("-")
    except (psutil.Error, OSError):
        return False


def _matching(call: Call, wanted: "Callable[[psutil.Process], object]") -> list[str]:
    """Only an author's verdict depends on who is running."""
    if not call.shell.world.worktree or call.shell.place != "here":
        return [f"{UNKNOWN}$({call.shown})"]
    import psutil

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and wanted(process):
                found.append(str(process.pid))
    return found


def _by_name(call: Call) -> list[str]:
    found = options(
        [arg for arg in call.args if not re.fullmatch(r"-[A-Z\d]{2,}|-\d", arg)], "-s -u -U -P -g --signal"
    )
    if found.values("-P") == [OWN_PROCESS]:
        return [OWN_PROCESS]
    # Only plain text and `.*` are matched here. Any other pattern may mean any process.
    if (
        not found.operands
        or found.has("-v -i -r")
        or re.search(rf"[\[\](){{}}+?^$\\{UNKNOWN}]", "".join(found.operands))
    ):
        return [UNKNOWN]
    pieces = [re.split(r"\.\*?|.\*", choice) for word in found.operands for choice in word.split("|")]

    def wanted(process: "psutil.Process") -> bool:
        text = " ".join(process.cmdline()) if found.has("-f --full") else process.name()
        return any(all(piece in text for piece in choice) for choice in pieces)

    return _matching(call, wanted)


def _by_port(call: Call) -> list[str]:
    ports = {int(port) for port in re.findall(r"(?<![\w.-])(\d{2,5})\b", " ".join(call.args), re.ASCII)}
    if not ports or any(UNKNOWN in arg for arg in call.args):
        return [UNKNOWN]

    def wanted(process: "psutil.Process") -> bool:
        ends = [end for link in process.net_connections() for end in (link.laddr, link.raddr) if end]
        return any(end.port in ports for end in ends)

    return _matching(call, wanted)


def kill(call: Call) -> str:
    signal = 2 if call.args[:1] in (["-s"], ["-n"]) else 1 if "".join(call.args[:1]).startswith("-") else 0
    if _NO_SIGNAL.search(" ".join(call.args[:signal])):
        return ""
    targets = [arg for arg in call.args[signal:] if arg != "--"]
    return _end(call, [target.replace("-%", "%") for target in targets], f"Process {' '.join(targets)}")


def kill_matching(call: Call) -> str:
    by_port = call.name in ("fuser", "kill-port")
    if _NO_SIGNAL.search(" ".join(call.args)) or (
        call.name == "fuser" and not options(call.args).has("-k --kill")
    ):
        return UNKNOWN
    return _end(
        call, _by_port(call) if by_port else _by_name(call), f"Every process that {call.shown} matches"
    )


MODELS = {
    "kill": kill,
    **each("pkill killall fuser kill-port", kill_matching),
    **each("pgrep pidof", lambda call: lines(_by_name(call))),
    "lsof": lambda call: lines(_by_port(call)) if options(call.args, "-i").has("-t") else UNKNOWN,
    "jobs": lambda _: OWN_PROCESS,
}
