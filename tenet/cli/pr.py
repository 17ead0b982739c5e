"""`tenet pr`."""

from pathlib import Path

import click

from tenet.cli.deliver import (
    confirm_option,
    consent,
    find,
    into_option,
    merge_in,
    require_work,
    shortfall,
    yes_option,
)
from tenet.delivery import comments, dossier, landing, remote, risks
from tenet.delivery.base import contains
from tenet.delivery.github import GhFailed, GhUnavailable, GitHub
from tenet.engine import live, looking
from tenet.engine.branch import require_sealed
from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.text import count, one_line
from tenet.views import pull_request, terminal


@click.command()
@click.argument("run", required=False)
@into_option
@click.option("--remote", "named", metavar="NAME", help="Default: where you push that branch, or origin.")
@click.option("--draft", is_flag=True, help="Open it as a draft, as happens anyway for an unfinished run.")
@click.option(
    "--update", is_flag=True, help="First merge in what is new on the remote's base, and test that."
)
@yes_option
@confirm_option
def pr(
    run: str | None,
    into: str | None,
    named: str | None,
    draft: bool,
    update: bool,
    yes: bool,
    confirm: str | None,
) -> None:
    """Push RUN's branch, open or update its pull request, and take review comments as steers."""
    repo = Repo(Path.cwd())
    repo.require_version()
    stored = find(repo, run)
    name, base = stored.name, into or landing.target(repo, stored, None)
    require_work(looking.status(repo, name))
    where = remote.choose(repo, base, named)
    if (ref := remote.fetch(repo, where, base)) is None:
        raise TenetError(
            f"{where} has no branch {base} to open a pull request against.",
            hint=f"Push it with `git push {where} {base}`, or name another with --into.",
        )
    if contains(repo, repo.git("rev-parse", ref), name, stored.tip):
        click.echo(f"{where}/{base} already holds all of tenet/{name}. Tidy up with `tenet clean`.")
        return
    if update:
        merge_in(repo, name, ref)
    found = dossier.read(repo, name)
    require_sealed(repo, name, tip := found.stored.tip)
    click.echo(terminal.headline(found.status))
    if own := int(repo.git("rev-list", "--count", found.stored.record.base, f"^{ref}")):
        click.echo(
            f"It builds on {count(own, 'commit')} of yours not yet on {where}/{base}, which go with it."
        )
    if not repo.is_ancestor(ref, tip):
        click.echo(f"{where}/{base} has moved. `tenet pr --update` merges it in, and tests the two together.")
    risky = risks.of_delivery(repo, ref, tip)
    if repo.resolve(f"refs/remotes/{where}/tenet/{name}") != tip:
        consent(f"Push tenet/{name} to {where}?", name, risky, confirm, yes=yes)
    remote.push(repo, where, name, tip)
    click.echo(f"Pushed tenet/{name} to {where}.")
    description = pull_request.describe(found, risky)
    try:
        _publish(repo, found, base, description, draft=draft or bool(shortfall(found.status, stored)))
    except GhUnavailable as why:
        _by_hand(found, base, description, str(why))
        click.echo("On GitHub, `tenet pr` does that for you once `gh auth login` has been run.")


def _by_hand(found: dossier.Dossier, base: str, description: str, why: str) -> None:
    click.echo(f"\n{found.title}\n\n{description}\n")
    click.echo(f"{why}. Open a pull request from {found.status.branch} into {base} with the text above.")


def _publish(repo: Repo, found: dossier.Dossier, base: str, description: str, *, draft: bool) -> None:
    github, name, branch = GitHub(repo.root), found.stored.name, found.status.branch
    if (pull := github.find(branch)) is None:
        try:
            pull = github.create(branch, base, found.title, description, draft=draft)
        except GhFailed:
            _by_hand(found, base, description, "`gh` could not open it")
            raise
        click.echo(f"Opened {one_line(pull.url)}{' as a draft' * draft}.")
        return
    if (body := pull_request.within(pull.body, description)) != pull.body:
        github.describe(pull, body)
    click.echo(f"Updated {one_line(pull.url)}.")
    if pull.is_draft and not draft:
        click.echo(f"It is a draft. When you agree that it is ready: `gh pr ready {one_line(pull.number)}`.")
    taken = comments.take(github, pull, found.stored, repo.root)
    for file, text in taken.steers.items():
        click.echo(f"  {terminal.word('steer')} {file}: {one_line(text, 140)}")
    if taken.strangers:
        who = one_line(", ".join(sorted(set(taken.strangers))))
        click.echo(
            f"Left out {count(len(taken.strangers), 'comment')} by bots or without write access: {who}."
        )
    if taken.steers:
        step = (
            "The run takes them up now"
            if live.ask(repo, name, "scan")
            else f"Take them up with `tenet run {name}`"
        )
        click.echo(f"{step}. After that, `tenet pr` pushes the result.")
