"""Mockups, proven to render and compared on one page. The user picks one, or has them redrawn."""

import itertools
import string
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from tenet.agents import supervisor
from tenet.errors import RunStopped, TenetError
from tenet.gate.e2e import find_browser
from tenet.planning import architecture
from tenet.planning.studio import Answer, Studio, Task, refuse
from tenet.planning.user import Question
from tenet.records import document
from tenet.records.design import DESIGN_PATH, Design
from tenet.text import count, one_line, shorten

PAGE = "visuals/index.html"
DRAW = Task("mockups", "designer", "Drawing mockups, and rendering each")
FEWEST, MOST = 3, 5
LEAST_CHARACTERS, LEAST_INK = 20, 12
ALIKE = 0.8  # The share of their inked squares that two pages may have in common.
SECONDS = 90
_WITHOUT = "or plan without mockups by adding --no-mockups."


class Mockup(Answer, frozen=True):
    name: str
    description: str
    html: Annotated[str, Meta(max_length=300_000)]


class Mockups(Answer, frozen=True):
    mockups: Annotated[tuple[Mockup, ...], Meta(min_length=1, max_length=MOST)]
    why: str = ""  # The first is the designer's recommendation.


class Shot(msgspec.Struct, frozen=True):
    errors: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    characters: int = 0
    ink: frozenset[int] = frozenset()
    picture: bytes = b""

    @property
    def fault(self) -> str:
        if self.errors:
            return f"fails in a browser: {one_line(self.errors[0])}"
        if self.requests:
            return f"is not self-contained: it loads {one_line(', '.join(self.requests))}"
        if self.characters < LEAST_CHARACTERS or len(self.ink) < LEAST_INK:
            return "renders blank: next to nothing can be seen in its first 1280x800 pixels"
        return ""


def photograph(studio: Studio, browser: str, pages: Sequence[str]) -> list[Shot]:
    with tempfile.TemporaryDirectory(prefix="tenet-") as folder:
        paths = [Path(folder, f"{index}.html") for index in range(len(pages))]
        for path, page in zip(paths, pages, strict=True):
            path.write_text(page, encoding="utf-8")
        argv = [sys.executable, "-P", "-m", "tenet.planning.camera", browser, *map(str, paths)]
        finished = supervisor.run(supervisor.Command(argv, Path(folder), timeout=SECONDS), studio.scope)
        if not (lines := finished.stdout.splitlines()):
            raise RunStopped(
                f"The browser did not start: {shorten(finished.stderr.strip(), 600) or finished.outcome}",
                hint=f"Mend that, {_WITHOUT}",
            )
        shots = [msgspec.json.decode(line, type=Shot) for line in lines[1:]]
        shots += [Shot(errors=("rendering did not finish",))] * (len(pages) - len(shots))
        return [
            shot if shot.errors else replace(shot, picture=path.with_suffix(".png").read_bytes())
            for shot, path in zip(shots, paths, strict=True)
        ]


def problems(mockups: Sequence[Mockup], shots: Sequence[Shot], *, distinct: bool) -> list[str]:
    named = [(one_line(mockup.name, 60), shot) for mockup, shot in zip(mockups, shots, strict=True)]
    found = [f"The mockup `{name}` {shot.fault}." for name, shot in named if shot.fault]
    sound = [(name, shot.ink) for name, shot in named if not shot.fault]
    for (one, ours), (other, theirs) in itertools.combinations(sound if distinct else (), 2):
        if len(ours & theirs) > ALIKE * len(ours | theirs):
            found.append(
                f"`{one}` and `{other}` have the same layout. Change the structure, not the colours."
            )
    return found


