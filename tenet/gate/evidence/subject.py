"""What the evidence is gathered about."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tenet.git.changes import FileChange
from tenet.records.verdict import Finding, Severity


@dataclass(frozen=True)
class Subject:
    changes: Sequence[FileChange]  # the job's whole change, renames as delete + add
    kind: str  # feature, fix, refactor or chore
    job_text: str  # title and body; empty when there is no job
    test: str  # the project's test command, a shell line; empty when it has none
    suite_seconds: float  # how long that command just took, green, on this code
    budget_seconds: float  # for all test runs together


def finding(blocks: bool, detail: str, file: str | None = None, line: int | None = None) -> Finding:
    severity: Severity = "blocker" if blocks else "advisory"
    return Finding(severity=severity, detail=detail, category="test", file=file, line=line)


@dataclass
class Notes:
    """Evidence while it is being gathered."""

    findings: list[Finding] = field(default_factory=list)
    measured: list[str] = field(default_factory=list)
    unmeasured: list[str] = field(default_factory=list)

    def block(self, detail: str, file: str, line: int | None) -> None:
        self.findings.append(finding(True, detail, file, line))

    def advise(self, detail: str, file: str, line: int | None) -> None:
        self.findings.append(finding(False, detail, file, line))
