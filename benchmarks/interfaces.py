"""Times each command, hook and MCP tool, on a tiny project and on a large one."""

import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

from benchmarks import projects
from benchmarks.scratch import TENET, Scratch

SIZES = {
    "tiny": {"files": 10, "runs": 1, "jobs": 10, "notes": 10},
    "large": {"files": 50_000, "runs": 10, "jobs": 1000, "notes": 10_000},
}
REPEATS = 5
COMMANDS = (
    *("--help", "status", "status --json", "show latest-1", "show first", "logs first", "check small"),
    *("recall invoice", "remember Prices", "state", "context", "squad list", "skill list", "worker list"),
    *("doctor", "sync", "init --yes", "report latest", "mcp audit"),
)


class Stopwatch:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.times: dict[str, list[float]] = {}

    def time(self, label: str, action: Callable[[], object], repeats: int = REPEATS) -> None:
        for _ in range(repeats):
            began = time.perf_counter()
            action()
            self.times.setdefault(label, []).append(time.perf_counter() - began)

    def command(self, line: str, repeats: int = REPEATS, label: str = "") -> None:
        self.time(label or f"`{line}`", lambda: self.scratch.tenet(*line.split()), repeats)

    def hook(self, event: str, label: str = "", repeats: int = REPEATS, **fields: object) -> None:
        root = self.scratch.root
        line = json.loads((root / ".claude/settings.json").read_text())["hooks"][event][0]["hooks"][0]
        payload = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(root), **fields})
        env = {**self.scratch.env, "CLAUDE_PROJECT_DIR": str(root)}
        options = {"input": payload.encode(), "cwd": root, "env": env, "stdout": subprocess.DEVNULL}
        self.time(
            f"{event}{label}",
            lambda: subprocess.run(line["command"], shell=True, check=True, **options),
            repeats,
        )

    async def tools(self, calls: dict[str, dict[str, str]]) -> None:
        scratch = self.scratch
        server = StdioServerParameters(
            command=TENET, args=["mcp", "serve"], cwd=scratch.root, env=scratch.env
        )
        async with Client(server) as client:
            for name, arguments in list(calls.items()) * REPEATS:
                began = time.perf_counter()
                if (result := await client.call_tool(name, arguments)).is_error:
                    raise SystemExit(f"{name}: {result.content}")
                self.times.setdefault(f"MCP {name}", []).append(time.perf_counter() - began)


def measure(scratch: Scratch) -> dict[str, list[float]]:
    watch = Stopwatch(scratch)
    scratch.plan("small", {"a": [], "b": [], "c": ["a", "b"]})
    watch.time("Bare Python", lambda: subprocess.run([sys.executable, "-c", ""], check=True))
    for line in COMMANDS:
        watch.command(line)
    calls = {
        "status": {},
        "show": {"job": "latest-1"},
        "check": {"plan": "small"},
        "recall": {"query": "tax"},
    }
    asyncio.run(watch.tools({**calls, "remember": {"text": "Totals are in cents."}}))
    watch.command("land latest --yes", 1)
    watch.command("clean", 1)
    scratch.commit("All so far")
    _conversation(watch)
    watch.command("run small", 1, "`run`, three instant jobs")
    _live_run(watch)
    scratch.git("switch", "-qc", "mine")
    (scratch.root / "mine.txt").write_text("A change.\n")
    scratch.commit("Mine")
    watch.command("review --kind chore", 1, "`review`")
    return watch.times


def _conversation(watch: Stopwatch) -> None:
    watch.hook("SessionStart", source="startup")
    watch.hook("UserPromptSubmit", prompt="Go on")
    watch.hook("UserPromptSubmit", ", a sensitive word", prompt="Deploy the invoice service")
    for command in ("git status", "npm test", "rm -rf build"):
        for event in ("PreToolUse", "PostToolUse"):
            watch.hook(event, f", `{command}`", tool_name="Bash", tool_input={"command": command})
    watch.hook("Stop", ", nothing changed")
    path = watch.scratch.root / "notes.md"
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": "A line.\n"}}
    for number in range(REPEATS):
        watch.hook("PreToolUse", ", an edit", 1, **edit)
        path.write_text(f"{number}\n")
        watch.hook("PostToolUse", ", an edit", 1, **edit)
    watch.hook("Stop", ", judged and merged", 1)


def _live_run(watch: Stopwatch) -> None:
    scratch = watch.scratch
    scratch.plan("live", {"slow": []})
    watch.command("run live --detach", 1, "`run --detach`")
    while not (scratch.stage / "began").exists():
        time.sleep(0.1)
    watch.command("status", label="`status`, live")
    watch.command("steer --kind context Cents", label="`steer`")
    asyncio.run(watch.tools({"steer": {"text": "Cents.", "kind": "context"}}))
    for line in ("pause", "resume", "cancel slow"):
        watch.command(line, 1)
    while scratch.status("live")["runner"]:
        time.sleep(0.1)


def _cell(times: list[float]) -> str:
    first, usual = times[0] * 1000, statistics.median(times) * 1000
    return f"{usual:,.0f}" + f" ({first:,.0f})" * (first > 2 * usual)


def main(sizes: tuple[str, ...] = tuple(SIZES)) -> None:
    """Median milliseconds, with the first call's in brackets where it is over twice that."""
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(projects.build(Path(folder), **SIZES[size])))
    print(f"| Call | {' | '.join(size.capitalize() for size in sizes)} |\n|---|{'---|' * len(sizes)}")
    for label in columns[0]:
        print(f"| {label} | {' | '.join(_cell(column[label]) for column in columns)} |")


def status(jobs: int = 1000) -> None:
    """Turn about with a bare interpreter: for a finished run, and for a live one."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = projects.build(Path(folder), files=10, runs=1, jobs=jobs, notes=0)
        scratch.plan("live", {"slow": [], **{f"j{number}": ["slow"] for number in range(jobs - 1)}})
        scratch.tenet("run", "live", "--detach")
        watch = Stopwatch(scratch)
        for _ in range(30):
            watch.time("Bare Python", lambda: subprocess.run([sys.executable, "-c", ""], check=True), 1)
            for line in ("latest", "latest --json", "live", "live --json"):
                watch.command(f"status {line}", 1)
        runner = psutil.Process(scratch.status("live")["runner"])
        runner.terminate()
        runner.wait()
    bare = statistics.median(watch.times["Bare Python"])
    for label, times in watch.times.items():
        print(f"{label}: {_cell(times)} ms, {statistics.median(times) / bare:.1f}x")
