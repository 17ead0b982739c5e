"""Starts the product, and makes sure that what answers on its port is the product."""

import contextlib
import socket
import time
from collections.abc import Iterator
from dataclasses import replace

import psutil

from tenet.agents import ports
from tenet.agents.workspace import Workspace
from tenet.errors import TenetError
from tenet.records.verdict import Category
from tenet.text import plain

START_SECONDS = 60.0
_LOOPBACK = {"127.0.0.1": {"127.0.0.1", "0.0.0.0", "::", "::ffff:127.0.0.1"}, "::1": {"::1", "::"}}


class ProductDown(TenetError):
    exit_code = 1

    def __init__(self, problem: str, *, hint: str, category: Category = "product") -> None:
        super().__init__(problem, hint=hint)
        self.category: Category = category


def tail(text: str, lines: int = 30) -> str:
    return "\n".join(line[:400] for line in plain(text[-20_000:]).strip().splitlines()[-lines:])


class Product:
    """The running product. `workspace` has the port that it was given."""

    def __init__(self, workspace: Workspace, serve: str, stack: contextlib.ExitStack) -> None:
        self.workspace, self._serve, self._stack = workspace, serve, stack
        self._earlier_log = ""
        self._start()

    def log(self) -> str:
        return self._earlier_log + self._process.output()

    def restart(self) -> None:
        self._stack.close()
        self._earlier_log = self.log()
        self._start()

    def ended(self) -> str | None:
        """How the server ended, if it has."""
        return self._process.wait().outcome if self._process.finished.done() else None

    def _start(self) -> None:
        port = self.workspace.port
        taken = bool(_answering(port))
        # Python buffers what it prints to a pipe, and dev servers like to open the user's browser.
        env = {"PYTHONUNBUFFERED": "1", "BROWSER": "none"}
        self._process = self._stack.enter_context(self.workspace.start(self._serve, env))
        began, doubts = time.monotonic(), 0
        while True:
            hosts = _answering(port)
            ours = {host for host, number in self._listening() if number == port} if hosts else set()
            if hosts and not taken and all(_LOOPBACK[host] & ours for host in hosts):
                self.url = f"http://127.0.0.1:{port}" if "127.0.0.1" in hosts else f"http://[::1]:{port}"
                return
            doubts += bool(hosts)  # A server that is just forking can be missed once.
            if doubts > 10:
                raise self._down(
                    f"does not own port {port}: another program answers there",
                    "Stop that program. `serve` must itself listen on $PORT, not through a daemon.",
                    "harness",
                )
            if not hosts and (outcome := self.ended()):
                raise self._down(
                    f"{outcome} before it listened on port {port}",
                    "Make it start, and stay in the foreground.",
                )
            if (waited := time.monotonic() - began) > START_SECONDS:
                raise self._down(
                    f"did not listen on port {port} within {START_SECONDS:g} s",
                    "Make it listen on localhost, on the port in $PORT.",
                )
            self.workspace.scope.sleep(min(0.02 + waited / 20, 0.25))

    def _listening(self) -> set[tuple[str, int]]:
        found = set()
        for process in self._process.family():
            with contextlib.suppress(psutil.Error):
                sockets = process.net_connections("tcp")
                found |= {(one.laddr.ip, one.laddr.port) for one in sockets if one.status == "LISTEN"}
        return found

    def _down(self, problem: str, hint: str, category: Category = "product") -> ProductDown:
        self.workspace.scope.check()
        text = f"The server (`{self._serve}`) {problem}."
        if elsewhere := sorted(f"{host}:{port}" for host, port in self._listening()):
            text += f" It listens on {', '.join(elsewhere)}."
        output = tail(self._process.output())
        text += f" Its output:\n{output}" if output else " It printed nothing."
        return ProductDown(text, hint=hint, category=category)


def _answering(port: int) -> list[str]:
    hosts = []
    for host in _LOOPBACK:
        with contextlib.suppress(OSError), socket.create_connection((host, port), timeout=0.25):
            hosts.append(host)
    return hosts


@contextlib.contextmanager
def serving(workspace: Workspace, serve: str) -> Iterator[Product]:
    if not serve.strip():
        raise ProductDown(
            "Nothing says how to start the product.",
            hint="Set `serve` in .tenet/config.md to a command that listens on $PORT.",
            category="harness",
        )
    with contextlib.ExitStack() as held, contextlib.ExitStack() as running:
        if not ports.is_free(workspace.port) and not _answering(workspace.port):
            # The last server's closed connections linger, and one without SO_REUSEADDR could not bind.
            workspace = replace(workspace, port=held.enter_context(ports.reserve()))
        yield Product(workspace, serve, running)
