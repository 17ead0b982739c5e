"""What the evidence is gathered about."""

from collections.abc import Sequence
from dataclasses import dataclass

from tenet.git.changes import FileChange


@dataclass(frozen=True)
class Subject:
    changes: Sequence[FileChange]  # the job's whole change, renames as delete + add
    kind: str  # feature, fix, refactor or chore
    job_text: str  # title and body; empty when there is no job
    test: str  # the project's test command, a shell line; empty when it has none
    suite_seconds: float  # how long that command just took, green, on this code
    budget_seconds: float  # for all test runs together
