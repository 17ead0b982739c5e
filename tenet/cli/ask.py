"""`tenet ask`."""

import sys

import click
import msgspec

from tenet.cli.authorize import started_by_agent
from tenet.cli.intervene import users_repo
from tenet.engine import store
from tenet.errors import RunStopped, TenetError
from tenet.gate.credentials import make_redactor
from tenet.git.repo import Repo
from tenet.memory import workers
from tenet.planning.matching import NAMED, Route
from tenet.planning.orchestrator import Orchestrator
from tenet.records.run import JournalEntry, run_folder
from tenet.records.settings import read_settings
from tenet.text import count, one_line, plain
from tenet.tty import has_terminal

MAX_CHARACTERS = 20_000


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--dry-run", "-n", is_flag=True, help="Only say who would handle it, and why.")
@click.option("--json", "as_json", is_flag=True, help="Print that decision as JSON, and start nothing.")
@click.option("--router", is_flag=True, help="Ask the router even if the match looks clear.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before starting jobs or a worker.")
@click.pass_context
def ask(
    ctx: click.Context, text: tuple[str, ...], dry_run: bool, as_json: bool, router: bool, yes: bool
) -> None:
    """Hand TEXT to a squad, a worker or a planned run. Start it with @SQUAD to choose the squad yourself."""
    repo, request = users_repo(), plain(" ".join(text)).strip()
    if not request or len(request) > MAX_CHARACTERS:
        raise TenetError(
            f"A request has from 1 to {MAX_CHARACTERS:,} characters.",
            hint="Say what you want. For a long brief, use `tenet new --from FILE`.",
        )
    settings = read_settings(repo.root)
    request = make_redactor(repo, settings.config.copy).instructions.text(request)
    orchestrator = Orchestrator(repo, settings, request, lambda said: click.echo(plain(said), err=True))
    name, begun = orchestrator.run_name()
    if begun and not (dry_run or as_json):
        click.echo(f"This was asked before, so the run {name} goes on.\n")
        sys.exit(_run(repo, name, f"tenet/{name}"))
    route = (clear := None if router else orchestrator.clear_match()) or orchestrator.ask_router()
    if as_json:
        click.echo(msgspec.json.encode({**msgspec.structs.asdict(route), "model": not clear}))
        return
    click.echo(f"{click.style('Route:', bold=True)} {_destination(route)}")
    how = "No model was asked." if clear else f"The router chose this. Cost: {orchestrator.spend.cost}."
    click.echo(f"{click.style('Why:', bold=True)} {one_line(route.why, 400)} {how}")
    for share in route.jobs if route.jobs[1:] else ():
        after = f" (after {', '.join(share.needs)})" * bool(share.needs)
        click.echo(f"  {one_line(f'{share.id} [{share.squad}]: {share.title}{after}')}")
    if dry_run:
        return
    guessed = route.route in ("jobs", "worker") and not (clear and clear.why == NAMED)
    if guessed and not yes and has_terminal() and not click.confirm("Go ahead?", True):
        raise RunStopped("Nothing was started.", hint="Start the request with @SQUAD, or add --router.")
    click.echo()
    if route.route == "question":
        click.echo(orchestrator.answer(route.name))
    elif route.route == "worker":
        result = workers.run(repo, route.name, attended=bool(clear) and not started_by_agent(str(repo.root)))
        click.echo(plain(result.summary))
        sys.exit(not result.ok)
    elif route.route == "jobs":
        sys.exit(_run(repo, name, str(orchestrator.write_plan(name, route.jobs))))
    else:
        from tenet.cli.new import new

        ctx.invoke(new, goal=(request,))


def _destination(route: Route) -> str:
    if route.route == "jobs":
        squads = list(dict.fromkeys(one_line(share.squad) for share in route.jobs))
        return (
            f"{count(len(route.jobs), 'job')} for the {' and '.join(squads)} squad{'s' * bool(squads[1:])}."
        )
    return {
        "question": f"a question for the {route.name} squad.",
        "worker": f"the worker {route.name}.",
        "plan": "a planned run, which starts with an interview.",
    }[route.route]


def _run(repo: Repo, name: str, plan_or_run: str) -> int:
    """Ends with what each author said of its work."""
    from tenet.cli.run import execute

    code = execute(plan_or_run, brief=True)
    tip = store.branches(repo, "tenet").get(name)
    stored = store.read_run(repo, name, tip) if tip else None
    for job in stored.jobs.values() if stored and tip else ():
        if entry := store.read_record(
            repo, JournalEntry, tip or "", f"{run_folder(name)}/journal/{job.id}.md"
        ):
            click.echo(f"\n{click.style(job.squad or job.id, bold=True)}: {job.name}")
            lines = [f"Changed {one_line(', '.join(entry.files), 400)}.", *plain(entry.body).splitlines()]
            click.echo("\n".join(f"  {line}" for line in lines))
    if not code:
        click.echo(f"\nTake it with `tenet land {name}`, or `tenet pr {name}` for a review.")
    return code
