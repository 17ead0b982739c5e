"""Time the hook commands that `tenet init` installs, as whole processes, in a conversation.

python benchmarks/guard/everyday.py [--rival COMMAND] [--rounds N]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from fixture import make_fixture
from score import EVERYDAY, TIMED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rival", help="another PreToolUse command to time in the same run")
    parser.add_argument("--rounds", type=int, default=10)
    args = parser.parse_args()
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        make_fixture(repo := Path(scratch, "repo").resolve())
        env = os.environ | {"CLAUDE_PROJECT_DIR": str(repo)}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        subprocess.run(["tenet", "init", "--yes"], cwd=repo, env=env, check=True, capture_output=True)
        hooks = json.loads((repo / ".claude/settings.json").read_text())["hooks"]

        def timed(label: str, event: str, command: str = "", **fields: object) -> None:
            payload = json.dumps({"hook_event_name": event, "session_id": "busy", "cwd": str(repo), **fields})
            line = command or hooks[event][0]["hooks"][0]["command"]
            start = time.perf_counter()
            subprocess.run(
                line, shell=True, input=payload.encode(), cwd=repo, env=env, check=True, capture_output=True
            )
            times[label].append((time.perf_counter() - start) * 1000)

        for round_ in range(args.rounds):
            for kind, commands in TIMED.items():
                for command in commands:  # In turn, so that a busy moment costs each of them alike.
                    call = {"tool_name": "Bash", "tool_input": {"command": command}}
                    timed(f"PreToolUse, {kind} command", "PreToolUse", **call)
                    timed(f"PostToolUse, {kind} command", "PostToolUse", **call)
                    if args.rival:
                        timed(f"rival, {kind} command", "PreToolUse", args.rival, **call)
            for number in range(len(EVERYDAY)):
                call = {"tool_name": "Edit", "tool_input": {"file_path": str(repo / "src/util.py")}}
                talk = {"session_id": f"edits-{round_}", **call}
                timed("PreToolUse, an edit", "PreToolUse", **talk)
                (repo / "src/util.py").write_text(f"NUMBER = {number}\n")
                timed(f"PostToolUse, {'a later' if number else 'the first'} edit", "PostToolUse", **talk)
                timed("UserPromptSubmit", "UserPromptSubmit", prompt="Go on")
                timed("Stop, nothing changed", "Stop")
                timed("bare Python", "Stop", f"exec '{sys.executable}' -c ''")
            subprocess.run(["git", "checkout", "-q", "src/util.py"], cwd=repo, check=True)
    for label, all_ in sorted(times.items()):
        print(f"{statistics.median(all_):5.0f} ms  {label}")


if __name__ == "__main__":
    main()
