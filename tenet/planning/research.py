"""Looking up a technical unknown, and keeping the answer with its sources as knowledge."""

import re

from tenet.memory import loose
from tenet.memory.sources import KNOWLEDGE
from tenet.planning.studio import Answer, Studio, Task, Unanswered, refuse
from tenet.text import digest, one_line, slug, timestamp


class Source(Answer, frozen=True):
    title: str
    url: str


class Findings(Answer, frozen=True):
    answer: str = ""
    sources: tuple[Source, ...] = ()


def _check(found: Findings) -> Findings:
    odd = [source.url for source in found.sources if not re.fullmatch(r"https?://[^\s<>]+", source.url)]
    problems = [f"`{one_line(url)}` is not a web address." for url in odd]
    if found.answer.strip() and not found.sources:
        problems.append("The answer has no sources. If you could open none, leave `answer` empty.")
    refuse(problems)
    return found


def research(studio: Studio, unknown: str) -> None:
    """What cannot be looked up is recorded as unknown, and does not stop the planning."""
    draft = studio.draft
    question = one_line(unknown, 500)
    if not question or question.casefold() in (asked.casefold() for asked, _ in draft.progress.researched):
        return
    key = digest(question.casefold())[:6]
    name = f"{KNOWLEDGE}/research-{slug(question, 48)}-{key}.md"
    if not (path := studio.repo.root / name).exists():
        task = Task("research", "planner", f"Looking up: {one_line(question, 60)}", web=True)
        try:
            found = studio.ask(task, f"research-{key}", Findings, _check, question=question)
        except Unanswered:
            found = Findings()
        if found.answer.strip():
            note = studio.prompts.render(
                "planning/research.md", question=question, found=found, day=timestamp()[:10]
            )
            loose.save(studio.repo.root, name, note.encode())
    text = (
        path.read_text(encoding="utf-8-sig", errors="replace").removeprefix(f"# {question}")
        if path.exists()
        else ""
    )
    studio.screen.say(
        "research", f"{question} {f'Saved as {name}' if text else 'No sourced answer was found'}."
    )
    draft.save(researched=(*draft.progress.researched, (question, text.strip())))
