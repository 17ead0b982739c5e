"""Slices: a run builds one, and starts no later one until the user has approved it. No clock, disk or git."""

import graphlib
from collections.abc import Mapping

from tenet.records.job import Job
from tenet.records.run import RunRecord


def numbers(jobs: Mapping[str, Job]) -> dict[str, int]:
    """Each job's slice: its own, or that of a job that it needs if that is later."""
    found: dict[str, int] = {}
    for name in graphlib.TopologicalSorter({name: job.needs for name, job in jobs.items()}).static_order():
        if job := jobs.get(name):
            found[name] = max([job.slice, *(found.get(need, 0) for need in job.needs)])
    return found


def current(jobs: Mapping[str, Job], record: RunRecord) -> int | None:
    """The first slice that the user has not approved."""
    approved = max((d.slice for d in record.checkpoints if d.choice == "approved"), default=0)
    return min((job.slice for job in jobs.values() if job.slice > approved), default=None)


def released(jobs: Mapping[str, Job], record: RunRecord) -> Mapping[str, Job]:
    """The jobs that no checkpoint holds back."""
    if (limit := current(jobs, record)) is None:
        return jobs
    return {name: jobs[name] for name, number in numbers(jobs).items() if number <= limit}


def checkpoint(jobs: Mapping[str, Job], record: RunRecord, states: Mapping[str, str]) -> int | None:
    """The slice that is built while later ones wait, if that is where the run stands."""
    if (number := current(jobs, record)) is None:
        return None
    unfinished = {name for name, state in states.items() if state not in ("done", "cancelled")}
    return number if unfinished and unfinished.isdisjoint(released(jobs, record)) else None
