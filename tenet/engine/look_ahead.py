"""Starting a job on the code of jobs that have passed their checks, while their critics are still at work.

Such a job is not judged until they have landed and it has been moved onto what they really landed.
"""

from collections.abc import Sequence

from tenet.engine import landing, store
from tenet.engine.attempt import Attempts
from tenet.gate.change import Change
from tenet.records.run import run_folder


def start(attempts: Attempts, parents: Sequence[Attempts]) -> bool:
    """False if the parents' work conflicts, or one of them is no longer on offer."""
    run, tip = attempts.run, attempts.run.branch.tip
    offers = [(p, p.offered) for p in parents if not store.has_landed(run.repo, run.name, p.id, tip)]
    base: str | None = tip
    for parent, change in sorted(offers, key=lambda offer: offer[0].id):
        if not (change and base):
            return False
        with parent.stacking:
            if (key := (base, change.base, change.code)) not in parent.stacked:
                parent.stacked[key] = _stack(parent, change, base)
            base = parent.stacked[key]
    if base:
        attempts.ledger.begin_at(base, ahead=tip)
    return base is not None


def _stack(parent: Attempts, change: Change, base: str) -> str | None:
    run, repo = parent.run, parent.run.repo
    candidate, before = run.gate.candidate(change), repo.objects.code(change.base)
    tree = repo.objects.with_records(change.code, base)
    if repo.objects.code(base) != before:
        tree, conflicts = repo.merge(candidate, base)
        if conflicts:
            return None
    entry = run.ledgers.redactor.render(landing.journal_entry(parent, before, change.code))
    tree = repo.objects.edit(tree, {f"{run_folder(run.name)}/journal/{parent.id}.md": entry})
    return repo.commit(tree, [base, candidate], f"Look ahead to {parent.id}")
