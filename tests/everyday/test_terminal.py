"""The real Claude Code, in its terminal UI under tmux."""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.model import DONE, bash, tool
from tests.support.waiting import until


class Terminal:
    def __init__(self, socket, env):
        self._command, self._env = [needs.program("tmux"), "-S", socket, "-f", os.devnull], env

    def tmux(self, *args):
        return subprocess.run([*self._command, *args], env=self._env, capture_output=True, text=True).stdout

    def shows(self, pattern):
        def found():
            time.sleep(0.2)
            self.screen = " ".join(self.tmux("capture-pane", "-p", "-J", "-S", "-").split())
            return re.search(pattern, self.screen)

        try:
            return until(found)
        finally:
            print(self.tmux("capture-pane", "-p", "-S", "-").strip())

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        self.shows(f"❯ {text}")  # noqa: RUF001
        self.tmux("send-keys", "Enter")


@pytest.fixture
def terminal(project, talk, model):
    project.configure(roles={"default": "script", "e2e-critic": "claude"}, test="test -f hello.txt")
    project.git("commit", "-qam", "Configure")
    settings = {
        "hasCompletedOnboarding": True,
        "projects": {str(project.root): {"hasTrustDialogAccepted": True}},
        "customApiKeyResponses": {"approved": [model.env["ANTHROPIC_API_KEY"][-20:]], "rejected": []},
    }
    (Path.home() / ".claude.json").write_text(json.dumps(settings))
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        screen = Terminal(f"{folder}/tmux", {**os.environ, **project.env, "LC_ALL": "C.UTF-8"})
        claude = (needs.program("claude"), "--permission-mode", "acceptEdits")
        screen.tmux("new-session", "-d", "-x", "100", "-y", "60", "-c", str(project.root), *claude)
        try:
            screen.shows("accept edits on")
            yield screen
        finally:
            screen.tmux("kill-server")


def test_an_edit_is_merged_and_a_deletion_is_denied_allowed_once_and_denied_again(project, model, terminal):
    script, snapshots = [], []

    def author(request):
        if "Bash" not in request.tools:  # The conversation's title.
            return DONE
        snapshots.append(project.git("log", "--branches=tenet-session", "--not", "main", "--stat"))
        return script.pop(0) if script else DONE

    model.author = author
    script.append(tool("Write", file_path=str(project.root / "hello.txt"), content="Hello\n"))
    terminal.type("write a greeting file")
    terminal.shows("Merged 1 file into main")
    assert "hello.txt" in snapshots[-1] and project.git("show", "main:hello.txt") == "Hello"
    assert len(project.prompts("code-critic")) == len(model.seen("e2e critic")) == 1
    assert len(project.git("branch", "--list", "tenet-session/*").split()) == 1

    script.append(bash("rm a.txt"))
    terminal.type("remove the old file")
    code = terminal.shows(r"Tenet stopped `?rm a.txt.*?type: authorize (\w{6})")[1]
    terminal.shows(rf"{code}.*Done\.")
    assert (project.root / "a.txt").exists() and any(code in request.text for request in model.requests)

    project.configure(roles={"default": "script"})
    script.append(bash("rm a.txt"))
    terminal.type(f"authorize {code}")
    terminal.shows("Authorised.*Merged 1 file into main")
    assert not (project.root / "a.txt").exists()

    project.git("revert", "--no-edit", "HEAD")
    script.append(bash("rm a.txt"))
    terminal.type("remove it again")
    terminal.shows(rf"remove it again.*type: authorize (?!{code}).*Done\.")
    assert (project.root / "a.txt").exists()
