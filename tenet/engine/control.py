"""What a user can do to a run's jobs. The live runner does it on request; with none, the command does."""

from tenet.engine import transitions
from tenet.engine.branch import RunBranch
from tenet.engine.ledger import Ledgers
from tenet.engine.status import State, resting_state
from tenet.errors import TenetError


def state_of(branch: RunBranch, ledgers: Ledgers, job: str) -> State:
    ledger = ledgers.get(job)
    return resting_state(branch.jobs[job], ledger.review if ledger else None)


def retry(branch: RunBranch, ledgers: Ledgers, job: str, hint: str) -> None:
    if (state := state_of(branch, ledgers, job)) != "blocked":
        advice = (
            "To add to its task, use `tenet steer`." if state == "waiting" else "Add a new job to the plan."
        )
        raise TenetError(f"Job {job} is not blocked{f': it is {state}' * (state != 'waiting')}.", hint=advice)
    ledgers.open(job, branch.tip).update(lambda review: transitions.after_retry(review, hint))


def cancel(branch: RunBranch, ledgers: Ledgers, job: str) -> None:
    with branch.lock:  # A landing looks for this under the same lock, so exactly one of the two happens.
        if branch.jobs[job].state == "done":
            raise TenetError(
                f"Job {job} has already landed.", hint="To undo it, send a directive: `tenet steer`."
            )
        ledgers.open(job, branch.tip).save(cancelled=True)
