"""How a job's review record changes. Values in and out: no clock, disk or git."""

from collections.abc import Sequence

from msgspec.structs import replace

from tenet.records.review import Hold, Review, Round
from tenet.records.spend import Spend
from tenet.records.steer import Receipt, Steer
from tenet.records.verdict import Opinion
from tenet.text import count

MAX_ROUNDS = 12  # The latest ones are kept.
MAX_NOTICES = 10
_MOVED = "After you finished, your work was merged with what has landed, which your worktree now has."


def attempts_left(review: Review, max_attempts: int) -> int:
    return max_attempts - (review.failures - review.granted)


def escalation(review: Review, max_attempts: int) -> int:
    """0: the same author goes on. 1: a fresh author. 2: a fresh author on the stronger model."""
    failures = review.failures - review.granted
    if review.repeats or failures >= 3 or (failures == 2 and attempts_left(review, max_attempts) == 1):
        return 2
    return 1 if failures == 2 else 0


def paid_for(review: Review, key: str) -> dict[str, Opinion]:
    """Opinions on exactly this work. Those from before a `tenet retry` are asked for again."""
    rounds = [*review.rounds, *([review.unfinished] if review.unfinished else [])]
    same = [round_ for round_ in rounds if round_.key == key and round_.attempt > review.retried]
    return {opinion.source: opinion for round_ in same for opinion in round_.opinions}


def has_passed(review: Review, key: str) -> bool:
    return bool(review.rounds) and review.rounds[-1].key == key and review.rounds[-1].passed


def after_round(review: Review, round_: Round, max_attempts: int, directives: Sequence[Steer] = ()) -> Review:
    earlier = [r for r in review.rounds if not r.passed and r.attempt > review.retried]
    # With its needs as it saw them, what critics find is the author's own doing.
    by_critics = any(o.source.endswith("-critic") and not o.passed for o in round_.opinions)
    moved = review.moved and (review.misled or not by_critics) and not round_.passed
    if moved:
        review = noticing(after_going_back(review), _MOVED)
    review = replace(review, moved=False, misled=False)
    receipts = _answered(review.receipts, directives, round_)
    review = replace(
        review, rounds=(*review.rounds, round_)[-MAX_ROUNDS:], unfinished=None, mishaps=0, receipts=receipts
    )
    if round_.passed:
        return review
    repeated = any(r.key == round_.key or set(r.blockers) == set(round_.blockers) for r in earlier)
    # An author is not charged for missing a directive, or a need's final code, that came after it finished.
    unseen = moved or any(r.via == "critics" and r.key == steer.key for r in receipts for steer in directives)
    review = replace(
        review,
        stage="writing",
        failures=review.failures + 1,
        granted=review.granted + unseen,
        repeats=review.repeats + (repeated and not unseen),
    )
    if attempts_left(review, max_attempts) > 0 and review.repeats < 2:
        return review
    stuck = " The same work or the same findings came back, even with a fresh author." * (review.repeats > 1)
    reason = f"{count(review.failures, 'attempt')} failed.{stuck} Last: {round_.blockers[0].gist}"
    return replace(review, hold=Hold(kind="attempts", reason=reason, at=round_.at))


def after_going_back(review: Review) -> Review:
    """Work that began ahead needs its author again."""
    redone = review.spend.get("author", Spend()) if review.misled else review.redone
    return replace(review, misled=False, redone=redone)


def _answered(
    receipts: tuple[Receipt, ...], directives: Sequence[Steer], round_: Round
) -> tuple[Receipt, ...]:
    by_steer = {receipt.steer: receipt for receipt in receipts}
    criteria = [criterion for opinion in round_.opinions for criterion in opinion.criteria]
    for steer in directives:
        receipt = by_steer.get(steer.id)
        if receipt is None or receipt.key != steer.key:
            receipt = Receipt(steer=steer.id, key=steer.key, via="critics")
        answers = [
            c.met for c in criteria if steer.id in c.criterion.replace("`", " ").replace(":", " ").split()
        ]
        by_steer[steer.id] = replace(receipt, honoured=all(answers) if answers else round_.passed or None)
    return tuple(by_steer.values())


def after_delivery(review: Review, delivered: Sequence[Receipt]) -> Review:
    """The first delivery of each version is the one on record."""
    by_steer = {receipt.steer: receipt for receipt in review.receipts}
    for receipt in delivered:
        known = by_steer.get(receipt.steer)
        if known is None or known.key != receipt.key or not known.delivered:
            by_steer[receipt.steer] = receipt
    return replace(review, receipts=tuple(by_steer.values()))


def noticing(review: Review, *notices: str) -> Review:
    return replace(review, notices=tuple(dict.fromkeys([*review.notices, *notices]))[-MAX_NOTICES:])


def after_retry(review: Review, hint: str = "") -> Review:
    """A full set of new attempts. Work that only lacked a verdict goes straight back to the gate."""
    return replace(
        review,
        hold=None,
        granted=review.failures,
        retried=review.failures,
        repeats=0,
        mishaps=0,
        stage="writing" if hint else review.stage,
        hints=(*review.hints, hint)[-5:] if hint else review.hints,
    )


def after_new_task(review: Review, task: str) -> Review:
    if review.task == task or review.stage == "new":
        return replace(review, task=task)
    notice = "The job's text has changed since the work in your worktree was begun. Follow the new text."
    return noticing(replace(after_retry(review), task=task, stage="writing"), notice)
