"""Performs a script's steps in order, and judges what commands and requests answer."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec.structs import replace

from tenet.gate.e2e import words
from tenet.records.document import Value
from tenet.records.scenario import CHECKS, METHODS, PAGE_CHECKS, Step
from tenet.text import plain, shorten

_NOT_THERE = (404, 405, 410)


class StepFailed(Exception):
    """Says what happened instead. `step` is filled in on the way up."""

    def __init__(self, problem: str, step: Step | None = None) -> None:
        super().__init__(problem)
        self.step = step


class Reply(Value, frozen=True, kw_only=True):
    code: int = 0  # An exit status or an HTTP status; 0 for a page action that loaded no page.
    text: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    note: str = ""  # A choice that was made, or something that could not be checked.


class Visiting(Protocol):
    """Whoever reaches the product over the network."""

    def act(self, step: Step) -> Reply: ...
    def watch(self, checks: Sequence[Step]) -> None:
        """Wait until the page is at rest and all of `checks` hold."""


class Player:
    def __init__(self, visitor: Visiting, local: Callable[[Step], Reply], allow: Sequence[str] = ()) -> None:
        self._visitor, self._local, self._allow = visitor, local, allow
        self._remembered: dict[str, str] = {}
        self._code, self._on_page = 0, False
        self.reply: Reply | None = None  # Of the last command or request.
        self.notes: list[str] = []

    def play(self, script: Sequence[Step]) -> None:
        # Watched together, or something that shows briefly would be gone before its turn.
        banned = [step for step in script if step.never and step.in_browser]
        for step in script:
            try:
                if step not in banned:
                    self._perform(self._filled(step))
                elif step == banned[0]:
                    self._visitor.watch([self._filled(check) for check in banned])
            except StepFailed as failure:
                failure.step = failure.step or step
                raise

    def _filled(self, step: Step) -> Step:
        def fill(text: str) -> str:
            return re.sub(r"\$\{([^}]+)\}", lambda name: self._remembered.get(name[1], name[0]), text)

        if step.verb == "run":  # What the product said never becomes part of a command line.
            return replace(step, value=fill(step.value))
        headers, form = (tuple((k, fill(v)) for k, v in pairs) for pairs in (step.headers, step.form))
        return replace(step, target=fill(step.target), value=fill(step.value), headers=headers, form=form)

    def _perform(self, step: Step) -> None:
        if step.verb in PAGE_CHECKS:
            self._visitor.watch([step])
        elif step.verb in CHECKS:
            holds, found = self._holds(step)
            if holds == step.negated:
                raise StepFailed(found + self._shown(step))
        elif step.verb == "remember":
            self._remember(step)
        else:
            reply = self._local(step) if step.verb in ("run", "restart") else self._visitor.act(step)
            if step.verb == "run" or step.verb in METHODS:
                self.reply, self._code = reply, reply.code
            self._code, self._on_page = reply.code or self._code, step.in_browser
            if reply.note:
                self.notes.append(f"{step.place}: {reply.note}")
            if problem := self._unexpected(step, reply.code):
                raise StepFailed(problem + self._shown(step))

    def _unexpected(self, step: Step, code: int) -> str | None:
        if step.verb == "run":
            unrunnable = code in (126, 127) and step.expects != str(code)
            return f"It exited with status {code}." if unrunnable or (code and not step.expects) else None
        if code >= 500:
            return None if "server errors" in self._allow else f"The server answered {code}."
        # A form that comes back with its complaints, or a refusal that was hoped for, is no broken link.
        tolerant = step.expects == "refusal" or step.verb not in {"open", "reload", *METHODS}
        refused = code in _NOT_THERE if tolerant else code >= 400
        return f"The server answered {code}." if refused and step.expects in ("", "refusal") else None

    def _holds(self, step: Step) -> tuple[bool, str]:
        """Whether the check is true, and what was found."""
        reply, code = self.reply or Reply(), self._code
        if step.verb == "exit":
            holds = code != 0 if step.target == "nonzero" else code == int(step.target)
            return holds, f"It exited with status {code}."
        if step.verb == "status":
            return str(code).startswith(step.target.rstrip("x")), f"The server answered {code}."
        if step.verb == "header":
            found = ", ".join(value for name, value in reply.headers if name.lower() == step.target.lower())
            holds = bool(found) and (not step.value.strip() or words.says(found, step.value))
            return holds, f"The header is `{found}`." if found else "There is no such header."
        if step.verb == "json":
            difference = words.json_difference(self._json(step), json.loads(step.target))
            return not difference, f"In the JSON, {difference}." if difference else "The JSON matches."
        holds = words.says(plain(reply.text), step.target)
        return holds, f"The output {'says' if holds else 'does not say'} “{step.target}”."

    def _json(self, step: Step) -> object:
        try:
            return json.loads((self.reply or Reply()).text)
        except (ValueError, RecursionError):
            raise StepFailed("The output is not JSON." + self._shown(step)) from None

    def _remember(self, step: Step) -> None:
        found = self._json(step)
        for key in step.value.removeprefix("$.").split("."):
            choices = {str(i): item for i, item in enumerate(found)} if isinstance(found, list) else found
            if not isinstance(choices, dict) or key not in choices:
                raise StepFailed(f"The JSON has no `{step.value}`." + self._shown(step))
            found = choices[key]
        self._remembered[step.target] = found if isinstance(found, str) else json.dumps(found)

    def _shown(self, step: Step) -> str:
        if self.reply is None or step.in_browser or (step.verb == "status" and self._on_page):
            return ""
        text = shorten(plain(self.reply.text).strip(), 3000)
        return f"\nOutput:\n{text}" if text else " There was no output."
