"""The user's own agent CLI, with their settings and permissions, started on a prompt."""

from collections.abc import Sequence


def command_line(kind: str, program: Sequence[str], model: str, prompt: str | None) -> list[str]:
    """With a `prompt` it opens a conversation. With None it reads one from standard input, and exits."""
    if kind == "command":
        return list(program)
    if prompt is not None:
        opening = [f"--prompt={prompt}"] if kind == "opencode" else ["--", prompt]
    else:
        opening = {
            "claude": ["--print", "--permission-mode=acceptEdits"],
            "codex": ["exec", "--sandbox=workspace-write"],
            "opencode": ["run", "--dir=."],
        }[kind]
    chosen = [f"--model={model}"] if model else []
    return [*program, *opening, *chosen] if prompt is None else [*program, *chosen, *opening]
