"""Which wrong versions to try, and what a failure on one of them shows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tenet.gate.evidence import syntax
from tenet.gate.evidence.checks import FIRM
from tenet.gate.evidence.inventory import Case
from tenet.gate.evidence.job import Job
from tenet.gate.evidence.mutants import Mutant
from tenet.gate.evidence.runs import Run

RANK = {
    "result": 0,
    "far": 2,
    "effect": 2,
    "drop": 2,
    "condition": 2,
    "frozen": 3,
    "operator": 3,
    "literal": 4,
}
_ENTRY_POINTS = {"main", "run", "cli", "serve", "start"}
_SURVIVES = re.compile(r"(?i)crash|(not|n't|no|without|never)[ _.]*(to)?(rais|throw|error|exception)")


def names_new_code(job: Job, mutants: Sequence[Mutant]) -> bool:
    named = syntax.words(job.test_text)
    return any(mutant.is_new and mutant.name in named for mutant in mutants)


def old_code_is_proof(job: Job, live: Sequence[Mutant], undone: Run) -> bool:
    """The tests tell the old behaviour from the new, and not merely by a name that was missing."""
    if undone.outcome == "missing" or all(mutant.is_new for mutant in live) or names_new_code(job, live):
        return False
    if job.subject.kind == "fix":
        return True
    if not job.doubted:
        return undone.outcome == "caught"
    if undone.outcome == "caught" and {"raises", "truthy"} & (job.strengths or set()):
        return True
    # Not crashing is all there is to test if the tests say so, or the change gives no result.
    says_so = any(_SURVIVES.search(" ".join([case.name, *case.spelling])) for case in job.tests.fresh)
    return says_so or not (job.strengths or any(mutant.computed or mutant.is_new for mutant in live))


def focus(job: Job, mutants: Sequence[Mutant], live: Sequence[Mutant]) -> tuple[Job, list[Mutant]] | None:
    """The new function that is most of the job, with its own tests, if none of them compares a value.

    A good test of a small helper would otherwise pass the job.
    """
    sizes = Counter((mutant.path, mutant.unit) for mutant in mutants if mutant.in_function)
    if not sizes or job.strengths is None:
        return None
    largest, size = sizes.most_common(1)[0]
    own = [mutant for mutant in mutants if (mutant.path, mutant.unit) == largest]
    name = own[0].name
    if not own[0].is_new or not name or name.startswith("_") or name in _ENTRY_POINTS:
        return None
    if len(own) == len(mutants) or size * 3 < sizes.total() * 2 or all(m.kind != "condition" for m in own):
        return None
    cases = [case for case in job.tests.fresh if name in case.spelling]
    focused = replace(job, tests=replace(job.tests, fresh=cases or job.tests.fresh))
    return (focused, own) if not cases or focused.doubted or set(own).isdisjoint(live) else None


def ordered(job: Job, live: Sequence[Mutant]) -> list[Mutant]:
    """Likeliest to be noticed first, taking turns between functions and kinds."""
    named = {token for case in job.tests.fresh for token in case.spelling} or syntax.words(job.test_text)

    def cost(mutant: Mutant) -> int:
        return RANK[mutant.kind] + named.isdisjoint(mutant.unit.split(".")) + (not mutant.is_new)

    turns: Counter[str] = Counter()
    queue = []
    for mutant in sorted(live, key=cost):
        if mutant.kind in ("far", "frozen") and job.doubted:
            continue  # Coarse enough to trip a test of truthiness, or a tautology.
        queue.append((cost(mutant) + turns[mutant.kind], mutant))
        turns[mutant.kind] += 1
    return [mutant for _, mutant in sorted(queue, key=lambda entry: entry[0])]


def is_caught(job: Job, run: Run, survivors: Sequence[Mutant]) -> bool:
    """Whether the run failed in a way that speaks for the tests."""
    if job.echoes:
        return False  # Two calls can differ by accident, as error objects do.
    if run.unraised and job.doubted and any(m.computed and m.is_new for m in survivors):
        return False  # A "must raise" check says nothing of the results that went unchecked.
    return run.outcome == "caught" or (run.outcome == "crashed" and job.throws_by_itself)


def is_hopeless(job: Job, survivor: Mutant) -> bool:
    """The tests call this function and never look at the value of its results.

    Another mutant might still trip them, by giving None or by not raising, which would prove little.
    """
    strengths = job.strengths or set()
    cases = [case for case in job.tests.fresh if survivor.name in case.spelling]
    if not cases or strengths & FIRM:
        return False
    if "truthy" in strengths:
        tells_true = all(_only_truth_of(survivor.name, case) for case in job.tests.fresh)
        return survivor.computed and survivor.is_new and tells_true
    return bool(strengths & {"shape", "void", "echo"})


def _only_truth_of(function: str, case: Case) -> bool:
    """Whether each check of truth is of the function's whole result, not of a part or an effect."""
    call = rf"(?:await)?[\w.]*{re.escape(function)}\((?:[^()]|\([^()]*\))*\)"
    names = re.findall(rf"(\w+) = (?:await )?(?:\w+ \. )*{re.escape(function)} \(", " ".join(case.spelling))
    whole = re.compile(rf"(?:assert|[\w.]+\()(?:{'|'.join([call, *names])})(?:[),].*|>=?0\)?)?")
    checks = [check.spelling for check in case.checks if check.strength == "truthy"]
    return all(whole.fullmatch(check) and "isinstance" not in check for check in checks)
