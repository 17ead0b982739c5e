"""A squad's share of the context, routing without a model, and the time that loading the state takes.

Run it as `python -m benchmarks.squads`. The requests in asks-*.tsv are model-written and model-labelled, and
`-` marks one that no single squad should get.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.scratch import TENET
from tenet.git.repo import Repo
from tenet.memory import squads
from tenet.planning.matching import clear_match
from tests.squads.support import fill
from tests.support.project import Project


def tenet(project: Project, *args: str) -> str:
    env = {**os.environ, **project.env, "HOME": str(project.stage)}
    return subprocess.check_output([TENET, *args], cwd=project.root, env=env, input="", text=True)


def shares(project: Project, label: str) -> None:
    found = [json.loads(tenet(project, "context", name, "--json")) for name in squads.STARTERS]
    largest, whole = max(one["characters"] for one in found), found[0]["with_every_squad"]
    print(f"{label}: the largest loads {largest:,} of {whole:,} characters ({largest / whole:.1%})")


def routing(project: Project, name: str) -> None:
    known, tally = squads.load(project.root), Counter[str]()
    for row in Path(__file__).with_name(name).read_text().splitlines():
        label, request = row.split("\t")
        route = clear_match(request, known, [])
        chosen = route and (route.name or route.jobs[0].squad)
        tally["left to the router" if not chosen else "right" if chosen == label else "wrong"] += 1
        if chosen and chosen != label:
            print(f"  {chosen}, not {label}: {request}")
    print(f"Routing {name} without a model: {dict(tally)}")


def timed(project: Project, label: str, *args: str) -> None:
    times = []
    for _ in range(7):
        began = time.perf_counter()
        tenet(project, *args)
        times.append(time.perf_counter() - began)
    print(f"{label}: {statistics.median(times) * 1000:.0f} ms")


def main(folder: Path) -> None:
    new, project = Project(folder / "new").create(), Project(folder / "filled").create()
    for each in new, project:
        tenet(each, "init", "--yes")
    for name in squads.STARTERS:
        squads.add(Repo(new.root), name, None, "", ())
    shares(new, "Six new starters")
    fill(project)
    shares(project, "Six filled squads")
    routing(project, "asks-tuned.tsv")
    routing(project, "asks-untuned.tsv")
    timed(project, "SessionStart hook", "hook", "SessionStart")
    timed(project, "tenet squad list", "squad", "list")
    timed(project, "tenet context", "context", "dev")
    timed(project, "tenet ask, to a decision", "ask", "--dry-run", "Draft the newsletter")
    project.plan(a="")
    tenet(project, "run", "plan")
    timed(project, "SessionStart hook, with an open run", "hook", "SessionStart")
    outcome = "---\nkey: old/{0}\nat: 2027-01-01T00:00:00Z\n---\nold/{0} landed"
    project.write({f".tenet/runs/old/outcomes/{n}.md": outcome.format(n) for n in range(2000)})
    timed(project, "SessionStart hook, with 2,000 unfolded outcomes too", "hook", "SessionStart")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
