"""Asking the planner what a directive means for the plan."""

import dataclasses
import json
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from tenet.agents.calls import NoAnswer
from tenet.agents.scope import Scope
from tenet.engine import graph
from tenet.engine.branch import Update
from tenet.engine.run import Run
from tenet.engine.site import Question
from tenet.engine.status import resting_state
from tenet.errors import TenetError
from tenet.records.job import Job, Kind, require_id
from tenet.records.plan import match_ids
from tenet.records.run import run_folder
from tenet.records.steer import Steer
from tenet.text import one_line

MAX_ADDED = 50


class JobFields(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str | None = None
    body: str | None = None
    needs: tuple[str, ...] | None = None
    kind: Kind | None = None
    covers: tuple[str, ...] | None = None

    def over(self, job: Job) -> Job:
        given = {key: value for key, value in msgspec.structs.asdict(self).items() if value is not None}
        return replace(job, **given)


class PlanChange(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    add: tuple[JobFields, ...] = ()
    change: tuple[JobFields, ...] = ()
    cancel: tuple[str, ...] = ()
    reason: str = ""

    def __str__(self) -> str:
        lists = {
            "Added": [j.id for j in self.add],
            "Changed": [j.id for j in self.change],
            "Cancelled": self.cancel,
        }
        parts = [f"{verb} {', '.join(names)}." for verb, names in lists.items() if names]
        return one_line(f"{' '.join(parts) or 'No change to the plan.'} {self.reason}", 600)


def current_jobs(run: Run) -> list[Job]:
    """With cancellations that the run branch does not show yet."""
    reviews = run.ledgers.reviews()
    return [
        replace(job, state="cancelled") if resting_state(job, reviews.get(name)) == "cancelled" else job
        for name, job in run.branch.jobs.items()
    ]


def overview(run: Run) -> dict[str, object]:
    """What a role needs in order to think about the whole plan."""
    jobs = current_jobs(run)
    detail = max(run.config.limits.prompt_characters // 4 // len(jobs), 60)
    return {"spec": run.spec_for(()), "jobs": jobs, "detail": detail, "folder": run_folder(run.name)}


def _applied(run: Run, change: PlanChange) -> list[Job]:
    """The jobs that it adds or alters. Raises ValueError, in words for the planner."""
    jobs = {job.id: job for job in current_jobs(run)}
    touched: dict[str, Job] = {}
    if len(change.add) > MAX_ADDED:
        raise ValueError(f"it adds more than {MAX_ADDED} jobs")
    for name in (*(fields.id for fields in change.change), *change.cancel):
        if name not in jobs or jobs[name].state != "waiting":
            raise ValueError(f"`{name}` is not an unfinished job, so it cannot be changed or cancelled")
    try:
        for fields in change.add:
            if match_ids([require_id(fields.id, "add")], jobs | touched)[0] in jobs | touched:
                raise ValueError(f"there already is a job `{fields.id}`")
            touched[fields.id] = fields.over(Job(origin="steer"))
        touched |= {fields.id: fields.over(jobs[fields.id]) for fields in change.change}
        touched |= {name: replace(jobs[name], state="cancelled") for name in change.cancel}
        after = jobs | touched
        graph.validate(dataclasses.replace(run.plan, jobs=after))
    except TenetError as error:
        raise ValueError(f"{error} {error.hint}") from None
    for job in after.values():
        dropped = [
            n for n in job.needs if after[n].state == "cancelled" and (n in touched or job.id in touched)
        ]
        if job.state == "waiting" and dropped:
            raise ValueError(f"`{job.id}` needs `{dropped[0]}`, which is cancelled")
        if not job.text:
            raise ValueError(f"`{job.id}` has no title or body")
    return list(touched.values())


def replan(run: Run, steer: Steer, scope: Scope, on_changed: Callable[[list[Job]], object]) -> None:
    def read(answer: str) -> PlanChange:
        try:
            change = msgspec.convert(json.loads(answer), PlanChange)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None
        _applied(run, change)
        return change

    def build() -> Update | None:
        # The steer is recorded as answered in the same commit, so a crash cannot add the jobs twice.
        altered[:] = _applied(run, change)
        recorded = replace(steer, planner=str(change))
        return (
            Update(f"Change the plan for steer {steer.id}", jobs=altered, steers=[recorded])
            if altered
            else None
        )

    errand, altered = run.errand(scope), list[Job]()
    prompt = run.panel.prompts.render("prompts/planner-steer.md", **overview(run), steers=[steer])
    try:
        change = run.site.ask(
            Question("planner", prompt, run.branch.tip, PlanChange, read, records=True), errand
        )
        if run.steering.steers[steer.id].key != steer.key or run.steering.steers[steer.id].retired:
            return
        run.branch.commit(build, scope)
        outcome = str(change)
    except (NoAnswer, ValueError) as error:
        altered.clear()
        outcome = one_line(f"The plan was not checked against it. {error}", 600)
    run.report("", "planner", f"`{steer.id}`: {outcome}")
    on_changed(altered)
    run.steering.answered(steer, outcome)
