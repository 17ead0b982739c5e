"""The final review: the whole run against the spec."""

import dataclasses

from msgspec.structs import replace

from tenet.agents.calls import NoAnswer
from tenet.agents.scope import Scope
from tenet.engine.branch import Update
from tenet.engine.replanning import current_jobs, overview
from tenet.engine.run import Run
from tenet.engine.site import Question
from tenet.gate import diff
from tenet.gate.bench import Failed
from tenet.gate.verdicts import read_verdict, to_opinion
from tenet.records.job import Job
from tenet.records.run import FinalReview
from tenet.records.verdict import Opinion, Verdict
from tenet.text import count, digest, one_line, timestamp

ROLE = "final-critic"
MAX_ADDED = 10  # By one review.


def _key(run: Run) -> str:
    directives = [steer.key for steer in run.steering.in_force() if steer.binds]
    return digest(run.repo.objects.code(run.branch.tip), run.spec_for(()), directives)


def is_due(run: Run, *, retry: bool) -> bool:
    """With `retry`, also if the last one gave no verdict."""
    states = {job.state for job in current_jobs(run)}
    if not run.config.final_reviews or "waiting" in states or "done" not in states:
        return False
    if any(decision.choice == "ended" for decision in run.branch.record.checkpoints):
        return False  # It would add jobs for the very work that the user has dropped.
    last = run.branch.record.final_reviews[-1:]
    return not last or last[0].key != _key(run) or (retry and bool(last[0].opinion.unmeasured))


def review(run: Run, scope: Scope) -> None:
    run.report("", "reviewing", "the whole run against the spec")
    key, earlier = _key(run), run.branch.record.final_reviews
    opinion = _ask(run, scope)
    blockers = [finding for finding in opinion.findings if finding.blocks]
    may_add = sum(bool(past.added) for past in earlier) < run.config.final_reviews - 1
    added = [
        Job(
            id=f"final-{digest(key, finding.id)[:6]}",
            title=one_line(finding.detail, 70),
            kind="fix",
            origin="final-review",
            body=f"The final review of the run found this missing or wrong. Put it right.\n\n{finding}",
        )
        for finding in blockers[: MAX_ADDED if may_add else 0]
    ]
    # To the whole run, nothing is out of scope.
    findings = tuple(replace(f, category="product") if f.category == "scope" else f for f in opinion.findings)
    result = FinalReview(
        key=key,
        at=timestamp(),
        opinion=replace(opinion, findings=findings),
        added=tuple(job.id for job in added),
    )

    def build() -> Update:
        kept = [past for past in earlier if past.added]
        run.branch.record = replace(
            run.branch.record, final_reviews=(*kept, run.ledgers.redactor.record(result))
        )
        return Update("Record the final review", jobs=added)

    run.branch.commit(build, scope)
    if opinion.unmeasured:
        run.report("", "warning", f"The final review gave no verdict. {opinion.unmeasured[0]}")
    for finding in blockers:
        run.report("", "missing", one_line(str(finding)))
    if added:
        run.report("", "planner", f"The final review added {count(len(added), 'job')}.")


def _ask(run: Run, scope: Scope) -> Opinion:
    objects, record, errand = run.repo.objects, run.branch.record, run.errand(scope)
    errand = dataclasses.replace(
        errand, env={**errand.env, "TENET_ATTEMPT": str(len(record.final_reviews) + 1)}
    )
    before, after = objects.code(record.base), objects.code(run.branch.tip)
    parts = diff.split(run.repo.patch(before, after), run.config.limits.prompt_characters)
    prompt = run.panel.prompts.render(
        "prompts/final-critic.md",
        **overview(run),
        steers=[steer for steer in run.steering.in_force() if steer.binds],
        files=diff.listing(run.repo, before, after),
        diff=parts[0] if len(parts) == 1 else "",
        earlier=[f for past in record.final_reviews[-1:] if past.added for f in past.opinion.blockers],
    )
    question = Question(ROLE, prompt, run.branch.tip, Verdict, read_verdict, run.panel.agents.runs_code(ROLE))
    try:
        return to_opinion(ROLE, run.site.ask(question, errand))
    except (NoAnswer, Failed) as error:
        return Opinion(source=ROLE, unmeasured=(one_line(str(error), 600),))
