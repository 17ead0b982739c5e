"""Runs plans on a real Ray cluster on loopback, whose nodes have separate home folders.

python -m benchmarks.cluster [same] [kills] [scale] [overhead] [queue]
"""

import contextlib
import io
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from tests.conftest import CLIS, PRIVATE
from tests.support.cluster import Node, RayCluster
from tests.support.model import Model, bash, steps
from tests.support.project import Project, Started
from tests.support.waiting import gone, until

# Four layers of ten. A job's file is a digest of its needs' files, so a wrong base shows in all that follow.
FORTY = {
    f"l{layer}j{n}": [f"l{layer - 1}j{m % 10}" for m in (n, n + 3) if layer]
    for layer in range(4)
    for n in range(10)
}
DIGEST = 'cat "$STAGE/needs/$TENET_JOB" | xargs cat README.md | cksum > $TENET_JOB.txt'


def wide(size: int) -> dict[str, list[str]]:
    return {f"j{n}": [] for n in range(size)}


@contextlib.contextmanager
def cluster_of(*cpus: int) -> Iterator[RayCluster]:
    """With Ray's own patience for a silent node."""
    with RayCluster(tuning={}) as cluster:
        for count in cpus:
            cluster.add(count)
        yield cluster


@contextlib.contextmanager
def planned(needs: dict[str, list[str]], author: str, **config: object) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Project(Path(folder))) as project:
        project.create().configure(**{"test": "true", "cluster": {"env": ["STAGE"]}, **config})
        project.env["XDG_STATE_HOME"] = f"{folder}/state"
        project.plan(**{job: {"kind": "chore", "needs": needed} for job, needed in needs.items()})
        (project.stage / "needs").mkdir()
        for job, needed in needs.items():
            (project.stage / "needs" / job).write_text(" ".join(f"{need}.txt" for need in needed))
        project.script("author", author)
        yield project


def start(project: Project, cluster: RayCluster | None) -> Started:
    project.env |= cluster.env if cluster else {}
    return project.start("run", "plan", *(["--cluster", cluster.address] if cluster else []))


def finish(project: Project, run: Started) -> list[str]:
    """Checks that every job landed once, at its first attempt. Returns the code."""
    if run.process.wait():
        sys.exit(run.output[-3000:])
    with contextlib.redirect_stdout(io.StringIO()):
        states = project.states()
    assert sorted(project.landed()) == sorted(states), project.landed()
    assert set(states.values()) == {("done", 1)}, states
    return [line for line in project.git("ls-tree", "tenet/plan").split("\n") if ".tenet" not in line]


def timed(cluster: RayCluster | None, needs: dict[str, list[str]], author: str, **config: object) -> float:
    with planned(needs, author, **config) as project:
        began, run = time.monotonic(), start(project, cluster)
        run.process.wait()
        seconds = time.monotonic() - began
        finish(project, run)
        return seconds


def steered(cluster: RayCluster | None) -> list[str]:
    with Model() as model, planned(FORTY, DIGEST, cluster={"env": ["STAGE", *model.env]}) as project:
        project.env |= model.env
        project.plan(l1j0={"kind": "chore", "needs": FORTY["l1j0"], "agent": "claude"})
        wait = bash(f"touch {project.stage}/working; until [ -e {project.stage}/go ]; do sleep 0.1; done")
        model.author = lambda request: steps(
            wait, bash(DIGEST + "; echo cents >> l1j0.txt" * ("whole cents" in request.text))
        )(request)
        run = start(project, cluster)
        until((project.stage / "working").exists, 300)
        project.write({".tenet/steer/cents.md": "---\njobs: l1j0\n---\nKeep prices in whole cents."})
        run.says("`cents`")
        project.mark("go")
        code = finish(project, run)
        assert project.file("l1j0.txt").endswith("cents")
        return code


def same() -> None:
    with cluster_of(4, 4) as cluster:
        there, here = steered(cluster), steered(None)
    assert there == here
    print(
        f"40 jobs, one by the real claude with a steer: the same {len(here)} files on two nodes and locally"
    )


