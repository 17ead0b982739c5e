"""A plan at a glance, as lines of text and as Mermaid."""

from collections.abc import Iterator

from tenet.engine import graph
from tenet.planning.diagrams import flowchart
from tenet.planning.review import Review
from tenet.text import count, one_line

MAX_ROWS = 40


def bounded(rows: list[str], noun: str) -> list[str]:
    return (
        rows
        if len(rows) <= MAX_ROWS
        else [*rows[:MAX_ROWS], f"  … and {count(len(rows) - MAX_ROWS, noun)} more"]
    )


def job_lines(review: Review) -> Iterator[str]:
    jobs, chain = review.plan.jobs, graph.longest_chain(review.plan.jobs)
    yield "Jobs, in waves that can run side by side (* is on the longest chain):"
    if len(jobs) > MAX_ROWS:
        rows = [
            f"  {number:>3}  {count(len(wave), 'job')}: {one_line(', '.join(wave), 80)}"
            for number, wave in enumerate(review.waves, 1)
        ]
        yield from bounded(rows, "wave")
    width = max(map(len, jobs)) + 1
    for number, wave in enumerate(review.waves if len(jobs) <= MAX_ROWS else (), 1):
        for name, branch in zip(wave, "─" if len(wave) == 1 else f"┬{'├' * (len(wave) - 2)}└", strict=True):
            job, lead = jobs[name], f"{number:>2} ─" if name == wave[0] else ""
            needs = f"  ← {one_line(', '.join(job.needs), 80)}" * bool(job.needs)
            part = f"  [slice {job.slice}]" * bool(job.slice)
            marked = name + "*" * (name in chain)
            yield f"  {lead:4}{branch} {marked:{width}}  {one_line(job.name, 60)}{needs}{part}"
    yield f"Longest chain ({len(chain)}): {one_line(' -> '.join(chain), 400)}"


def requirement_lines(review: Review) -> Iterator[str]:
    builders = {name: one_line(", ".join(jobs), 40) or "(no job)" for name, jobs in review.builders.items()}
    if builders:
        left, middle = max(map(len, builders)), max(map(len, builders.values()))
        rows = [
            f"  {name:{left}}  {jobs:{middle}}  {one_line(', '.join(review.proof(name)), 100) or '(nothing)'}"
            for name, jobs in builders.items()
        ]
        yield "Requirements, the jobs that build them, and what verifies them:"
        yield from bounded(rows, "requirement")


def command_lines(review: Review) -> Iterator[str]:
    """Never shortened: approving the plan lets Tenet run these."""
    if config := review.config:
        shown = {
            "setup": config.setup,
            "test": [config.test],
            "check": config.checks,
            "serve": [config.serve],
        }
        yield "Commands that the run will execute, besides the scenarios' own:"
        for key, lines in shown.items():
            yield from (f"  {key:6} {line}" for line in lines if line)


def mermaid(review: Review) -> str:
    jobs = review.plan.jobs
    edges = [(need, name, "") for name, job in jobs.items() for need in job.needs]
    return flowchart({name: name for name in jobs}, edges, graph.longest_chain(jobs))
