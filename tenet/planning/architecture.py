"""The architecture diagram, and whether the work has a user interface."""

from typing import Annotated

from msgspec import Meta

from tenet.planning.diagrams import flowchart
from tenet.planning.studio import Answer, Studio, Task, refuse
from tenet.text import count

PATH = "visuals/architecture.md"
TASK = Task("architecture", "designer", "Drawing the architecture")


class Part(Answer, frozen=True):
    name: str
    purpose: str
    changed: bool = True


class Link(Answer, frozen=True):
    source: str
    target: str
    label: str = ""


class Architecture(Answer, frozen=True):
    summary: str
    parts: Annotated[tuple[Part, ...], Meta(min_length=1, max_length=60)]
    ui: bool
    links: Annotated[tuple[Link, ...], Meta(max_length=200)] = ()


def _check(found: Architecture) -> Architecture:
    names = [part.name for part in found.parts]
    problems = [f"Two parts are named `{name}`." for name in dict.fromkeys(names) if names.count(name) > 1]
    ends = dict.fromkeys(end for link in found.links for end in (link.source, link.target))
    refuse(problems + [f"A link names `{end}`, which is not a part." for end in ends if end not in names])
    return found


def draw(studio: Studio) -> None:
    draft = studio.draft
    found = studio.ask(TASK, "architecture", Architecture, _check, interview=draft.text("interview.md"))
    diagram = flowchart(
        {part.name: part.name for part in found.parts},
        [(link.source, link.target, link.label) for link in found.links],
        [part.name for part in found.parts if part.changed],
    )
    draft.write({PATH: studio.prompts.render("planning/architecture.md", found=found, diagram=diagram)})
    studio.screen.say("diagram", f"{count(len(found.parts), 'part')}, in {draft.shown}/{PATH}.")
    draft.finish("architecture", ui=found.ui)
