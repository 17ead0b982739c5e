"""The child process that visits the product, and the runner's end of the line to it.

It keeps Playwright out of the runner's memory, ends with the runner, and can be ended mid-step.
"""

import contextlib
import socket
import sys
import tempfile
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from tenet.agents.supervisor import Command, Process
from tenet.agents.workspace import Workspace
from tenet.gate.e2e.player import Reply, StepFailed
from tenet.gate.e2e.programs import module
from tenet.gate.e2e.server import tail
from tenet.gate.e2e.visitor import Visit, Visitor
from tenet.places import runtime_home
from tenet.records.document import Value
from tenet.records.scenario import Step

SPARE_SECONDS = 120  # On top of a step's own waits: starting a browser, following links, saving a trace.


class DriverLost(Exception):
    """A fault of the machine or of Tenet, not of the product."""


class Order(Value, frozen=True, kw_only=True):
    do: Literal["arrive", "act", "watch", "leave"]
    visit: Visit | None = None
    steps: tuple[Step, ...] = ()
    folder: str = ""
    failed: bool = False


class Answer(Value, frozen=True, kw_only=True):
    reply: Reply = Reply()
    problem: str = ""
    step: Step | None = None
    seen: tuple[str, str] = ("", "")


class Driver:
    """Started by its first order, and again after it is lost."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._stack = contextlib.ExitStack()
        self._line: socket.socket | None = None
        self._patience = 0.0

    def close(self) -> None:
        self._line = None
        self._stack.close()

    def arrive(self, visit: Visit) -> None:
        self._patience = visit.timeout
        self._ask(Order(do="arrive", visit=visit))

    def act(self, step: Step) -> Reply:
        return self._ask(Order(do="act", steps=(step,))).reply

    def watch(self, checks: Sequence[Step]) -> None:
        self._ask(Order(do="watch", steps=tuple(checks)))

    def leave(self, folder: Path | None, failed: bool) -> tuple[str, str]:
        return self._ask(Order(do="leave", folder=str(folder or ""), failed=failed)).seen

    def _start(self) -> socket.socket:
        # Also the browser's TMPDIR, so that its profile goes even if it is killed.
        temporary = tempfile.TemporaryDirectory(dir=runtime_home(), ignore_cleanup_errors=True)
        folder = self._stack.enter_context(temporary)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"{folder}/line")
            listener.listen()
            listener.settimeout(0.1)
            command = Command(module("driver", f"{folder}/line"), Path(folder), {"TMPDIR": folder})
            self._process = self._stack.enter_context(Process(command, self._workspace.scope))
            while not self._process.finished.done():
                with contextlib.suppress(TimeoutError):
                    return self._stack.enter_context(listener.accept()[0])
        raise ConnectionError

    def _ask(self, order: Order) -> Answer:
        scope = self._workspace.scope
        scope.check()
        try:
            line = self._line = self._line or self._start()
            line.settimeout(SPARE_SECONDS + 4 * max([self._patience, *(s.timeout for s in order.steps)]))
            line.sendall(msgspec.json.encode(order) + b"\n")
            with line.makefile("rb") as stream:  # Cancelling ends the child, which ends this read.
                answer = msgspec.json.decode(stream.readline(), type=Answer)
        except (TimeoutError, ConnectionError, msgspec.DecodeError) as error:
            self.close()
            scope.check()
            what = "stopped answering" if isinstance(error, TimeoutError) else "ended"
            raise DriverLost(f"The browser's driver {what}.\n{tail(self._process.output(), 15)}") from None
        scope.check()
        if answer.problem:
            raise StepFailed(answer.problem, answer.step)
        return answer


def _obey(visitor: Visitor, order: Order) -> Answer:
    try:
        if order.do == "act":
            return Answer(reply=visitor.act(order.steps[0]))
        if order.do == "watch":
            visitor.watch(order.steps)
        if order.do == "leave":
            return Answer(seen=visitor.leave(Path(order.folder) if order.folder else None, order.failed))
    except StepFailed as failure:
        # A page's text can hold half a surrogate pair, which JSON cannot carry.
        return Answer(problem=str(failure).encode(errors="replace").decode(), step=failure.step)
    return Answer()


def main(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(address)
        try:
            for text in line.makefile("rb"):
                order = msgspec.json.decode(text, type=Order)
                if order.visit:
                    visitor = Visitor(order.visit)
                line.sendall(msgspec.json.encode(_obey(visitor, order)) + b"\n")
        except Exception:  # Said before the line closes, at which point the runner ends this process.
            traceback.print_exc(limit=-2)


if __name__ == "__main__":
    main(sys.argv[1])
