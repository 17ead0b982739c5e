"""A throwaway repository whose agents are one shell script, for the benchmarks."""

import json
import os
import subprocess
import sys
from pathlib import Path

PASS = """echo '{"passed": true, "findings": []}'"""
TENET = str(Path(sys.executable).with_name("tenet"))


class Scratch:
    def __init__(self, folder: Path, agent: str, **config: object) -> None:
        self.root, self.stage = folder / "repo", folder / "stage"
        for path in (self.root / ".tenet", self.stage):
            path.mkdir(parents=True)
        self.env = {**os.environ, "STAGE": str(self.stage), "XDG_STATE_HOME": str(folder / "state")}
        self.env["PATH"] = os.pathsep.join([str(Path(TENET).parent), os.environ["PATH"]])
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        (self.stage / "agent.sh").write_text(agent)
        agents = {"script": {"kind": "command", "command": ["/bin/sh", str(self.stage / "agent.sh")]}}
        settings = {"agents": agents, "roles": {"default": {"agent": "script"}}, **config}
        (self.root / ".tenet/config.md").write_text(f"---\n{json.dumps(settings)}\n---\n")
        self.git("init", "-q", "-b", "main")
        for name, value in {
            "user.name": "Bench",
            "user.email": "bench@localhost",
            "commit.gpgsign": "false",
        }.items():
            self.git("config", name, value)
        self.git("commit", "-q", "--allow-empty", "-m", "Start")

    def git(self, *args: str) -> str:
        return subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True).stdout.strip()

    def plan(self, name: str, needs: dict[str, list[str]]) -> None:
        (self.root / name / "jobs").mkdir(parents=True)
        (self.root / name / "spec.md").write_text("Write each job's file.\n")
        for job, needed in needs.items():
            text = (
                f"---\ntitle: Write {job}\nkind: chore\nneeds: {json.dumps(needed)}\n---\nWrite {job}.txt.\n"
            )
            (self.root / name / "jobs" / f"{job}.md").write_text(text)

    def start(self, *args: str) -> "subprocess.Popen[bytes]":
        with (self.stage / "output").open("ab") as output:
            return subprocess.Popen(
                [TENET, *args],
                cwd=self.root,
                env=self.env,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def tenet(self, *args: str) -> str:
        done = subprocess.run([TENET, *args], cwd=self.root, env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"tenet {' '.join(args)}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def commit(self, message: str) -> None:
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def status(self, run: str) -> dict:
        return json.loads(self.tenet("status", run, "--json"))

    def landed(self, run: str) -> list[str]:
        return self.git("log", "--format=%(trailers:key=Tenet-Job,valueonly)", f"tenet/{run}").split()
