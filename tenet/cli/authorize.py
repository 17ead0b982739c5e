"""`tenet authorize`."""

import os
from pathlib import Path

import click

from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.guard.authorisations import Authorisations, confirmation
from tenet.sessions.trail import Trail

_CONVERSATION_IDS = ("CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "TENET_OPENCODE_SESSION")


def started_by_agent(root: str) -> bool:
    """The guard denies agents the user's own commands, but not inside a program that it does not read."""
    if any(map(os.environ.get, ("TENET_ROLE", "TENET_WORKER", "CODEX_THREAD_ID", "OPENCODE"))):
        return True
    known = {request.action.asker for request in Authorisations(root).all()}
    inside = {os.environ[name] for name in _CONVERSATION_IDS if os.environ.get(name)}
    return bool(inside and inside & (known | {trail.id for trail in Trail.all(root)}))


@click.command()
@click.argument("code", required=False)
def authorize(code: str | None) -> None:
    """Allow, once, the action that the guard denied with CODE. With no CODE, list those that wait."""
    root = str(Repo(Path.cwd()).root)
    book = Authorisations(root)
    if code is None:
        for request in (requests := book.all()):
            state = " (authorised, not yet used)" * request.granted
            click.echo(f"{request.code}  {request.action.shown}{state}\n        {request.action.loss}")
        click.echo(f"The journal is {book.journal}." if requests else "Nothing waits for authorisation.")
        return
    if started_by_agent(root):
        raise TenetError(
            "Only the user can authorise, and this command was started by an agent.",
            hint="Type `authorize CODE` as a message in the conversation, or use a terminal of your own.",
        )
    request = book.grant(code, "tenet authorize")
    click.echo(f"{confirmation(request)}\n{request.action.loss}")
    if not request.action.runner:
        click.echo("Tell the agent to try again.")
    elif not Path(request.action.runner).exists():
        click.echo(f"The job goes on at the next `tenet run {request.action.asker.rpartition('/')[0]}`.")
