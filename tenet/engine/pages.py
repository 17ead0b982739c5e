"""The markdown bodies of a run's records, for people who read them in a pull request."""

import functools
import re
from collections.abc import Mapping

from tenet.engine.status import job_statuses
from tenet.records.job import Job
from tenet.records.review import Review
from tenet.records.run import RunRecord
from tenet.records.verdict import Opinion
from tenet.text import one_line


@functools.lru_cache(maxsize=50_000)
def _text(words: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&@])", r"\\\1", one_line(words, 400))


def status_page(name: str, record: RunRecord, jobs: Mapping[str, Job], reviews: Mapping[str, Review]) -> str:
    rows = job_statuses(jobs, reviews, {})
    landed = sum(row.state == "done" for row in rows)
    lines = [f"# Run {name}", "", f"{landed} of {len(rows)} jobs have landed.", ""]
    lines += ["| Job | Title | State | Attempts | Cost | Note |", "|---|---|---|---|---|---|"]
    lines += [
        f"| {r.id} | {_text(r.title)} | {r.state} | {r.attempts} | {r.cost} | {_text(r.detail)} |"
        for r in rows
    ]
    if record.final_reviews:
        lines += ["", "## Final review", "", *_opinion(record.final_reviews[-1].opinion)]
    return "\n".join(lines)


def review_page(job: Job, review: Review) -> str:
    lines = [f"# Review of {job.id}: {_text(job.name)}"]
    for round_ in review.rounds:
        lines += ["", f"## Attempt {round_.attempt}: {'passed' if round_.passed else 'did not pass'}", ""]
        for opinion in round_.opinions:
            lines += _opinion(opinion)
    lines += [f"\nFlaky: {_text(failure)}" for failure in review.flaky]
    lines += [f"\n{_text(notice)}" for notice in review.notices]
    if review.rulings:
        lines += ["", "## Disputes", ""]
    for ruling in review.rulings:
        outcome = "Overruled" if ruling.overruled else "Upheld"
        lines.append(f"- {outcome}: {_text(str(ruling.finding))} The author said: {_text(ruling.reason)}")
    return "\n".join(lines)


def _opinion(opinion: Opinion) -> list[str]:
    return [
        f"- **{opinion.source}**: {'no blocker' if opinion.passed else 'blocked'}",
        *(f"  - {finding.severity}: {_text(str(finding))}" for finding in opinion.findings),
        *(
            f"  - {'met' if c.met else 'not met'}: {_text(f'{c.criterion}: {c.evidence}')}"
            for c in opinion.criteria
        ),
        *(f"  - {_text(line)}" for line in opinion.measured),
        *(f"  - not verified: {_text(line)}" for line in opinion.unmeasured),
    ]
