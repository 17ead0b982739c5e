"""Small jobs, judged in a real folder by real test runners."""

import shlex
import sys
from textwrap import dedent

from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.gate.evidence import Subject, gather
from tenet.git.changes import FileChange

PYTHON = shlex.quote(sys.executable)
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -q"
UNITTEST = f"{PYTHON} -m unittest"


def changes(base, job):
    def data(text):
        return None if text is None else dedent(text).encode()

    return [FileChange(path, data(base.get(path)), data(text)) for path, text in job.items()]


def judge(folder, job, base=None, test=PYTEST, kind="feature", budget=120, seconds=5, env=None):
    base = base or {}
    for path, text in (base | job).items():
        if text is not None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(dedent(text), encoding="utf-8")
    subject = Subject(changes(base, job), kind, "", test, seconds, budget)
    return gather(subject, lambda: Workspace(folder, 0, Scope(), env or {}))


def read(base, job, kind="refactor", text="", test="npm test"):
    """Judge a job that must cost no test run."""

    def refuse():
        raise AssertionError("a workspace was asked for")

    return gather(Subject(changes(base, job), kind, text, test, 1, 60), refuse)


def blockers(evidence):
    return [str(finding) for finding in evidence.findings if finding.blocks]


def proved(evidence):
    """Passed on a measurement, not for the lack of one."""
    proofs = ("An assertion fails when", "Without the change, the tests fail an assertion")
    return not blockers(evidence) and any(line.startswith(proofs) for line in evidence.measured)
