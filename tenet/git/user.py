"""git as the user would run it, with their hooks, credentials and sparse checkout, which `Repo` turns off."""

import os
import subprocess
import sys
from pathlib import Path

from tenet.git.repo import Result


def git(folder: Path, *args: str) -> Result:
    attended = sys.stdin.isatty()
    done = subprocess.run(
        ["git", *args],
        cwd=folder,
        env=os.environ if attended else {**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        start_new_session=not attended,  # ssh asks for a passphrase on the session's terminal.
    )
    return Result(done.returncode, done.stdout.strip(), done.stderr.strip())
