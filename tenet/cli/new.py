"""`tenet new`."""

import shlex
import sys
from pathlib import Path
from typing import get_args

import click
import msgspec

from tenet.agents.supervisor import keepers
from tenet.cli.intervene import users_repo
from tenet.engine import store
from tenet.errors import RunStopped, TenetError
from tenet.files import ignored_folder
from tenet.git.repo import Repo
from tenet.planning import draft as drafts
from tenet.planning.draft import DRAFTS, MAX_BRIEF, Depth, Draft, Progress
from tenet.planning.user import Question, User, Waiting
from tenet.records import document
from tenet.records.redact import Redactor
from tenet.records.settings import read_settings
from tenet.text import one_line, plain
from tenet.views.dialogue import Dialogue, question_lines


@click.command()
@click.argument("goal", nargs=-1)
@click.option(
    "--from", "source", type=click.Path(path_type=Path), metavar="FILE", help="Start from this brief."
)
@click.option("--depth", type=click.Choice(get_args(Depth), case_sensitive=False), help="Default: standard.")
@click.option("--name", metavar="RUN", help="Of the draft and its run. Default: words from the goal.")
@click.option("--yes", "-y", is_flag=True, help="Take every recommendation as an assumption, and approve.")
@click.option("--run", "start", is_flag=True, help="Run the plan once it is approved, without asking.")
@click.option("--no-mockups", is_flag=True, help="Draw none, even for a user interface.")
@click.option(
    "--answer", nargs=2, metavar="ID TEXT", help="Answer the open question. A TEXT of - is read from stdin."
)
@click.option("--json", "as_json", is_flag=True, help="Print the open question, or the result, as JSON.")
def new(
    goal: tuple[str, ...],
    source: Path | None,
    depth: Depth | None,
    name: str | None,
    yes: bool,
    start: bool,
    no_mockups: bool,
    answer: tuple[str, str] | None,
    as_json: bool,
) -> None:
    """Turn GOAL into an approved plan. After any stop, the same command, or `tenet new` alone, goes on."""
    if as_json and start:
        raise click.UsageError("--json prints one object, so it cannot go with --run.")
    keepers.start()
    from tenet.gate.credentials import make_redactor
    from tenet.planning import phases, readiness, studio

    repo = users_repo()
    repo.require_version()
    settings = read_settings(repo.root)
    repo.head()
    redactor = make_redactor(repo, settings.config.copy)
    folder, fresh = _find(repo, redactor, " ".join(goal), source, name)
    if answer and answer[1] == "-":
        answer = answer[0], document.decode(sys.stdin.buffer.read(document.MAX_BYTES), "The answer")
    screen = Dialogue(quiet=as_json)
    with drafts.locked(folder):
        earlier = drafts.read_progress(folder)
        draft = Draft(folder, earlier or fresh, redactor)
        draft.save(depth=depth or draft.progress.depth, mockups=draft.progress.mockups and not no_mockups)
        screen.say("resuming" if earlier else "planning", f"{one_line(draft.progress.goal)} ({draft.shown})")
        if not earlier and any(not path.startswith(".tenet/") for path in repo.uncommitted()):
            screen.say("warning", "Planning, like the run, sees your last commit and not your edits since.")
        try:
            with studio.opened(repo, settings, User(screen, draft, yes, answer)) as opened:
                plan = phases.plan(opened)
        except Waiting as waiting:
            _report(draft, waiting.question, [], screen, as_json)
            sys.exit(1)
        except (KeyboardInterrupt, EOFError):
            click.echo(err=True)
            raise RunStopped(
                "Stopped. Every answer is saved.", hint=f"`tenet new --name {draft.name}` goes on."
            ) from None
    missing = readiness.lacks(plan, settings, repo.root)
    _report(draft, None, missing, screen, as_json)
    if missing and start:
        raise RunStopped(
            "The run was not started.", hint="Supply what is missing, then give the same command."
        )
    if start or (
        screen.interactive and not yes and not missing and click.confirm("Run it now?", default=True)
    ):
        from tenet.cli.run import execute

        sys.exit(execute(str(draft.shown)))


def _find(
    repo: Repo, redactor: Redactor, goal: str, source: Path | None, name: str | None
) -> tuple[Path, Progress]:
    """The draft's folder, and its progress if it is new."""
    brief = document.decode(document.read_bytes(source), str(source)).strip() if source else ""
    if source and not brief:
        raise TenetError(f"{source} is empty.", hint="Describe what to build in it, or give a goal instead.")
    if max(len(goal), len(brief)) > MAX_BRIEF:
        raise TenetError(f"The goal or brief is over {MAX_BRIEF:,} characters long.", hint="Shorten it.")
    goal, brief = (redactor.instructions.text(plain(text)) for text in (goal, brief))
    prose = brief.split("\n---", 1)[-1].strip() or brief if brief.startswith("---") else brief
    goal = " ".join(goal.split()) or one_line(prose.lstrip("# ").partition("\n")[0] or prose)
    name = drafts.choose_name(repo.root, goal, brief, name, store.branches(repo, "tenet"))
    return ignored_folder(repo.root / DRAFTS) / name, Progress(goal=goal, brief=brief)


def _report(
    draft: Draft, question: Question | None, missing: list[str], screen: Dialogue, as_json: bool
) -> None:
    resume, cost = f"tenet new --name {draft.name}", draft.progress.spend.cost
    step = (
        f"{resume} --answer {question.id} TEXT" if question else f"tenet run {shlex.quote(str(draft.shown))}"
    )
    if as_json:
        facts = {
            "name": draft.name,
            "folder": str(draft.shown),
            "state": "waiting" if question else "approved",
        }
        click.echo(
            msgspec.json.encode(
                {**facts, "question": question, "missing": missing, "cost": cost, "next": step}
            )
        )
    elif question and screen.interactive:
        click.echo(f"Nothing is approved. `{resume}` goes on from here.")
    elif question:
        click.echo("\n".join(question_lines(question)))
        click.echo(f"\nThere is no terminal to ask in. Answer with `{step}`, or take all advice with --yes.")
    else:
        for lack in missing:
            screen.say("missing", lack)
        click.echo(f"\nThe plan is in {draft.shown}.{f' Cost of planning: {cost}.' * bool(cost)}")
        click.echo(f"{'Once nothing is missing, run' if missing else 'Run'} it with `{step}`.")
