"""Handing a skill to the user's own agent CLI, which keeps their settings, hooks and permissions."""

import os
import tempfile
from pathlib import Path
from typing import NoReturn

from tenet.agents.routing import Agents
from tenet.errors import TenetError
from tenet.install.skills import HOMES, reaches
from tenet.memory import opening
from tenet.memory.skills import FOLDER, Skill
from tenet.records.settings import Settings, read_settings
from tenet.records.squad import require
from tenet.tty import has_terminal

# Each reads its prompt from standard input, and may edit files.
_UNATTENDED = {
    "claude": ["--print", "--permission-mode=acceptEdits"],
    "codex": ["exec", "--sandbox=workspace-write"],
    "opencode": ["run", "--dir=."],
    "command": [],
}


def _agent(root: Path, settings: Settings, agent: str, squad: str) -> tuple[str, list[str], str]:
    """Its kind, its program and its model."""
    config, author = settings.config, settings.config.role("author")
    if squad and agent:
        raise TenetError("A squad's conversation is always Claude Code's.", hint="Leave out `--agent`.")
    if squad:
        return "claude", opening.command(root, config, require(settings.squads, squad)), ""
    config.require_agent(agent := agent or author.agent, "--agent")
    if (kind := config.agent(agent).kind) == "api":
        raise TenetError(
            "The `api` agent works only on jobs, since it cannot ask you for permission.",
            hint="Name a CLI with `--agent`, or print the skill with `--dry-run`.",
        )
    return kind, Agents(config, root).program(agent), author.model if agent == author.agent else ""


def start(root: Path, skill: Skill, arguments: str, agent: str, squad: str) -> NoReturn:
    """Becomes the agent. In a terminal that is a conversation."""
    kind, argv, model = _agent(root, read_settings(root), agent, squad)
    # Called by name, Claude Code also obeys the frontmatter, such as `allowed-tools`.
    if skill.folder.parent != root / FOLDER:
        prompt = f"/{squad}:{skill.name} {arguments}".strip()
    elif kind == "claude" and reaches(root, HOMES[kind], skill.folder):
        prompt = f"/{skill.name} {arguments}".strip()
    else:
        prompt = f"Follow this skill. Its files are in {skill.folder}.\n\n{skill.prompt(arguments)}\n"
    chosen = [f"--model={model}"] if model and kind != "command" else []
    if kind != "command" and has_terminal():
        argv += [*chosen, *([f"--prompt={prompt}"] if kind == "opencode" else ["--", prompt])]
    else:
        argv += [*_UNATTENDED[kind], *chosen]
        with tempfile.TemporaryFile() as file:
            file.write(os.fsencode(prompt))
            file.seek(0)
            os.dup2(file.fileno(), 0)
    os.chdir(root)  # Started in a subfolder, Claude Code loads none of the project's hooks.
    env = {"PWD": str(root), "TENET_MODEL": model} | ({"TENET_SQUAD": squad} if squad else {})
    try:
        os.execvpe(argv[0], argv, os.environ | env)
    except FileNotFoundError:
        raise TenetError(f"`{argv[0]}` is not installed.", hint="Install it, or use `--agent`.") from None
