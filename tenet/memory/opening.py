"""The command line that starts Claude Code as one squad."""

import json
import shutil
import sys
from pathlib import Path

from msgspec.structs import replace

from tenet.agents.claude import squad_settings
from tenet.agents.products import PRODUCTS
from tenet.agents.routing import Agents
from tenet.agents.servers import claude_servers
from tenet.errors import TenetError
from tenet.memory import squads
from tenet.places import shipped
from tenet.records.config import Config, Server
from tenet.records.squad import SQUADS, Squad


def command(root: Path, config: Config, squad: Squad) -> list[str]:
    agents, agent = Agents(config, root), squad.agent or config.role("author").agent
    is_claude = config.agent(agent).kind == "claude"  # Another agent's model would mean nothing here.
    program = agents.program(agent if is_claude else "claude")
    if not shutil.which(program[0]):
        raise TenetError(
            f"A squad's conversation needs Claude Code, and `{program[0]}` is not installed.",
            hint=f"Install it with `npm install -g {PRODUCTS['claude'].package}`.",
        )
    servers = {"tenet": Server(command=(sys.executable, "-P", "-m", "tenet", "mcp", "serve"))}
    servers |= {name: agents.server(name) for name in squad.mcp}
    # A squad must not loosen its own rules unasked.
    permissions = replace(squad.permissions, ask=(*squad.permissions.ask, f"Edit(/{SQUADS}/*/CLAUDE.md)"))
    # For a project without Tenet's hooks. Given twice, the same hook fires once.
    hook = json.loads(shipped("hooks/claude-code.json").read_bytes())["hooks"]["SessionStart"]
    settings = squad_settings(permissions.rooted(root)) | {"hooks": {"SessionStart": hook}}
    return [
        *program,
        *([f"--model={squad.model}"] if squad.model and is_claude else []),
        *("--mcp-config", json.dumps({"mcpServers": claude_servers(servers)}), "--strict-mcp-config"),
        *("--plugin-dir", str(root / squad.folder), "--settings", json.dumps(settings)),
        *("--append-system-prompt-file", str(squads.rules_file(root, squad))),
    ]
