"""The gate on a conversation's work, within that conversation's budget."""

import threading
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace

from tenet.agents.calls import NoAnswer
from tenet.agents.scope import Cancelled, Scope
from tenet.agents.supervisor import keepers
from tenet.engine import standalone
from tenet.engine.budget import Account, OverBudget, Purse
from tenet.engine.logs import Logs
from tenet.errors import RunStopped
from tenet.gate import credentials, resident
from tenet.gate.change import Change
from tenet.gate.evidence.paths import is_product, is_program, is_test_path
from tenet.git.objects import RECORDS
from tenet.prompts import Prompts
from tenet.records.config import CONFIG_PATH, CRITICS, JobBudget, RunBudget
from tenet.records.job import Job
from tenet.records.settings import Settings
from tenet.records.spend import Spend
from tenet.records.verdict import Opinion
from tenet.sessions.session import Session
from tenet.sessions.work import Work
from tenet.text import digest


def judge(session: Session, settings: Settings, work: Work, *, afresh: bool = False) -> list[Opinion]:
    """When only the base has moved, the checks run again and the critics do not. Raises TenetError."""
    objects, state, config = session.repo.objects, session.state, settings.config
    code = objects.edit(work.tree, {RECORDS: None})
    # The gate never sees these.
    notes = objects.changes(objects.with_records(code, work.head), work.tree)
    if leaks := tuple(credentials.inspect(session.repo, session.redactor, work.head, notes)):
        state.checked = digest(work.tree)
        return [Opinion(source="diff", findings=leaks)]
    if not (differences := objects.differences(objects.code(work.head), code)):
        return []  # Notes under .tenet/ are no code.
    change = digest(differences, settings.critics, [squad.body for squad in settings.squads.values()])
    whole = digest(code, config.setup, config.test, config.checks, config.serve, settings.scenarios)
    if change != state.judged or (afresh and not all(o.passed for o in state.opinions.values())):
        state.judged, state.checked, state.opinions = change, "", {}
    if whole != state.checked:
        body = Prompts(settings.templates).render("prompts/session-job.md", requests=state.requests)
        # As a chore it may not weaken a test, and need not bring one.
        job = Job(
            id="session",
            title="What the user asked for in a conversation",
            kind="chore",
            squad=state.squad,
            body=body,
        )
        asked = Change(base=work.head, code=code, job=job, scenarios=settings.scenarios)
        opinions = _ask(session, settings, asked)
        state.checked, state.opinions = whole, {opinion.source: opinion for opinion in opinions}
    return list(state.opinions.values())


def _ask(session: Session, settings: Settings, change: Change) -> tuple[Opinion, ...]:
    keepers.start()
    state, scope, lock = session.state, Scope(), threading.Lock()

    def charge(_role: str, spend: Spend, _final: bool) -> None:
        with lock:
            state.spend += spend
            session.save()

    def keep(opinion: Opinion) -> None:
        with lock:
            state.opinions[opinion.source] = opinion
            session.save()

    # To the meter, the conversation is a run of one job, whose critics share what is left.
    cap = asdict(settings.config.budget.session)
    budget = replace(settings.config.budget, job=JobBudget(**cap), run=RunBudget(**cap))
    purse = Purse(replace(settings.config, budget=budget, parallel=len(CRITICS)), state.spend, lambda _: None)
    account = Account(purse, charge, lambda: state.spend, scope.cancel)
    logs, name = Logs(Path(session.trail.root), "sessions"), session.trail.id
    known = {source: opinion for source, opinion in state.opinions.items() if source.endswith("-critic")}
    try:
        with resident.bench(session.repo, settings.config) as bench:
            gate, errand = standalone.gate_for(bench, settings, scope, account, partial(logs.write, name))
            return gate.judge(change, errand, known, keep)
    except (NoAnswer, OverBudget, Cancelled, RunStopped) as error:
        if account.exhausted():
            raise RunStopped(
                "The critics have used this conversation's budget, so it has no verdict.",
                hint=f"Raise `budget.session` in {CONFIG_PATH}, then run `tenet merge`.",
            ) from None
        if isinstance(error, RunStopped):
            raise
        raise RunStopped(f"{str(error).rstrip('.')}.", hint="`tenet merge` asks again.") from None


def lacks_tests(work: Work) -> bool:
    code = any(entry and is_product(path) and is_program(path) for path, entry in work.files.items())
    return code and not any(map(is_test_path, work.files))
