"""From cheap to dear: read the tests and their settings, then run them."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from tenet.agents.workspace import Workspace
from tenet.gate.evidence import inventory, job, narrowing, weakening
from tenet.gate.evidence.job import Job
from tenet.gate.evidence.paths import language_of
from tenet.gate.evidence.runs import Bench, OutOfTime
from tenet.gate.evidence.subject import Notes, Subject
from tenet.gate.evidence.trial import Trial
from tenet.records.verdict import Evidence
from tenet.text import count, duration

MAX_FINDINGS = 20


def examine(subject: Subject, workspace: Callable[[], Workspace]) -> Evidence:
    tests = inventory.take(subject.changes)
    notes = Notes([*weakening.find(subject, tests), *narrowing.find(subject)])
    if not notes.findings:
        notes.measured.append("Reading the change showed no test skipped, deleted, emptied or left out.")
    work = job.read(subject, tests)
    weakened = any(found.blocks for found in notes.findings)
    _read_new_tests(work, notes)
    if work.beyond:
        notes.unmeasured.append(f"The test command seems unable to load {_listed(work.beyond)}.")
    if not subject.test.strip():
        notes.unmeasured.append("No test was run: the project has no test command.")
    elif subject.kind not in ("feature", "fix"):
        notes.unmeasured.append(f"No wrong version was tried: a {subject.kind} needs no new tests.")
    elif not work.code:
        notes.unmeasured.append("No wrong version was tried: no code that the tests can load was changed.")
    elif weakened:
        notes.unmeasured.append("No wrong version was tried, since the tests were weakened.")
    else:
        _try(work, workspace, notes)
    findings = sorted(notes.findings, key=lambda found: not found.blocks)
    if len(findings) > MAX_FINDINGS:
        notes.measured.append(f"{count(len(findings) - MAX_FINDINGS, 'more finding')} left out.")
    return Evidence(
        findings=tuple(findings[:MAX_FINDINGS]),
        measured=tuple(notes.measured),
        unmeasured=tuple(notes.unmeasured),
    )


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _read_new_tests(work: Job, notes: Notes) -> None:
    known = {case.key for case in work.tests.old} | {case.spelling for case in work.tests.old}
    added = [case for case in work.tests.fresh if case.key not in known and case.spelling not in known]
    void = [case for case in added if case.checks and all(c.strength == "void" for c in case.checks)]
    # With no code to bend, reading is all that can be done.
    is_all = work.subject.test and not work.code and work.subject.kind in ("feature", "fix") and void == added
    for case in added:
        if case in void:
            said = (
                f"The assertions of `{case.name}` cannot fail: they are constant, swallowed or never reached."
            )
            (notes.block if is_all else notes.advise)(f"{said} Assert a real result.", case.path, case.line)
        elif case.skip == "always":
            notes.advise(f"The new test `{case.name}` is skipped or allowed to fail.", case.path, case.line)
        elif all(check.strength in ("shape", "echo", "void") for check in case.checks):
            notes.advise(f"The new test `{case.name}` seems to check no value.", case.path, case.line)


def _try(work: Job, workspace: Callable[[], Workspace], notes: Notes) -> None:
    budget = work.subject.budget_seconds
    if unparsed := [c.path for c in work.code if c.new is not None and not language_of(c.path)]:
        notes.unmeasured.append(
            f"No mutants were made of {_listed(unparsed)}: the language has no parser here."
        )
    with tempfile.TemporaryDirectory(prefix="tenet-marks-") as marks:
        bench = Bench(workspace(), Path(marks), budget)
        trial = Trial(work, bench, notes)
        try:
            trial.hold()
        except OutOfTime:
            notes.unmeasured.append(f"The time for test runs ({duration(budget)}) ran out before a verdict.")
    if trial.reached and not any(found.blocks for found in notes.findings):
        _note_unreached(trial, notes)
    if bench.runs:
        notes.measured.append(f"The tests were run {count(bench.runs, 'time')} in a scratch copy.")


def _note_unreached(trial: Trial, notes: Notes) -> None:
    """One caught mutant passes a job, so the critic is told what else its tests leave alone."""
    mutants = [mutant for survey in trial.job.surveys for mutant in survey.mutants]
    run = {(mutant.path, mutant.unit) for mutant in mutants if trial.reaches(mutant)}
    idle = {(m.path, m.unit): m for m in reversed(mutants) if m.unit and (m.path, m.unit) not in run}
    for mutant in list(reversed(idle.values()))[:5]:
        notes.advise(
            f"The job's tests never run the changed lines of `{mutant.unit}`.", mutant.path, mutant.line
        )
