"""Asking a model for a verdict, and reading it strictly."""

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from tenet.agents.adapter import Request
from tenet.agents.calls import Errand
from tenet.agents.routing import Agents
from tenet.agents.workspace import Workspace
from tenet.prompts import Prompts
from tenet.records.verdict import Finding, Opinion, Verdict, blocker
from tenet.text import plain, shorten

MAX_FINDINGS = 40
MAX_DETAIL = 4000

T = TypeVar("T")


@functools.cache
def schema(kind: type) -> dict[str, Any]:
    """A JSON schema with an object at its top, as a tool's input needs."""
    _, components = msgspec.json.schema_components([kind])
    return {**components.pop(kind.__name__), "$defs": components}


class Panel:
    """Puts questions to agents, each in a new process with a fresh context."""

    def __init__(self, agents: Agents, prompts: Prompts) -> None:
        self.agents, self.prompts = agents, prompts

    def ask(
        self,
        role: str,
        prompt: str,
        workspace: Workspace,
        errand: Errand,
        kind: type,
        read: Callable[[str], T],
        tools: Sequence[str] = (),
    ) -> T:
        system = self.prompts.render("prompts/judge-system.md")
        request = Request(role, prompt, workspace, system, schema(kind), tools)
        return self.agents.ask(
            request,
            errand,
            read,
            lambda problem: self.prompts.render("prompts/ask-again.md", problem=problem),
        )

    def opinion(
        self, role: str, prompt: str, workspace: Workspace, errand: Errand, tools: Sequence[str] = ()
    ) -> Opinion:
        return to_opinion(role, self.ask(role, prompt, workspace, errand, Verdict, read_verdict, tools))


def read_verdict(text: str) -> Verdict:
    """Raises ValueError. Forgives letter case and nulls, but never guesses at what was meant."""
    given = json.loads(text, object_pairs_hook=_object)
    for finding in given.get("findings", ()) if isinstance(given.get("findings"), list) else ():
        if isinstance(finding, dict):
            finding["severity"] = str(finding.get("severity")).strip().lower()
            category = str(finding.pop("category", "")).strip().lower()
            if category in ("test", "harness", "scope"):
                finding["category"] = category
            line = str(finding.pop("line", "")).partition("-")[0]
            if line.isdecimal():
                finding["line"] = int(line)
    try:
        return msgspec.convert(given, Verdict)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return {key: value for key, value in pairs if value is not None}


def to_opinion(source: str, verdict: Verdict) -> Opinion:
    """Whatever says that the change failed ends up as a blocker."""
    findings = list(verdict.findings)
    if not any(finding.blocks for finding in findings):
        findings += [
            blocker(f"Not met: {c.criterion}. {c.evidence}".strip()) for c in verdict.criteria if not c.met
        ]
    if not verdict.passed and not any(finding.blocks for finding in findings):
        remarks = " ".join(str(finding) for finding in findings)
        findings.append(blocker(f"The critic did not pass this change. {remarks or 'It gave no reason.'}"))
    return Opinion(
        source=source,
        findings=bounded(findings),
        criteria=tuple(
            replace(c, criterion=_tidy(c.criterion, 300), evidence=_tidy(c.evidence, 600))
            for c in verdict.criteria[:100]
        ),
        scenarios=tuple(_tidy(text, MAX_DETAIL) for text in verdict.scenarios[:5]),
    )


def bounded(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Blockers come first, so that trimming never turns a failure into a pass."""
    ordered = sorted(dict.fromkeys(findings), key=lambda f: (not f.blocks, f.category == "scope"))
    return tuple(
        replace(f, detail=_tidy(f.detail, MAX_DETAIL), file=f.file and _tidy(f.file, 500))
        for f in ordered[:MAX_FINDINGS]
    )


def _tidy(text: str, limit: int) -> str:
    return shorten(plain(text).strip(), limit)
