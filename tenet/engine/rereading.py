"""What critics are reminded of, and spared, when a job comes back to them."""

from collections.abc import Sequence
from dataclasses import replace

from tenet.gate.change import Change
from tenet.gate.gate import Gate
from tenet.records.review import Round

WORTH_CHARACTERS = 4000  # A shorter diff is sent whole.
SMALL_SHARE = 1 / 3


def reminded(gate: Gate, change: Change, rounds: Sequence[Round]) -> Change:
    """Adds the last critics' blockers and, if little has changed since they looked, the diff of just that."""
    for last in reversed(rounds):
        if opinions := [opinion for opinion in last.opinions if opinion.source.endswith("-critic")]:
            break
    else:
        return change
    earlier = [f for opinion in opinions for f in opinion.blockers if f not in change.overruled]
    change = replace(change, earlier=earlier)
    if gate.key(replace(change, code=last.code)) != last.key:
        return change  # They saw it on another base, or on other terms.
    repo = gate.bench.repo
    whole, fix = repo.patch(repo.objects.code(change.base), change.code), repo.patch(last.code, change.code)
    if len(whole) < WORTH_CHARACTERS or not 0 < len(fix) <= len(whole) * SMALL_SHARE:
        return change
    return replace(change, fix=fix, reviewed=opinions)