def kills() -> None:
    author = f"sleep 2; {DIGEST}"
    with planned(FORTY, DIGEST) as project:
        expected = finish(project, start(project, None))
    for mishap in (runner_killed, runner_silent, node_killed, raylet_killed):
        with cluster_of(0, 4, 4) as cluster, planned(FORTY, author) as project:
            project.script("author.l1j0", f'mark at "$$ $HOME"; [ $CALL != 1 ] || sleep 999; {DIGEST}')
            run = start(project, cluster)
            until((project.stage / "at").exists, 300)
            pid, home = project.marked("at").split()
            run = mishap(run, int(pid), next(node for node in cluster.nodes if str(node.home) == home))
            assert finish(project, run or start(project, cluster)) == expected
        print("  then 40 jobs landed once, at one attempt each, with the code of a local run")


def report(what: str, condition: Callable[[], object]) -> None:
    began = time.monotonic()
    until(condition, 300)
    print(f"{what} after {time.monotonic() - began:.1f} s")


def runner_killed(run: Started, author: int, node: Node) -> None:
    run.kill()
    report("runner killed: its author had ended", lambda: gone(author))


def runner_silent(run: Started, author: int, node: Node) -> Started:
    """To a node, this is the same as being cut off."""
    run.process.send_signal(signal.SIGSTOP)
    report("runner suspended: its author had ended", lambda: gone(author))
    run.process.send_signal(signal.SIGCONT)
    return run


def node_killed(run: Started, author: int, node: Node) -> Started:
    node.kill()
    report("node killed: its jobs were taken up again", lambda: "goes on from its checkpoint" in run.output)
    return run


def raylet_killed(run: Started, author: int, node: Node) -> Started:
    next(process for process in node.family() if process.name() == "raylet").kill()
    report("raylet alone killed: its author had ended", lambda: gone(author))
    return run


def scale() -> None:
    times = []
    for nodes in ((4,), (4, 4)):
        with cluster_of(*nodes) as cluster:
            times.append(timed(cluster, wide(40), "sleep 10; work"))
    one, two = times
    print(f"40 jobs of 10 s: {one:.1f} s on one node of 4 slots, {two:.1f} s on two: {one / two:.2f} times")


def overhead() -> None:
    """In a chain nothing overlaps, so every delay shows."""
    chain = {f"j{n}": [f"j{n - 1}"] if n else [] for n in range(40)}
    with cluster_of(2, 2) as cluster:
        for shape, needs in {"1 job": wide(1), "40 in a chain": chain, "40 side by side": wide(40)}.items():
            there, here = timed(cluster, needs, "work"), timed(None, needs, "work")
            added = (there - here) / len(needs)
            print(f"{shape}, instant: {here:.1f} s locally, {there:.1f} s on two nodes: {added:+.2f} s a job")


def queue() -> None:
    """Authors take 20 s, and so do the tests. Three rounds of jobs are written."""
    for slots in (16, 32, 64):
        size = slots * 3
        with (
            cluster_of(slots // 2, slots // 2) as cluster,
            planned(
                wide(size), "sleep 20; work; touch $STAGE/written", test="sleep 20", final_reviews=0
            ) as project,
        ):
            run = start(project, cluster)
            runner, cpu = psutil.Process(run.process.pid), 0.0
            while run.process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    cpu = sum(runner.cpu_times()[:4])
                time.sleep(0.5)
            finish(project, run)
            landed = int(project.git("log", "-1", "--format=%ct", "--grep=^Tenet-Job:", "tenet/plan"))
            behind = landed - (project.stage / "written").stat().st_mtime
        print(f"{slots} slots, {size} jobs: the last landed {behind:.0f} s after the last was written")
        print(f"  the runner's CPU: {cpu / size:.2f} s a job")


if __name__ == "__main__":
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(CLIS), os.environ["PATH"]])
    for name in [name for name in os.environ if name.startswith(PRIVATE)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        proofs = {proof.__name__: proof for proof in (same, kills, scale, overhead, queue)}
        for name in sys.argv[1:] or proofs:
            proofs[name]()
