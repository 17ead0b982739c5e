"""`tenet check`."""

import sys
from pathlib import Path

import click
import msgspec

from tenet.engine import graph
from tenet.planning import picture
from tenet.planning.review import Review
from tenet.records.config import CONFIG_PATH
from tenet.records.plan import read_plan, run_name
from tenet.records.settings import read_settings
from tenet.records.squad import require
from tenet.text import count, plain


@click.command()
@click.argument("plan", type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Exit 1 if there is a warning.")
@click.option("--ready", is_flag=True, help="Also look for missing tools, keys, agents and start commands.")
@click.option("--mermaid", is_flag=True, help="Print only the graph, as Mermaid.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def check(plan: Path, strict: bool, ready: bool, mermaid: bool, as_json: bool) -> None:
    """Validate the plan folder PLAN, and show how its jobs, requirements and scenarios fit together."""
    name, found = run_name(plan), read_plan(plan)
    graph.validate(found)
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / CONFIG_PATH).is_file()), None)
    settings = read_settings(root or here) if root or ready else None
    for job in found.jobs.values() if settings and settings.squads else ():
        if job.squad and settings:
            require(settings.squads, job.squad, f"{plan}/jobs/{job.id}.md")
    review = Review(found, settings.config if settings else None)
    warnings, missing = [*review.gaps(), *review.overlaps()], list[str]()
    if ready and settings:
        from tenet.planning.readiness import lacks

        missing = lacks(found, settings, root or here)
    if as_json:
        requirements = {
            r: {"jobs": jobs, "verified_by": review.proof(r)} for r, jobs in review.builders.items()
        }
        facts = {
            "waves": review.waves,
            "longest_chain": graph.longest_chain(found.jobs),
            "requirements": requirements,
        }
        click.echo(msgspec.json.encode({"plan": name, **facts, "warnings": warnings, "missing": missing}))
    elif mermaid:
        click.echo(picture.mermaid(review))
    else:
        size = f"{count(len(found.jobs), 'job')}, {count(len(found.scenarios), 'scenario')}"
        blocks = [
            [f"The plan `{name}` is valid: {size}."],
            picture.job_lines(review),
            picture.requirement_lines(review),
        ]
        for label, colour, items in ("Warning", "yellow", warnings), ("Missing", "red", missing):
            lines = [f"{click.style(f'{label}:', fg=colour)} {plain(item)}" for item in items]
            blocks.append(picture.bounded(lines, label.lower()))
        click.echo("\n\n".join(filter(None, map("\n".join, blocks))))
    sys.exit(bool(missing or (strict and warnings)))
