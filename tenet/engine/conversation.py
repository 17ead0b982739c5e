"""One run of an author's process, and the hooks that call in while it lives."""

import contextlib
import dataclasses
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from tenet.agents.adapter import Reply, Request, Session
from tenet.engine import briefing, transitions
from tenet.engine.attempt import Attempts
from tenet.engine.site import Listener
from tenet.engine.slots import Slot
from tenet.errors import RunStopped
from tenet.records.config import Choice
from tenet.records.steer import Receipt, Steer
from tenet.text import timestamp

CHECKPOINT_SECONDS = 10
HOOK_CHARACTERS = 9000  # Past 10,000, Claude Code gives the model a file's path in place of the text.


@dataclass
class Memory:
    """What an author would still know if its conversation were resumed."""

    choice: Choice
    escalation: int
    task: str
    session: Session | None = None
    seen: dict[str, str] = field(default_factory=dict)  # The version of each steer that it has.


class Conversation:
    def __init__(self, attempts: Attempts, slot: Slot, memory: Memory) -> None:
        self._attempts, self._slot, self._memory = attempts, slot, memory
        self._mail: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._waiting: list[Future[dict[str, str]]] = []
        self._checkpoint_due: float | None = None
        self._checkpointed = -float(CHECKPOINT_SECONDS)
        self._greeted = self._over = False
        self.settled = False  # The Stop hook has had the work judged, and let the author go.

    def hold(self) -> Reply:
        attempts, memory, run = self._attempts, self._memory, self._attempts.run
        if memory.session is None:
            memory.seen.clear()
        compose = briefing.next_prompt if memory.session else briefing.first_prompt
        prompt = compose(attempts, self._deliver("prompt"))
        errand = attempts.errand
        request = partial(
            Request,
            "author",
            prompt,
            session=memory.session,
            env=errand.env,
            mcp=attempts.staffed.mcp,
            permissions=attempts.permissions,
        )
        listener = Listener(
            self._hear, partial(self._mail.put, self._stirred), partial(self._mail.put, self._require_hooks)
        )
        self._seat = run.panel.agents.seat(memory.choice, "author", errand)
        with contextlib.ExitStack() as stack:
            stack.callback(self._seat.give)
            stack.callback(self._hang_up)
            self._seat.take(attempts.scope)
            errand = dataclasses.replace(errand, scope=stack.enter_context(attempts.scope.child()))
            thread = stack.enter_context(ThreadPoolExecutor(1))
            call = thread.submit(run.site.author, attempts.id, memory.choice, request, errand, listener)
            call.add_done_callback(lambda _: self._mail.put(None))
            try:
                self._attend()
            finally:
                errand.scope.cancel()
                reply = call.result()
                memory.session = reply.session
        attempts.scope.check()
        return reply

    def _attend(self) -> None:
        while True:
            due = self._checkpoint_due
            if due is not None and due <= time.monotonic():
                self._checkpoint()
                continue
            with contextlib.suppress(queue.Empty):
                letter = self._mail.get(timeout=None if due is None else max(due - time.monotonic(), 0))
                if letter is None:
                    return
                letter()

    def _require_hooks(self) -> None:
        """An agent can drop its hooks without a sign. The guard comes from the same settings as this one."""
        if not self._greeted:
            raise RunStopped(
                f"The agent {self._memory.choice} did not load Tenet's hooks, so it would work unguarded.",
                hint="Run `tenet doctor`, and look for a managed setting or a flag that turns hooks off.",
            )

    def _stirred(self) -> None:
        if self._checkpoint_due is None:
            self._checkpoint_due = self._checkpointed + CHECKPOINT_SECONDS

    def _checkpoint(self) -> None:
        self._checkpoint_due, self._checkpointed = None, time.monotonic()
        self._attempts.desk.checkpoint(self._attempts.ledger, strict=False)

    def _hear(self, request: dict[str, Any]) -> dict[str, str]:
        """On a hook's own thread."""
        answer: Future[dict[str, str]] = Future()
        self._waiting.append(answer)
        if self._over:
            return {}
        self._mail.put(lambda: answer.set_result(self._on_hook(request)))
        try:
            return answer.result()
        finally:
            self._waiting.remove(answer)

    def _hang_up(self) -> None:
        self._over = True
        for answer in self._waiting.copy():
            if not answer.done():
                answer.set_result({})

    def _on_hook(self, request: dict[str, Any]) -> dict[str, str]:
        self._greeted = True
        if self.settled:
            return {}
        if request.get("event") == "Stop":
            return self._on_stop()
        if request.get("source") == "compact":
            self._memory.seen.clear()
        elif request.get("event") != "SessionStart":
            self._stirred()
        told = briefing.steer_prompt(self._attempts, steers) if (steers := self._news()) else ""
        if request.get("source") == "compact":
            told = briefing.reminder(self._attempts, HOOK_CHARACTERS - len(told)) + told
        return {"context": told} if told else {}

    def _on_stop(self) -> dict[str, str]:
        attempts = self._attempts
        if steers := self._news():
            return {"block": briefing.steer_prompt(attempts, steers)}
        attempts.submit()
        self._slot.give()
        self._seat.give()  # Its critics may need the same provider.
        if attempts.review.stage == "submitted":
            attempts.judge()
        review = attempts.review
        escalation = transitions.escalation(review, attempts.run.config.max_attempts)
        if review.stage == "writing" and not review.hold and escalation == self._memory.escalation:
            attempts.desk.open(attempts.ledger, attempts.errand)
            findings = briefing.next_prompt(attempts, [])
            # Longer findings reach the same conversation as a prompt, once it is resumed.
            if len(findings) <= HOOK_CHARACTERS:
                self._slot.take(attempts)
                self._seat.take(attempts.scope)
                attempts.run.report(attempts.id, "running", f"attempt {review.attempt}, with the findings")
                return {"block": findings}
        self.settled = True
        return {}

    def _news(self) -> list[Steer]:
        steering = self._attempts.run.steering
        steering.scan()
        if any(steer.paths and steer.id not in self._memory.seen for steer in steering.in_force()):
            self._checkpoint()  # To learn which paths the job has touched by now.
        return self._deliver("hook")

    def _deliver(self, via: Literal["prompt", "hook"]) -> list[Steer]:
        """Steers that the author lacks, and withdrawals of those it has. What does not fit comes later."""
        seen, steers, room = self._memory.seen, list[Steer](), HOOK_CHARACTERS - 300
        for steer in self._attempts.steers():
            if steer.id not in seen if steer.retired else seen.get(steer.id) == steer.key:
                continue
            room -= len(steer.body) + 300
            if via == "hook" and steers and room < 0:
                break
            steers.append(steer)
            if steer.retired:
                del seen[steer.id]
            else:
                seen[steer.id] = steer.key
        if fresh := [steer for steer in steers if not steer.retired]:
            receipts = [Receipt(steer=s.id, key=s.key, delivered=timestamp(), via=via) for s in fresh]
            self._attempts.ledger.update(lambda review: transitions.after_delivery(review, receipts))
        return steers
