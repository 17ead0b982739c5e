"""A small server that forks one keeper for each supervised command.

A keeper starts its command and ends the whole tree of processes when the command exits or when the
channel to Tenet closes, which the kernel does even after `kill -9`. On Linux the keeper is a
subreaper, so a child that made its own session and cleared its environment is still found. Elsewhere
orphans are found by a mark in their environment.

This file is run as a script and imports nothing from Tenet, to stay small and quick to fork.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import psutil

MARK = "TENET_PROCESS"
GRACE_SECONDS = 0.3
_PR_SET_CHILD_SUBREAPER = 36


def marked(prefix: str) -> list[psutil.Process]:
    """Processes whose mark starts with `prefix`."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(MARK, "").startswith(prefix):
                found += [process, *process.children(recursive=True)]
    return found


def end(find: Callable[[], Iterable[psutil.Process]]) -> None:
    """Ask everything that `find` returns to stop, then kill it, until nothing is left."""
    started, asked = time.monotonic(), set()
    while (elapsed := time.monotonic() - started) < 10:
        alive = False
        for process in find():
            # A process that is not ours to signal, such as one under sudo, is not waited for.
            with contextlib.suppress(psutil.Error):
                if process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
                    continue
                if elapsed > GRACE_SECONDS:
                    process.kill()
                elif process not in asked:
                    process.terminate()
                    asked.add(process)
                alive = True
        if not alive:
            return
        time.sleep(0.01)


class Keeper:
    def __init__(self, channel: socket.socket, streams: list[int]) -> None:
        self.channel, self.streams = channel, streams
        self.pid = 0
        self.code: int | None = None

    def keep(self) -> None:
        request = json.loads(self.channel.makefile("rb").readline())
        adopts = sys.platform == "linux" and _LIBC.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        woken, wake = socket.socketpair()
        wake.setblocking(False)
        signal.set_wakeup_fd(wake.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: self.channel.shutdown(socket.SHUT_RD))
        try:
            self._start(request)
        except (OSError, ValueError) as error:
            self._say(error=f"{request['argv'][0]}: {getattr(error, 'strerror', error)}")
            return
        self._say(pid=self.pid, keeper=os.getpid())
        while self._reap() and self.code is None:
            if self.channel in select.select([self.channel, woken], [], [])[0]:
                break
            woken.recv(4096)
        mark = request["env"][MARK]
        if adopts:
            end(lambda: psutil.Process().children(recursive=True) if self._reap() else [])
        else:
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGTERM)
            end(lambda: [*psutil.Process().children(recursive=True), *marked(mark)])
        self._reap()
        self._say(exit=-signal.SIGKILL if self.code is None else self.code)

    def _start(self, request: dict[str, Any]) -> None:
        os.chdir(request["cwd"])
        os.environ["PATH"] = request["env"].get("PATH", os.defpath)
        self.pid = os.posix_spawnp(
            request["argv"][0],
            request["argv"],
            request["env"],
            file_actions=[(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(self.streams)],
            setsid=True,
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGHUP],
        )
        os.chdir("/")

    def _reap(self) -> bool:
        """Collect the children that have exited, and say whether any is left."""
        try:
            while (exited := os.waitpid(-1, os.WNOHANG))[0]:
                if exited[0] == self.pid:
                    self.code = os.waitstatus_to_exitcode(exited[1])
        except ChildProcessError:
            return False
        return True

    def _say(self, **message: object) -> None:
        with contextlib.suppress(OSError):  # Tenet may be dead, and the tree must still be ended.
            self.channel.sendall(json.dumps(message).encode() + b"\n")


def serve(requests: socket.socket) -> None:
    """Each request is one byte carrying four descriptors: a channel, stdin, stdout and stderr."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So that the system reaps each keeper.
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        if os.fork() == 0:
            try:
                os.dup2(descriptors[1], requests.fileno())  # Only the server may hold its socket open.
                Keeper(socket.socket(fileno=descriptors[0]), descriptors[1:]).keep()
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


_LIBC = ctypes.CDLL(None)

if __name__ == "__main__":
    serve(socket.socket(fileno=0))
