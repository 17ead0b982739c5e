"""Times whole runs with scripted agents, against the least that each plan could take.

python -m benchmarks.runs [twelve] [overhead] [peer]
"""

import contextlib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.scratch import PASS, Scratch

REPEATS = 3
TWELVE = {
    f"l{level}j{n}": [f"l{level - 1}j{m}" for m in range(4) if level] for level in range(3) for n in range(4)
}


def agent(author: float, critic: float) -> str:
    return f"""echo $TENET_ROLE >> "$STAGE/calls"
case $TENET_ROLE in
author) {f"sleep {author};" * bool(author)} echo done > $TENET_JOB.txt ;;
final-critic) {PASS} ;;
*) {f"sleep {critic};" * bool(critic)} {PASS} ;;
esac"""


def timed(needs: dict[str, list[str]], script: str, **config: object) -> tuple[float, float, Counter[str]]:
    """Seconds from the command's start to its exit, the runner's peak MB, and the calls by role."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder), script, **config)
        scratch.plan("plan", needs)
        began, runner, peak = time.monotonic(), scratch.start("run", "plan"), 0
        while runner.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(peak, psutil.Process(runner.pid).memory_info().rss)
                runner.wait(0.25)
        seconds = time.monotonic() - began
        if runner.returncode or sorted(scratch.landed("plan")) != sorted(needs):
            sys.exit((scratch.stage / "output").read_text()[-2000:])
        return seconds, peak / 2**20, Counter((scratch.stage / "calls").read_text().split())


def twelve() -> None:
    runs = [timed(TWELVE, agent(2, 1), test="true") for _ in range(REPEATS)]
    seconds = statistics.median(run[0] for run in runs)
    print(f"twelve 2 s jobs, 1 s critics: {seconds:.2f} s, {seconds / 9:.3f} of the 9 s chain")
    print(f"  runner's peak memory {max(run[1] for run in runs):.0f} MB; calls {dict(runs[0][2])}")


def overhead() -> None:
    for size in (20, 200, 1000):
        seconds, peak, _ = timed({f"j{n}": [] for n in range(size)}, agent(0, 0), test="true")
        print(f"{size} instant jobs: {seconds / size * 1000:.0f} ms a job, {peak:.0f} MB")


def peer() -> None:
    """ralphy on the same twelve jobs. It judges nothing, and a stand-in for `claude` does each job."""
    with tempfile.TemporaryDirectory() as folder:
        tools = Path(folder)
        subprocess.run(["npm", "install", "--silent", "--prefix", tools, "ralphy-cli@4.7.2"], check=True)
        stand_in = tools / "node_modules/.bin/claude"
        result = json.dumps({"type": "result", "subtype": "success", "result": "done", "usage": {}})
        stand_in.write_text(
            f"#!/bin/sh\nsleep 2; echo x > job-$$.txt; git add job-*; git commit -qm job; echo '{result}'\n"
        )
        stand_in.chmod(0o755)
        times = []
        for _ in range(REPEATS):
            shutil.rmtree(tools / "run", ignore_errors=True)
            scratch = Scratch(tools / "run", "")
            tasks = [{"title": f"Write {job}", "parallel_group": int(job[1]) + 1} for job in TWELVE]
            (scratch.root / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
            scratch.git("add", "-A")
            scratch.git("commit", "-qm", "Tasks")
            env = {**scratch.env, "PATH": f"{stand_in.parent}:{scratch.env['PATH']}"}
            argv = [stand_in.with_name("ralphy"), "--yaml", "tasks.yaml", "--parallel", "--max-parallel", "4"]
            began = time.monotonic()
            subprocess.run(
                argv, cwd=scratch.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True
            )
            times.append(time.monotonic() - began)
        merged = len(list(scratch.root.glob("job-*.txt")))
        print(f"ralphy, twelve 2 s jobs, no judging: {statistics.median(times):.2f} s, {merged} of 12 merged")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["twelve", "overhead", "peer"]:
        {"twelve": twelve, "overhead": overhead, "peer": peer}[name]()
