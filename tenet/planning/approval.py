"""The user looks the draft over, edits it in any editor, and approves that exact version."""

import re

from tenet.engine import graph
from tenet.errors import TenetError
from tenet.planning import picture, readiness
from tenet.planning.draft import version
from tenet.planning.review import Review
from tenet.planning.studio import Studio
from tenet.planning.user import Question, Waiting
from tenet.records.plan import Plan, read_plan

_CHANGE = re.compile(r"change\b[:\s]*(\S.*)", re.IGNORECASE | re.DOTALL)
_REWRITTEN = ("spec.md", "harness.md", "scenarios", "jobs")


def _read(studio: Studio) -> Plan:
    """In a terminal, the user can mend a bad edit and go on."""
    while True:
        try:
            graph.validate(plan := read_plan(studio.draft.shown))
            return plan
        except TenetError as error:
            if studio.user.yes or not studio.screen.interactive:
                raise
            studio.screen.ask(
                Question(
                    id="",
                    label="The draft has an error",
                    text=str(error),
                    why=error.hint,
                    how="Mend it, then press Enter.",
                )
            )


def _show(studio: Studio, plan: Plan) -> None:
    review = Review(plan, studio.config)
    for lines in (picture.job_lines, picture.requirement_lines, picture.command_lines):
        studio.screen.show(list(lines(review)))
    for warning in [*review.gaps(), *review.overlaps()][: picture.MAX_ROWS]:
        studio.screen.say("warning", warning)
    for lack in readiness.lacks(plan, studio.settings, studio.repo.root):
        studio.screen.say("missing", lack)


def approve(studio: Studio) -> Plan | None:
    """None if the user asked for a change."""
    draft, user, shown = studio.draft, studio.user, ""
    while (current := version(plan := _read(studio))) != draft.progress.approved:
        question = Question(
            id=f"plan-{current}",
            label=f"Approval · version {current}",
            text=f"Is the plan in {draft.shown}/ right? Start with spec.md; you may edit any file there.",
            how="`approve`, `change: WHAT` to have it rewritten, `edit` to open your editor, or `later`.",
        )
        if current != shown and not user.has_answer(question):
            _show(studio, plan)
        shown, typed = current, user.answer(question)
        word = "approve" if typed is None else typed.lower().strip(".! ")
        if word in ("approve", "approved", "yes", "y"):
            if version(_read(studio)) == current:
                user.took(question, approved=current)
                studio.screen.say("approved", f"Version {current}{', by --yes' * (typed is None)}.")
            else:
                studio.screen.say("warning", "The draft changed after it was shown. This is the new version.")
        elif change := _CHANGE.fullmatch(typed or ""):
            user.took(question, changes=(*draft.progress.changes, change[1]))
            return None
        elif word == "edit" and studio.screen.interactive:
            studio.screen.edit(str(draft.folder / "spec.md"))
        elif word in ("later", "no", "n", "quit", "q"):
            raise Waiting(question)
        else:
            studio.screen.say("warning", "That was not understood, so nothing is approved or changed.")
    user.refuse_stray(f"plan-{current}")
    return plan


def set_aside(studio: Studio) -> None:
    """Before a rewrite. The version that the user saw, with their edits, is kept and shown to the planner."""
    draft = studio.draft
    number = len(draft.progress.changes)
    kept = draft.private / f"version-{number}"
    kept.mkdir(exist_ok=True)
    for path in draft.folder.iterdir():
        if path.name.lower() in _REWRITTEN:
            path.replace(kept / path.name.lower())
    studio.screen.say(
        "changing", f"The version before is kept in {draft.shown / kept.relative_to(draft.folder)}/."
    )
    draft.finish(f"aside-{number}")
