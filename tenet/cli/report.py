"""`tenet report`."""

from pathlib import Path

import click

from tenet.delivery import dossier
from tenet.files import ignored_folder
from tenet.gate.credentials import make_redactor
from tenet.git.repo import Repo
from tenet.records.settings import config_of
from tenet.views.report import render


@click.command()
@click.argument("run", required=False)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: under .tenet/local/.")
@click.option("--open", "show", is_flag=True, help="Open it in a browser.")
def report(run: str | None, out: Path | None, show: bool) -> None:
    """Write RUN's report: one HTML file with what was built, what it cost and what was not verified."""
    repo = Repo(Path.cwd())
    found = dossier.read(repo, run)
    page = render(repo, found, make_redactor(repo, config_of(repo.root).copy))
    out = out or ignored_folder(repo.root / ".tenet/local") / "reports" / f"{found.stored.name}.html"
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")
    click.echo(out.absolute())
    if show:
        click.launch(out.resolve().as_uri())
