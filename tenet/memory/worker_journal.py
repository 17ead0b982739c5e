"""What became of a worker: a line in `STATE.md`, a page a day in the journal, and its last output."""

import itertools
import socket
from pathlib import Path

import msgspec

from tenet.files import ignored_folder, save_file
from tenet.memory import loose, state, triggers
from tenet.memory.sources import JOURNAL
from tenet.text import digest, timestamp

MAX_LINES = 100  # Of each kind, in a day's page.


class Result(msgspec.Struct, frozen=True):
    ok: bool
    summary: str  # One line, which names the worker.
    output: str = ""
    at: str = msgspec.field(default_factory=timestamp)


def log_path(root: Path, name: str) -> Path:
    return root / ".tenet/local/workers" / f"{name}.log"


def _last_path(root: Path, name: str) -> Path:
    return Path(triggers.home(str(root), name), "last.json")


def last(root: Path, name: str) -> Result | None:
    try:
        return msgspec.json.decode(_last_path(root, name).read_bytes(), type=Result)
    except (OSError, msgspec.DecodeError):
        return None


def set_last(root: Path, name: str, result: Result) -> None:
    save_file(_last_path(root, name), msgspec.json.encode(result))


def record(root: Path, name: str, squad: str, result: Result) -> None:
    """The caller holds the worker's lock, and has redacted the summary."""
    set_last(root, name, Result(result.ok, result.summary, at=result.at))
    state.record(root, f"worker/{name}", result.summary, squad=squad)
    with loose.held(root):
        _add(root, name, result)
    ignored_folder(root / ".tenet/local")
    save_file(log_path(root, name), result.output.encode())


def _add(root: Path, name: str, result: Result) -> None:
    # Each checkout writes pages of its own, so that two people's never conflict.
    stem = f"{JOURNAL}/{result.at[:10]}-{name}-{digest(socket.gethostname(), str(root))[:4]}"
    # A page that is committed is closed. Changing it would get in the way of `git pull` and `git switch`.
    pages = (f"{stem}{f'-{number}' * (number > 1)}.md" for number in itertools.count(1))
    page = next(page for page in pages if not (root / page).exists() or loose.is_ours(root, page))
    lines = (root / page).read_text("utf-8").splitlines() if (root / page).exists() else []
    lines = lines or [f"# Worker {name}, {result.at[:10]}", ""]
    mark = "Z ok: " if result.ok else "Z FAILED: "
    lines.append(f"- {result.at[11:19]}{mark}{result.summary}")
    # Successes never push a failure off the page.
    dropped = [number for number, line in enumerate(lines) if line[10:].startswith(mark)][:-MAX_LINES]
    loose.save(root, page, "".join(f"{line}\n" for n, line in enumerate(lines) if n not in dropped).encode())
