"""Judges what a tool call would destroy.

This runs before every tool call, so the everyday path (this file, `denial`, `paths`, `project` and `fast`)
imports nothing that the interpreter has not already loaded.
"""

from tenet.guard import fast
from tenet.guard.denial import Denial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tenet.guard.world import Made

__all__ = ["Denial", "judge"]


def judge(
    tool: str,
    tool_input: dict[str, object],
    cwd: str,
    project: str,
    *,
    author_of: str | None = None,
    made: "Made" = None,
) -> Denial | None:
    """None lets the call through. A fault in the guard itself is a denial.

    `project` is the user's checkout. `author_of` is the job's worktree, for an unattended author.
    """
    try:
        if fast.passes(tool, tool_input, cwd, project, author_of):
            return None
        from tenet.guard import full

        return full.judge(tool, tool_input, cwd, project, author_of, made)
    except Exception as error:
        return Denial(
            "guard-error",
            f"The guard failed ({type(error).__name__}), so what this call would destroy is not known.",
            "Try a simpler form of the call, and tell the user about this fault.",
        )
