"""What an author is told."""

import dataclasses
from collections.abc import Sequence

from tenet.engine import notes, staffing, store, transitions
from tenet.engine.attempt import Attempts
from tenet.engine.station import OUTBOX
from tenet.memory.sources import KNOWLEDGE
from tenet.records.run import JournalEntry, run_folder
from tenet.records.steer import Steer
from tenet.text import shorten


def first_prompt(attempts: Attempts, steers: Sequence[Steer]) -> str:
    """For an author with no memory of the job. The job and the user's steers are never shortened."""
    run, job = attempts.run, attempts.job
    budget = run.config.limits.prompt_characters
    delivered = _delivered(attempts, budget // 8)
    return run.panel.prompts.render(
        "prompts/author.md",
        **_news(attempts, steers),
        commands=run.gate.checks.commands,
        serve=run.config.serve,
        forbidden=attempts.forbidden,
        context=staffing.brief(run, job),
        outbox=OUTBOX,
        spec=run.spec_for(job.covers),
        design=run.plan.design_for(job),
        project_notes=notes.excerpts(run.repo, attempts.review.base, budget // 10),
        delivered=delivered,
        knowledge=_knowledge(attempts, delivered),
        scenarios=shorten(_scenarios(attempts), budget // 8),
    )


def next_prompt(attempts: Attempts, steers: Sequence[Steer]) -> str:
    """For an author that still has the conversation so far."""
    return attempts.run.panel.prompts.render("prompts/author-again.md", **_news(attempts, steers))


def steer_prompt(attempts: Attempts, steers: Sequence[Steer]) -> str:
    return attempts.run.panel.prompts.render("prompts/author-steer.md", steers=steers)


def reminder(attempts: Attempts, room: int) -> str:
    """Its squad's rules and the state, which compaction may have summarised away."""
    brief = dataclasses.replace(staffing.brief(attempts.run, attempts.job), skills=())
    rules = len(brief.squad.body) if brief.squad else 0
    brief = dataclasses.replace(brief, state=shorten(brief.state, max(room - rules - 600, 400)))
    text = attempts.run.panel.prompts.render("prompts/parts/squad.md", context=brief).strip()
    return f"{shorten(text, room)}\n\n" if text and room > 400 else ""


def _news(attempts: Attempts, steers: Sequence[Steer]) -> dict[str, object]:
    review = attempts.review
    return {
        "job": attempts.job,
        "steers": steers,
        "question": review.question,
        "hints": review.hints,
        "notices": review.notices,
        "failure": review.rounds[-1] if review.rounds and not review.rounds[-1].passed else None,
        "attempts_left": transitions.attempts_left(review, attempts.run.config.max_attempts),
    }


def _knowledge(attempts: Attempts, delivered: str) -> str:
    run, job = attempts.run, attempts.job
    learnt = run.repo.objects.entry(run.repo.objects.commit(run.branch.tip).tree, f"{KNOWLEDGE}/{run.name}")
    text = " ".join([job.body, *(path.rpartition("/")[2] for path in job.files)])
    return run.library.notes(job.name, text, version=learnt, known=delivered)


def _delivered(attempts: Attempts, budget: int) -> str:
    run, needs, parts = attempts.run, attempts.job.needs, []
    for need in needs:
        path = f"{run_folder(run.name)}/journal/{need}.md"
        if entry := store.read_record(run.repo, JournalEntry, attempts.review.base, path):
            lessons = [f"- {lesson}" for lesson in entry.lessons]
            text = "\n".join(filter(None, [f"Changed: {', '.join(entry.files)}", entry.body, *lessons]))
            parts.append(
                f"## {need}: {run.branch.jobs[need].name}\n\n{shorten(text, budget // len(needs) + 200)}"
            )
    return shorten("\n\n".join(parts), budget * 2)


def _scenarios(attempts: Attempts) -> str:
    """Those that this job helps to make due."""
    plan = attempts.run.plan
    return "\n\n".join(
        f"## {name}\n\n{plan.files[f'scenarios/{name}.md'].decode('utf-8-sig').strip()}"
        for name, scenario in plan.scenarios.items()
        if attempts.id in scenario.jobs or not scenario.jobs
    )
