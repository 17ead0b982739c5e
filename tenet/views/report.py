"""`tenet report`: one HTML file that needs nothing else."""

import base64
import hashlib
import re
import time
from collections.abc import Mapping

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from tenet.delivery.dossier import Dossier
from tenet.engine.logs import Logs
from tenet.git.repo import Repo
from tenet.places import shipped
from tenet.records.config import ROLES
from tenet.records.redact import Redactor
from tenet.records.spend import Spend, total
from tenet.text import count, duration, one_line, plain
from tenet.views import charts, exhibits

# No HTML, links or images: a task's text can neither act nor load anything.
_MARKDOWN = MarkdownIt("zero").enable(["list", "emphasis", "backticks", "fence", "code", "table", "escape"])


def _prose(text: object) -> Markup:
    """Text as it was written, but for `code`."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(plain(str(text))))))


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("templates/report")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters.update(
        prose=_prose,
        markdown=lambda text: Markup(_MARKDOWN.render(plain(text))),
        counted=count,
        duration=duration,
        one_line=one_line,
        number="{:,}".format,
        moment=lambda stamp: stamp[:16].replace("T", " ") + " UTC",
    )
    return environment


def _by_role(dossier: Dossier) -> Mapping[str, Spend]:
    roles: dict[str, Spend] = {}
    for spends in (*(row.spend for row in dossier.status.jobs), dossier.stored.record.spend):
        for role, spend in spends.items():
            roles[role] = roles.get(role, Spend()) + spend
    return {role: roles[role] for role in (*ROLES, *roles) if role in roles}


def render(repo: Repo, dossier: Dossier, redactor: Redactor) -> str:
    stories, album, logs = dossier.stories, exhibits.Album(), Logs(repo.root, dossier.stored.name)
    style, script = (shipped(f"templates/report/report.{kind}").read_text("utf-8") for kind in ("css", "js"))
    roles = _by_role(dossier)
    spent = total(roles.values())
    # Bars in dollars would draw an agent that reports no price as free.
    measure = "tokens" if spent.unpriced_tokens or not spent.dollars else "dollars"
    costs = [(row, total(row.spend.values())) for row in dossier.status.jobs if row.spend]
    return (
        _environment()
        .get_template("report.html")
        .render(
            run=dossier,
            status=dossier.status,
            record=dossier.stored.record,
            stories=stories,
            diffs={
                n: exhibits.diff(repo, redactor, s.trees, len(stories)) for n, s in stories.items() if s.trees
            },
            max_named=charts.MAX_NAMED,
            max_files=exhibits.MAX_FILES,
            screenshots={name: album.of(logs.artifacts(name)) for name in stories},
            dag=charts.dag(dossier.stored.jobs),
            timeline=charts.timeline(dossier),
            roles=roles,
            spent=spent,
            measure=measure,
            job_costs=sorted(costs, key=lambda pair: -getattr(pair[1], measure)),
            job_roles=[role for role in roles if any(role in row.spend for row, _ in costs)],
            written=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
            style=Markup(style),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
