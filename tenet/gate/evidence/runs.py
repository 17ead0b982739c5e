"""Running tests on altered code, within a budget, and telling a failed assertion from a crash."""

import glob
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tenet.agents.workspace import Workspace
from tenet.text import plain

# missing: the tests could not find or build the code. crashed: they ran into an error in it.
Outcome = Literal["passed", "caught", "crashed", "missing", "hung"]

MEMORY_KILOBYTES = 4 * 1024 * 1024

# Anchored, since runners also quote the source of tests that merely crashed.
_ASSERTION = re.compile(
    r"^(?:E\s+|[\s#|]*)(?:[\w.]*Assertion(?:Failed)?Error\b|Failed: (?!Timeout))|^E\s+assert\b"
    r"|^FAILED .* - (?:assert|AssertionError|Failed: (?!Timeout))|^\S+:\d+: (?:AssertionError|Failed$)"
    r"|^(?:\d+ +)?Expected:$|^\s*(?:code: )?'?ERR_ASSERTION"
    r"|^\s*(?:Error: )?expect\((?:received|jest|element|spy)"
    r"|^\s*Error: Snapshot|TestingLibraryElementError|^\s*operator: (?!error)|^\s*Difference(?: \(.*)?:"
    r"|^\s*(?:Value is not|Function returned|Promise resolved with)|^assertion.* failed",
    re.MULTILINE,
)
_UNRAISED = re.compile(
    r"DID NOT RAISE|\w+ not raised|Missing expected (?:exception|rejection)|did not throw|to throw an error"
)
_MISSING = re.compile(
    r"\b(?:ImportError|ModuleNotFoundError|SyntaxError|ERR_MODULE_NOT_FOUND)\b|Cannot find module|error TS\d"
    r"|Failed to (?:load|resolve)|\[(?:build|setup) failed\]|could not compile|COMPILATION ERROR"
    r"|module '[\w.]+' has no attribute|is not a (?:function|constructor)"
    r"|error: (?:unrecognized arguments|argument .* invalid choice)"
    r"|\bNotImplementedError\b|unexpected keyword argument|positional arguments? but"
)
_CRASH = re.compile(
    r"\w*(?:Error|Exception)\b|^(?:E  |Traceback|panic:|fatal error:)|StopIteration|(?i:timed? ?out)|ERR_\w+"
    r"|Killed|out of memory|Rejected promise",
    re.MULTILINE,
)


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    marks: frozenset[str]
    seconds: float
    unraised: bool = False  # A test missed an error that it expects.


def classify(output: str) -> Outcome:
    """Of a run that failed. A failure that shows no sign of a crash is taken for an assertion."""
    output = plain(output)
    if _ASSERTION.search(output):
        return "caught"
    if _MISSING.search(output):
        return "missing"
    go_test_failed = "--- FAIL" in output and "panic:" not in output
    return "crashed" if _CRASH.search(output) and not go_test_failed else "caught"


def _is_plain(file: Path) -> bool:
    """False where the job put a link or a folder in a file's place, or a file in a folder's."""
    return file.resolve() == file and not file.is_dir() and not any(map(Path.is_file, file.parents))


class Bench:
    """A scratch copy that is put back as it was after every run."""

    def __init__(self, workspace: Workspace, marks: Path, budget: float) -> None:
        self.workspace, self.marks = workspace, marks
        self.env = {"CI": "1", "NO_COLOR": "1"}
        self.runs = 0
        self._deadline = time.monotonic() + budget
        self._stamp = 0

    def run(
        self,
        line: str,
        files: Mapping[str, bytes | None],
        expected: float,
        capped: bool,
        partial: bool = False,
    ) -> Run:
        """`expected` is how many seconds the line takes on sound code, or at most if `partial`."""
        left, patience = self._deadline - time.monotonic(), 3 * expected + 5
        if left <= (0 if partial else expected):
            raise OutOfTime
        root = self.workspace.path.resolve()
        files = {path: data for path, data in files.items() if _is_plain(root / path)}
        saved = {path: (root / path).read_bytes() if (root / path).is_file() else None for path in files}
        modes = {path: (root / path).stat().st_mode for path in files if saved[path] is not None}
        # Not `ulimit -v`: Node and Go reserve far more address space than they use.
        cap = f"ulimit -d {MEMORY_KILOBYTES} 2>/dev/null\n" if capped else ""
        try:
            self._write(files)
            self.runs += 1
            finished = self.workspace.run(cap + line, min(left, patience), self.env)
        finally:
            self._write(saved)
            for path, mode in modes.items():
                (root / path).chmod(mode)
        marks = frozenset(mark.name for mark in self.marks.iterdir())
        for mark in marks:
            (self.marks / mark).unlink()
        if finished.ending == "timeout" and left < patience:
            raise OutOfTime
        if finished.ending != "exited" or finished.code < 0:
            return Run("hung", marks, finished.seconds)
        if finished.ok:
            return Run("passed", marks, finished.seconds)
        unraised = bool(_UNRAISED.search(finished.stdout))
        return Run(classify(finished.stdout), marks, finished.seconds, unraised)

    def _write(self, files: Mapping[str, bytes | None]) -> None:
        # Bytecode and build caches go by size and whole seconds, so each version gets a second of its own.
        self._stamp = max(self._stamp + 1, int(time.time()) + 1)
        for path, data in files.items():
            file = self.workspace.path / path
            for cached in file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.pyc"):
                cached.unlink()
            if data is None:
                file.unlink(missing_ok=True)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                os.utime(file, (self._stamp, self._stamp))
