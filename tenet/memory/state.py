"""`STATE.md` as it stands now: the file, together with the outcomes that have yet to be folded into it."""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tenet.errors import TenetError
from tenet.guard.paths import git_home
from tenet.memory.state_page import MAX_LINE, Line, Page
from tenet.text import digest, one_line, timestamp

BUDGET = 8800  # Characters. Past 10,000, Claude Code gives the model a path in place of a hook's text.


def path_of(squad: str = "") -> str:
    return f".tenet/squads/{squad}/STATE.md" if squad else ".tenet/STATE.md"


def _private(root: Path) -> Path:
    return Path(git_home(str(root)), "tenet", "outcomes")


def record(root: Path, key: str, text: str, *, squad: str = "", level: int = 1) -> None:
    """Note an outcome from outside a run, for the project and, if named, a squad.

    It replaces the last one with this `key`, such as `worker/backup`. Agents see it at once, and no file
    of the checkout changes. It is committed later, so `text` must already be redacted.
    """
    from tenet.records.document import render
    from tenet.records.outcome import Outcome

    outcome = Outcome(key=key, at=timestamp(), squad=squad, level=level, body=one_line(text, MAX_LINE))
    (folder := _private(root)).mkdir(parents=True, exist_ok=True)
    draft = folder / f".{os.urandom(8).hex()}"
    draft.write_bytes(render(outcome))
    draft.replace(folder / f"{digest(key)}.md")


def pending(root: Path) -> dict[Path, Line]:
    """By file: those of merged runs, however they were merged, and those from `record`."""
    paths = [*root.glob(".tenet/runs/*/outcomes/*.md"), *_private(root).glob("*.md")]
    return {path: line for path in paths if (line := read_outcome(path))}


def read_outcome(path: Path) -> Line | None:
    from tenet.records import document
    from tenet.records.outcome import Outcome

    with contextlib.suppress(TenetError):  # It was folded a moment ago, or is not one of Tenet's.
        found = document.read(Outcome, path)
        return Line(found.at, found.key, f"{found.at[:10]} {found.body}", found.squad, found.level)
    return None


def of_squad(lines: Iterable[Line], squad: str) -> list[Line]:
    """The project's page takes every line."""
    return [line for line in lines if not squad or line.squad.casefold() == squad.casefold()]


def file_of(root: Path, squad: str) -> Path:
    """A link that came with a pull could lead to any of the user's files."""
    file = Path(os.path.realpath(root / path_of(squad)))
    if not file.is_relative_to(root.resolve()) or file.suffix.lower() != ".md":
        raise TenetError(
            f"{path_of(squad)} links to something other than a markdown file of this project.",
            hint="Replace the link with a file.",
        )
    return file


def read(root: Path, squad: str = "") -> str:
    try:
        data = file_of(root, squad).read_bytes()
    except (OSError, TenetError):
        return ""
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")


def page(root: Path, squad: str, lines: Iterable[Line]) -> Page:
    return Page(read(root, squad)).add(of_squad(lines, squad))


def shown(texts: Mapping[str, str], squad: str, lines: Sequence[Line]) -> dict[str, str]:
    """By path. A squad gets its own page, and the project's without any squad's lines."""
    own = Page(texts[squad]).add(of_squad(lines, squad)).shown(BUDGET * 2 // 3) if squad else ""
    project = Page(texts[""]).add(lines).shown(BUDGET - len(own), squads=not squad)
    return {path_of(name): text for name, text in (("", project), (squad, own)) if text}


def told(texts: Mapping[str, str], squad: str, lines: Sequence[Line]) -> str:
    """What an agent gets. `texts` are the files, by squad, with "" for the project's."""
    return "\n\n".join(f"From {path}:\n\n{text}" for path, text in shown(texts, squad, lines).items())


def texts(root: Path, squad: str) -> dict[str, str]:
    return {name: read(root, name) for name in ("", squad)}
