"""What an author learnt and decided, from its outbox to the notes that land with its job."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from tenet.gate.evidence.paths import is_test_path
from tenet.memory.sources import KNOWLEDGE
from tenet.records import document
from tenet.records.job import Job
from tenet.records.note import Lesson, Note, Verified
from tenet.records.redact import Redactor
from tenet.records.review import Outbox
from tenet.records.run import JournalEntry

MAX_LESSONS = 20  # For one job.
MAX_FILES = 10
# An author that writes no frontmatter says it like this.
_LABELLED = re.compile(r"(?im)^[-* \t]*(?:lesson(?: learn(?:ed|t))?|(decision))\**:\** *(\S.*)")


def gathered(earlier: Sequence[Lesson], outbox: Outbox) -> tuple[Lesson, ...]:
    """Those of earlier attempts are kept, since an author need not repeat itself."""
    given = [*outbox.lessons, *(replace(lesson, kind="decision") for lesson in outbox.decisions)]
    labelled = _LABELLED.findall(outbox.body)
    given += [Lesson(text=text, kind="decision" if decided else "lesson") for decided, text in labelled]
    by_text = {lesson.text: lesson for lesson in (*earlier, *map(Lesson.tidied, given)) if lesson.text}
    return tuple(by_text.values())[-MAX_LESSONS:]


def as_notes(
    run: str, job: Job, lessons: Sequence[Lesson], entry: JournalEntry, redactor: Redactor, *, tested: bool
) -> dict[str, bytes]:
    """By path. `tested` says that the project has a test command, which the job has then passed."""
    files = {}
    for lesson in lessons:
        # Critics never see an author's claims, so passing the gate does not make one true.
        verified: Verified = "observed" if lesson.evidence else "unverified"
        test = lesson.test.partition("::")[0].removeprefix("./")
        if tested and test in entry.files and is_test_path(test):
            verified = "tested"
        note = Note(
            kind=lesson.kind,
            source=f"job {job.id} of run {run}",
            at=entry.at,
            verified=verified,
            evidence=" ".join(
                filter(None, [lesson.evidence, f"See {lesson.test}." * (verified == "tested")])
            ),
            supersedes=lesson.supersedes,
            job=job.id,
            topic=job.name,
            files=entry.files[:MAX_FILES],
            body=lesson.text,
        )
        note = redactor.record(note)
        files[f"{KNOWLEDGE}/{run}/{note.file_name}"] = document.render(note)
    return files
