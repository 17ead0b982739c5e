"""A pull request's description. Whatever an agent or a user wrote stays one line of inert text in it."""

import re
from collections.abc import Iterator, Sequence

from tenet.delivery.dossier import Dossier
from tenet.delivery.risks import Risk
from tenet.records.run import run_folder
from tenet.text import count, one_line, unaddressed

BEGIN, END = "<!-- tenet:begin -->", "<!-- tenet:end -->"
MAX_CHARACTERS = 55_000  # GitHub takes 65,536, and the user may add their own.


def _text(words: str, limit: int = 200) -> str:
    """Only the plainest code spans are kept as such."""
    line = unaddressed(one_line(words, limit))
    escaped = re.sub(r"(`[\w .,/:$=()+-]+`)|[\\`*_\[\]<>|&~$]", lambda m: m[1] or f"\\{m[0]}", line)
    return escaped.replace("://", ":\u200b//")


def _names(names: Sequence[str]) -> str:
    return ", ".join([*map(_text, names[:5]), *[f"and {len(names) - 5} more"] * (len(names) > 5)])


def describe(dossier: Dossier, risks: Sequence[Risk]) -> str:
    for rows in (60, 20, 5):
        if len(text := "\n".join([BEGIN, *_lines(dossier, risks, rows), END])) <= MAX_CHARACTERS:
            break
    return text


def within(existing: str, description: str) -> str:
    """What people wrote around Tenet's part is kept."""
    before, _, rest = existing.partition(BEGIN)
    return "\n\n".join(filter(None, [before.strip(), description, rest.partition(END)[2].strip()]))


def _lines(dossier: Dossier, risks: Sequence[Risk], most: int) -> Iterator[str]:
    def section(title: str, rows: list[str], *columns: str) -> Iterator[str]:
        if rows:
            yield from ("", f"## {title}", "")
            yield from (f"| {' | '.join(columns)} |", "|---" * len(columns) + "|") if columns else ()
            yield from rows[:most]
            yield from ("", f"And {len(rows) - most} more: see `tenet report`.") if len(rows) > most else ()

    status, stories = dossier.status, dossier.stories.values()
    files, added, removed = dossier.size
    yield (
        f"{len(dossier.landed)} of {count(len(stories), 'job')} landed, one commit each, changing "
        f"{count(files, 'file')} (+{added:,} -{removed:,}). Each passed the checks and the critics. "
        f"The gate sent work back {count(sum(len(story.rejections) for story in stories), 'time')}. "
        f"Final review: {status.final_review or 'none'}. Cost: {_text(status.cost or 'none')}."
    )
    final = [f for last in dossier.stored.record.final_reviews[-1:] for f in last.opinion.blockers]
    yield from section(
        "Look at these first",
        [f"- The final review found: {_text(str(finding), 400)}" for finding in final]
        + [f"- It {risk.kind}: {_text(risk.path)}" for risk in risks]
        + [
            f"- Job {_text(row.id)} is {row.state}." + f" {_text(row.detail)}" * (row.state == "blocked")
            for row in status.jobs
            if row.state != "done"
        ],
    )
    yield from section(
        "What was built",
        [
            f"| {_text(s.job.id)} | {_text(s.job.name)} | {s.status.attempts} | {(s.commit or '')[:10]} |"
            for s in dossier.landed
        ],
        *("Job", "Title", "Attempts", "Commit"),
    )
    yield from section(
        "Requirements",
        [
            f"| {_text(r.id)}: {_text(r.text, 160)} | {r.standing} | {_names([s.job.id for s in r.jobs])} "
            f"| {_names(r.tests)} | {_names([name for name, passed in r.scenarios.items() if passed])} |"
            for r in dossier.requirements
        ],
        *("Requirement", "State", "Jobs", "Tests", "Scenarios passed"),
    )
    yield from section(
        "Not verified",
        [
            f"- {_text(text, 300)}{f' ({_names(jobs)})' if jobs else ''}"
            for text, jobs in dossier.unverified().items()
        ],
    )
    yield from section(
        "Advice left open",
        [f"- In {_text(s.job.id)}, {_text(str(finding), 300)}" for s in stories for finding in s.advice],
    )
    yield from section(
        "Steers, assumptions and decisions",
        [f"- {s.kind.capitalize()}: {_text(s.text, 300)}" for s in status.steers if not s.retired]
        + [f"- From {name}, {_text(title)}: {_text(text, 1000)}" for name, title, text in dossier.decided],
    )
    yield ""
    yield f"Each `tenet pr` writes this afresh from the records in `{run_folder(status.run)}/`."
