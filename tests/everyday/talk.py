"""A conversation as Claude Code's hooks see it, with the test playing the tools."""

import contextlib
import json
import os
import subprocess
import uuid

from tenet.hooks.everyday import handle


class Talk:
    def __init__(self, project, name="one", installed=False):
        """With `installed`, each hook is the command in the project's settings. That costs a process."""
        self.project, self.name, self.installed = project, name, installed
        self.branch = f"tenet-session/{name}"

    def command(self, event, data, **env):
        settings = json.loads((self.project.root / ".claude/settings.json").read_text())
        return subprocess.run(
            ["/bin/sh", "-c", settings["hooks"][event][-1]["hooks"][0]["command"]],
            input=data if isinstance(data, str) else json.dumps(self.payload(event, **data)),
            cwd=self.project.root,
            env={**os.environ, "CLAUDE_PROJECT_DIR": str(self.project.root), **env},
            capture_output=True,
            text=True,
        )

    def payload(self, event, **fields):
        return {"session_id": self.name, "cwd": str(self.project.root), "hook_event_name": event, **fields}

    def hook(self, event, **fields):
        if not self.installed:
            return handle(event, self.payload(event, **fields))
        done = self.command(event, fields)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "{}")

    def say(self, prompt):
        return self.hook("UserPromptSubmit", prompt=prompt).get("systemMessage", "")

    def denial(self, command, **fields):
        """The reason, or "" if the command may run. It is not run."""
        call = {"tool_name": "Bash", "tool_input": {"command": command, "description": uuid.uuid4().hex}}
        answer = self.hook("PreToolUse", **call | fields).get("hookSpecificOutput", {})
        return answer["permissionDecisionReason"] if answer.get("permissionDecision") == "deny" else ""

    @contextlib.contextmanager
    def tool(self, name, ending="PostToolUse", **given):
        call = {"tool_name": name, "tool_input": given, "tool_use_id": uuid.uuid4().hex}
        if denial := self.denial("", **call):
            self.say(f"authorize {code_in(denial)}")
            assert not self.denial("", **call)
        yield call
        self.hook(ending, **call)

    def write(self, path, text):
        with self.tool("Write", file_path=str(self.project.root / path), content=str(text)):
            self.project.write({path: text})

    def edit(self, path, old, new):
        file = self.project.root / path
        with self.tool("Edit", file_path=str(file), old_string=old, new_string=new):
            change(file, old, new)

    def bash(self, command, ending="PostToolUse"):
        with self.tool("Bash", ending, command=command):
            subprocess.run(command, shell=True, cwd=self.project.root, capture_output=True)

    def stop(self, message="Done."):
        """What the user is told or, starting with BLOCK, what the agent is."""
        answer = self.hook("Stop", last_assistant_message=message)
        return f"BLOCK {answer['reason']}" if answer.get("decision") else answer.get("systemMessage", "")


def change(file, old, new):
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))


def code_in(text):
    return text.partition("authorize ")[2][:6]
