"""The Ray actor that stands for a run on one node. Each call has a thread, and streams its callbacks."""

import asyncio
import itertools
import os
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

from tenet import __version__
from tenet.agents.scope import Scope
from tenet.cluster.crossing import Message, outcome, pack, unpack
from tenet.cluster.node import Node

SILENCE_SECONDS = 60


class Host:
    def __init__(self, name: str) -> None:
        self._node = Node(name)
        self._scopes: dict[int, Scope] = defaultdict(Scope)  # A cancellation can overtake its call.
        self._waiting: dict[int, Callable[[bytes], object]] = {}
        self._tickets = itertools.count()
        self._heard = time.monotonic()
        threading.Thread(target=self._watch_runner, daemon=True).start()

    def _watch_runner(self) -> None:
        """Ray ends an actor whose owner has died, but not if the node is cut off or its raylet has gone."""
        raylet = os.getppid()
        while os.getppid() == raylet and time.monotonic() - self._heard < SILENCE_SECONDS:
            time.sleep(1)
        os._exit(1)  # The keepers then end every agent.

    async def ping(self) -> None:
        self._heard = time.monotonic()

    async def version(self) -> str:
        return __version__

    async def call(self, number: int, data: bytes) -> AsyncIterator[list[Message]]:
        loop, scope, mail = asyncio.get_running_loop(), self._scopes[number], asyncio.Queue[Message]()
        scope.owner = self._node.owner

        def post(message: Message) -> None:
            loop.call_soon_threadsafe(mail.put_nowait, message)

        def perform() -> Any:
            method, args = unpack(data, scope, lambda *which: partial(self._call_back, post, scope, *which))
            return method(self._node, *args)

        def work() -> None:
            done = outcome(perform)
            if done.error:
                done.error.add_note("".join(traceback.format_tb(done.error.__traceback__)))
                self._node.redact_error(done.error)
            packed = outcome(pack, done)
            post(Message(None, None, packed.value or pack(packed)))

        threading.Thread(target=work, daemon=True).start()
        try:
            while True:
                messages = [await mail.get(), *(mail.get_nowait() for _ in range(mail.qsize()))]
                yield messages
                if any(message.callback is None for message in messages):
                    return
        finally:
            self._scopes.pop(number).cancel()

    def _call_back(
        self, post: Callable[[Message], object], scope: Scope, callback: int, waits: bool, *args: object
    ) -> Any:
        if not waits:
            return post(Message(callback, None, pack(args)))
        ticket, answered, answers = next(self._tickets), threading.Event(), list[bytes]()

        def receive(data: bytes) -> None:
            answers.append(data)
            answered.set()

        self._waiting[ticket] = receive
        try:
            post(Message(callback, ticket, pack(args)))
            next((given for given in args if isinstance(given, Scope)), scope).wait(answered)
        finally:
            del self._waiting[ticket]
        return unpack(answers[0], scope).result()

    async def answer(self, ticket: int, data: bytes) -> None:
        if receive := self._waiting.get(ticket):
            receive(data)

    async def cancel(self, number: int) -> None:
        self._scopes[number].cancel()
