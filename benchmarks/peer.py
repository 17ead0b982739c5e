"""ralphy on the twelve-job plan. It judges nothing, and a stand-in for `claude` does each job."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import shapes
from benchmarks.scratch import Scratch

PACKAGE = "ralphy-cli@4.7.2"
_RESULT = json.dumps({"type": "result", "subtype": "success", "result": "done", "usage": {}})
_STAND_IN = f"#!/bin/sh\nsleep 2; echo x > job-$$.txt; git add job-*; git commit -qm job; echo '{_RESULT}'\n"


def install(tools: Path) -> Path:
    subprocess.run(["npm", "install", "--silent", "--prefix", tools, PACKAGE], check=True)
    stand_in = tools / "node_modules/.bin/claude"
    stand_in.write_text(_STAND_IN)
    stand_in.chmod(0o755)
    return stand_in.with_name("ralphy")


def timed(ralphy: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        scratch, jobs = Scratch(Path(folder), ""), shapes.twelve().needs
        tasks = [{"title": f"Write {job}", "parallel_group": int(job[1]) + 1} for job in jobs]
        (scratch.root / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
        scratch.commit("Tasks")
        env = {**scratch.env, "HOME": folder, "PATH": f"{ralphy.parent}:{scratch.env['PATH']}"}
        argv = [ralphy, "--yaml", "tasks.yaml", "--parallel", "--max-parallel", "4"]
        began = time.monotonic()
        subprocess.run(
            argv, cwd=scratch.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
        seconds = time.monotonic() - began
        if (merged := len(list(scratch.root.glob("job-*.txt")))) != len(jobs):
            raise SystemExit(f"ralphy merged {merged} of {len(jobs)} jobs.")
        return seconds
