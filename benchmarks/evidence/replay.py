"""Give one change to `gather`, as the gate would."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from sources import CACHE

from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.gate.evidence import Subject, gather
from tenet.git.changes import FileChange
from tenet.records.verdict import Evidence

LITTER = shutil.ignore_patterns("__pycache__", ".*_cache", "*.egg-info", "PKG-INFO", "node_modules")


@dataclass(frozen=True)
class Recipe:
    """How to take one function out of a library, and to write its tests in a style."""

    name: str
    base: Mapping[str, str | None]
    test_file: str
    tests: Callable[[str], str]


@dataclass(frozen=True)
class Result:
    evidence: Evidence
    runs: int

    @property
    def blocked(self) -> bool:
        return any(finding.blocks for finding in self.evidence.findings)


@contextlib.contextmanager
def copy_of(root: Path, files: Mapping[str, str | None], env: Mapping[str, str]) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:  # Below the installed node_modules.
        tree = Path(shutil.copytree(root, Path(folder, "tree"), ignore=LITTER))
        for path, text in files.items():
            (tree / path).unlink() if text is None else (tree / path).write_text(text, encoding="utf-8")
        yield Workspace(tree, 0, Scope(), env)


def changes_between(old: Path, new: Path) -> list[FileChange]:
    before, after = (
        {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}
        for root in (old, new)
    )
    paths = [
        path for path in sorted({*before, *after}) if not re.search("__pycache__|PKG-INFO|egg-info", path)
    ]
    return [FileChange(p, before.get(p), after.get(p)) for p in paths if before.get(p) != after.get(p)]


def judge(base: Path, job: Workspace, test: str) -> Result | None:
    """None if the job is not green, since the gate would have stopped it earlier."""
    changes = changes_between(base, job.path)
    suite = job.run(test, 120)
    if not suite.ok:
        return None
    lines: list[str] = []
    watched = Workspace(job.path, 0, job.scope, job.env, lines.append)
    evidence = gather(Subject(changes, "feature", "", test, suite.seconds, 300), lambda: watched)
    return Result(evidence, sum(line.startswith("$ ") for line in lines))
