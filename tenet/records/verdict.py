"""What a critic, or Tenet's own checking, says about a change."""

from typing import Literal

from tenet.records.document import Value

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
