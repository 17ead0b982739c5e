"""Starting a job on the code of jobs that have passed their checks, while their critics are still at work.

Such a job is not judged until they have landed and it has been moved onto what they really landed.
"""

from collections.abc import Sequence

from tenet.engine import landing, store
from tenet.engine.attempt import Attempts
from tenet.records.run import run_folder


def start(attempts: Attempts, parents: Sequence[Attempts]) -> bool:
    """False if the parents' work conflicts, or one of them is no longer on offer."""
    run, repo = attempts.run, attempts.run.repo
    base = tip = run.branch.tip
    for parent in parents:
        if store.has_landed(repo, run.name, parent.id, tip):
            continue
        if (change := parent.offered) is None:
            return False
        candidate, before = run.gate.candidate(change), repo.objects.code(change.base)
        tree = repo.objects.with_records(change.code, base)
        if repo.objects.code(base) != before:
            tree, conflicts = repo.merge(candidate, base)
            if conflicts:
                return False
        entry = run.ledgers.redactor.render(landing.journal_entry(parent, before, change.code))
        tree = repo.objects.edit(tree, {f"{run_folder(run.name)}/journal/{parent.id}.md": entry})
        base = repo.commit(tree, [base, candidate], f"Look ahead to {parent.id}")
    attempts.ledger.begin_at(base, ahead=tip)
    return True
