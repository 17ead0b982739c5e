"""A job that was denied something waits for the user's code, as it would for the answer to a question."""

from collections.abc import Sequence

from tenet.engine.run import Run
from tenet.guard.authorisations import Authorisations


def questions(run: Run, job: str, withdrawn: Sequence[str]) -> list[str]:
    """To be called once each time the author finishes."""
    requests = Authorisations(str(run.repo.root)).park(f"{run.name}/{job}", [c.upper() for c in withdrawn])
    return [
        f"Allow this with `tenet authorize {request.code}`? `{request.action.shown}` {request.action.loss}"
        for request in requests
    ]


def answers(run: Run, job: str) -> list[str]:
    """What to tell the author, if the user has authorised anything."""
    return [
        f"The user authorised `{request.action.shown}`, once. Repeat exactly that call, in the same folder."
        for request in Authorisations(str(run.repo.root)).all()
        if request.granted and request.action.asker == f"{run.name}/{job}"
    ]
