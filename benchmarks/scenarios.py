"""Four workspaces run the same scenarios at once, round after round. Counts flakes and port collisions.

python benchmarks/scenarios.py [ROUNDS]
"""

import itertools
import os
import shlex
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tenet.agents import ports
from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.gate.e2e import find_browser, run_scenarios
from tenet.records.scenario import parse_scenario
from tenet.records.verdict import Evidence

JOBS = 4
SERVE = f"echo Port $PORT; exec {shlex.quote(sys.executable)} -m http.server --bind 127.0.0.1 $PORT"
# Each shop has its own name, so a scenario that met another job's server would fail.
PAGE = """<h1>Shop NAME</h1><p id=count>0 items</p>
<button onclick="fetch('name.json').then(() => count.textContent = '1 item')">Add to cart</button>"""
STEPS = {
    "cart": "[open: /, see: Shop NAME, click: Add to cart, see: 1 item, not see: 0 items]",
    "never": "[open: /, see: Shop NAME, reload]\nnever: [see: 1 item]",
    "api": "[get: /name.json, json: {name: NAME}]",
}

Span = tuple[int, float, float]  # A port, and from when to when a job used it.


def job(name: str, browser: str) -> tuple[Evidence, float, list[Span]]:
    starts: list[tuple[int, float]] = []

    def note_port(line: str) -> None:
        if line.startswith("Port "):
            starts.append((int(line.split()[1]), time.monotonic()))

    files = {key: f"---\nsteps: {steps}\n---\n".replace("NAME", name) for key, steps in STEPS.items()}
    scenarios = {key: parse_scenario(text.encode(), key) for key, text in files.items()}
    with tempfile.TemporaryDirectory() as folder, ports.reserve() as port:
        shop = Path(folder, "shop")
        shop.mkdir()
        (shop / "index.html").write_text(PAGE.replace("NAME", name))
        (shop / "name.json").write_text(f'{{"name": "{name}"}}')
        workspace, began = Workspace(shop, port, Scope(), log=note_port), time.monotonic()
        evidence = run_scenarios(
            scenarios, workspace, serve=SERVE, browser=browser, artifacts=Path(folder, "a")
        )
        ended = time.monotonic()
    ends = [*(at for _, at in starts[1:]), ended]
    return evidence, ended - began, [(port, at, end) for (port, at), end in zip(starts, ends, strict=False)]


def main(rounds: int) -> int:
    browser = find_browser("") or sys.exit("No browser was found.")
    alone = [job(f"alone{number}", browser)[1] for number in range(3)]
    seconds, passed, collisions = [], 0, 0
    with ThreadPoolExecutor(JOBS) as pool:
        for number in range(rounds):
            results = list(pool.map(job, [f"r{number}j{index}" for index in range(JOBS)], [browser] * JOBS))
            for evidence, took, _ in results:
                seconds.append(took)
                passed += sum(" passed " in sentence for sentence in evidence.measured)
                for finding in evidence.findings:
                    print(finding, file=sys.stderr)
            for (*_, ours), (*_, theirs) in itertools.combinations(results, 2):
                collisions += sum(a[0] == b[0] and a[1] < b[2] and b[1] < a[2] for a in ours for b in theirs)
    total = rounds * JOBS * len(STEPS)
    print(f"{rounds} rounds of {JOBS} jobs on {os.cpu_count()} cores: {total} scenario runs")
    print(f"flakes: {total - passed}, port collisions: {collisions}")
    for label, times in ("one job alone", alone), (f"{JOBS} jobs at once", seconds):
        median, worst = statistics.median(times) / len(STEPS), max(times) / len(STEPS)
        print(f"{label}: median {median:.2f} s a scenario, worst {worst:.2f} s, start-up included")
    return int(passed < total or collisions > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 20))
