"""Lines for a terminal or a pipe. Whatever a user or an agent wrote is stripped of escapes here."""

import time
from collections.abc import Iterator, Sequence

import click
import msgspec

from tenet.engine.status import JobStatus, RunStatus, SteerStatus
from tenet.records.job import Job
from tenet.records.review import Review
from tenet.records.verdict import Opinion
from tenet.text import count, duration, one_line, plain

COLOURS = {
    **dict.fromkeys(("done", "passed", "ok", "finished", "resumed"), "green"),
    **dict.fromkeys(("blocked", "blocker", "failed", "error", "ignored", "missing"), "red"),
    **dict.fromkeys(
        ("rejected", "conflict", "clash", "asks", "flaky", "warning", "paused", "advisory"), "yellow"
    ),
    **dict.fromkeys(("running", "reviewing", "merging", "checking", "steer", "planner"), "cyan"),
}
MAX_ROWS = 60  # Past this, landed jobs are only counted.


def word(text: str, width: int = 0) -> str:
    return click.style(text.ljust(width), fg=COLOURS.get(text))


def indented(text: str, spaces: int) -> str:
    return plain(text).replace("\n", "\n" + " " * spaces)


def headline(status: RunStatus) -> str:
    landed = sum(job.state == "done" for job in status.jobs)
    parts = [f"{landed} of {count(len(status.jobs), 'job')} landed on {status.branch}"]
    for state in ("blocked", "cancelled"):
        if number := sum(job.state == state for job in status.jobs):
            parts.append(f"{number} {state}")
    return f"{', '.join(parts)}.{f' Cost: {status.cost}.' if status.cost else ''}"


def job_rows(jobs: Sequence[JobStatus]) -> Iterator[str]:
    width = max((len(job.id) for job in jobs), default=0)
    cost_width = max((len(job.cost) for job in jobs), default=0)
    for job in jobs:
        age = f"{duration(round(time.time() - job.since))}  " if job.since else ""
        tries = count(job.attempts, "attempt") if job.attempts else ""
        text = one_line(f"{job.detail or job.title}", 100)
        yield f"  {job.id:{width}}  {word(job.state, 9)}  {tries:10}  {job.cost:{cost_width}}  {age}{text}"


def needs_you(status: RunStatus) -> Iterator[str]:
    """What waits for the user, each with its next step."""
    if status.paused:
        yield f"{word('paused')}: {one_line(status.paused)}\n  Go on with `tenet resume`."
    for job in status.jobs:
        if job.question:
            step = f'Answer with `tenet steer --job {job.id} "..."`.'
            yield f"{job.id} {word('asks')}: {indented(job.question, 2)}\n  {step}"
        elif job.state == "blocked":
            step = f"See `tenet show {job.id}`, then `tenet retry {job.id}`."
            yield f"{job.id} is {word('blocked')}: {one_line(job.detail, 600)}\n  {step}"
        elif job.state == "waiting" and "(cancelled)" in job.detail:
            step = "Cancel it too, or change its `needs` and run the plan folder again."
            yield f"{job.id} cannot start: it {job.detail}.\n  {step}"
    for spend, on in (
        (status.stranded, "jobs whose needs have not landed. Their work is kept"),
        (status.redone, "work that had to be reworked, because a job that it built on changed"),
    ):
        if spend.calls:
            yield f"Look-ahead spent {duration(spend.seconds)} of author time (cost {spend.cost}) on {on}."
    if status.checkpoint:
        step = f"Try it, then approve, redirect or end the run, with `tenet checkpoint {status.run}`."
        yield f"Slice {status.checkpoint} is built, and the rest waits for your word.\n  {step}"
    for problem in status.problems:
        yield f"A steer was {word('ignored')}: {one_line(problem, 600)}"
    if status.final_review in ("failed", "no verdict") and status.state == "finished":
        outcome = "did not pass" if status.final_review == "failed" else "gave no verdict"
        step = f"See `git show {status.branch}:.tenet/runs/{status.run}/status.md`."
        yield f"The final review {outcome}.\n  {step}"


def status_lines(status: RunStatus) -> Iterator[str]:
    runner = f" (process {status.runner})" if status.runner else ""
    yield f"Run {status.run} is {word(status.state)}{runner}. {headline(status)}"
    for item in needs_you(status):
        yield f"\n{item}"
    yield ""
    yield from job_rows([job for job in status.jobs if len(status.jobs) <= MAX_ROWS or job.state != "done"])
    for steer in status.steers:
        yield from steer_lines(steer)
    if status.state == "stopped" and not status.checkpoint:
        yield f"\nGo on with `tenet run {status.run}`."


def status_page(status: RunStatus, as_json: bool) -> str:
    return msgspec.json.encode(status).decode() if as_json else "\n".join(status_lines(status))


def steer_lines(steer: SteerStatus) -> Iterator[str]:
    yield f"\n{steer.kind.capitalize()} {steer.id}{' (retired)' * steer.retired}: {one_line(steer.text, 100)}"
    if steer.planner:
        yield f"  planner: {one_line(steer.planner)}"
    for receipt in steer.receipts[-MAX_ROWS:]:
        got = f"author got it at {receipt.delivered}" if receipt.delivered else "only the critics got it"
        verdict = {True: ", honoured", False: ", not honoured", None: ""}[receipt.honoured]
        yield f"  {receipt.job}: {got}{verdict}"


def opinion_lines(opinions: Sequence[Opinion]) -> Iterator[str]:
    for opinion in opinions:
        yield f"  {opinion.source}: {word('passed' if opinion.passed else 'failed')}"
        for finding in opinion.findings:
            yield f"    {word(finding.severity)} ({finding.category}) {indented(str(finding), 6)}"
        for c in opinion.criteria:
            yield f"    {'met' if c.met else 'not met'}: {one_line(c.criterion)}. {one_line(c.evidence)}"
        for line in opinion.measured:
            yield f"    {indented(line, 6)}"
        for line in opinion.unmeasured:
            yield f"    not verified: {indented(line, 6)}"
        for scenario in opinion.scenarios:
            yield f"    proposed scenario:\n      {indented(scenario, 6)}"


def job_lines(job: Job, status: JobStatus, review: Review | None) -> Iterator[str]:
    yield f"{job.id}: {job.name}"
    facts = [word(status.state), job.kind, count(status.attempts, "attempt")]
    facts += [
        f"{label} {', '.join(names)}"
        for label, names in (("needs", job.needs), ("covers", job.covers))
        if names
    ]
    yield "; ".join(facts)
    if status.detail and status.state != "waiting":
        yield plain(status.question or status.detail)
    yield f"\n{plain(job.body)}"
    for round_ in review.rounds if review else ():
        by = f" by {one_line(round_.author)}" if round_.author else ""
        yield f"\nAttempt {round_.attempt}{by}, {round_.at}: {word('passed' if round_.passed else 'failed')}"
        yield from opinion_lines(round_.opinions)
    for ruling in review.rulings if review else ():
        outcome = "overruled" if ruling.overruled else "upheld"
        yield f"\nDisputed and {outcome}: {indented(str(ruling.finding), 2)}"
        yield f"  The author said: {indented(ruling.reason, 2)}"
    for notice in review.notices if review else ():
        yield f"\n{indented(notice, 2)}"
    if status.spend:
        yield "\nSpend"
    for role, spend in status.spend.items():
        used = f"{spend.tokens:,} tokens, {duration(spend.seconds)}, {count(spend.calls, 'call')}"
        yield f"  {role}: cost {spend.cost}, {used}"
