"""One long run with injected limits, hangs, crashes, kills, rejections and steers.

python -m benchmarks.night_soak [JOBS] [SEED]
"""

import contextlib
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.scratch import PASS, Scratch

TROUBLES = {
    "limit": 1,
    "hang": 1,
    "crash": 4,
    "killed": 2,
    "rejected": 10,
    "mumbles": 3,
    "hopeless": 1,
    "fine": 78,
}
# A job's name ends in its trouble. All but `hopeless` strike once.
AGENT = f"""
once() {{ mkdir "$STAGE/$TENET_JOB" 2>/dev/null; }}
reject() {{ echo '{{"passed": false, "findings": [{{"severity": "blocker", "detail": "No."}}]}}'; exit; }}
case $TENET_ROLE:$TENET_JOB in
author:*-limit) once && exit 75 ;;
author:*-hang) once && sleep 600 ;;
author:*-crash) once && exit 1 ;;
author:*-killed) once && kill -9 $$ ;;
code-critic:*-rejected) once && reject ;;
code-critic:*-hopeless) reject ;;
test-critic:*-mumbles) once && echo Hmm && exit ;;
planner:) echo '{{}}'; exit ;;
esac
if [ $TENET_ROLE = author ]; then mkdir -p out; echo $$ > out/$TENET_JOB.txt; else {PASS}; fi
"""


def make_plan(size: int, chance: random.Random) -> dict[str, list[str]]:
    """Nothing needs a hopeless job, so every job must end landed or blocked."""
    needs: dict[str, list[str]] = {}
    for n, trouble in enumerate(chance.choices(list(TROUBLES), list(TROUBLES.values()), k=size)):
        earlier = [job for job in list(needs)[-60:] if not job.endswith("hopeless")]
        needs[f"j{n}-{trouble}"] = chance.sample(earlier, min(len(earlier), chance.randint(0, 2)))
    return needs


def soak(folder: Path, size: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    limits = {"silence_minutes": 0.1, "backoff_seconds": 0.2}
    scratch, needs = Scratch(folder, AGENT, test="true", limits=limits), make_plan(size, chance)
    scratch.plan("plan", needs)
    runner, samples, steers = scratch.start("run", "plan"), [], 0
    while runner.poll() is None:
        with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
            runner.wait(0.5)
        with contextlib.suppress(psutil.Error, FileNotFoundError):
            process = psutil.Process(runner.pid)
            samples.append((process.memory_info().rss / 2**20, process.num_fds(), process.num_threads()))
            if steers < size // 40 and len(samples) % 8 == 0:
                aim = f"jobs: {chance.choice(list(needs))}\n" * (steers % 5 > 0)
                kind = chance.choice(["context", "directive"])
                (scratch.root / f".tenet/steer/s{steers}.md").write_text(
                    f"---\nkind: {kind}\n{aim}---\nNote {steers}."
                )
                steers += 1
    status, landed = scratch.status("plan"), Counter(scratch.landed("plan"))
    print(f"{size} jobs: {dict(Counter(job.partition('-')[2] for job in needs))}, {steers} steers")
    print(f"ended as {dict(Counter(job['state'] for job in status['jobs']))}")
    fifth = max(len(samples) // 5, 1)
    for name, column in zip(("MB", "descriptors", "threads"), zip(*samples, strict=True), strict=True):
        print(
            f"{name} by fifth of the run:",
            *(f"{statistics.median(column[i * fifth :][:fifth]):.0f}" for i in range(5)),
        )
    faults = [f"{len(status['steers'])} steers were recorded"] * (len(status["steers"]) != steers)
    for job in status["jobs"]:
        hopeless = job["id"].endswith("hopeless")
        found = (job["state"], landed[job["id"]], bool(job["detail"]))
        if found != (("blocked", 0, True) if hopeless else ("done", 1, False)):
            faults.append(f"{job['id']}: {found} {job['detail']}")
    return faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        problems = soak(Path(temporary), *map(int, sys.argv[1:] + ["1000", "1"][len(sys.argv) - 1 :]))
    print(f"{len(problems)} faults", *problems[:20], sep="\n")
    sys.exit(bool(problems))