def _round(studio: Studio, number: int, earlier: dict[str, Mockup]) -> tuple[dict[str, Mockup], str]:
    """One set by letter, and why its first is recommended."""
    draft, letters = studio.draft, string.ascii_lowercase[len(earlier) :]
    if not (browser := find_browser(studio.config.browser)):
        raise TenetError(
            "This work has a user interface, and no browser is installed to render its mockups.",
            hint=f"Install Chromium or Chrome, run `playwright install chromium`, {_WITHOUT}",
        )

    def check(answer: Mockups) -> tuple[dict[str, Mockup], str]:
        refuse([f"Give at least {FEWEST} mockups."] * (not earlier and len(answer.mockups) < FEWEST))
        drawn = dict(zip(letters, answer.mockups, strict=False))
        if f"mockups-{number}" not in draft.progress.done:
            pages = [mockup.html for mockup in drawn.values()]
            shots = photograph(studio, browser, pages)
            refuse(problems(answer.mockups, shots, distinct=not earlier))
            for letter, page, shot in zip(drawn, pages, shots, strict=True):
                draft.write(
                    {f"visuals/mockups/{letter}.html": page, f"visuals/mockups/{letter}.png": shot.picture}
                )
            draft.finish(f"mockups-{number}")
        return drawn, answer.why

    return studio.ask(
        DRAW,
        f"mockups-{number}",
        Mockups,
        check,
        interview=draft.text("interview.md"),
        architecture=draft.text(architecture.PATH),
        earlier={
            letter: replace(m, html=draft.text(f"visuals/mockups/{letter}.html"))
            for letter, m in earlier.items()
        },
        redraws=draft.progress.redraws[:number],
    )


def choose(studio: Studio) -> None:
    draft, user = studio.draft, studio.user
    mockups: dict[str, Mockup] = {}
    for number in itertools.count() if draft.progress.ui and draft.progress.mockups else ():
        newest, why = _round(studio, number, mockups)
        mockups |= newest
        if number < len(draft.progress.redraws):
            continue
        best = next(iter(newest))
        page = studio.prompts.render(
            "planning/mockups.html", goal=draft.progress.goal, mockups=newest | mockups, best=best
        )
        draft.write({PAGE: page})
        studio.screen.say(
            "mockups",
            f"{count(len(mockups), 'mockup')} rendered. Compare them: {(draft.folder / PAGE).as_uri()}",
        )
        if not user.yes:
            studio.screen.open(str(draft.folder / PAGE))
        options = {letter: one_line(f"{m.name}: {m.description}", 400) for letter, m in mockups.items()}
        question = Question(
            id=f"mockups-{number + 1}",
            label="Design",
            text=f"Which of the mockups in {draft.shown}/{PAGE} should be built?",
            why=one_line(why, 1000),
            options=tuple(options.values()),
            recommended=options[best],
            how="A letter, or what to change, to have it redrawn. Enter takes the recommended one.",
        )
        picked, typed = _pick(studio, question, mockups, best)
        if picked:
            _record(studio, picked, mockups[picked], assumed=typed is None)
            user.took(question, done=(*draft.progress.done, "mockups"))
            return
        user.took(question, redraws=(*draft.progress.redraws, typed))
    draft.finish("mockups")


def _pick(
    studio: Studio, question: Question, mockups: dict[str, Mockup], best: str
) -> tuple[str, str | None]:
    """The chosen letter, which is empty for a redraw, and what was typed."""
    while typed := studio.user.answer(question):
        if (index := question.option(typed)) is not None:
            return string.ascii_lowercase[index], typed
        if named := [letter for letter, m in mockups.items() if m.name.casefold() == typed.casefold()]:
            return named[-1], typed
        if len(mockups) + MOST > len(string.ascii_lowercase):
            studio.screen.say("warning", "There is no room for more. Pick the nearest, and edit its file.")
        elif typed.isascii() and len(typed) <= 3:
            studio.screen.say("warning", f"There is no mockup `{typed}`. Give its letter.")
        else:
            return "", typed
    return best, typed


def _record(studio: Studio, letter: str, mockup: Mockup, *, assumed: bool) -> None:
    redraws = studio.draft.progress.redraws
    body = studio.prompts.render(
        "planning/design.md", letter=letter, mockup=mockup, assumed=assumed, redraws=redraws
    )
    design = Design(mockup=f"mockups/{letter}.html", body=body.strip())
    studio.draft.write({DESIGN_PATH: document.render(design).decode()})
    studio.screen.say("assumed" if assumed else "design", f"Mockup {letter.upper()}, {mockup.name}.")
