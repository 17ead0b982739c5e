"""Would a job's tests catch a wrong implementation? Measured with no model."""

from collections.abc import Callable

from tenet.agents.workspace import Workspace
from tenet.gate.evidence.paths import is_test_path
from tenet.gate.evidence.subject import Subject
from tenet.records.verdict import Evidence

__all__ = ["Subject", "gather", "is_test_path"]


def gather(subject: Subject, workspace: Callable[[], Workspace]) -> Evidence:
    """`workspace` gives a scratch copy of the job's code, and is called only if a test must be run."""
    from tenet.gate.evidence.examine import examine  # Loads tree-sitter.

    return examine(subject, workspace)
