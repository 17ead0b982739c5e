"""`tenet merge`."""

import sys
from pathlib import Path

import click

from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.records.config import CONFIG_PATH
from tenet.records.settings import read_settings
from tenet.sessions import turn
from tenet.sessions.session import Session
from tenet.sessions.trail import Trail
from tenet.text import one_line, plain


@click.command()
@click.argument("conversation", required=False, metavar="[ID]")
def merge(conversation: str | None) -> None:
    """Judge a conversation's work and merge it into your branch. The start of its ID is enough."""
    repo = Repo(Path.cwd())
    settings = read_settings(repo.root)
    if settings.config.sessions.merge == "never" or not settings.config.sessions.enabled:
        raise TenetError("This project never merges conversations.", hint=f"See `sessions` in {CONFIG_PATH}.")
    start = (conversation or "").removeprefix("tenet-session/")
    trails = [trail for trail in Trail.all(str(repo.root)) if trail.id.startswith(start)]
    if start and not trails:
        raise TenetError(f"There is no conversation `{one_line(start)}` here.", hint="Leave the ID out.")
    waiting = {trail.id: trail for trail in trails if _has_work(repo, trail)}
    if len(waiting) > 1 and start not in waiting:
        raise TenetError(
            f"Several conversations have unmerged work: {', '.join(waiting)}.", hint="Name one of them."
        )
    outcome = turn.Outcome("nothing")
    if waiting:
        with Session.locked(repo, waiting.get(start) or next(iter(waiting.values()))) as session:
            outcome = turn.settle(session, settings, asked=True)
    click.echo(plain(outcome.message) or "No conversation has unmerged work.")
    sys.exit(outcome.kind not in ("nothing", "merged"))


def _has_work(repo: Repo, trail: Trail) -> bool:
    if not (trail.has("open") or trail.is_due()):
        return False
    with Session.locked(repo, trail) as session:
        session.absorb(head := repo.head())
        session.snapshot(head)
        return bool(session.state.steps)
