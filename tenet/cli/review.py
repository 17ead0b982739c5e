"""`tenet review`."""

import signal
import sys
from pathlib import Path
from typing import get_args

import click
import msgspec

from tenet.agents.supervisor import keepers
from tenet.records.job import Kind


@click.command()
@click.option("--base", metavar="REF", help="What the branch will be merged into. Default: the main branch.")
@click.option("--kind", type=click.Choice(get_args(Kind), case_sensitive=False), default="feature")
@click.option("--no-model", is_flag=True, help="Only what needs no agent: checks, test evidence, scenarios.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def review(base: str | None, kind: Kind, no_model: bool, as_json: bool) -> None:
    """Put this branch's commits through the gate. Exits 0 if they pass, and changes nothing."""
    keepers.start()
    from tenet.engine import standalone
    from tenet.git.repo import Repo
    from tenet.install.detect import detect
    from tenet.views import terminal

    def log(speaker: str, text: str) -> None:
        if sys.stderr.isatty() and text.startswith(("$ ", "waiting")):
            click.echo(f"{speaker}: {terminal.indented(text, 2)}", err=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As when CI cancels a job: tidy up.
    repo = Repo(Path.cwd())
    repo.require_version()
    tip, fork = standalone.find_base(repo, base)
    settings = standalone.settings_for(repo, tip, lambda: detect(repo.root))
    if repo.uncommitted():
        click.echo("Uncommitted changes are not part of this review.", err=True)
    result = standalone.review(repo, settings, fork, kind, models=not no_model, log=log)
    if as_json:
        click.echo(msgspec.json.encode(result))
    else:
        click.echo(f"Review of {result.base[:10]}..{result.head[:10]}, as a {kind}")
        click.echo("\n".join(terminal.opinion_lines(result.opinions)))
        notes = " No model was asked." * no_model + f" Cost: {result.cost}." * bool(result.cost)
        click.echo(f"The gate {terminal.word('passed' if result.passed else 'failed')}.{notes}")
    sys.exit(not result.passed)
