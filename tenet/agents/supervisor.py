"""Starts every agent, check and server. Owns their deadlines, and ends whole process trees."""

import contextlib
import json
import math
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil

from tenet.agents import keeper
from tenet.agents.scope import Scope

MAX_OUTPUT_BYTES = 2 * 1024 * 1024  # Kept from the end of each stream.
MAX_LINE_BYTES = 32 * 1024 * 1024

Ending = Literal["exited", "timeout", "silent", "stopped", "unstarted"]
LineHandler = Callable[[str], object]  # Gets one or more whole lines at a time.


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)  # On top of Tenet's own environment.
    stdin: str = ""
    timeout: float = math.inf
    silence: float = math.inf  # How long it may go without printing anything.
    merge_stderr: bool = False


@dataclass(frozen=True)
class Finished:
    ending: Ending
    code: int  # Negative when a signal ended it.
    stdout: str
    stderr: str
    seconds: float

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.code == 0

    @property
    def outcome(self) -> str:
        """How it ended, to follow the command's name in a sentence."""
        return {
            "exited": f"exited with status {self.code}" if self.code >= 0 else f"got signal {-self.code}",
            "timeout": f"was ended at its time limit, after {self.seconds:.0f} s",
            "silent": f"went silent and was ended after {self.seconds:.0f} s",
            "stopped": "was stopped",
            "unstarted": "could not be started",
        }[self.ending]


