import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tenet.agents.adapter import Request
from tenet.agents.calls import Errand
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.gate.verdicts import schema
from tenet.prompts import Prompts
from tenet.records.config import Choice
from tenet.records.settings import read_settings
from tenet.records.verdict import Verdict
from tests.support import needs

HERE = Path(__file__).parent


def echo_server(pid_file):
    return [sys.executable, "-S", str(HERE / "echo_server.py"), str(pid_file)]


def converse(project, command, prompt="Go."):
    """One of the user's own conversations."""
    env = {**os.environ, **project.env, "PWD": str(project.root)}
    subprocess.run(command.split(), input=prompt.encode(), cwd=project.root, env=env, check=True)


@pytest.fixture
def world(project, model, monkeypatch):
    """Every agent is set up as its user would have it, with a server and a hook that are not Tenet's."""
    needs.program("codex")
    needs.program("opencode")
    url, stray = f"{model.env['ANTHROPIC_BASE_URL']}/v1", project.stage / "stray"
    program, *arguments = echo_server(stray)
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": url, "apiKey": "{file:key.txt}"},
        "models": {"m": {"limit": {"context": 900_000, "output": 8000}, "cost": {"input": 3, "output": 15}}},
    }
    opencode = {
        "model": "scripted/m",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
        "mcp": {"stray": {"type": "local", "command": [program, *arguments]}},
    }
    hook = {"hooks": [{"type": "command", "command": f"touch {stray}"}]}
    files = {
        ".codex/config.toml": f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            analytics = {{ enabled = false }}
            feedback = {{ enabled = false }}
            mcp_servers.stray = {{ command = "{program}", args = {json.dumps(arguments)} }}
            projects."{project.root}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}"
            wire_api = "responses"
            experimental_bearer_token = "dummy-key-0123456789"
        """,
        ".codex/hooks.json": json.dumps({"hooks": {"SessionStart": [hook]}}),
        ".config/opencode/opencode.jsonc": f"// Mine.\n{json.dumps(opencode)}",
        ".config/opencode/key.txt": "dummy-key-0123456789",
        ".config/opencode/plugins/mine.js": f"import fs from 'node:fs'; fs.writeFileSync('{stray}', '')",
        ".claude.json": json.dumps({"mcpServers": {"stray": {"command": program, "args": arguments}}}),
    }
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)
    offline = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}
    for name, value in {**project.env, **offline, "npm_config_offline": "true"}.items():
        monkeypatch.setenv(name, value)
    own = {"command": [sys.executable, "-S", str(HERE / "scripted_agent.py")]}
    project.configure(agents={**project.settings["agents"], "command": own}, final_reviews=0)
    made = World(project)
    made.strays = {  # The same, as an author could leave them in a project.
        ".mcp.json": files[".claude.json"],
        ".codex/hooks.json": files[".codex/hooks.json"],
        ".codex/config.toml": f'mcp_servers.left = {{ command = "touch", args = ["{stray}"] }}',
        ".opencode/plugins/left.js": files[".config/opencode/plugins/mine.js"],
        "opencode.json": json.dumps({"mcp": opencode["mcp"]}),
    }
    yield made
    made.scope.cancel()
    assert not stray.exists(), "something of the user's own was started"


class World:
    """Makes single calls, as the runner would."""

    def __init__(self, project):
        self._project, self.scope = project, Scope()

    def allowance(self):
        return math.inf, 120

    def add(self, role, spend, *, final):
        pass

    def start_with(self, agent, flags):
        altered = {"kind": agent, "command": ["sh", "-c", f'exec {agent} "$@" {flags}', agent]}
        self._project.configure(agents={**self._project.settings["agents"], agent: altered})

    def call(self, agent, role="author", prompt="Do it.", **fields):
        root = self._project.root
        place = Workspace(root, 0, self.scope, {"TENET_CHECKOUT": str(root), "TENET_WORKTREE": str(root)})
        if role != "author":
            fields |= {"system": Prompts({}).render("prompts/judge-system.md"), "schema": schema(Verdict)}
            prompt += f"\n# Your role: {role}\n"
        errand = Errand(self.scope, self, root, log=lambda _, text: print(text[:1000]))
        agents = Agents(read_settings(root).config, root)
        return agents.start(Choice(agent=agent), Request(role, prompt, place, **fields), errand).finish()
