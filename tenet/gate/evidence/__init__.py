"""Would a job's tests catch a wrong implementation? Measured with no model."""

from collections.abc import Callable

from tenet.agents.workspace import Workspace
from tenet.gate.evidence.subject import Subject
from tenet.records.verdict import Evidence

__all__ = ["Subject", "gather", "is_test_path"]


def is_test_path(path: str) -> bool:
    return "test" in path.lower()


def gather(subject: Subject, workspace: Callable[[], Workspace]) -> Evidence:
    return Evidence(unmeasured=("The tests were not measured.",))
