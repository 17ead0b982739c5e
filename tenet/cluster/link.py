"""The runner's end of one node."""

import contextlib
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import ray

from tenet import __version__
from tenet.agents.scope import Scope
from tenet.cluster.connection import NODE_ID, Machine
from tenet.cluster.crossing import Callback, Message, Packer, outcome, pack, unpack
from tenet.cluster.host import SILENCE_SECONDS, Host
from tenet.cluster.kit import Kit
from tenet.cluster.node import Node
from tenet.engine.site import Lost
from tenet.errors import TenetError
from tenet.git import bundles
from tenet.git.repo import Repo
from tenet.text import one_line

P = ParamSpec("P")
T = TypeVar("T")

_SAME_TENET = f"Install Tenet {__version__} in the Python that runs Ray on that node."
# Work is counted in slots, so the actor takes no CPU. Each call under way is one of its coroutines.
_Actor: Any = ray.remote(num_cpus=0, max_concurrency=10_000)(Host)


class Link:
    def __init__(self, repo: Repo, machine: Machine) -> None:
        self.machine, self._repo = machine, repo
        self._given_up = threading.Event()
        self.occupants: dict[str, str] = {}  # What an earlier runner left: each job's worktree, by name.
        self._actor = _Actor.options(label_selector={NODE_ID: machine.id}).remote(machine.name)
        self._numbers = itertools.count()
        self._sending = threading.Lock()
        self._has: set[str] = set()
        self._latest: deque[str] = deque(maxlen=8)  # Of the commits that it has. The rest lie below them.
        self.born = time.monotonic()
        threading.Thread(target=self._keep_alive, daemon=True).start()

    @property
    def lost(self) -> bool:
        return self._given_up.is_set()

    def _keep_alive(self) -> None:
        while not self._given_up.wait(SILENCE_SECONDS / 12):
            try:
                ray.get(self._actor.ping.remote(), timeout=SILENCE_SECONDS / 12)
            except ray.exceptions.GetTimeoutError:
                continue
            except ray.exceptions.RayError:
                self.lose()

    def open(self, kit: Kit) -> None:
        """Raises TenetError if the node is unfit, or Lost."""
        try:
            version = ray.get(self._actor.version.remote())
        except ray.exceptions.RayError as error:
            if not getattr(error, "actor_init_failed", False):
                raise self.lose() from None
            cause = one_line(str(error).strip().rpartition("\n")[2], 300)
            raise TenetError(f"Tenet cannot start there: {cause}", hint=_SAME_TENET) from None
        if version != __version__:
            raise TenetError(f"It has Tenet {version}.", hint=_SAME_TENET)
        if (cached := self.call(Node.arrive, kit.project, kit.shallow)) and self._repo.resolve(cached):
            self._note(cached)
        self.provide(kit.head)
        self.occupants = self.call(Node.furnish, kit, self.machine.slots)

    def lose(self) -> Lost:
        """Gives the node up. Whatever it still says is not heard, and Ray ends it when it can."""
        if not self.lost:
            self._given_up.set()
            ray.kill(self._actor)
        return Lost(f"The node {self.machine.name} is lost.")

    def close(self) -> None:
        with contextlib.suppress(Lost):
            self.call(Node.close)
        self.lose()

    def call(self, method: Callable[Concatenate[Node, P], T], *args: P.args, **_: P.kwargs) -> T:
        """Its callbacks run on this thread, except for those that the node waits for."""
        if self.lost:
            raise self.lose()
        packer, number = Packer(), next(self._numbers)
        stream = self._actor.call.remote(number, packer.pack((method, args)))
        scope, ended = packer.scope, None
        try:
            with scope.on_cancel(lambda: self._actor.cancel.remote(number)):
                while not ended:
                    for message in self._next(stream):
                        if message.callback is None:
                            ended = unpack(message.data, scope)
                        else:
                            self._call_back(packer.callbacks[message.callback], message, scope)
        except BaseException:
            if not self.lost:
                self._actor.cancel.remote(number)
            raise
        result: T = ended.result()
        return result

    def _next(self, stream: Any) -> list[Message]:
        """A stream can stay open after Ray has declared its node dead."""
        with contextlib.suppress(ray.exceptions.RayError, StopIteration):
            while not self.lost:
                if ray.wait([stream], timeout=1)[0]:
                    messages: list[Message] = ray.get(next(stream))
                    if not self.lost:
                        return messages
        raise self.lose()

    def _call_back(self, callback: Callback, message: Message, scope: Scope) -> None:
        def answer() -> None:
            data = pack(outcome(callback, *args))
            if not self.lost:
                self._actor.answer.remote(message.ticket, data)

        args = unpack(message.data, scope)
        if callback.waits:
            threading.Thread(target=answer, daemon=True).start()
        else:
            callback(*args)

    def provide(self, base: str, code: str | None = None) -> str:
        """Sees that the node has a commit, and a tree made from it. Returns a commit that both sides have."""
        with self._sending:
            head = base
            if code and code not in self._has and code != self._repo.objects.code(base):
                head = self._repo.commit(code, [base], "Work")
            if head not in self._has:
                self.call(Node.receive, bundles.create(self._repo, head, self._latest))
                self._note(head)
            self._has.update((base, self._repo.objects.commit(head).tree))
        return head

    def _note(self, commit: str) -> None:
        self._has.add(commit)
        self._latest.append(commit)

    def accept(self, head: str, bundle: bytes) -> None:
        """Takes in a commit that the node made."""
        bundles.receive(self._repo, bundle)
        self._has.update((head, self._repo.objects.commit(head).tree))
