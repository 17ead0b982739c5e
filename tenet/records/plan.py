"""Reading a plan folder."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from tenet.errors import TenetError
from tenet.records import document
from tenet.records.design import Design, parse_design
from tenet.records.job import Job, require_id
from tenet.records.scenario import Scenario, parse_scenario
from tenet.records.spec import Harness, Spec

MAX_JOBS = 20_000


@dataclass(frozen=True)
class Plan:
    spec: Spec
    harness: Harness
    jobs: Mapping[str, Job]
    scenarios: Mapping[str, Scenario]
    files: Mapping[str, bytes]  # All but the jobs, by their path in the run's folder.
    folder: str  # For error messages.
    design: Design | None = None
    notes: Mapping[str, bytes] = field(default_factory=dict)  # About the project, by file name.

    def design_for(self, job: Job) -> Design | None:
        """For the jobs marked `ui`. A plan that marks none means it for all."""
        return self.design if self.design and (job.ui or not any(j.ui for j in self.jobs.values())) else None


def run_name(folder: Path) -> str:
    name = unicodedata.normalize("NFC", folder.resolve().name)
    return require_id(re.sub(r"\s+", "-", name), str(folder))


def read_plan(folder: Path) -> Plan:
    if not folder.is_dir():
        raise TenetError(f"{folder} is not a folder.", hint="A plan is a folder with spec.md and jobs/ID.md.")
    entries = {path.name.lower(): path for path in folder.iterdir()}
    if "spec.md" not in entries:
        raise TenetError(f"{folder} has no spec.md.", hint="Say what is to be built in that file.")
    jobs = _read_jobs(entries.get("jobs", folder / "jobs"))
    notes = _markdown(entries.get("project", folder / "project"))
    return dataclasses.replace(
        assemble(read_files(folder), jobs, str(folder)),
        notes={f"{name}.md": document.read_bytes(path) for name, path in notes},
    )


def read_files(folder: Path) -> dict[str, bytes]:
    """All that a run keeps of a plan folder, but for its jobs."""
    entries = {path.name.lower(): path for path in folder.iterdir()}
    files: dict[str, bytes] = {
        name: document.read_bytes(entries[name])
        for name in ("spec.md", "harness.md", "interview.md")
        if name in entries
    }
    for name, path in _markdown(entries.get("scenarios", folder / "scenarios")):
        files[f"scenarios/{name}.md"] = document.read_bytes(path)
    for path in sorted(entries["visuals"].rglob("*") if "visuals" in entries else ()):
        inside = path.relative_to(entries["visuals"])
        if path.is_file() and not any(part.startswith(".") for part in inside.parts):
            files[f"visuals/{inside.as_posix()}"] = document.read_bytes(path)
    return files


def assemble(files: Mapping[str, bytes], jobs: Mapping[str, Job], folder: str) -> Plan:
    scenarios, match = {}, _matcher(jobs)
    harness = document.parse(Harness, files.get("harness.md", b""), f"{folder}/harness.md")
    for path, data in files.items():
        if path.startswith("scenarios/"):
            scenario = parse_scenario(data, f"{folder}/{path}")
            scenarios[Path(path).stem] = replace(scenario, jobs=match(scenario.jobs))
    return Plan(
        spec=document.parse(Spec, files["spec.md"], f"{folder}/spec.md"),
        harness=replace(harness, bootstrap=match([harness.bootstrap])[0]) if harness.bootstrap else harness,
        jobs=jobs,
        scenarios=scenarios,
        files=files,
        folder=folder,
        design=parse_design(files, folder),
    )


def match_ids(names: Iterable[str], jobs: Collection[str]) -> tuple[str, ...]:
    """Job ids as typed in any letter case, each once. Unknown names stay, to be reported."""
    return _matcher(jobs)(names)


def _matcher(jobs: Collection[str]) -> Callable[[Iterable[str]], tuple[str, ...]]:
    folded = {_fold(job): job for job in jobs}
    return lambda names: tuple(dict.fromkeys(n if n in jobs else folded.get(_fold(n), n) for n in names))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _read_jobs(folder: Path) -> dict[str, Job]:
    found = list(_markdown(folder))
    if not found:
        raise TenetError(f"{folder} holds no jobs.", hint=f"Add one as {folder}/ID.md.")
    if len(found) > MAX_JOBS:
        raise TenetError(f"{folder} holds over {MAX_JOBS:,} jobs.", hint="Split the plan into several runs.")
    jobs = {}
    for name, path in found:
        job = document.read(Job, path)
        if job.id and _fold(job.id) != _fold(name):
            taken = any(_fold(other) == _fold(job.id) for other, _ in found)
            raise TenetError(
                f"{path}: its id `{job.id}` is {'a duplicate' if taken else 'not its file name'}.",
                hint="Remove `id`: a job's id is the name of its file.",
            )
        require_task(job, str(path))
        jobs[name] = replace(job, id=name)
    match = _matcher(jobs)
    return {name: replace(job, needs=match(job.needs)).as_planned() for name, job in jobs.items()}


def require_task(job: Job, path: str) -> None:
    if not job.text:
        raise TenetError(f"{path} is empty.", hint="Say what to build, and how to tell that it works.")
    if job.body.lower().startswith(("needs:", "title:", "kind:", "covers:", "slice:")):
        raise TenetError(
            f"{path}: its settings are not in frontmatter.",
            hint="Put them between two lines holding only `---`, at the top of the file.",
        )


def _markdown(folder: Path) -> Iterator[tuple[str, Path]]:
    """A folder's records by name. Anything else that a person may have meant as one is refused."""
    seen: dict[str, Path] = {}
    for path in sorted(folder.iterdir() if folder.is_dir() else ()):
        if document.is_editor_litter(path.name) or path.name.lower() == "readme.md":
            continue
        if path.suffix.lower() not in (".md", ".markdown"):
            raise TenetError(f"{path} is not a markdown file.", hint="Name it NAME.md, or move it elsewhere.")
        name = require_id(unicodedata.normalize("NFC", path.stem), str(path))
        if (twin := seen.setdefault(_fold(name), path)) is not path:
            raise TenetError(f"{path} has a duplicate id: it is that of {twin} too.", hint="Rename one.")
        yield name, path
