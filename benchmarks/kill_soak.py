"""Kills `tenet run` with SIGKILL at seeded random moments, and checks what survives.

python -m benchmarks.kill_soak [KILLS] [SEED]
"""

import contextlib
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.scratch import PASS, Scratch

# An author writes each line to its worktree, and only then to a list outside. Every listed line must land.
# Jobs ending in 1 are rejected once, and jobs ending in 2 or 3 conflict with each other. The first three
# have slow critics, so their dependents look ahead.
AGENT = f"""
echo "$TENET_ROLE" >> "$STAGE/calls"
case $TENET_ROLE in
author)
  python3 -c 'import os, time; os.setsid(); time.sleep(600)' &
  for step in 1 2 3; do
    line="$TENET_RUN $TENET_JOB $$ $step"
    echo "$line" >> "$TENET_JOB.txt"; echo "$line" >> "$STAGE/written"; sleep 0.08
  done
  case $TENET_JOB in *[23])
    {{ grep -sv '^[<=>]' shared.txt; echo "$TENET_JOB"; }} | sort -u > "$TENET_JOB.new"
    mv "$TENET_JOB.new" shared.txt ;;
  esac ;;
code-critic)
  case $TENET_JOB in a*) sleep 0.9 ;; *) sleep 0.1 ;; esac
  case $TENET_JOB.$TENET_ATTEMPT in
    *1.1) echo '{{"passed": false, "findings": [{{"severity": "blocker", "detail": "Again."}}]}}' ;;
    *) {PASS} ;;
  esac ;;
*) {PASS} ;;
esac
"""
PLAN = {"a1": [], "a2": [], "a3": [], "b1": ["a1"], "b2": ["a1", "a2"], "b3": ["a3"], "c4": ["b1", "b2"]}


@dataclass
class Result:
    kills: int = 0
    jobs: int = 0
    lines: int = 0
    resumed_after: list[float] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def strays(scratch: Scratch) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("STAGE") == str(scratch.stage):
                found.append(process)
    return found


def kill(runner: "subprocess.Popen[bytes]", chance: random.Random) -> None:
    """The runner alone, its process group, or it and all that it started, keepers and git included."""
    how = chance.choice(["runner", "group", "tree"])
    family = psutil.Process(runner.pid).children(recursive=True) if how == "tree" else []
    (os.killpg if how == "group" else os.kill)(runner.pid, signal.SIGKILL)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    runner.wait()


def soak(folder: Path, kills: int, seed: int) -> Result:
    chance, result = random.Random(seed), Result()
    scratch = Scratch(folder, AGENT, test="sleep 0.05", setup=["touch prepared"], max_attempts=2)
    calls = scratch.stage / "calls"
    calls.touch()
    while result.kills < kills and not result.faults:
        run = f"run{result.jobs}"
        scratch.plan(run, PLAN)
        restarted = False
        while True:
            began, size, runner = time.monotonic(), calls.stat().st_size, scratch.start("run", run)
            until = began + (chance.uniform(0.1, 3.5) if result.kills < kills else 120)
            while runner.poll() is None and time.monotonic() < until:
                if restarted and calls.stat().st_size > size:
                    result.resumed_after.append(time.monotonic() - began)
                    restarted = False
                time.sleep(0.005)
            if runner.poll() is not None:
                break
            kill(runner, chance)
            result.kills, restarted = result.kills + 1, True
        result.jobs += len(PLAN)
        result.faults += audit(scratch, run, runner.returncode)
    result.lines = len((scratch.stage / "written").read_text().splitlines())
    return result


def audit(scratch: Scratch, run: str, code: int) -> list[str]:
    if code:
        return [f"{run} exited {code}: {(scratch.stage / 'output').read_text()[-1500:]}"]
    faults = []
    if sorted(scratch.landed(run)) != sorted(PLAN):
        faults.append(f"{run} landed {scratch.landed(run)}")
    landed = {line for job in PLAN for line in scratch.git("show", f"tenet/{run}:{job}.txt").splitlines()}
    written = {
        line for line in (scratch.stage / "written").read_text().splitlines() if line.split()[0] == run
    }
    faults += [f"lost the line `{line}`" for line in written - landed]
    if scratch.git("show", f"tenet/{run}:shared.txt").split() != ["a2", "a3", "b2", "b3"]:
        faults.append(f"{run} lost a side of a conflict")
    for job in scratch.status(run)["jobs"]:
        if job["attempts"] != 1 + job["id"].endswith("1"):
            faults.append(f"{run}/{job['id']} took {job['attempts']} attempts")
    if "prepared" in scratch.git("ls-tree", "--name-only", f"tenet/{run}"):
        faults.append(f"{run} committed what setup made")
    if scratch.git("branch", "--list", "tenet-job/*") or "\n" in scratch.git("worktree", "list"):
        faults.append(f"{run} left a branch or a worktree")
    _, alive = psutil.wait_procs(strays(scratch), timeout=2)
    return faults + [f"left the process {p.pid}" for p in strays(scratch) if p in alive]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        found = soak(Path(temporary), *map(int, (sys.argv[1:] + ["200", "1"][len(sys.argv) - 1 :])))
    print(f"{found.kills} kills, {found.jobs} jobs, {found.lines} lines written, {len(found.faults)} faults")
    times = found.resumed_after
    print(f"restart to an agent at work: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
    print(*found.faults, sep="\n")
    sys.exit(bool(found.faults))
