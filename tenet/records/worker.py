"""A worker: a script with no model, declared in `.tenet/workers/NAME.md` or `NAME/WORKER.md`."""

import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.records import document
from tenet.records.document import Names, Record
from tenet.records.job import require_id
from tenet.text import one_line

FOLDER = ".tenet/workers"
EVENTS = (
    "job-landed",
    "run-finished",
    "run-stopped",
    "session-start",
    "user-prompt-submit",
    "post-tool-use",
    "stop",
)
_NICKNAMES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
}
# What every cron reads alike. A step after a single number, `L` and `#` are not among it.
_VALUE = r"(\d+|[a-z]{3})"
_RANGE = rf"((\*|{_VALUE}-{_VALUE})(/\d+)?|{_VALUE})"
_SCHEDULE = rf"{_RANGE}(,{_RANGE})*( {_RANGE}(,{_RANGE})*){{4}}"


class Worker(Record, frozen=True, kw_only=True):
    name: str = ""  # Always the file's.
    description: str = ""
    run: str
    on: Names = ()
    schedule: str = ""
    minutes: Annotated[float, Meta(gt=0, le=1440)] = 10
    uses: Names = ()  # Files that say what it does, beside the scripts that `run` names.
    squad: str = ""

    @property
    def when(self) -> str:
        parts = [*(f"on {event}" for event in self.on), *filter(None, [self.schedule])]
        return ", ".join(parts) or "by hand"


def declarations(root: Path) -> dict[str, Path]:
    """By name."""
    found: dict[str, Path] = {}
    for path in sorted([*root.glob(f"{FOLDER}/*"), *root.glob(f"{FOLDER}/*/*")]):
        own_folder = path.parent != root / FOLDER
        name = path.parent.name if own_folder else path.stem
        declares = path.name.lower() == "worker.md" if own_folder else path.suffix.lower() == ".md"
        if declares and name.lower() != "readme" and not document.is_editor_litter(name):
            if name in found:
                raise TenetError(f"{FOLDER} has two workers called `{name}`.", hint="Rename one of them.")
            found[name] = path
    return found


def find(root: Path, typed: str) -> tuple[str, Path]:
    known = declarations(root)
    if not (names := [name for name in known if name.casefold() == typed.casefold()]):
        hint = suggest(typed, known) if known else "Make one with `tenet worker new NAME COMMAND`."
        raise TenetError(f"There is no worker `{one_line(typed)}`.", hint=hint)
    name = typed if typed in known else names[0]
    return name, known[name]


def read(root: Path, typed: str) -> Worker:
    name, path = find(root, typed)
    worker = parse(name, document.read_bytes(path), source := path.relative_to(root).as_posix())
    squads = [folder.name.casefold() for folder in root.glob(".tenet/squads/*/")]
    if worker.squad and worker.squad.casefold() not in squads:
        raise TenetError(f"{source}: there is no squad `{worker.squad}`.", hint=suggest(worker.squad, squads))
    return worker


def parse(name: str, data: bytes, source: str) -> Worker:
    try:
        worker = document.parse(Worker, data, source)
    except TenetError as error:
        if "required field `run`" not in str(error):
            raise
        worker = Worker(run="")
    if not worker.run.strip():
        raise TenetError(f"{source} has no command.", hint="Add `run: COMMAND` to its frontmatter.")
    return replace(
        worker,
        name=require_id(name, source),
        description=one_line(worker.description or worker.body.strip("# ").partition("\n")[0]),
        on=tuple(dict.fromkeys(_event(typed, source) for typed in worker.on)),
        schedule=_schedule(worker.schedule, source) if worker.schedule else "",
    )


def _event(typed: str, source: str) -> str:
    """`SessionStart`, as an agent's settings spell it, is `session-start`."""
    for event in EVENTS:
        if event.replace("-", "") == re.sub(r"[-_.]", "", typed.lower()):
            return event
    raise TenetError(f"{source}: there is no event `{typed}`.", hint=f"Use one of: {', '.join(EVENTS)}.")


def _schedule(typed: str, source: str) -> str:
    from datetime import datetime

    from cronsim import CronSim, CronSimError

    fields = " ".join(typed.lower().split())
    fields = _NICKNAMES.get(fields.removeprefix("@"), fields)
    problem = "is not a cron schedule"
    try:
        if len(fields) <= 400 and re.fullmatch(_SCHEDULE, fields, re.ASCII):
            CronSim(fields, datetime.now())
            return fields
    except CronSimError as error:
        problem = f"has a {str(error).lower()}"
    raise TenetError(
        f"{source}: `{one_line(typed)}` {problem}.",
        hint=f'Give minute, hour, day, month and weekday, as in "30 2 * * mon", or {", ".join(_NICKNAMES)}.',
    )
