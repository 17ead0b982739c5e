"""What `tenet land` and `tenet pr` share."""

import click

from tenet.delivery import risks
from tenet.delivery.base import catch_up
from tenet.engine import looking, store
from tenet.engine.branch import require_sealed
from tenet.engine.status import RunStatus
from tenet.errors import RunStopped
from tenet.git.repo import Repo
from tenet.records.settings import read_settings
from tenet.text import count, one_line
from tenet.tty import has_terminal

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask whether to go ahead.")
into_option = click.option("--into", metavar="BRANCH", help="Default: the branch that the run was cut from.")
confirm_option = click.option(
    "--confirm", metavar="WORD", help="The word that Tenet showed for the run's deleted files and CI changes."
)


def find(repo: Repo, typed: str | None) -> store.StoredRun:
    name, tip = store.find_run(looking.runs(repo), typed)
    require_sealed(repo, name, tip)
    return store.require_run(repo, name, tip)


def shortfall(status: RunStatus, stored: store.StoredRun) -> str:
    """A job that merges the base is left to `catch_up`, which starts it again."""
    merges = {job.id for job in stored.jobs.values() if job.origin == "merge"}
    if status.paused:
        return "it is paused"
    if left := [
        job.id for job in status.jobs if job.state not in ("done", "cancelled") and job.id not in merges
    ]:
        return f"{count(len(left), 'job')} did not land ({one_line(', '.join(left))})"
    return "its final review did not pass" if status.final_review == "failed" else ""


def require_work(status: RunStatus) -> None:
    if not any(job.state == "done" for job in status.jobs):
        raise RunStopped(f"No job of {status.run} has landed.", hint=f"See `tenet status {status.run}`.")


def consent(question: str, run: str, found: list[risks.Risk], typed: str | None, *, yes: bool) -> None:
    attended, word = has_terminal(), risks.word(run, found)
    if not found:
        if attended and not yes:
            click.confirm(question, default=True, abort=True)
        return
    click.echo("\nThis run:")
    for risk in found:
        click.echo(f"  {click.style(risk.kind.ljust(11), fg='yellow')}  {one_line(risk.path, 4096)}")
    if any(risk.kind == "brings back" for risk in found):
        click.echo("The run began on those commits, and they are no longer on any branch of yours.")
    if typed is None and attended:
        typed = click.prompt(f"{question} Type {word} to agree to the above", default="", show_default=False)
    if (typed or "").strip().lower() != word.lower():
        raise RunStopped(
            "This needs your typed confirmation"
            f"{', and that was not the word for this list' if typed else ''}.",
            hint=f"If you agree to the list above, give the command again with `--confirm {word}`.",
        )


def merge_in(repo: Repo, name: str, ref: str) -> str:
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
