"""The notes in `.tenet/project/`: a run adds them if new, and proposes updates where they drifted."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from tenet.agents.calls import NoAnswer
from tenet.agents.scope import Cancelled, Scope
from tenet.engine import store
from tenet.engine.branch import Update
from tenet.engine.run import Run
from tenet.engine.site import Question
from tenet.git.repo import Repo
from tenet.records import document
from tenet.records.plan import Plan
from tenet.records.run import JournalEntry, run_folder
from tenet.text import one_line, plain, shorten

FOLDER = ".tenet/project"


class Note(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    text: str


class Revision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    notes: tuple[Note, ...] = ()


def committed(repo: Repo, commit: str) -> dict[str, str]:
    """By file name."""
    files = repo.objects.files(repo.objects.commit(commit).tree, FOLDER)
    paths = (path for path in files if path == f"{FOLDER}/{PurePosixPath(path).stem}.md")
    return {PurePosixPath(path).name: files[path].decode("utf-8-sig", "replace") for path in paths}


def excerpts(repo: Repo, commit: str, budget: int) -> dict[str, str]:
    found = committed(repo, commit)
    return {name: shorten(text.strip(), budget // len(found)) for name, text in found.items()}


def _files(run: Run, notes: Mapping[str, str]) -> dict[str, bytes]:
    redact = run.ledgers.redactor.text
    return {f"{FOLDER}/{name}": f"{redact(plain(text)).strip()}\n".encode() for name, text in notes.items()}


def first(run: Run, plan: Plan | None) -> Update | None:
    """The plan's notes, for a project that has none."""
    if not (plan and plan.notes) or committed(run.repo, run.branch.tip):
        return None
    notes = {
        name: document.decode(data, f"{plan.folder}/project/{name}") for name, data in plan.notes.items()
    }
    return Update("Add notes on the project", shared=_files(run, notes))


def _drift(run: Run) -> dict[str, tuple[str, ...]]:
    found = {}
    for job in sorted(run.branch.jobs.keys() - set(run.branch.record.drift_read)):
        path = f"{run_folder(run.name)}/journal/{job}.md"
        if (entry := store.read_record(run.repo, JournalEntry, run.branch.tip, path)) and entry.drift:
            found[job] = entry.drift
    return found


def propose_updates(run: Run, scope: Scope) -> None:
    """In a commit of its own, which the user can drop. Without an answer, the next `tenet run` asks again."""
    if not (notes := committed(run.repo, run.branch.tip)) or not (drift := _drift(run)):
        return

    def read(answer: str) -> dict[str, str]:
        try:
            revised = msgspec.json.decode(answer, type=Revision).notes
        except msgspec.DecodeError as error:
            raise ValueError(str(error)) from None
        for note in revised:
            if note.name not in notes or not note.text.strip():
                raise ValueError(f"`{note.name}` is empty, or is not one of {', '.join(notes)}")
        return {note.name: note.text for note in revised}

    def build() -> Update:
        record = run.branch.record
        run.branch.record = replace(record, drift_read=(*record.drift_read, *drift))
        return Update("Update the notes on the project", shared=_files(run, revised))

    errand = run.errand(scope)
    errand = dataclasses.replace(errand, env={**errand.env, "TENET_PHASE": "drift"})
    prompt = run.panel.prompts.render("prompts/planning/drift.md", project_notes=notes, drift=drift)
    try:
        with contextlib.suppress(Cancelled):
            revised = run.site.ask(Question("planner", prompt, run.branch.tip, Revision, read), errand)
            run.branch.commit(build, scope)
            run.report("", "planner", f"Project notes updated: {', '.join(revised) or 'none needed it'}.")
    except NoAnswer as error:
        run.report("", "warning", f"The project notes were not updated. {one_line(str(error), 400)}")
