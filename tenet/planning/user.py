"""The person being asked: in a terminal, through `--answer`, or not at all with `--yes`."""

import contextlib
import re
import string
from dataclasses import dataclass
from typing import Protocol

import msgspec

from tenet.errors import TenetError
from tenet.planning.draft import MAX_BRIEF, Draft
from tenet.text import one_line


class Question(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # An answer names it, so one that is sent twice cannot answer the next question too.
    label: str
    text: str
    why: str = ""
    options: tuple[str, ...] = ()
    recommended: str = ""
    gaps: tuple[str, ...] = ()  # What is still unclear.
    how: str = ""  # What may be answered.

    def option(self, typed: str) -> int | None:
        """The option that a letter, or its own words, picks."""
        word = typed.strip().casefold()
        for index, (letter, option) in enumerate(zip(string.ascii_lowercase, self.options, strict=False)):
            if re.fullmatch(rf"((option|mockup) +)?\(?{letter}[.)!]*", word) or word == option.casefold():
                return index
        return None


class Waiting(Exception):
    """Nobody is there to answer. The next command goes on from here."""

    def __init__(self, question: Question) -> None:
        self.question = question


class Screen(Protocol):
    interactive: bool

    def say(self, word: str, text: str) -> None: ...
    def show(self, lines: list[str]) -> None: ...
    def working(self, text: str) -> contextlib.AbstractContextManager[object]: ...
    def ask(self, question: Question) -> str: ...
    def open(self, path: str) -> None: ...
    def edit(self, path: str) -> None: ...


@dataclass
class User:
    screen: Screen
    draft: Draft
    yes: bool = False
    given: tuple[str, str] | None = None  # A question's id, and the answer to it.

    def has_answer(self, question: Question) -> bool:
        return self.given is not None and self.given[0].lower() == question.id

    def answer(self, question: Question) -> str | None:
        """None leaves the choice to Tenet, which only `--yes` does."""
        if self.given and self.has_answer(question):
            typed, self.given = self.given[1], None
        else:
            self.refuse_stray(question.id)
            if self.yes:
                return None
            if not self.screen.interactive:
                raise Waiting(question)
            typed = self.screen.ask(question)
        if len(typed) > MAX_BRIEF:
            raise TenetError(f"The answer is over {MAX_BRIEF:,} characters long.", hint="Shorten it.")
        return self.draft.clean(typed).strip()

    def refuse_stray(self, waiting: str) -> None:
        if not self.given:
            return
        asked, self.given = self.given[0].lower(), None
        if asked in self.draft.progress.answered:
            return  # The same command, given again after a crash.
        if asked.startswith("plan-") and waiting.startswith("plan-"):
            problem = f"The draft has changed since `{one_line(asked)}`, so that answer was not taken."
        else:
            problem = (
                f"The question `{one_line(asked)}` is not open{f', but `{waiting}` is' * bool(waiting)}."
            )
        raise TenetError(problem, hint=f"See where it stands with `tenet new --name {self.draft.name}`.")

    def took(self, question: Question, **fields: object) -> None:
        """Save an answer's effect."""
        self.draft.save(answered=(*self.draft.progress.answered, question.id), **fields)