class _Keepers:
    """The connection to the keeper server, which is started on first use and again if it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._server: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._lock:
            if self._server is None or self._server.poll() is not None:
                self._socket, theirs = socket.socketpair()
                with theirs:
                    self._server = subprocess.Popen(
                        [sys.executable, "-P", keeper.__file__],
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        cwd="/",
                        start_new_session=True,
                    )

    def request(self, descriptors: list[int]) -> None:
        self.start()
        with self._lock, contextlib.suppress(ConnectionError):  # Shows as a keeper that was killed.
            socket.send_fds(self._socket, [b"k"], descriptors)


keepers = _Keepers()


class _Stream:
    def __init__(self, on_line: LineHandler | None) -> None:
        self.read_end, self.write_end = os.pipe()
        os.set_blocking(self.read_end, False)
        self._on_line = on_line
        self._kept = bytearray()
        self._partial = bytearray()

    def pump(self) -> bool | None:
        """True if there was output, False at its end, and None if there is none just now."""
        try:
            chunk = os.read(self.read_end, 1 << 16)
        except BlockingIOError:
            return None
        self._kept += chunk
        del self._kept[:-MAX_OUTPUT_BYTES]
        if self._on_line:
            self._partial += chunk
            if b"\n" in chunk or len(self._partial) > MAX_LINE_BYTES:
                self._emit(self._partial.rfind(b"\n") + 1 or len(self._partial))
        return bool(chunk)

    def drain(self) -> None:
        for _ in range(64):  # More than a pipe holds; bounded in case a stray still writes to it.
            if not self.pump():
                break
        self._emit(len(self._partial))

    def _emit(self, length: int) -> None:
        lines = self._partial[:length].decode(errors="replace")
        del self._partial[:length]
        if self._on_line and lines:
            self._on_line(lines.removesuffix("\n"))

    def text(self) -> str:
        return self._kept.decode(errors="replace")


class Process:
    """A running command. Leaving its `with` block ends it and everything that it started."""

    def __init__(
        self,
        command: Command,
        scope: Scope,
        on_stdout: LineHandler | None = None,
        on_stderr: LineHandler | None = None,
    ) -> None:
        scope.check()
        self.finished: Future[Finished] = Future()
        self._command, self._scope = command, scope
        self._mark = f"{scope.owner}/{uuid.uuid4().hex}"
        self._said: dict[str, Any] = {}
        self._ending: Ending = "exited"
        self._began = self._heard = time.monotonic()
        self._held_since: float | None = None
        self._stdout, self._stderr = _Stream(on_stdout), _Stream(on_stderr)
        self._channel, theirs = socket.socketpair()
        # Input comes from a file, so a huge prompt cannot block Tenet and an unread one breaks no pipe.
        with theirs, tempfile.TemporaryFile() as stdin:
            stdin.write(command.stdin.encode(errors="replace"))
            stdin.seek(0)
            errors = self._stdout if command.merge_stderr else self._stderr
            keepers.request([theirs.fileno(), stdin.fileno(), self._stdout.write_end, errors.write_end])
        os.close(self._stdout.write_end)
        os.close(self._stderr.write_end)
        env = {**os.environ, "PWD": str(command.cwd), **command.env, keeper.MARK: self._mark}
        request = {"argv": list(command.argv), "cwd": str(command.cwd), "env": env}
        with contextlib.suppress(ConnectionError):
            self._channel.sendall(json.dumps(request).encode() + b"\n")
        threading.Thread(target=self._supervise, daemon=True).start()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.finished.exception()

    def wait(self) -> Finished:
        """Raises Cancelled, once the whole tree has ended, if the scope was cancelled."""
        finished = self.finished.result()
        self._scope.check()
        return finished

    def stop(self, ending: Ending = "stopped") -> None:
        if self._ending == "exited":
            self._ending = ending
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)

    def output(self) -> str:
        """What it has printed so far."""
        return self._stdout.text() + self._stderr.text()

    def family(self) -> list[psutil.Process]:
        """The command's live processes, those that left its session included."""
        try:
            found = psutil.Process(self._said["keeper"]).children(recursive=True)
        except (KeyError, psutil.Error):
            return []
        return found if sys.platform == "linux" else [*found, *keeper.marked(self._mark)]

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Stop the clocks while the command waits for Tenet."""
        self._held_since = time.monotonic()
        try:
            yield
        finally:
            self._heard = time.monotonic()
            self._began += self._heard - self._held_since
            self._held_since = None

    def _supervise(self) -> None:
        try:
            with self._scope.on_cancel(self.stop):
                try:
                    self._follow()
                finally:
                    if "exit" not in self._said and "error" not in self._said:
                        self.stop("exited")
                        end_strays(self._mark)
            self._stdout.drain()
            self._stderr.drain()
            result = Finished(
                "unstarted" if "error" in self._said else self._ending,
                self._said.get("exit", -9),
                self._stdout.text(),
                self._said.get("error") or self._stderr.text(),
                time.monotonic() - self._began,
            )
        except BaseException as error:
            self._close()
            self.finished.set_exception(error)
        else:
            self._close()
            self.finished.set_result(result)

    def _close(self) -> None:
        self._channel.close()
        os.close(self._stdout.read_end)
        os.close(self._stderr.read_end)

    def _follow(self) -> None:
        """Until the keeper's last word. Waiting for the pipes to close would let a stray child stall us."""
        heard = b""
        with selectors.PollSelector() as selector:
            selector.register(self._channel, selectors.EVENT_READ)
            for stream in (self._stdout, self._stderr):
                selector.register(stream.read_end, selectors.EVENT_READ, stream)
            while "exit" not in self._said:
                for key, _ in selector.select(self._patience()):
                    if key.data is not None:
                        if key.data.pump() is False:
                            selector.unregister(key.fileobj)
                        self._heard = time.monotonic()
                        continue
                    try:
                        chunk = self._channel.recv(4096)
                    except ConnectionError:
                        return
                    if not chunk:
                        return
                    *lines, heard = (heard + chunk).split(b"\n")
                    for line in lines:
                        self._said.update(json.loads(line))

    def _patience(self) -> float:
        """Seconds until a deadline needs another look; stops the command if one has passed."""
        limits = self._command
        if self._held_since is not None:
            return min(limits.silence, limits.timeout, 30)
        now = time.monotonic()
        to_timeout, to_silence = self._began + limits.timeout - now, self._heard + limits.silence - now
        if min(to_timeout, to_silence) > 0:
            return min(to_timeout, to_silence, 3600)
        self.stop("timeout" if to_timeout <= 0 else "silent")
        return 3600


def run(command: Command, scope: Scope, on_line: LineHandler | None = None) -> Finished:
    with Process(command, scope, on_line, on_line) as process:
        return process.wait()


def end_strays(mark: str) -> None:
    """End processes whose keeper was itself killed. A scope's `owner` matches all of its processes."""
    keeper.end(lambda: keeper.marked(mark))
