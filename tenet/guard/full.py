"""The full judgement, for every call that the fast path does not know to be harmless."""

import os
import re
from typing import Any

from tenet.errors import TenetError
from tenet.guard import fast
from tenet.guard import project as project_rules
from tenet.guard.denial import Denial, Stop, too_complex
from tenet.guard.rules import Rules
from tenet.guard.shell import Shell
from tenet.guard.world import MAX_NAMED, OWN_PROCESS, UNKNOWN, Made, World
from tenet.text import one_line


def judge(
    tool: str, given: dict[str, Any], cwd: str, project: str, worktree: str | None, made: Made = None
) -> Denial | None:
    project, cwd = os.path.realpath(project), os.path.realpath(cwd)
    worktree = worktree and os.path.realpath(worktree)
    broken = None
    try:
        extension = project_rules.load(project)
    except TenetError as error:
        extension = project_rules.NONE
        loss = f"The project's guard rules cannot be read, so what they protect could be lost. {error}"
        broken = Denial("broken-rules", loss, f"Ask the user to mend {project_rules.FILE}. {error.hint}")
    rules = Rules(extension)

    def verdict(tool: str, given: dict[str, Any]) -> Denial | None:
        world = World(project, worktree, rules, made)
        try:
            _dispatch(Shell(world, cwd), tool, given)
        except Stop as stop:
            world.losses.append(stop.denial)
        except RecursionError:
            world.losses.append(too_complex("is nested too deeply").denial)
        return combined(world.losses) if world.losses else None

    denial = verdict(tool, given)
    if broken and (denial is None or denial.authorisable) and not fast.only_reads(tool, given, cwd):
        return Denial(broken.rule, one_line(broken.loss, 600), one_line(broken.safer, 600))
    if denial is None:
        return None
    safer = _readable(denial.safer)
    # Advice that is sound in general may be stopped here, by the project's rules or because this is a run.
    if any(verdict("Bash", {"command": command}) for command in re.findall(r"`([^`]+)`", safer)):
        safer = "Leave it as it is, and tell the user what you wanted to do and why."
    return Denial(denial.rule, denial.loss, safer, denial.authorisable)


def combined(losses: list[Denial]) -> Denial:
    """Each kind of loss is named before any kind is named twice, so many small ones hide no large one."""
    losses = list({one.loss: one for one in losses}.values())
    firsts = list({one.rule: one for one in reversed(losses)}.values())
    firsts.sort(key=lambda one: (one.authorisable, losses.index(one)))
    named = [*firsts, *(one for one in losses if one not in firsts)][: max(MAX_NAMED, len(firsts))]
    more = f" And {len(losses) - len(named):,} more like these." if len(losses) > len(named) else ""
    loss = " ".join(_readable(one.loss) for one in named) + more
    return Denial(named[0].rule, loss, named[0].safer, named[0].authorisable)


def _readable(text: str) -> str:
    text = re.sub(r"(?<=://)[^/\s@]+@|(?<=Bearer )\S+", "", text.replace(OWN_PROCESS, "$!"))
    return one_line(text.replace(f"{UNKNOWN}$", "$").replace(UNKNOWN, "…"), 600)


def _dispatch(shell: Shell, tool: str, given: dict[str, Any]) -> None:
    if tool in fast.EDIT_TOOLS:
        from tenet.guard import edits

        edits.judge(shell, tool, given)
    elif tool.startswith("mcp__"):
        from tenet.guard import mcp

        mcp.judge(shell, tool, given)
    elif isinstance(command := given.get("command"), str):  # Bash, and tools such as Monitor.
        shell.run(command)
    elif tool == "Bash":
        raise Stop("unreadable", "The call holds no command that can be read.", "Give the command as text.")
    elif isinstance(prompt := given.get("prompt"), str):  # A scheduled prompt comes back as if typed.
        from tenet.guard.programs import agents

        agents.check_prompt(prompt)
