"""Where things go in the report's two pictures. Plain numbers: the templates draw them."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from tenet.delivery.dossier import Dossier, Story
from tenet.engine import graph
from tenet.records.job import Job
from tenet.text import duration, one_line

WIDTH, GAP, LETTER = 1000, 10, 7.3
MAX_NAMED = 60  # With more jobs, names give way so that the whole shape is seen at once.
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400, 604800)


@dataclass(frozen=True)
class Box:
    label: str
    x: float  # Of its middle.
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Dag:
    boxes: Mapping[str, Box]
    edges: list[tuple[str, str, str]]  # The need, the job, and an SVG path.
    width: float
    height: float
    chain: list[str]


def dag(jobs: Mapping[str, Job]) -> Dag:
    """A job lies below all that it needs, and near them. A layer too wide for the page wraps."""
    named, layers = len(jobs) <= MAX_NAMED, graph.waves(jobs)
    box_width = min(max(map(len, jobs), default=0), 20) * LETTER + 34 if named else 24
    height, layer_gap = (28, 34) if named else (16, 16)
    widest = max(map(len, layers), default=1)
    pitch = max(box_width + GAP, min(WIDTH // widest, 60))
    across = min(int(WIDTH // pitch), widest)
    boxes, y = dict[str, Box](), 2.0

    def pull(name: str) -> tuple[float, str]:
        return statistics.fmean([boxes[need].x for need in jobs[name].needs if need in boxes] or [0]), name

    for layer in layers:
        rows = -(-len(layer) // across)
        ordered = sorted(layer, key=pull)
        for row in (ordered[number::rows] for number in range(rows)):
            for column, name in enumerate(row):
                x = (column + (across - len(row) + 1) / 2) * pitch
                boxes[name] = Box(one_line(name, 20) * named, round(x, 1), y, round(box_width, 1), height)
            y += height + GAP
        y += layer_gap - GAP
    edges = [
        (need, name, _curve(boxes[need], boxes[name]))
        for name, job in jobs.items()
        for need in job.needs
        if need in boxes
    ]
    return Dag(boxes, edges, round(across * pitch), max(y - layer_gap + 2, 0), graph.longest_chain(jobs))


def _curve(upper: Box, lower: Box) -> str:
    top, bottom = upper.y + upper.height, lower.y
    middle = (top + bottom) / 2
    return f"M{upper.x:g} {top:g}C{upper.x:g} {middle:g} {lower.x:g} {middle:g} {lower.x:g} {bottom:g}"


@dataclass(frozen=True)
class Span:
    kind: str
    label: str
    left: float  # Percent.
    width: float


@dataclass(frozen=True)
class Timeline:
    seconds: float
    rows: Mapping[str, list[Span]]
    ticks: list[tuple[float, str]]


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def _periods(story: Story) -> Iterator[tuple[str, str, float, float]]:
    review = story.review
    ends = [
        (
            "passed" if r.passed else "rejected",
            f"Attempt {r.attempt} {'passed' if r.passed else 'was sent back'}",
            r.at,
        )
        for r in review.rounds
    ]
    if story.landed and story.journal and story.journal.at:
        ends.append(("merging", "Merged", story.journal.at))
    elif review.hold and review.hold.kind != "attempts":
        ends.append(("held", "Stopped", review.hold.at))
    began = review.started
    for kind, label, at in ends:
        yield kind, label, _seconds(began or at), _seconds(at)
        began = at


def timeline(dossier: Dossier) -> Timeline:
    periods = {name: found for name, story in dossier.stories.items() if (found := list(_periods(story)))}
    record = dossier.stored.record
    moments = [
        moment for found in periods.values() for *_, began, ended in found for moment in (began, ended)
    ]
    moments += map(_seconds, [record.started, *(review.at for review in record.final_reviews)])
    start, length = min(moments), max(max(moments) - min(moments), 1)
    rows = {
        name: [
            Span(
                kind,
                f"{label} after {duration(ended - began)}",
                (began - start) / length * 100,
                (ended - began) / length * 100,
            )
            for kind, label, began, ended in found
            if kind != "merging" or ended > began
        ]
        for name, found in sorted(periods.items(), key=lambda pair: pair[1][0][2])
    }
    step = next((step for step in _STEPS if length / step <= 5), int(length / 4))
    ticks = [(at / length * 100, duration(at)) for at in range(0, int(length * 0.9) + 1, step)]
    return Timeline(length, rows, ticks)
