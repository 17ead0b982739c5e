"""A plan in the making: a plan folder under `.tenet/drafts/`, with Tenet's own progress hidden inside it."""

import contextlib
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal

import filelock
import msgspec
from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.files import save_file
from tenet.records import document
from tenet.records.document import Value
from tenet.records.job import require_id
from tenet.records.plan import Plan
from tenet.records.redact import Redactor
from tenet.records.spend import Spend
from tenet.text import digest, one_line, plain, slug

DRAFTS = ".tenet/drafts"
PRIVATE = ".planning"
MAX_BRIEF = 200_000

Depth = Literal["quick", "standard", "full"]


class Turn(Value, frozen=True, kw_only=True):
    topic: str
    question: str
    answer: str
    assumed: bool = False  # `--yes` took the recommendation; the user did not.
    offered: tuple[str, ...] = ()  # With the user's own words, which may be "ok" or "B, but cheaper".


class Progress(Value, frozen=True, kw_only=True):
    goal: str
    brief: str = ""
    depth: Depth = "standard"
    mockups: bool = True
    done: tuple[str, ...] = ()  # Phases.
    turns: tuple[Turn, ...] = ()
    enough: bool = False  # The user ended the interview.
    researched: tuple[tuple[str, str], ...] = ()  # Each question, and what was found.
    ui: bool = False
    redraws: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()  # Asked of the whole plan.
    answered: tuple[str, ...] = ()  # The ids of questions.
    approved: str = ""  # A version.
    spend: Spend = Spend()


def read_progress(folder: Path) -> Progress | None:
    if not (path := folder / PRIVATE / "progress.json").is_file():
        return None
    try:
        return msgspec.json.decode(document.read_bytes(path), type=Progress)
    except msgspec.DecodeError as error:
        raise TenetError(f"{path} is damaged: {error}.", hint=f"Delete {folder} to plan afresh.") from None


class Draft:
    def __init__(self, folder: Path, progress: Progress, redactor: Redactor) -> None:
        self.folder, self.name, self.progress, self._redactor = folder, folder.name, progress, redactor
        self.private = folder / PRIVATE

    @property
    def shown(self) -> Path:
        """Its folder, as the user would type it."""
        return Path(os.path.relpath(self.folder))

    def save(self, **fields: object) -> None:
        self.progress = replace(self.progress, **fields)
        save_file(self.private / "progress.json", msgspec.json.encode(self.progress))

    def finish(self, phase: str, **fields: object) -> None:
        self.save(done=(*self.progress.done, phase), **fields)

    def clean(self, text: str) -> str:
        """Fit to commit."""
        return self._redactor.instructions.text(plain(text))

    def write(self, files: Mapping[str, str | bytes]) -> None:
        for name, content in files.items():
            save_file(
                self.folder / name, self.clean(content).encode() if isinstance(content, str) else content
            )

    def text(self, name: str) -> str:
        path = self.folder / name
        return document.decode(document.read_bytes(path), str(path)).strip() if path.is_file() else ""

    def texts(self, folder: str) -> dict[str, str]:
        return {path.name: self.text(f"{folder}/{path.name}") for path in markdown_in(self.folder / folder)}


def markdown_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.md")) if not document.is_editor_litter(path.name)]


def drafts(root: Path) -> dict[str, Progress]:
    """The one last worked on comes first."""
    paths = sorted((root / DRAFTS).glob(f"*/{PRIVATE}/progress.json"), key=lambda p: -p.stat().st_mtime_ns)
    return {path.parents[1].name: found for path in paths if (found := read_progress(path.parents[1]))}


def choose_name(root: Path, goal: str, brief: str, name: str | None, runs: Collection[str]) -> str:
    """The draft that this command resumes, or a free name for a new one."""
    known = drafts(root)
    same = [n for n, p in known.items() if not goal or (p.goal == goal and brief in ("", p.brief))]
    if name is None and same:
        return same[0]
    if name is None and not goal:
        raise TenetError("There is no draft to go on with.", hint='Give a goal: `tenet new "a shop"`.')
    if name is None:
        names = (f"{slug(goal)}{f'-{number}' * (number > 1)}" for number in range(1, 100_000))
        return next(
            n
            for n in names
            if n not in runs and not (root / DRAFTS / n / "spec.md").exists() and n not in known
        )
    if require_id(name, "--name") in same:
        return name
    if not goal:
        raise TenetError(
            f"There is no draft `{name}`.", hint=suggest(name, known) if known else "Give a goal."
        )
    if name in known:
        raise TenetError(
            f"The draft `{name}` has another goal or brief: {one_line(known[name].goal)}",
            hint=f"Choose another --name, or go on with it: `tenet new --name {name}`.",
        )
    if name in runs or (root / DRAFTS / name / "spec.md").exists():
        raise TenetError(f"There already is a run or plan `{name}`.", hint="Choose another --name.")
    return name


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        held = filelock.FileLock(folder / PRIVATE / "lock").acquire(timeout=1)
    except filelock.Timeout:
        raise TenetError(
            f"Another `tenet new` is working on the draft `{folder.name}`.", hint="Use that one, or end it."
        ) from None
    with held:
        yield


def version(plan: Plan) -> str:
    """Of everything that a run would take from the folder."""
    return digest(sorted(plan.files.items()), sorted(plan.jobs.items()), sorted(plan.notes.items()))[:8]


def require_approved(plan: Plan) -> None:
    """A plan that a model drafted runs only as the user approved it. One written by hand just runs."""
    progress = read_progress(folder := Path(plan.folder))
    if progress and folder.resolve().parent.match(DRAFTS) and progress.approved != version(plan):
        state = "has changed since it was approved" if progress.approved else "has not been approved"
        raise TenetError(
            f"The draft {folder} {state}.",
            hint=f"Look it over and approve it with `tenet new --name {folder.resolve().name}`.",
        )
