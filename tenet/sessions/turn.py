"""What happens to a conversation's work at its first edit, and when a turn ends."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tenet.errors import TenetError
from tenet.git import checkout
from tenet.git.repo import Repo
from tenet.git.worktree import committing
from tenet.guard import paths
from tenet.memory import loose
from tenet.records.settings import Settings, read_settings
from tenet.records.verdict import Opinion
from tenet.sessions.session import TRAILER, Session
from tenet.sessions.trail import Trail
from tenet.sessions.work import Work, restage
from tenet.text import count, one_line, plain, shorten

HOOK_CHARACTERS = 9000
MAX_RACES = 3  # How often the user's branch may move under the gate in one turn.

_LIST_ITEM = re.compile(r"\s*([-*•]|\(?\w[.)])\s")
# A password that the user typed has no shape by which to redact it. Nor may a subject pass for a trailer.
_UNFIT_FOR_HISTORY = re.compile(
    r"(?i)passw|secret|credential|redacted|\b(pwd?|pin|token|key)\b|_(token|key)\b|tenet-\w+\s*:"
)


@dataclass(frozen=True)
class Outcome:
    """`waits` is looked at again at the next Stop, and `kept` only once something has changed."""

    kind: Literal["nothing", "merged", "failed", "waits", "kept"]
    message: str = ""
    opinions: tuple[Opinion, ...] = ()


def is_question(message: str) -> bool:
    """A question may be followed by a list of choices."""
    for line in reversed(message.strip().splitlines()):
        if line.rstrip(" *_`\"')]”").endswith(("?", "\uff1f", "\u061f")):
            return True
        if line.strip() and not _LIST_ITEM.match(line):
            break
    return False


def first_edit(trail: Trail) -> dict[str, object]:
    trail.write("open")
    try:
        repo = Repo(Path(trail.root))
        if read_settings(repo.root).config.sessions.enabled:
            trail.write("due")
            with Session.locked(repo, trail) as session:
                session.absorb(head := repo.head())
                if not session.snapshot(head).files:
                    trail.remove("open")
    except TenetError as error:
        return {"systemMessage": plain(f"Tenet could not open a session branch. {error} {error.hint}")}
    return {}


def stop(trail: Trail, last_message: str) -> dict[str, object]:
    trail.write("due")  # Until there is an outcome, so that a hook that is killed is made up for.
    repo = Repo(Path(trail.root))
    with Session.locked(repo, trail) as session:
        state = session.state
        state.squad = os.environ.get("TENET_SQUAD", state.squad)
        checked, blocks = state.checked, 0
        try:
            settings = read_settings(repo.root)
            outcome = settle(session, settings, question=is_question(last_message))
            blocks = settings.config.sessions.retries
        except TenetError as error:
            outcome = Outcome("waits", f"This work is not merged. {error} {error.hint}")
        # An agent that saw the findings and changed nothing has given its answer.
        if outcome.kind == "failed" and state.checked != checked and state.blocks < blocks:
            from tenet.prompts import Prompts

            state.blocks += 1
            reason = Prompts(settings.templates).render(
                "prompts/session-findings.md", failure=outcome, left=blocks - state.blocks
            )
            return {"decision": "block", "reason": shorten(reason, HOOK_CHARACTERS)}
        if outcome.kind != "waits":
            trail.remove("due")
        repeated, state.said = outcome.kind == "waits" and state.said == outcome.message, outcome.message
    return {"systemMessage": plain(f"Tenet: {outcome.message}")} if outcome.message and not repeated else {}


def settle(session: Session, settings: Settings, *, question: bool = False, asked: bool = False) -> Outcome:
    """Snapshot, judge and merge. `asked` is for `tenet merge`."""
    repo, state, trail = session.repo, session.state, session.trail
    if not settings.config.sessions.enabled:
        for name in trail.names("edits"):
            trail.remove(f"edits/{name}")
        session.tidy()
        return Outcome("nothing")
    session.absorb(repo.head())
    for _ in range(MAX_RACES):
        work = session.snapshot(repo.head())
        session.tidy()
        if not state.steps:
            trail.remove("open")
            return Outcome("nothing")
        if question:
            return Outcome("waits")
        if outcome := _judge_and_merge(session, settings, work, asked=asked):
            return outcome
    return _waits(session, "your branch or its files kept changing while the gate ran")


def _waits(session: Session, why: str, then: str = "") -> Outcome:
    then = then or "It is tried again when the next turn ends."
    return Outcome("waits", f"Not merged: {why}. The work is in your files, and on {session.branch}. {then}")


def _obstacle(session: Session, work: Work) -> Outcome | None:
    branch = session.repo.current_branch()
    if operation := paths.git_operation(session.trail.root):
        return _waits(session, f"a {operation} is in progress")
    if not branch or re.match(r"tenet(-job|-session)?/", branch):
        return _waits(session, f"{branch} is Tenet's own branch" if branch else "HEAD is on no branch")
    if work.tangled:
        return Outcome(
            "waits",
            f"Not merged: the edits to {_listed(work.tangled)} cannot be parted from uncommitted work that "
            "is not this conversation's, or are too large. They are in your files only; the rest is also on "
            f"{session.branch}. Commit those files yourself, and the rest follows when the next turn ends.",
        )
    return None


def _judge_and_merge(session: Session, settings: Settings, work: Work, *, asked: bool) -> Outcome | None:
    """None if the checkout changed meanwhile."""
    from tenet.sessions import judging

    repo, state, mode = session.repo, session.state, settings.config.sessions.merge
    if obstacle := _obstacle(session, work):
        return obstacle
    branch = repo.current_branch()
    try:
        opinions = tuple(judging.judge(session, settings, work, afresh=asked))
    except TenetError as error:
        return Outcome("kept", f"Not merged. {error} The work is on {session.branch}. {error.hint}")
    if blockers := [f"{o.source}: {one_line(str(f), 300)}" for o in opinions for f in o.blockers]:
        return Outcome(
            "failed",
            f"Not merged: the gate found {count(len(blockers), 'problem')}. The work is in your files, and "
            f"on {session.branch}. Ask for a fix, or commit it yourself.\n- " + "\n- ".join(blockers[:5]),
            opinions,
        )
    advice = [one_line(str(finding), 300) for opinion in opinions for finding in opinion.findings][:3]
    advice += ["Code changed and no test did."] * judging.lacks_tests(work)
    notes = "".join(f"\n- Advice: {line}" for line in advice)
    if mode == "never" or (mode == "request" and not asked):
        how = f" `tenet merge {session.trail.id}` merges it." * (mode == "request")
        return Outcome("kept", f"The gate passed, and the work is on {session.branch}.{how}{notes}")
    commit = repo.commit(work.tree, [work.head], _message(session, work), sign=True)
    with committing(repo):
        unchanged = repo.current_branch() == branch and session.snapshot(repo.head()) == work
        if not unchanged or paths.git_operation(session.trail.root):
            return None
        # The index goes first. Cut short here, the work is merely staged, and the next Stop finishes.
        try:
            checkout.stage(repo, restage(repo, work, state.steps))
        except checkout.Conflict as conflict:
            then = "Commit or unstage them, and it is merged when the next turn ends."
            return _waits(session, f"your staged edits to {one_line(str(conflict))} overlap it", then)
        except TenetError as error:
            return _waits(session, one_line(str(error), 300).rstrip("."))
        if not repo.swap_ref(f"refs/heads/{branch}", commit, work.head):
            return None
    state.steps, state.requests, state.blocks = {}, state.requests[-2:], 0
    state.judged = state.checked = ""
    session.save()
    session.move(commit)
    session.trail.remove("open")
    records = "".join(f" {said}" for said in (loose.attempt(repo), _fold(session, branch, commit)) if said)
    files, notes = count(len(work.files), "file"), records + notes
    return Outcome(
        "merged",
        f"Merged {files} into {branch} as {commit[:8]}: {_listed(work.files)}. Nothing was pushed.{notes}",
    )


def _fold(session: Session, branch: str, commit: str) -> str:
    """Not on a side branch, whose pull request would conflict with others over STATE.md."""
    from tenet.memory import folding, state

    repo, squad = session.repo, session.state.squad
    if squad:
        subject = repo.objects.commit(commit).message.partition("\n")[0]
        state.record(repo.root, commit[:10], f"A conversation merged {commit[:8]}: {subject}", squad=squad)
    if not state.pending(repo.root):
        return ""
    default = repo.attempt("symbolic-ref", "-q", "refs/remotes/origin/HEAD").out
    return folding.attempt(repo) if default in ("", f"refs/remotes/origin/{branch}") else ""


def _listed(names: Iterable[str]) -> str:
    first = [one_line(name) for name in names]
    return ", ".join(first[:3]) + (f" and {len(first) - 3:,} more" if len(first) > 3 else "")


def _message(session: Session, work: Work) -> str:
    request = session.redactor.text(session.state.subject).partition("\n")[0]
    telling = len(request.split()) > 2 and not request.startswith("<")  # Not "yes", or a task's notice.
    usable = telling and not _UNFIT_FOR_HISTORY.search(request)
    subject = one_line(request if usable else f"Change {_listed(work.files)}", 72)
    return f"{subject[0].upper()}{subject[1:]}\n\n{TRAILER}: {session.trail.id}"
