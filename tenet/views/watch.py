"""`tenet status --watch`. What waits for the user comes first, and a job that has gone quiet stands out."""

import collections
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator

import click
from msgspec.structs import replace

from tenet.engine import graph
from tenet.engine.status import JobStatus, RunStatus
from tenet.records.job import Job
from tenet.text import duration, one_line
from tenet.views import terminal

QUIET_SECONDS, SILENT_SECONDS = 60, 600
UNANSWERED_SECONDS = 5
POLL_SECONDS = 0.5
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧"


def remaining_chain(status: RunStatus) -> list[str]:
    left = [job for job in status.jobs if job.state not in ("done", "cancelled")]
    return graph.longest_chain({job.id: Job(id=job.id, needs=job.needs) for job in left})


def _pulse(job: JobStatus, now: float) -> tuple[str, str]:
    """A mark for the margin, and words if the job has printed nothing for a while."""
    if job.since is None or job.state == "waiting":
        return {"done": click.style("✓", fg="green"), "blocked": click.style("✗", fg="red")}.get(
            job.state, "·"
        ), ""
    quiet = round(now - (job.heard or job.since))
    if quiet < QUIET_SECONDS:
        return click.style(_SPINNER[int(now * 4) % len(_SPINNER)], fg="cyan"), ""
    if quiet < SILENT_SECONDS or job.state == "merging":  # The merge queue is silent until a job's turn.
        return click.style("…", fg="yellow"), click.style(f"quiet for {duration(quiet)}  ", fg="yellow")
    return click.style("!", fg="red"), click.style(
        f"hung? silent for {duration(quiet)}  ", fg="red", bold=True
    )


def _rows(jobs: list[JobStatus], now: float) -> Iterator[str]:
    width = min(max(len(job.id) for job in jobs), 28)
    cost_width = max(4, *(len(job.cost) for job in jobs))
    yield click.style(
        f"  {'job':{width}}  {'state':9}  try  {'age':>6}  {'cost':>{cost_width}}  activity", dim=True
    )
    for job in jobs:
        mark, warning = _pulse(job, now)
        age = duration(round(now - job.since)) if job.since else ""
        doing = click.style(one_line(job.detail or job.title, 200), dim=job.since is None)
        yield (
            f"{mark} {one_line(job.id, width):{width}}  {terminal.word(job.state, 9)}  "
            f"{job.attempts or '':>3}  {age:>6}  {job.cost:>{cost_width}}  {warning}{doing}"
        )


def board(status: RunStatus, now: float, size: os.terminal_size) -> list[str]:
    """No more lines than the screen has. Landed and waiting jobs are the first to be only counted."""
    needs = [line for item in terminal.needs_you(status) for line in _wrapped(item, size.columns)]
    room = max(size.lines // 2 - 2, 2)
    if len(needs) > room:
        needs = [*needs[: room - 1], "… `tenet status` lists the rest."]
    lines = [click.style("Needs you", fg="yellow", bold=True), *needs, ""] if needs else []
    lines.append(f"Run {status.run} is {terminal.word(status.state)}. {terminal.headline(status)}")
    if chain := remaining_chain(status):
        lines.append(f"Longest remaining chain ({len(chain)}): {' → '.join(chain)}")
    order = {"blocked": 1, "waiting": 2, "done": 3, "cancelled": 4}
    jobs = sorted(status.jobs, key=lambda job: (0, job.since) if job.since else (order.get(job.state, 0), 0))
    fits = max(size.lines - len(lines) - 4, 1)
    if jobs:
        lines += ["", *_rows(jobs[:fits], now)]
    if rest := collections.Counter(job.state for job in jobs[fits:]):
        lines.append(f"  and {', '.join(f'{number} {state}' for state, number in rest.items())}")
    return lines


def _wrapped(item: str, width: int) -> Iterator[str]:
    """A long question is cut, so that its next step stays on the screen."""
    *text, step = item.split("\n")
    if text:
        yield from click.wrap_text(" ".join(" ".join(text).split()), width, subsequent_indent="  ").split(
            "\n"
        )[:3]
    yield step


def watched(read: Callable[[], RunStatus], *, draw: bool) -> Iterable[RunStatus]:
    """The statuses to print. On a screen that is only the last, after the live view."""
    on_screen = draw and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return [_follow(read)] if on_screen else _changes(read)


def _changes(read: Callable[[], RunStatus]) -> Iterator[RunStatus]:
    """For a pipe: the status each time that more than a job's chatter has changed, until the runner ends."""
    last = None
    while True:
        status = read()
        gist = replace(status, tokens=0, cost="", jobs=()), [(j.id, j.state, j.attempts) for j in status.jobs]
        if gist != last:
            yield status
        if status.runner is None:
            return
        last = gist
        time.sleep(POLL_SECONDS)


def _follow(read: Callable[[], RunStatus]) -> RunStatus:
    """Redraws until the runner ends or the user presses Ctrl-C. Returns the last status."""
    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    status, answered, console = read(), time.time(), Console(highlight=False)

    def draw() -> Group:
        now, size = time.time(), os.terminal_size(console.size)
        if now - answered < UNANSWERED_SECONDS:
            lines = board(status, now, size)
        else:
            late = f"The runner has not answered for {duration(round(now - answered))}."
            lines = [click.style(late, fg="red", bold=True), *board(status, answered, size)]
        return Group(*(Text.from_ansi(line, no_wrap=True, overflow="ellipsis") for line in lines))

    try:
        with Live(console=console, get_renderable=draw, refresh_per_second=4, transient=True):
            while status.runner is not None:
                time.sleep(POLL_SECONDS)
                status, answered = read(), time.time()
    except KeyboardInterrupt:
        pass
    return status
