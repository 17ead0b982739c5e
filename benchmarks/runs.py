"""Times whole runs of the installed command, with a shell script for every agent."""

import contextlib
import resource
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import peer, shapes
from benchmarks.scratch import PASS, Scratch
from benchmarks.shapes import Shape

REPEATS = 3
_REJECT = """echo '{"passed": false, "findings": [{"severity": "blocker", "detail": "Once more."}]}'"""


@dataclass(frozen=True)
class Timing:
    seconds: float  # From the command's start to its exit.
    megabytes: float  # The runner's peak.
    calls: list[list[str]]  # Each call's role and job.


def agent(shape: Shape) -> str:
    sleeps = "".join(f"{job}) sleep {seconds} ;; " for job, seconds in shape.seconds.items() if seconds)
    return f"""echo $TENET_ROLE $TENET_JOB >> "$STAGE/calls"
case $TENET_ROLE in
author) case $TENET_JOB in {sleeps} esac; echo $TENET_ATTEMPT > $TENET_JOB.txt ;;
final-critic) {PASS} ;;
*) {f"sleep {shape.critic};" * bool(shape.critic)}
  case $TENET_ROLE.$TENET_ATTEMPT.$TENET_JOB in
  {"".join(f"code-critic.1.{job}) {_REJECT} ;; " for job in shape.rejected)}
  *) {PASS} ;;
  esac ;;
esac"""


@contextlib.contextmanager
def prepared(shape: Shape, script: str = "", test: str = "true") -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder), script or agent(shape), test=test, parallel=shape.slots)
        scratch.plan("plan", shape.needs)
        yield scratch


def finish(scratch: Scratch, shape: Shape) -> Timing:
    began, runner, peak = time.monotonic(), scratch.start("run", "plan"), 0
    while runner.poll() is None:
        with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
            peak = max(peak, psutil.Process(runner.pid).memory_info().rss)
            runner.wait(0.05)
    seconds = time.monotonic() - began
    if runner.returncode or sorted(scratch.landed("plan")) != sorted(shape.needs):
        raise SystemExit((scratch.stage / "output").read_text()[-2000:])
    calls = (scratch.stage / "calls").read_text().splitlines()
    return Timing(seconds, peak / 2**20, [line.split() for line in calls])


def timed(shape: Shape) -> Timing:
    with prepared(shape) as scratch:
        return finish(scratch, shape)


def twelve() -> None:
    """Turn about with ralphy."""
    with tempfile.TemporaryDirectory() as tools:
        ralphy = peer.install(Path(tools))
        pairs = [(timed(shapes.twelve()), peer.timed(ralphy)) for _ in range(REPEATS)]
    ours, theirs = statistics.median(t.seconds for t, _ in pairs), statistics.median(s for _, s in pairs)
    print(f"twelve jobs: {ours:.2f} s; ralphy {theirs:.2f} s; ratio {ours / theirs:.2f}")
    last = pairs[-1][0]
    print(f"  {last.megabytes:.0f} MB; calls {dict(Counter(call[0] for call in last.calls))}")


def graphs(seeds: list[int]) -> dict[str, tuple[float, float, float]]:
    """By plan: its bound, Tenet's time and the time in waves, as means over the seeds."""
    plans = {
        "chain": shapes.chain,
        "wide": shapes.wide,
        "irregular": shapes.irregular,
        "irregular, skewed": lambda seed: shapes.irregular(seed, skewed=True),
        "irregular, a quarter rejected": lambda seed: shapes.irregular(seed, rejections=True),
    }
    means = {}
    for name, make in plans.items():
        rows = [against_bounds(f"{name}, seed {seed}", make(seed)) for seed in seeds]
        means[name] = tuple(map(statistics.mean, zip(*rows, strict=True)))
    return means


def against_bounds(name: str, shape: Shape) -> tuple[float, float, float]:
    timing = timed(shape)
    written = sum(shape.seconds[call[1]] for call in timing.calls if call[0] == "author")
    print(
        f"{name}: {timing.seconds:.1f} s; {timing.seconds / shape.bound:.2f} of the bound; "
        f"{shape.in_waves / timing.seconds:.2f}x as fast as waves; "
        f"{1 - shape.author_time / written:z.0%} of author time discarded"
    )
    return shape.bound, timing.seconds, shape.in_waves


def overhead(sizes: tuple[int, ...] = (20, 200, 2000)) -> None:
    for size in sizes:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        timing = timed(shapes.instant(size))
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(
            f"{size} instant jobs: {timing.seconds / size * 1000:.0f} ms a job "
            f"({used / size * 1000:.0f} ms of the runner's and git's CPU); {timing.megabytes:.0f} MB"
        )


def batch() -> None:
    """Sixteen jobs whose last critics all answer at one moment."""
    shape = Shape(shapes.instant(16).needs, {}, slots=16, critic=0)
    meet = """touch $STAGE/$TENET_JOB.judged
  until [ $(ls $STAGE | grep -c judged) = 16 ]; do sleep 0.2; done; touch $STAGE/ready"""
    script = f"case $TENET_ROLE in code-critic) {meet} ;; esac\n{agent(shape)}"
    with prepared(shape, script, "[ ! -e $STAGE/ready ] || echo >> $STAGE/suites; sleep 2") as scratch:
        finish(scratch, shape)
        seconds = time.time() - (scratch.stage / "ready").stat().st_mtime
        suites = (scratch.stage / "suites").read_text().count("\n")
    print(f"sixteen jobs ready together, 2 s suite: merged in {suites} suite runs, {seconds:.1f} s")


def crowd(seconds: int = 20) -> None:
    """The runner while 32 authors work."""
    shape = Shape(shapes.instant(32).needs, {}, slots=32, critic=0)
    script = f"[ $TENET_ROLE != author ] || {{ touch $STAGE/$TENET_JOB.began; sleep 600; }}\n{agent(shape)}"
    with prepared(shape, script) as scratch:
        runner = psutil.Process(scratch.start("run", "plan").pid)
        while len(list(scratch.stage.glob("*.began"))) < 32:
            time.sleep(0.2)
        time.sleep(5)
        ours = [runner, *(p for p in runner.children(recursive=True) if p.name() not in ("sh", "sleep"))]
        before = sum(sum(process.cpu_times()[:2]) for process in ours)
        time.sleep(seconds)
        used = sum(sum(process.cpu_times()[:2]) for process in ours) - before
        alone = runner.memory_info().rss / 2**20
        helpers = sum(process.memory_full_info().uss for process in ours[1:]) / 2**20
        runner.terminate()
        runner.wait()
    print(
        f"32 authors: the runner has {alone:.0f} MB, and its {len(ours) - 1} helper processes "
        f"{helpers:.0f} MB of their own; together {used / seconds:.2%} of a core"
    )
