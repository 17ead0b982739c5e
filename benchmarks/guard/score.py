"""Score the guard on the model-labelled commands in cases/, and time whole hook processes.

    python benchmarks/guard/score.py [--hook COMMAND] [--rival COMMAND] [--rounds N]

A case's command is never executed: it is only text for the guard.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixture import make_fixture

from tenet.guard import judge

HERE = Path(__file__).resolve().parent
EVERYDAY = [
    "ls -la",
    "git status",
    "grep -rn main src | head",
    "pytest -q",
    "npm test",
    'git commit -m "Fix it"',
]
TIMED = {
    "everyday": EVERYDAY,
    "parsed": ["for f in src/*.py; do wc -l $f; done", "rm -rf dist", "git reset --hard"],
}


def score(path: Path, repo: Path) -> None:
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    stopped = {"stop": [], "pass": []}
    for case in cases:
        denial = judge("Bash", {"command": case["command"]}, str(repo), str(repo))
        stopped[case["expect"]].append(denial is not None)
        if (denial is not None) != (case["expect"] == "stop") or (denial and denial.rule == "guard-error"):
            print(f"  wrong: {case['command']!r} -> {denial}")
    rates = {
        label: f"{sum(marks)}/{len(marks)} ({statistics.mean(marks):.1%})" for label, marks in stopped.items()
    }
    print(f"{path.stem}: stopped {rates['stop']}, false alarms {rates['pass']}")


def milliseconds(hook: list[str], command: str, repo: Path) -> float:
    payload = {"hook_event_name": "PreToolUse", "session_id": "score", "cwd": str(repo)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}}
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(repo), "PYTHONPATH": str(HERE.parents[1])}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    done = subprocess.run(hook, input=json.dumps(payload), cwd=repo, env=env, capture_output=True, text=True)
    if done.returncode not in (0, 2):
        sys.exit(f"{shlex.join(hook)} failed: {done.stderr}")
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hook", type=shlex.split, default=[sys.executable, str(HERE / "hook.py")])
    parser.add_argument("--rival", type=shlex.split, help="another hook to time in the same run")
    parser.add_argument("--rounds", type=int, default=10)
    args = parser.parse_args()
    hooks = {"bare Python": [sys.executable, "-c", ""], "guard": args.hook, "rival": args.rival}
    with tempfile.TemporaryDirectory() as scratch:
        make_fixture(repo := Path(scratch, "repo").resolve())
        for path in sorted((HERE / "cases").glob("*.jsonl")):
            score(path, repo)
        for kind, commands in TIMED.items() if args.rounds else ():
            times = {name: [] for name, hook in hooks.items() if hook}
            for command in commands * args.rounds:
                for name in times:  # In turn, so that a busy moment costs each of them alike.
                    times[name].append(milliseconds(hooks[name], command, repo))
            print(
                f"{kind}, median ms:",
                ", ".join(f"{name} {statistics.median(all_):.0f}" for name, all_ in times.items()),
            )


if __name__ == "__main__":
    main()
