"""What a critic, or Tenet's own checking, says about a change."""

import re
from typing import Literal

from tenet.records.document import Value
from tenet.text import digest, one_line

Severity = Literal["blocker", "advisory"]
Category = Literal["product", "test", "harness", "scope"]


class Finding(Value, frozen=True, kw_only=True):
    severity: Severity
    detail: str
    category: Category = "product"
    file: str | None = None
    line: int | None = None

    @property
    def blocks(self) -> bool:
        return self.severity == "blocker"

    @property
    def id(self) -> str:
        """What an author quotes to dispute it."""
        return digest(self.file, self.detail)[:6]

    @property
    def gist(self) -> str:
        """One line, without the rules that test runners draw."""
        return one_line(re.sub(r"[-=_]{8,}", " ", str(self)))

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return f"{place}: {self.detail}" if place else self.detail


def blocker(
    detail: str, category: Category = "product", file: str | None = None, line: int | None = None
) -> Finding:
    return Finding(severity="blocker", detail=detail, category=category, file=file, line=line)


class Evidence(Value, frozen=True, kw_only=True):
    """What Tenet measured by itself, with no model. Each entry is a sentence for people and critics."""

    findings: tuple[Finding, ...] = ()
    measured: tuple[str, ...] = ()
    unmeasured: tuple[str, ...] = ()


class Criterion(Value, frozen=True, kw_only=True):
    """A critic's answer for one acceptance criterion, requirement or directive."""

    criterion: str
    met: bool
    evidence: str = ""


class Verdict(Value, frozen=True, kw_only=True):
    """What a critic prints."""

    passed: bool
    findings: tuple[Finding, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    scenarios: tuple[str, ...] = ()


class Opinion(Value, frozen=True, kw_only=True):
    """The result of one part of the gate: the diff, the checks, Tenet's evidence or one critic."""

    source: str
    findings: tuple[Finding, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    measured: tuple[str, ...] = ()
    unmeasured: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()  # Proposed by the e2e critic, for a person to adopt.

    @property
    def blockers(self) -> tuple[Finding, ...]:
        """A fault outside the job's scope is not the author's to fix: it becomes a job of its own."""
        return tuple(f for f in self.findings if f.blocks and f.category != "scope")

    @property
    def passed(self) -> bool:
        return not self.blockers
