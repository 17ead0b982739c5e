"""A run is live while a process holds its lock, and that process answers on the run's socket."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

from tenet import wire
from tenet.errors import TenetError
from tenet.places import runtime_home
from tenet.text import digest

MAX_REQUEST_BYTES = 1 << 20


class Located(Protocol):
    """A Repo, or as much of one as `tenet status` has time to load."""

    @property
    def common_dir(self) -> Path: ...


def private_folder(repo: Located) -> Path:
    """Shared by all of a repository's checkouts, and out of reach of `git clean`."""
    return repo.common_dir / "tenet"


def owner(repo: Located, run: str) -> str:
    return digest(str(repo.common_dir), run)


def socket_path(repo: Located, run: str) -> Path:
    return runtime_home() / f"{owner(repo, run)}.sock"


def ask(repo: Located, run: str, verb: str, **arguments: object) -> dict[str, Any] | None:
    """The live runner's answer, or None if there is none. Its refusal is raised here."""
    try:
        answer = wire.ask(
            str(socket_path(repo, run)), {"verb": verb, **arguments}, 5 if verb == "ping" else 60
        )
    except TimeoutError:
        raise TenetError(
            f"The runner of `{run}` is alive, but does not answer.",
            hint="If it was suspended with Ctrl-Z, bring it back with `fg`.",
        ) from None
    if answer and "error" in answer:
        raise TenetError(str(answer["error"]), hint=str(answer["hint"]))
    return answer


def live_runs(repo: Located) -> list[str]:
    names = (path.stem for path in sorted((private_folder(repo) / "runs").glob("*.pid")))
    return [name for name in names if ask(repo, name, "ping")]


@contextlib.contextmanager
def locked(repo: Located, run: str, pid: int) -> Iterator[bool]:
    """Yields whether the last holder died holding it."""
    import filelock  # It brings in asyncio, which commands that only look or ask can do without.

    path = private_folder(repo) / "runs" / f"{run}.lock"
    note = path.with_suffix(".pid")
    try:
        # A command such as `tenet retry` holds it for a moment, and a killed runner needs one to let go.
        held = filelock.FileLock(path).acquire(timeout=0 if ask(repo, run, "ping") else 2, poll_interval=0.02)
    except filelock.Timeout:
        who = f" as process {note.read_text()}" if note.exists() else ""
        raise TenetError(
            f"The run `{run}` is already running{who}.", hint=f"Watch it with `tenet status {run}`."
        ) from None
    with held:
        crashed = note.exists()
        note.write_text(str(pid))
        try:
            yield crashed
        finally:
            note.unlink(missing_ok=True)


@contextlib.contextmanager
def serving(path: Path, handle: Callable[[dict[str, Any]], object]) -> Iterator[None]:
    """Each request gets a thread, since a Stop hook waits for the whole gate."""
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen(128)
        threading.Thread(target=_accept, args=(server, handle), daemon=True).start()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)


def _accept(server: socket.socket, handle: Callable[[dict[str, Any]], object]) -> None:
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=_answer, args=(server.accept()[0], handle), daemon=True).start()


def _answer(connection: socket.socket, handle: Callable[[dict[str, Any]], object]) -> None:
    import msgspec

    with connection, connection.makefile("rb") as lines, contextlib.suppress(OSError, ValueError):
        request = json.loads(lines.readline(MAX_REQUEST_BYTES))
        try:
            answer = handle(request)
        except TenetError as error:
            answer = {"error": str(error), "hint": error.hint}
        if answer is not None:
            connection.sendall(msgspec.json.encode(answer) + b"\n")
