"""Which workers are installed in a checkout, and passing events to them. Hooks load this, so it is light.

It is all kept under git's own folder, which no pull can write to and the guard keeps agents out of.
"""

import os
import sys
import time

from tenet.guard.paths import git_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import IO, Any

MAX_WAITING = 5000  # Events for one worker.


def home(root: str, name: str = "") -> str:
    return os.path.join(git_dir(root), "tenet", "workers", name)


def _listed(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name[0] != ".")
    except FileNotFoundError:
        return []


def installed(root: str) -> "dict[str, dict[str, Any]]":
    """By name: what `installation.install` wrote."""
    found = {}
    for name in _listed(home(root)):
        import json

        try:
            with open(f"{home(root, name)}/installed.json", "rb") as file:
                found[name] = json.load(file)
        except (OSError, ValueError):
            continue
    return found


def lock(root: str, name: str) -> "IO[str] | None":
    """Held until the file is closed, or its process dies. None if the worker is running."""
    import fcntl

    os.makedirs(home(root, name), exist_ok=True)
    file = open(f"{home(root, name)}/lock", "a")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def waiting(root: str, name: str) -> list[str]:
    """The files of the events that a worker has yet to handle, oldest first."""
    folder = f"{home(root, name)}/waiting"
    return [f"{folder}/{event}" for event in _listed(folder)]


def announce(root: str, event: str, facts: "Mapping[str, object]") -> None:
    """Returns at once, and no worker's trouble reaches the caller."""
    try:
        for name, entry in installed(root).items():
            # A worker that starts an agent or a run would otherwise set itself off for ever.
            if event in entry["on"] and name != os.environ.get("TENET_WORKER"):
                _queue(f"{home(root, name)}/waiting", {**facts, "event": event})
                wake(root, name)
    except OSError as error:
        print(f"Tenet could not start the workers for {event}: {error}", file=sys.stderr)


def _queue(folder: str, facts: "Mapping[str, object]") -> None:
    import json

    os.makedirs(folder, exist_ok=True)
    if len(os.listdir(folder)) < MAX_WAITING:
        name = f"{time.time_ns()}-{os.urandom(4).hex()}"
        with open(f"{folder}/.{name}", "w") as file:
            json.dump(facts, file)
        os.replace(f"{folder}/.{name}", f"{folder}/{name}")


def wake(root: str, name: str) -> None:
    """If the worker is running, whoever runs it looks for events after letting go of the lock."""
    if held := lock(root, name):
        held.close()
        detach(root, command(name))


def detach(root: str, argv: list[str]) -> None:
    """The shell leaves at once, so the program is no child of a runner or a hook, and outlives both."""
    import subprocess

    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *argv],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def tenet(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "tenet", *arguments]


def command(name: str, *options: str) -> list[str]:
    return tenet("worker", "fire", *options, name)
