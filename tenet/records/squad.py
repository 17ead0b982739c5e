"""A squad's `CLAUDE.md`: its settings in the frontmatter, and its persona and rules below."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.globs import matches, named_paths
from tenet.records import document
from tenet.records.config import Config
from tenet.records.document import Names, Record
from tenet.records.job import Job, Kind, require_id
from tenet.records.permissions import Permissions
from tenet.text import one_line, uncommented

SQUADS = ".tenet/squads"
MAX_CHARACTERS = 40_000

# A list that may also be typed as `a b, c d`.
Phrases = Annotated[tuple[str, ...], Meta(extra={"split": re.compile(r"[^,;\s][^,;\n]*").findall})]


class Squad(Record, frozen=True, kw_only=True):
    name: str = ""  # Its folder's.
    scope: str = ""
    keywords: Phrases = ()
    paths: Names = ()
    kind: Kind = "feature"  # Of the jobs that `tenet ask` gives it.
    agent: str = ""
    model: str = ""
    mcp: Names = ()
    permissions: Permissions = Permissions()

    @property
    def folder(self) -> str:
        return f"{SQUADS}/{self.name}"

    @property
    def about(self) -> str:
        """Its scope or, failing that, the first paragraph of its text."""
        paragraphs = re.sub(r"(?m)^#.*", "", self.body).strip().split("\n\n")
        return one_line(self.scope or paragraphs[0], 300)

    def staffed(self, job: Job) -> Job:
        """The job with this squad's agent, model and servers. A job's own choice wins."""
        model = job.model or (self.model if job.agent in ("", self.agent) else "")
        mcp = tuple(dict.fromkeys([*self.mcp, *job.mcp]))
        return replace(job, agent=job.agent or self.agent, model=model, mcp=mcp)

    def claim(self, path: str) -> int:
        """How closely it owns a path: `src/billing` beats `src`. 0 if not at all."""
        if not matches(path, self.paths):
            return 0
        return 1 + max(len(re.sub(r"[*?/]", "", p)) for p in self.paths if matches(path, [p]))


def charters(root: Path) -> list[Path]:
    """Each squad's CLAUDE.md, in whatever letter case it was saved."""
    return sorted(path for path in (root / SQUADS).glob("*/*") if path.name.lower() == "claude.md")


def parse_squads(files: Mapping[str, bytes], config: Config) -> dict[str, Squad]:
    squads: dict[str, Squad] = {}
    for source, data in sorted(files.items()):
        path = PurePosixPath(source)
        if str(path.parent.parent) != SQUADS or path.name.lower() != "claude.md":
            continue
        if document.is_editor_litter(name := path.parent.name):
            continue
        if twin := lookup(squads, require_id(name, source)):
            raise TenetError(f"{source}: there already is a squad `{twin.name}`.", hint="Rename one of them.")
        squads[name] = replace(_parse(data, source, config), name=name)
    return squads


def _parse(data: bytes, source: str, config: Config) -> Squad:
    squad = document.parse(Squad, data, source)
    config.require_agent(squad.agent, source)
    config.require_servers(squad.mcp, source)
    squad.permissions.check(source)
    if len(squad.body) > MAX_CHARACTERS:
        raise TenetError(
            f"{source} is over {MAX_CHARACTERS:,} characters long.",
            hint="Move procedures to its skills, and facts to .tenet/knowledge/.",
        )
    if re.match(r"(?i)\s*(scope|paths|keywords|model|permissions):[^\n]*\n", squad.body) and not squad.scope:
        raise TenetError(
            f"{source}: its settings are not in frontmatter.",
            hint="Put them between two lines holding only `---`, at the top of the file.",
        )
    return replace(squad, body=re.sub(r"\n{3,}", "\n\n", uncommented(squad.body)).strip())


def _fold(name: str) -> str:
    return re.sub(r"[\s_]+", "-", unicodedata.normalize("NFC", name).strip().casefold())


def lookup(squads: Mapping[str, Squad], typed: str) -> Squad | None:
    return squads.get(typed) or next((s for name, s in squads.items() if _fold(name) == _fold(typed)), None)


def require(squads: Mapping[str, Squad], typed: str, source: str = "") -> Squad:
    if squad := lookup(squads, typed):
        return squad
    problem = f"{source}: there is no squad `{typed}`." if source else f"There is no squad `{typed}`."
    known = f"{suggest(typed, squads)} " if squads else ""
    raise TenetError(problem, hint=f"{known}`tenet squad add NAME` makes one.")


def owners(squads: Mapping[str, Squad], paths: Iterable[str]) -> list[Squad]:
    """The one with most of these paths comes first. Each path counts for its closest owner alone."""
    votes: Counter[str] = Counter()
    for path in paths if squads else ():
        claims = {name: squad.claim(path.removeprefix("./")) for name, squad in squads.items()}
        if claims[closest := max(claims, key=claims.__getitem__)]:
            votes[closest] += 1
    return [squads[name] for name, _ in votes.most_common()]


def assigned(squads: Mapping[str, Squad], job: Job) -> Job:
    """With the squad that it names, or else the owner of its `files`, or of the paths in its text."""
    if not squads or job.state != "waiting" or job.origin == "merge":
        return job
    found = [lookup(squads, job.squad)] if job.squad else owners(squads, job.files or named_paths(job.text))
    return replace(job, squad=found[0].name) if found and found[0] else job


def work_of(squads: Mapping[str, Squad], jobs: Iterable[Job]) -> Iterator[tuple[Job, Squad]]:
    """The waiting jobs that have a squad. In a project with none, a job's `squad` is a label for steers."""
    for job in (assigned(squads, job) for job in jobs if squads and job.state == "waiting"):
        if job.squad:
            yield job, require(squads, job.squad, f"jobs/{job.id}.md")
