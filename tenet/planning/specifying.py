"""The spec, the harness and the scenarios: all fixed before any job exists."""

import re
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta

from tenet.errors import TenetError
from tenet.planning import architecture
from tenet.planning.studio import Answer, Studio, Task, refuse
from tenet.records import document
from tenet.records.design import parse_design
from tenet.records.job import require_id
from tenet.records.plan import read_files
from tenet.records.scenario import Scenario, parse_scenario
from tenet.records.spec import Harness, Spec
from tenet.text import count

TASK = Task("spec", "planner", "Writing the spec, the harness and the scenarios")
Text = Annotated[str, Meta(pattern=r"\S")]


class Requirement(Answer, frozen=True):
    id: Annotated[str, Meta(pattern=r"^R[0-9]+$")]
    title: Text
    text: Text
    verified_by: Literal["scenario", "test", "review"]


class Contract(Answer, frozen=True):
    setup: tuple[str, ...] = ()
    test: str = ""
    checks: tuple[str, ...] = ()
    serve: str = ""
    forbidden: tuple[str, ...] = ()
    tools: tuple[Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.+-]+$")], ...] = ()
    keys: tuple[Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], ...] = ()
    rules: tuple[str, ...] = ()


class Story(Answer, frozen=True):
    name: str
    description: Text
    covers: Annotated[tuple[str, ...], Meta(min_length=1)]
    steps: tuple[Any, ...]
    never: tuple[Any, ...] = ()


class Specified(Answer, frozen=True):
    title: Text
    overview: Text
    requirements: Annotated[tuple[Requirement, ...], Meta(min_length=1, max_length=500)]
    non_goals: Annotated[tuple[str, ...], Meta(min_length=1)]
    harness: Contract
    scenarios: Annotated[tuple[Story, ...], Meta(max_length=500)] = ()
    assumptions: tuple[str, ...] = ()


def specify(studio: Studio) -> None:
    draft, changes = studio.draft, studio.draft.progress.changes
    files, found = studio.ask(
        TASK,
        f"spec-{len(changes)}",
        Specified,
        lambda answer: (_files(studio, answer), answer),
        interview=draft.text("interview.md"),
        architecture=draft.text(architecture.PATH),
        design=parse_design(read_files(draft.folder), str(draft.shown)),
        before=before(studio, "spec.md", "harness.md", "scenarios/*.md"),
    )
    draft.write(files)
    anti = sum(bool(story.never) for story in found.scenarios)
    sizes = f"{count(len(found.requirements), 'requirement')} and {count(len(found.scenarios), 'scenario')}"
    studio.screen.say(
        "spec", f"{sizes}, with {count(anti, 'anti-scenario')} among them." if anti else f"{sizes}."
    )
    draft.finish(f"spec-{len(changes)}")


def before(studio: Studio, *patterns: str) -> dict[str, str]:
    """Files of the version that the user asked to have changed, with their own edits."""
    folder = studio.draft.private / f"version-{len(studio.draft.progress.changes)}"
    paths = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    return {
        path.relative_to(folder).as_posix(): studio.draft.text(str(path.relative_to(studio.draft.folder)))
        for path in paths
    }


def _files(studio: Studio, answer: Specified) -> dict[str, str]:
    ids, problems = [requirement.id for requirement in answer.requirements], []
    spec = studio.prompts.render(
        "planning/spec.md", spec=answer, assumed=[t for t in studio.draft.progress.turns if t.assumed]
    )
    if len(set(ids)) < len(ids):
        problems.append("Two requirements have the same id.")
    elif (read := Spec(body=spec).requirements()) != ids:
        problems.append(
            f"The text would be read as requirements {', '.join(read)}. Start no line of it with a "
            "requirement's id, and close every code fence."
        )
    fields = msgspec.structs.asdict(answer.harness)
    harness = Harness(body="\n".join(f"- {rule}" for rule in fields.pop("rules")), **fields)
    files = {"spec.md": spec, "harness.md": document.render(harness).decode()}
    scenarios: dict[str, Scenario] = {}
    for story in answer.scenarios:
        try:
            path = f"scenarios/{require_id(story.name, 'scenarios').lower()}.md"
            if path in files or not is_usable_name(story.name):
                problems.append(f"The scenario `{story.name}` needs another name.")
            files[path] = _scenario(story)
            scenarios[story.name] = parse_scenario(files[path].encode(), path)
        except TenetError as error:
            problems.append(f"{error} {error.hint}")
    refuse([*problems, *_coverage(answer), *_commands(studio, harness, scenarios)])
    return files


def is_usable_name(name: str) -> bool:
    """A plan folder passes over some file names."""
    return name.lower() != "readme" and not document.is_editor_litter(f"{name}.md")


def _scenario(story: Story) -> str:
    fields = {"covers": list(story.covers), "steps": list(story.steps), "never": list(story.never)}
    front = yaml.safe_dump(
        {k: v for k, v in fields.items() if v}, sort_keys=False, allow_unicode=True, width=1000
    )
    return f"---\n{front}---\n{story.description.strip()}\n"


def _coverage(answer: Specified) -> list[str]:
    covered = {name.upper(): story.name for story in answer.scenarios for name in story.covers}
    ways = {requirement.id: requirement.verified_by for requirement in answer.requirements}
    problems = [
        f"The scenario `{s}` covers `{r}`, which is no requirement."
        for r, s in covered.items()
        if r not in ways
    ]
    problems += [
        f"{name} is to be verified by a scenario, but none covers it."
        for name, way in ways.items()
        if way == "scenario" and name not in covered
    ]
    if answer.scenarios and not any(story.never for story in answer.scenarios):
        problems.append("There is no anti-scenario. Add one whose `never` bans a wrong outcome.")
    return problems


def _commands(studio: Studio, harness: Harness, scenarios: dict[str, Scenario]) -> list[str]:
    config, problems = harness.over(studio.config), []
    if not config.test:
        problems.append("The project has no test command, so `harness.test` must name one.")
    if not config.serve and (served := [name for name, s in scenarios.items() if s.needs_server]):
        problems.append(
            f"The scenario `{served[0]}` needs the product running, but `harness.serve` is empty."
        )
    if re.search(r"(?:--port[= ]|-p |localhost:|127\.0\.0\.1:|PORT=|http\.server )\d", harness.serve):
        problems.append("`harness.serve` has a fixed port. It must listen on $PORT.")
    return problems
