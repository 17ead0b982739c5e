"""Where a run stands, as plain data. The terminal, `--json` and `status.md` all come from this."""

from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from tenet.engine import slices
from tenet.records.job import Job
from tenet.records.review import Review
from tenet.records.run import RunRecord
from tenet.records.spend import Spend, total
from tenet.records.steer import Receipt, Steer
from tenet.records.verdict import Opinion

State = Literal["waiting", "running", "reviewing", "merging", "done", "blocked", "cancelled"]
FinalVerdict = Literal["passed", "failed", "no verdict"]


class Activity(msgspec.Struct, frozen=True):
    """What only a live runner knows about a job."""

    state: State
    doing: str
    since: float
    heard: float | None = None  # When one of its agents or commands last printed something.


class JobStatus(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    title: str
    state: State
    attempts: int
    needs: tuple[str, ...]
    squad: str = ""
    detail: str  # What it is doing, what it waits for, or why it is blocked.
    question: str
    since: float | None
    heard: float | None = None
    cost: str
    spend: dict[str, Spend]


class SteerStatus(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    text: str
    at: str
    retired: bool
    planner: str
    receipts: tuple[Receipt, ...]


class RunStatus(msgspec.Struct, frozen=True, kw_only=True):
    run: str
    branch: str
    state: Literal["running", "paused", "stopped", "finished"]
    runner: int | None = None  # Its process id.
    paused: str = ""  # Why.
    cost: str
    tokens: int
    stranded: Spend  # On jobs that were begun ahead of one that is now blocked or cancelled.
    redone: Spend = Spend()  # On work begun ahead that went back to its author, since a need had changed.
    jobs: tuple[JobStatus, ...]
    steers: tuple[SteerStatus, ...]
    problems: tuple[str, ...] = ()
    checkpoint: int | None = None  # The slice that waits for the user to try it.
    final_review: FinalVerdict | None


def resting_state(job: Job, review: Review | None) -> State:
    if job.state != "waiting" or review is None:
        return job.state
    return "cancelled" if review.cancelled else "blocked" if review.hold else "waiting"


def job_statuses(
    jobs: Mapping[str, Job], reviews: Mapping[str, Review], live: Mapping[str, Activity]
) -> tuple[JobStatus, ...]:
    states = {name: resting_state(job, reviews.get(name)) for name, job in jobs.items()}
    rows = []
    for name, job in sorted(jobs.items()):
        state, review = states[name], reviews.get(name) if job.state != "done" else None
        activity = live.get(name) if state == "waiting" else None
        hold = review.hold if review and state == "blocked" else None
        detail = hold.reason if hold else activity.doing if activity else ""
        if state == "waiting" and not activity:
            unmet = [
                n + f" ({states[n]})" * (states[n] != "waiting") for n in job.needs if states[n] != "done"
            ]
            detail = f"needs {', '.join(unmet)}" if unmet else ""
        spend = review.spend if review else job.spend
        rows.append(
            JobStatus(
                id=name,
                title=job.name,
                state=activity.state if activity else state,
                attempts=(review.attempt if activity else review.attempts) if review else job.attempts,
                needs=job.needs,
                squad=job.squad,
                detail=detail,
                question=review.question if review and hold and hold.kind == "question" else "",
                since=activity.since if activity else None,
                heard=activity.heard if activity else None,
                cost=total(spend.values()).cost,
                spend=spend,
            )
        )
    return tuple(rows)


def run_status(
    name: str,
    record: RunRecord,
    jobs: Mapping[str, Job],
    reviews: Mapping[str, Review],
    steers: Iterable[Steer],
    live: Mapping[str, Activity],
) -> RunStatus:
    rows = job_statuses(jobs, reviews, live)
    spent = total([*record.spend.values(), *(spend for row in rows for spend in row.spend.values())])
    stuck = {row.id for row in rows if row.state in ("blocked", "cancelled")}
    ahead, stranded = [row for row in rows if row.id in reviews and reviews[row.id].ahead], list[JobStatus]()
    while more := [row for row in ahead if row not in stranded and stuck & set(row.needs)]:
        stranded += more
        stuck |= {row.id for row in more}
    last = record.final_reviews[-1].opinion if record.final_reviews else None
    steers = sorted(steers, key=lambda steer: steer.at)
    alarm = next((steer for steer in steers if steer.is_alarm), None)
    return RunStatus(
        run=name,
        branch=f"tenet/{name}",
        state="finished" if all(row.state in ("done", "cancelled") for row in rows) else "stopped",
        paused=f"emergency `{alarm.id}`: {alarm.body}" if alarm else "",
        cost=spent.cost,
        tokens=spent.tokens,
        stranded=total(spend for row in stranded for spend in row.spend.values()),
        redone=total(spend for j in jobs.values() if (spend := (reviews.get(j.id) or j).redone).calls),
        jobs=rows,
        steers=tuple(_steer_status(steer, reviews) for steer in steers),
        checkpoint=slices.checkpoint(jobs, record, {row.id: row.state for row in rows}),
        final_review=_verdict(last) if last else None,
    )


def _verdict(opinion: Opinion) -> FinalVerdict:
    return "no verdict" if opinion.unmeasured else "passed" if opinion.passed else "failed"


def _steer_status(steer: Steer, reviews: Mapping[str, Review]) -> SteerStatus:
    receipts = {receipt.job: receipt for receipt in steer.receipts}
    for job, review in reviews.items():
        for receipt in review.receipts:
            if receipt.steer == steer.id:
                receipts[job] = replace(receipt, job=job)
    return SteerStatus(
        id=steer.id,
        kind=steer.kind,
        text=steer.body,
        at=steer.at,
        retired=steer.retired,
        planner=steer.planner,
        receipts=tuple(receipt for receipt in receipts.values() if receipt.key == steer.key),
    )
