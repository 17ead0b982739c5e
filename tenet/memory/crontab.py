"""Workers' lines in the user's crontab. Every other line is kept as it is, byte for byte."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tenet.errors import TenetError
from tenet.memory import triggers
from tenet.text import digest, one_line


def _mark(root: Path) -> str:
    return f" # tenet-worker {digest(str(root))[:10]}"


def line(root: Path, name: str, schedule: str) -> str:
    """A project that has been deleted makes no mail. To cron, a bare `%` ends the command."""
    command = f"cd {shlex.quote(str(root))} 2>/dev/null && {shlex.join(triggers.command(name, '--cron'))}"
    if "\n" in command or "\\" in command:
        raise TenetError(
            f"cron cannot be given the path in {one_line(command)}.",
            hint="Move the project to a folder with no backslash or line break in its path.",
        )
    return f"{schedule} " + command.replace("%", r"\%") + _mark(root)


def _crontab(option: str, text: str = "") -> str:
    try:
        done = subprocess.run(
            ["crontab", option],
            input=os.fsencode(text),
            capture_output=True,
            env={**os.environ, "LC_ALL": "C"},
        )
    except FileNotFoundError:
        raise TenetError(
            "A schedule needs the `crontab` program, which is not installed.",
            hint="Install your system's cron package, and start its service.",
        ) from None
    said = one_line(done.stderr.decode(errors="replace"), 400)
    # Taking a crontab that could not be read for an empty one would erase it.
    if done.returncode and not (option == "-l" and "no crontab for" in said):
        raise TenetError(f"`crontab {option}` failed: {said}", hint="Mend that, then try again.")
    return os.fsdecode(done.stdout)


def _lines() -> list[str]:
    text = _crontab("-l")
    return text.removesuffix("\n").split("\n") if text else []


def has(root: Path, name: str, schedule: str) -> bool:
    return line(root, name, schedule) in _lines()


def write(root: Path, schedules: Mapping[str, str]) -> None:
    """Make this checkout's lines those of `schedules`, which is by worker."""
    before = _lines()
    after = [text for text in before if not text.endswith(_mark(root))]
    after += [line(root, name, schedule) for name, schedule in sorted(schedules.items())]
    if after != before:
        _crontab("-", "".join(f"{text}\n" for text in after))
