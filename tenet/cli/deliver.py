"""`tenet report`, `pr`, `land`, `clean` and `notify`."""

import os
import shutil
import sys
from pathlib import Path

import click

from tenet.delivery import comments, dossier, landing, remote, risks
from tenet.delivery.base import catch_up, contains
from tenet.delivery.github import GitHub
from tenet.engine import live, looking, store
from tenet.engine.branch import require_sealed
from tenet.engine.status import RunStatus
from tenet.errors import RunStopped, TenetError
from tenet.files import ignored_folder
from tenet.gate.credentials import make_redactor
from tenet.git.repo import Repo
from tenet.records.config import CONFIG_PATH, Config
from tenet.records.settings import read_settings
from tenet.text import count, one_line
from tenet.views import pull_request, terminal

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask whether to go ahead.")
into_option = click.option("--into", metavar="BRANCH", help="Default: the branch that the run was cut from.")
confirm_option = click.option(
    "--confirm", metavar="WORD", help="The word that Tenet showed for the run's deleted files and CI changes."
)


def _config(repo: Repo) -> Config:
    return read_settings(repo.root).config if (repo.root / CONFIG_PATH).exists() else Config()


def _find(repo: Repo, typed: str | None) -> store.StoredRun:
    name, tip = store.find_run(looking.runs(repo), typed)
    require_sealed(repo, name, tip)
    return store.require_run(repo, name, tip)


def _shortfall(status: RunStatus, stored: store.StoredRun) -> str:
    """A job that merges the base is left to `catch_up`, which starts it again."""
    merges = {job.id for job in stored.jobs.values() if job.origin == "merge"}
    if status.paused:
        return "it is paused"
    if left := [
        job.id for job in status.jobs if job.state not in ("done", "cancelled") and job.id not in merges
    ]:
        return f"{count(len(left), 'job')} did not land ({one_line(', '.join(left))})"
    return "its final review did not pass" if status.final_review == "failed" else ""


def _require_work(status: RunStatus) -> None:
    if not any(job.state == "done" for job in status.jobs):
        raise RunStopped(f"No job of {status.run} has landed.", hint=f"See `tenet status {status.run}`.")


def _consent(question: str, run: str, found: list[risks.Risk], typed: str | None, *, yes: bool) -> None:
    attended, word = sys.stdin.isatty() and sys.stdout.isatty(), risks.word(run, found)
    if not found:
        if attended and not yes:
            click.confirm(question, default=True, abort=True)
        return
    click.echo("\nThis run:")
    for risk in found:
        click.echo(f"  {click.style(risk.kind.ljust(10), fg='yellow')}  {one_line(risk.path, 4096)}")
    if typed is None and attended:
        typed = click.prompt(f"{question} Type {word} to agree to the above", default="", show_default=False)
    if (typed or "").strip().lower() != word.lower():
        raise RunStopped(
            "Deleted files and CI changes need your typed confirmation"
            f"{', and that was not the word for this list' if typed else ''}.",
            hint=f"If you agree to the list above, give the command again with `--confirm {word}`.",
        )


def _catch_up(repo: Repo, name: str, ref: str) -> str:
    from tenet.cli.run import execute
    from tenet.views.progress import Progress

    def work() -> None:
        if sum(job.state == "waiting" and not job.detail for job in looking.status(repo, name).jobs) > 1:
            raise RunStopped(
                "The merge needs an author, and starting one would start the run's other waiting jobs too.",
                hint=f"Run `tenet run {name}`, or cancel those jobs. Then give this command again.",
            )
        execute(f"tenet/{name}", brief=True)

    return catch_up(repo, name, ref, read_settings(repo.root), Progress(8).report, work)


@click.command()
@click.argument("run", required=False)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: under .tenet/local/.")
@click.option("--open", "show", is_flag=True, help="Open it in a browser.")
def report(run: str | None, out: Path | None, show: bool) -> None:
    """Write RUN's report: one HTML file with what was built, what it cost and what was not verified."""
    from tenet.views.report import render

    repo = Repo(Path.cwd())
    found = dossier.read(repo, run)
    page = render(repo, found, make_redactor(repo, _config(repo).copy))
    out = out or ignored_folder(repo.root / ".tenet/local") / "reports" / f"{found.stored.name}.html"
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")
    click.echo(out.absolute())
    if show:
        click.launch(out.resolve().as_uri())


