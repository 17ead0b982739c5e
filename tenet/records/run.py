"""A run's own records: `status.md` and the journal."""

from typing import Literal

from tenet.records.document import Record, Value
from tenet.records.spend import Spend
from tenet.records.verdict import Opinion

RUNS = ".tenet/runs"
PLAN_FILES = ("spec.md", "harness.md", "interview.md", "scenarios", "visuals")
# In a run's folder, this collapses its records in a pull request's diff. The spec stays open.
ATTRIBUTES = {
    ".gitattributes": b"* linguist-generated gitlab-generated\n"
    b"/spec.md -linguist-generated -gitlab-generated\n"
}


def run_folder(run: str) -> str:
    return f"{RUNS}/{run}"


def run_ref(run: str) -> str:
    return f"refs/heads/tenet/{run}"


def job_ref(run: str, job: str) -> str:
    return f"refs/heads/tenet-job/{run}/{job}"


class FinalReview(Value, frozen=True, kw_only=True):
    key: str
    at: str
    opinion: Opinion
    added: tuple[str, ...] = ()


class Decision(Value, frozen=True, kw_only=True):
    """What the user said at the end of a slice."""

    slice: int
    choice: Literal["approved", "redirected", "ended"]
    code: str  # The tree that they decided on.
    at: str


class RunRecord(Record, frozen=True, kw_only=True):
    """The frontmatter of `status.md`. Its body is a table of the jobs."""

    base: str
    base_branch: str = ""
    folder: str = ""  # The plan's, in the checkout.
    started: str
    spend: dict[str, Spend] = {}  # On calls that are about no single job.
    final_reviews: tuple[FinalReview, ...] = ()
    checkpoints: tuple[Decision, ...] = ()
    drift_read: tuple[str, ...] = ()  # Jobs whose remarks on the project notes have been dealt with.


class JournalEntry(Record, frozen=True, kw_only=True):
    """What became of a job. For one that landed, the body is its author's notes."""

    job: str
    outcome: str
    at: str = ""
    files: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()
    drift: tuple[str, ...] = ()
