"""Times `tenet check` on generated plans of 5,000 jobs: python -m benchmarks.plan_check"""

import random
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.scratch import TENET

JOBS, REQUIREMENTS, SCENARIOS, REPEATS = 5000, 1000, 200, 5
SHAPES = {
    "random, up to three needs a job": lambda n, dice: dice.sample(range(n), min(n, 3)),
    "one chain": lambda n, _: [n - 1][:n],
    "no needs": lambda *_: [],
}


def write(folder: Path, needs) -> None:
    dice = random.Random(1)
    for inner in ("jobs", "scenarios"):
        (folder / inner).mkdir(parents=True)
    (folder / "spec.md").write_text("".join(f"- R{n}: It does thing {n}.\n" for n in range(REQUIREMENTS)))
    for n in range(JOBS):
        header = [
            f"title: Job {n}",
            f"needs: [{', '.join(f'Job-{need}' for need in needs(n, dice))}]",
            f"covers: [R{n % REQUIREMENTS}]",
            f"files: [src/{n % 500}/{n}.py, src/shared/{n % 2000}.py]",
        ]
        (folder / f"jobs/job-{n}.md").write_text("\n".join(["---", *header, "---", "Build it. " * 40]))
    for n in range(SCENARIOS):
        steps = "steps:\n  - open: /\n  - click: Go\n  - see: Done"
        (folder / f"scenarios/s{n}.md").write_text(f"---\njobs: [job-{n}]\ncovers: [R{n}]\n{steps}\n---\n")


def once(folder: Path) -> tuple[float, float]:
    began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([TENET, "check", "plan"], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    for name, needs in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "plan"), needs)
            wall, cpu = map(
                statistics.median, zip(*(once(Path(folder)) for _ in range(REPEATS)), strict=True)
            )
            print(f"{name}: {wall:.2f} s, of which {cpu:.2f} s on the CPU")
