"""From a spec to a DAG of jobs, which must pass `tenet check` with no gap."""

import re
from typing import Annotated

import yaml
from msgspec import Meta
from msgspec.structs import asdict, replace

from tenet.engine import graph
from tenet.errors import TenetError
from tenet.planning import architecture
from tenet.planning.review import Review
from tenet.planning.specifying import Text, before, is_usable_name
from tenet.planning.studio import Answer, Studio, Task, refuse
from tenet.records import document
from tenet.records.job import Job, Kind, require_id
from tenet.records.plan import Plan, assemble, read_files, require_task
from tenet.text import count

TASK = Task("jobs", "planner", "Splitting the work into jobs")
# Past these, a job outgrows one author's context and one critic's reading.
MAX_FILES, MAX_COVERS = 15, 6


class Planned(Answer, frozen=True):
    id: str
    title: Text
    body: Text
    kind: Kind = "feature"
    needs: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    ui: bool = False
    slice: Annotated[int, Meta(ge=0, le=1000)] = 0


class Due(Answer, frozen=True):
    scenario: str
    jobs: Annotated[tuple[str, ...], Meta(min_length=1)]


class Decomposed(Answer, frozen=True):
    jobs: Annotated[tuple[Planned, ...], Meta(min_length=1, max_length=1000)]
    due: tuple[Due, ...] = ()
    bootstrap: str = ""


def decompose(studio: Studio) -> None:
    draft, number = studio.draft, len(studio.draft.progress.changes)
    if not draft.text("spec.md"):
        raise TenetError(
            f"{draft.shown}/spec.md is missing or empty.", hint="Put it back, or delete the draft."
        )
    # A fault in these files is from the user's editor, and is not the model's to repair.
    start = assemble(read_files(draft.folder), {}, str(draft.shown))
    author = studio.config.role("author")
    files, plan = studio.ask(
        TASK,
        f"jobs-{number}",
        Decomposed,
        lambda answer: _checked(studio, start, answer),
        spec=draft.text("spec.md"),
        harness=draft.text("harness.md"),
        scenarios={name: start.files[f"scenarios/{name}.md"].decode("utf-8-sig") for name in start.scenarios},
        architecture=draft.text(architecture.PATH),
        design=start.design,
        author=author.model or author.agent,
        most={"files": MAX_FILES, "covers": MAX_COVERS},
        before=before(studio, "jobs/*.md"),
    )
    draft.write(files)
    widest = max(map(len, graph.waves(plan.jobs)))
    studio.screen.say("jobs", f"{count(len(plan.jobs), 'job')}, up to {widest} side by side.")
    draft.finish(f"jobs-{number}")


def _with_key(data: bytes, key: str, value: object) -> str:
    """Set one key of a record's frontmatter, and leave the rest as it was written."""
    line = yaml.safe_dump(
        {key: value},
        default_flow_style=None if isinstance(value, list) else False,
        allow_unicode=True,
        width=100_000,
    )
    text = document.decode(data, key).lstrip()
    if not text.startswith("---"):
        return f"---\n{line}---\n{text}"
    _, front, body = re.split(r"(?m)^-{3,}[ \t]*$\n?", text, maxsplit=2)
    front = re.sub(rf"(?im)^{key}\s*:.*\n(?:[ -].*\n)*", "", front)
    return f"---\n{line}{front}---\n{body}"


def _checked(studio: Studio, start: Plan, answer: Decomposed) -> tuple[dict[str, str], Plan]:
    jobs, files, problems = dict[str, Job](), dict[str, str](), list[str]()
    for planned in answer.jobs:
        name = require_id(planned.id, "jobs").lower()
        if name in jobs or not is_usable_name(name):
            problems.append(f"The job `{name}` needs another id.")
        if len(planned.files) > MAX_FILES or len(planned.covers) > MAX_COVERS:
            problems.append(f"`{name}` has over {MAX_FILES} files or {MAX_COVERS} requirements. Split it.")
        needs = tuple(need.lower() for need in planned.needs)
        jobs[name] = Job(**{**asdict(planned), "id": name, "needs": needs})
        require_task(replace(jobs[name], body=planned.body.strip()), f"jobs/{name}.md")
        files[f"jobs/{name}.md"] = document.render(replace(jobs[name], id="")).decode()
    due = {entry.scenario.lower().removesuffix(".md"): entry.jobs for entry in answer.due}
    for name in start.scenarios:
        if names := due.pop(name.lower(), None):
            path = f"scenarios/{name}.md"
            files[path] = _with_key(start.files[path], "jobs", list(names))
        else:
            problems.append(f"The scenario `{name}` would never become due: `due` has no entry for it.")
    problems += [f"`due` names `{name}`, which is not a scenario." for name in due]
    if answer.bootstrap or start.harness.bootstrap:
        files["harness.md"] = _with_key(start.files.get("harness.md", b""), "bootstrap", answer.bootstrap)
    if studio.empty and not answer.bootstrap:
        problems.append(
            "The repository is empty, so `bootstrap` must name the job that creates the test set-up."
        )
    if start.design and not any(job.ui for job in jobs.values()):
        problems.append("The user chose a design, but no job has `ui` set.")
    refuse(problems)
    edited = {path: text.encode() for path, text in files.items() if not path.startswith("jobs/")}
    plan = assemble({**start.files, **edited}, jobs, ".")
    graph.validate(plan)
    refuse(Review(plan, studio.config).gaps())
    return files, plan
