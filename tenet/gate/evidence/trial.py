"""Run a job's tests as they are, without the change, and against wrong versions of it."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tenet.gate.evidence import commands, probes, syntax, weighing
from tenet.gate.evidence.job import Job
from tenet.gate.evidence.mutants import Mutant
from tenet.gate.evidence.paths import family_of, is_program
from tenet.gate.evidence.runs import Bench, Run
from tenet.gate.evidence.subject import Notes
from tenet.text import count

MAX_MUTANTS = 10
_ADVICE = "Assert the exact result or effect that the job calls for."


class Trial:
    def __init__(self, job: Job, bench: Bench, notes: Notes) -> None:
        self.job, self.bench, self.notes = job, bench, notes
        self.line, self.seconds = job.subject.test, job.subject.suite_seconds
        self.capped = True
        self.reached: frozenset[str] | None = None  # None when probes could not be used.
        self.mutants = [mutant for survey in job.surveys for mutant in survey.mutants]
        first = max(self.mutants, key=lambda mutant: (mutant.in_function, mutant.is_new), default=None)
        self.place = (first.path, first.line) if first else (job.code[0].path, None)

    def hold(self) -> None:
        if self.job.inline and not self.job.test_changes and self._examples_are_idle():
            self.job = replace(self.job, inline=False)
        job, notes = self.job, self.notes
        if not job.has_tests and self._run(job.undone()).outcome == "passed":
            notes.measured.append("No test was added or changed, and the suite passes without the change.")
            return self._untested("The job brings no test: the suite passes with its change undone.")
        narrow = commands.narrow(job.subject.test, self.bench.workspace.path, *job.selection())
        if not self._start(None if job.inline else narrow):
            return notes.unmeasured.append("The tests were not measured: they do not pass in a scratch copy.")
        if self._loads_another_copy():
            said = "The tests import a copy of this code from elsewhere, such as an install or a build"
            notes.advise(f"{said}. Make `setup` or `test` use the worktree's own.", *self.place)
            return notes.unmeasured.append(f"{said}, so they were not measured.")
        if not job.has_tests:
            return notes.measured.append("Tests that were already there fail without the change.")
        if job.inline and job.surveys and not job.test_changes:
            notes.unmeasured.append("The tests are inside the changed code, so they were not run without it.")
            return self._mutate(shown=False)
        undone = self._run(job.undone())
        if undone.outcome == "passed" and self.line != job.subject.test:
            undone = self.bench.run(job.subject.test, job.undone(), job.subject.suite_seconds, capped=False)
            if undone.outcome != "passed" and not self._start(None):
                return notes.unmeasured.append(
                    "The tests were not measured: the suite fails in a scratch copy."
                )
        if undone.outcome == "passed":
            notes.measured.append("The tests pass without the change.")
            return self._untested(
                "The tests still pass with the job's change undone, so they do not test it."
            )
        how = {"caught": "fail an assertion", "hung": "hang", "missing": "cannot load", "crashed": "crash"}
        notes.measured.append(f"Without the change, the tests {how[undone.outcome]}.")
        if weighing.old_code_is_proof(job, self.live(), undone):
            return notes.unmeasured.append(
                "No mutants were tried: the old code is a wrong version that fails."
            )
        is_old = not weighing.names_new_code(job, self.mutants)
        rejected = undone.outcome == "crashed" and not job.doubted and is_old
        self._focus()
        return self._mutate(shown=undone.outcome == "caught" or rejected)

    def _focus(self) -> None:
        if focused := weighing.focus(self.job, self.mutants, self.live()):
            self.job, self.mutants = focused
            if not self.live() and self.line != self.job.subject.test:
                self._start(None)  # Older tests may run it.

    def _examples_are_idle(self) -> bool:
        """Whether the test command passes over the examples in docstrings."""
        spoiled: dict[str, bytes | None] = {
            s.path: re.sub(rb"(?m)^(\s*>>> )", rb"\1 1 / 0 # ", s.data)
            for s in self.job.surveys
            if s.path.endswith(".py")
        }
        return bool(spoiled) and self._run(spoiled).outcome == "passed"

    def _run(self, files: dict[str, bytes | None]) -> Run:
        return self.bench.run(self.line, files, self.seconds, self.capped)

    def _edited(self, path: str, edits: Sequence[probes.Edit]) -> dict[str, bytes | None]:
        survey = next(survey for survey in self.job.surveys if survey.path == path)
        return dict(probes.edited(path, survey.data, edits, self.bench.marks, survey.loaded))

    def _traced(self) -> dict[str, bytes | None]:
        return {p: data for s in self.job.surveys for p, data in self._edited(s.path, s.tracing).items()}

    def _start(self, narrow: str | None) -> bool:
        """Find the quickest way of running the tests that is green on the job's own code."""
        whole, suite = self.job.subject.test, self.job.subject.suite_seconds
        traced = self._traced()
        attempts = [(narrow, True), (whole, True), (narrow, False), (whole, False)]
        for line, probed in attempts:
            if line is None or (probed and not traced):
                continue
            # A few tests may fit in a budget that the whole suite does not.
            run = self.bench.run(line, traced if probed else {}, suite, probed, partial=line != whole)
            if run.outcome == "passed":
                self.line, self.seconds, self.capped = line, run.seconds, probed
                self.reached = run.marks if probed else None
                return True
        return False

    def _loads_another_copy(self) -> bool:
        """As with an editable install of the user's checkout, where every mutant would survive."""
        if self.reached is None or self.reached or len(self.job.surveys) < len(self.job.code):
            return False
        broken = {
            s.path: s.data + probes.DIALECTS[family_of(s.path)].crash.encode() for s in self.job.surveys
        }
        if self._run(dict(broken)).outcome != "passed":
            self.reached = None  # It is loaded where probes cannot write: a browser, a container.
            return False
        if not self._is_imported():
            return False
        garbled = {c.path: b"(" for c in self.job.test_changes if is_program(c.path)}
        if self._run(dict(garbled)).outcome == "passed":
            return False  # The command does not run the job's tests at all.
        root = self.bench.workspace.path
        folders = {
            Path(s.path).parents[-2] for s in self.job.surveys if "/" in s.path and s.path.endswith(".py")
        }
        tops = [root / top for top in sorted(folders) if not (root / top / "__init__.py").exists()]
        inherited = self.bench.workspace.env.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
        self.bench.env["PYTHONPATH"] = os.pathsep.join(map(str, filter(None, [*tops, root, inherited])))
        again = self._run(self._traced())
        self.reached = again.marks if again.outcome == "passed" else frozenset()
        return not self.reached

    def _is_imported(self) -> bool:
        """Whether tests that run speak of the code as something from outside themselves."""
        fresh, source = self.job.tests.fresh, self.job.test_text
        if not self.job.test_changes or (fresh and all(case.skip == "always" for case in fresh)):
            return False
        imports = syntax.words(
            " ".join(re.findall(r".*\b(?:import|require|from|subprocess|spawn|exec).*", source))
        )
        modules = {part for s in self.job.surveys for part in Path(s.path).with_suffix("").parts}
        units = {mutant.unit.partition(".")[0] for mutant in self.mutants if mutant.is_new} - {""}
        own = set(re.findall(r"\b(?:def|function|class|func) (\w+)", source))
        used = not units or bool(units & syntax.words(source) - own)
        return used and bool(imports & (modules | units | {"dist", "build"}))

    def _untested(self, what: str) -> None:
        job = self.job
        if not job.writes_logic:
            return self.notes.advise(f"{what} It only removes code or rewires imports.", *self.place)
        if any(case.skip == "platform" for case in job.tests.fresh):
            return self.notes.advise(f"{what} Some of them run on other platforms only.", *self.place)
        skipped = [case.name for case in job.tests.fresh if case.skip]
        hint = f" `{skipped[0]}` is skipped." if skipped else ""
        advice = "Add a test that the test command runs, and that fails without the change."
        return self.notes.block(f"{what}{hint} {advice}", *self.place)

    def reaches(self, mutant: Mutant) -> bool:
        return self.reached is None or bool(mutant.marks & self.reached)

    def live(self) -> list[Mutant]:
        return list(filter(self.reaches, self.mutants))

    def _mutate(self, shown: bool) -> None:
        """`shown` says that the tests already told the old code from the new."""
        job, notes = self.job, self.notes
        survivors: list[Mutant] = []
        crashed: list[Mutant] = []
        reads_effect = False
        for mutant in weighing.ordered(job, self.live())[:MAX_MUTANTS]:
            muting = [e for s in job.surveys if job.doubted and s.path == mutant.path for e in s.muting]
            run = self._run(self._edited(mutant.path, [*mutant.edits, *muting]))
            if weighing.is_caught(job, run, survivors):
                notes.measured += [f"The tests still pass when {_describe(m)}." for m in survivors[:3]]
                return notes.measured.append(f"An assertion fails when {_describe(mutant)}.")
            # Tests that only expect errors never get as far as a result.
            unseen = job.strengths == {"raises"} and mutant.computed and mutant.is_new
            felt = mutant.kind not in ("result", "far", "frozen", "effect") or probes.BENT in run.marks
            if run.outcome != "passed":
                crashed.append(mutant)
                # Tests that read back an effect crash or wait when it is gone, short of their assertion.
                reads_effect |= mutant.kind == "drop" and run.outcome != "caught"
            elif felt or unseen:
                survivors.append(mutant)
                if mutant.kind == "result" and weighing.is_hopeless(job, mutant):
                    break
        if survivors or crashed:
            tried = count(len(survivors) + len(crashed), "wrong version")
            notes.measured.append(f"Of {tried}, {len(survivors)} passed and none failed a check of a value.")
        return self._conclude(survivors, crashed, shown, reads_effect)

    def _conclude(
        self, survivors: list[Mutant], crashed: list[Mutant], shown: bool, reads_effect: bool
    ) -> None:
        """No assertion failed. That is clear against weak-looking tests, and takes more against firm ones."""
        job, notes = self.job, self.notes
        inside = [m for m in self.mutants if m.in_function] or self.mutants
        unreached = inside and set(inside).isdisjoint(self.live()) and len(job.surveys) == len(job.code)
        if unreached and (not shown or weighing.names_new_code(job, inside)):
            self.place = inside[0].path, inside[0].line
            of = f" of `{inside[0].unit}`" if inside[0].unit else ""
            return self._untested(f"The tests never run the changed lines{of}: they pass whatever those do.")
        if survivors:
            bent = any(mutant.kind == "result" for mutant in survivors)
            clear = len(survivors) * 2 >= len(crashed) if bent else len(survivors) > max(1, len(crashed))
            clear &= not shown or (bent and all(mutant.is_new for mutant in self.live()))
            clear |= job.doubted
            if not job.doubted or "truthy" in (job.strengths or ()):
                clear &= not reads_effect
            say = notes.block if clear and self.reached is not None else notes.advise
            worst = min(survivors, key=lambda mutant: weighing.RANK[mutant.kind])
            return say(f"The tests still pass when {worst.what}. {_ADVICE}", worst.path, worst.line)
        if not (crashed or shown) and job.tests.fresh and all(c.skip == "always" for c in job.tests.fresh):
            return self._untested("None of the job's tests runs.")
        if not crashed:
            return notes.unmeasured.append("No wrong version of the changed lines could be made and run.")
        if job.echoes:
            return notes.block(f"The job's tests only compare the code with itself. {_ADVICE}", *self.place)
        if job.strengths is not None and job.strengths <= {"shape", "void"}:
            said = f"The job's tests check no value: they notice only a crash. {_ADVICE}"
            return notes.block(said, *self.place)
        return notes.unmeasured.append("Every wrong version crashed, which proves nothing.")


def _describe(mutant: Mutant) -> str:
    return f"{mutant.what} ({mutant.path}:{mutant.line})"
