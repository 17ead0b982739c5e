"""The phases in order. Each is skipped once it is done, so the same command resumes."""

from tenet.planning import approval, architecture, decomposing, interview, learning, mockups, specifying
from tenet.planning.studio import Studio
from tenet.records.plan import Plan


def plan(studio: Studio) -> Plan:
    """Returns the approved plan. Raises Waiting at a question that nobody is there to answer."""
    while True:
        number = len(studio.draft.progress.changes)
        phases = {
            "learn": learning.learn,
            "interview": interview.interview,
            "architecture": architecture.draw,
            "mockups": mockups.choose,
            **({f"aside-{number}": approval.set_aside} if number else {}),
            f"spec-{number}": specifying.specify,
            f"jobs-{number}": decomposing.decompose,
        }
        for name, phase in phases.items():
            if name not in studio.draft.progress.done:
                phase(studio)
        if approved := approval.approve(studio):
            return approved