@click.command()
@click.argument("run", required=False)
@into_option
@click.option("--partial", is_flag=True, help="Take what has landed of a run that is not finished.")
@yes_option
@confirm_option
def land(run: str | None, into: str | None, partial: bool, yes: bool, confirm: str | None) -> None:
    """Merge RUN into your branch, here. If that has moved, the two are tested together first."""
    repo = Repo(Path.cwd())
    repo.require_version()
    stored = _find(repo, run)
    name, tip, branch = stored.name, stored.tip, landing.target(repo, stored, into)
    ref = f"refs/heads/{branch}"
    if contains(repo, repo.git("rev-parse", ref), name, tip):
        click.echo(f"{branch} already holds all of tenet/{name}. Tidy up with `tenet clean`.")
        return
    if live.ask(repo, name, "ping"):
        raise RunStopped(f"The run `{name}` is still running.", hint="Wait for it: `tenet status --watch`.")

    if (unheard := comments.waiting(stored, repo.root)) and not partial:
        raise RunStopped(
            f"The run has yet to take up {count(len(unheard), 'steer')} from its pull request.",
            hint=f"Run `tenet run {name}`. To land it as it is, add --partial.",
        )

    def require_ready() -> RunStatus:
        _require_work(status := looking.status(repo, name))
        if (why := _shortfall(status, stored)) and not partial:
            raise RunStopped(
                f"The run `{name}` is not ready: {why}.",
                hint=f"See `tenet status {name}`. To take what has landed so far, add --partial.",
            )
        return status

    click.echo(terminal.headline(require_ready()))
    landing.require_room(repo, branch, tip)
    question, agreed = f"Land it on {branch}?", risks.between(repo, ref, tip)
    _consent(question, name, agreed, confirm, yes=yes)
    if not repo.is_ancestor(ref, tip):
        tip = _catch_up(repo, name, ref)
        require_ready()
        if not set(found := risks.between(repo, ref, tip)) <= set(agreed):
            _consent(question, name, found, None, yes=True)
    landing.advance(repo, branch, tip)
    click.echo(f"Landed tenet/{name} on {branch}, which is now at {tip[:10]}. Nothing was pushed.")
    click.echo("Tidy up with `tenet clean`.")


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
    stored = _find(repo, run)
    name, base = stored.name, into or landing.target(repo, stored, None)
    _require_work(looking.status(repo, name))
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
        _catch_up(repo, name, ref)
    found = dossier.read(repo, name)
    require_sealed(repo, name, tip := found.stored.tip)
    click.echo(terminal.headline(found.status))
    if own := int(repo.git("rev-list", "--count", found.stored.record.base, f"^{ref}")):
        click.echo(
            f"It builds on {count(own, 'commit')} of yours not yet on {where}/{base}, which go with it."
        )
    if not repo.is_ancestor(ref, tip):
        click.echo(f"{where}/{base} has moved. `tenet pr --update` merges it in, and tests the two together.")
    risky = risks.between(repo, ref, tip)
    if repo.resolve(f"refs/remotes/{where}/tenet/{name}") != tip:
        _consent(f"Push tenet/{name} to {where}?", name, risky, confirm, yes=yes)
    remote.push(repo, where, name, tip)
    click.echo(f"Pushed tenet/{name} to {where}.")
    description = pull_request.describe(found, risky)
    if shutil.which("gh"):
        _publish(repo, found, base, description, draft=draft or bool(_shortfall(found.status, stored)))
        return
    click.echo(f"\n{found.title}\n\n{description}\n")
    click.echo(
        f"`gh` is not installed. Open a pull request from tenet/{name} into {base} with the text above,"
    )
    click.echo("or install GitHub's `gh`, run `gh auth login`, and run `tenet pr` again.")


def _publish(repo: Repo, found: dossier.Dossier, base: str, description: str, *, draft: bool) -> None:
    github, name, branch = GitHub(repo.root), found.stored.name, found.status.branch
    if (pull := github.find(branch)) is None:
        pull = github.create(branch, base, found.title, description, draft=draft)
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


@click.command()
@click.argument("run", required=False)
@click.option("--dry-run", "-n", is_flag=True, help="Only say what would be removed.")
def clean(run: str | None, dry_run: bool) -> None:
    """Remove merged runs' branches and finished jobs' worktrees. Unmerged work is always kept."""
    from tenet.delivery import cleaning

    repo = Repo(Path.cwd())
    repo.require_version()
    removed = False
    for outcome in cleaning.clean(repo, _config(repo), run, dry=dry_run):
        verb = "Kept" if not outcome.removed else "Would remove" if dry_run else "Removed"
        click.echo(f"{verb} {outcome.what}. {one_line(outcome.why, 600)}")
        removed |= outcome.removed
    if not removed:
        click.echo("Nothing to remove.")


@click.command()
def notify() -> None:
    """Send a test notification to each of your URLs."""
    from tenet.delivery.notify import INSTALL, is_installed, send
    from tenet.places import notify_file
    from tenet.records.redact import NOTIFY, notification_urls

    if not (urls := notification_urls(os.environ)):
        raise TenetError(
            "No notification URL is set.",
            hint=f"Put apprise URLs in {notify_file()}, one a line, or in ${NOTIFY}.",
        )
    if not is_installed():
        raise TenetError("Notifications need apprise.", hint=INSTALL)
    if problems := send(urls, "Tenet: a test", "Notifications reach you here."):
        raise RunStopped(" ".join(problems), hint=f"Check it in {notify_file()} or ${NOTIFY}.")
    click.echo(f"Sent to {count(len(urls), 'URL')}.")
