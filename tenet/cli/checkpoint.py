"""`tenet checkpoint`."""

import shlex
import sys

import click

from tenet.cli.intervene import steer, users_repo
from tenet.cli.run import execute, run_detached
from tenet.engine import looking, slices, store
from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.planning import trying
from tenet.planning.user import Question
from tenet.records.config import Config
from tenet.records.plan import Plan
from tenet.records.settings import read_settings
from tenet.text import one_line
from tenet.views.dialogue import Dialogue


@click.command()
@click.argument("run", required=False)
@click.option("--approve", is_flag=True, help="Go on to the next slice.")
@click.option("--redirect", metavar="TEXT", help="Have this put right first, then stop here again.")
@click.option("--end", is_flag=True, help="Keep what has landed, and cancel the rest.")
@click.option("--detach", is_flag=True, help="Let the run go on in the background.")
def checkpoint(run: str | None, approve: bool, redirect: str | None, end: bool, detach: bool) -> None:
    """Try the slice that RUN has built, in a worktree made for that. Then approve, redirect or end."""
    if approve + (redirect is not None) + end > 1:
        raise click.UsageError("Give one of --approve, --redirect and --end.")
    repo, screen = users_repo(), Dialogue()
    name, tip = store.find_run(looking.runs(repo), run)
    if (number := looking.status(repo, name).checkpoint) is None:
        raise TenetError(f"The run `{name}` is not at a checkpoint.", hint=f"See `tenet status {name}`.")
    plan = store.read_stored_plan(repo, store.require_run(repo, name, tip))
    config = plan.harness.over(read_settings(repo.root).config)
    choice: trying.Choice | None = "approved" if approve else "ended" if end else None
    if redirect is not None:
        choice = "redirected"
    if choice is None:
        _present(repo, config, name, tip, plan, number, screen)
        choice, redirect = _ask(screen, number) if screen.interactive else (None, "")
    if choice is None:
        click.echo(
            f"\nThe run waits. Decide with `tenet checkpoint {name} --approve`, `--redirect TEXT` or `--end`."
        )
        return
    if choice == "redirected":
        text = (
            redirect
            and redirect.strip()
            and f"After trying slice {number}, the user wants this before the next: {redirect}"
        )
        click.get_current_context().invoke(steer, text=(text,), run=name)
    trying.decide(repo, config, name, number, repo.objects.code(tip), choice)
    screen.say(choice, f"Slice {number} of {name}.")
    for path in trying.clear(repo, config, name):
        screen.say("kept", f"{path} is in use or has changes, which are not part of the run.")
    if choice == "ended":
        click.echo(f"The later jobs are cancelled. What has landed is on tenet/{name}.")
        return
    sys.exit(run_detached(f"tenet/{name}", False) if detach else execute(f"tenet/{name}"))


def _present(
    repo: Repo, config: Config, name: str, tip: str, plan: Plan, number: int, screen: Dialogue
) -> None:
    with screen.working("Preparing a copy to try"):
        path, problem = trying.lay_out(repo, config, name, tip)
    numbers = slices.numbers(plan.jobs)
    built = [job for job in plan.jobs.values() if job.state == "done" and numbers[job.id] in (0, number)]
    screen.show([f"Slice {number} of {name} is built:", *(f"  {job.id}: {job.name}" for job in built)])
    landed = {job.id for job in plan.jobs.values() if job.state == "done"}
    if due := [s for s in plan.scenarios.values() if landed.issuperset(s.jobs) and (s.title or s.body)]:
        screen.show(["Things to try:", *(f"  {one_line(s.title or s.body)}" for s in due)])
    start = [f"  export PORT=8000; {config.serve}", "  Then open http://localhost:8000"] * bool(config.serve)
    screen.show(["Try it in another terminal:", f"  cd {shlex.quote(str(path))}", *start])
    if problem:
        screen.say("warning", problem)


def _ask(screen: Dialogue, number: int) -> tuple[trying.Choice | None, str]:
    """There is no default, since silence never approves."""
    question = Question(
        id="",
        label=f"Checkpoint · slice {number}",
        text="How should the run go on?",
        how="`approve`, `redirect: WHAT TO CHANGE`, `end` to cancel the later slices, or `later`.",
    )
    while True:
        try:
            typed = screen.ask(question).strip()
        except (KeyboardInterrupt, EOFError):
            return None, ""
        if typed.lower() in ("approve", "end", "later"):
            return (
                "approved" if typed.lower() == "approve" else "ended" if typed.lower() == "end" else None,
                "",
            )
        if typed.lower().startswith("redirect") and (text := typed[len("redirect") :].lstrip(": ")):
            return "redirected", text
