"""`tenet authorize`."""

import os
from pathlib import Path

import click

from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.guard.authorisations import Authorisations, confirmation
from tenet.sessions.trail import Trail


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
    # The guard denies this command, but cannot see it inside a program that it does not read.
    inside = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    known = {request.action.asker for request in book.all()} | {trail.id for trail in Trail.all(root)}
    if os.environ.get("TENET_ROLE") or (inside and inside in known):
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
