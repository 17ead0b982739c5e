"""`tenet clean`."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import click

from tenet.delivery import cleaning
from tenet.git.repo import Repo
from tenet.records.config import Config
from tenet.records.settings import config_of
from tenet.sessions import leftovers
from tenet.text import count, one_line


@click.command()
@click.argument("run", required=False)
@click.option("--dry-run", "-n", is_flag=True, help="Only say what would be removed.")
def clean(run: str | None, dry_run: bool) -> None:
    """Remove merged branches and finished worktrees. Unmerged work is always kept."""
    repo = Repo(Path.cwd())
    repo.require_version()
    config, removed = config_of(repo.root), False
    conversations = () if run else _conversations(repo, config, dry_run)
    for outcome in itertools.chain(cleaning.clean(repo, config, run, dry=dry_run), conversations):
        verb = "Kept" if not outcome.removed else "Would remove" if dry_run else "Removed"
        click.echo(f"{verb} {outcome.what}. {one_line(outcome.why, 600)}")
        removed |= outcome.removed
    if not removed:
        click.echo("Nothing to remove.")


def _conversations(repo: Repo, config: Config, dry: bool) -> Iterator[cleaning.Outcome]:
    for branch, merged in leftovers.branches(repo, dry=dry):
        yield cleaning.Outcome(merged, branch, f"It is {'' if merged else 'not all '}in your current branch.")
    if number := leftovers.worktrees(repo, config, dry=dry):
        yield cleaning.Outcome(
            True, f"{count(number, 'worktree')} of conversations and reviews", "They were scratch copies."
        )
