"""How quickly a live run reacts: to a saved steer, to an emergency, and to a cancel.

python -m benchmarks.steering
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from psutil import pid_exists

from benchmarks.scratch import PASS, TENET, Scratch

# Each author is deaf to SIGTERM and has a child in a session of its own: the slowest kind to end.
AGENT = f"""[ $TENET_ROLE = author ] || {{ {PASS}; exit; }}
trap '' TERM; python3 -c 'import os, time; os.setsid(); time.sleep(600)' &
echo $$ $! > "$STAGE/.$TENET_JOB"; mv "$STAGE/.$TENET_JOB" "$STAGE/$TENET_JOB.pids"; sleep 600"""


def seconds_until(condition: Callable[[], object], began: float | None = None) -> float:
    began = began or time.monotonic()
    while not condition():
        if time.monotonic() - began > 60:
            raise TimeoutError
        time.sleep(0.001)
    return time.monotonic() - began


def main(folder: Path) -> None:
    scratch = Scratch(folder, AGENT)
    jobs = [f"j{n}" for n in range(4)]
    scratch.plan("plan", {job: [] for job in jobs})
    runner, inbox = scratch.start("run", "plan"), scratch.root / ".tenet/steer"

    def working(job: str) -> list[int]:
        seconds_until((path := scratch.stage / f"{job}.pids").exists)
        pids = [int(pid) for pid in path.read_text().split()]
        path.unlink()
        return pids

    def ended(pids: list[int], act: Callable[[], object]) -> float:
        began = time.monotonic()
        act()
        return seconds_until(lambda: not any(map(pid_exists, pids)), began)

    def report(what: str, times: list[float]) -> None:
        print(f"{what}: median {statistics.median(times) * 1000:.0f} ms, worst {max(times) * 1000:.0f} ms")

    try:
        pids, times = {job: working(job) for job in jobs}, []
        for n in range(40):
            (inbox / f"s{n}.md").write_text(f"---\nkind: context\n---\nNote {n}.")
            # The runner prints this line once the steer is there for the next hook call to take.
            times.append(seconds_until(lambda n=n: f"`s{n}`" in (scratch.stage / "output").read_text()))
            time.sleep(0.1)
        report("save to ready for delivery", times)
        times = []
        for n in range(5):
            everyone = [pid for pair in pids.values() for pid in pair]
            times.append(
                ended(everyone, lambda n=n: (inbox / f"e{n}.md").write_text("---\nkind: emergency\n---\n"))
            )
            subprocess.run([TENET, "resume"], cwd=scratch.root, check=True, capture_output=True)
            pids = {job: working(job) for job in jobs}
        report("emergency saved to every process ended", times)
        times = [ended(pids[job], lambda job=job: scratch.start("cancel", job).wait()) for job in jobs]
        report("`tenet cancel` typed to every process ended", times)
    finally:
        runner.kill()
        runner.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
