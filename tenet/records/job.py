"""A job: what a person writes in a plan, and what Tenet adds when it lands."""

import re
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from tenet.errors import TenetError
from tenet.records.document import Names, Record
from tenet.records.spend import Spend
from tenet.text import digest, one_line

Kind = Literal["feature", "fix", "refactor", "chore"]
Origin = Literal["plan", "steer", "follow-up", "final-review", "merge"]

_ID = re.compile(r"\w(?:[\w+-]|\.(?=[\w+-]))*(?<!\.lock)")


class Job(Record, frozen=True, kw_only=True):
    id: str = ""
    title: str = ""
    needs: Names = ()
    kind: Kind = "feature"
    covers: Names = ()
    squad: str = ""
    files: Names = ()  # What it expects to change, for `tenet check`.
    ui: bool = False  # It builds part of the plan's chosen design.
    slice: Annotated[int, Meta(ge=0, le=1000)] = 0  # With none, it waits only for its `needs`.
    agent: str = ""  # Its author, in place of the role's.
    model: str = ""
    mcp: Names = ()  # Servers for its author, beside the role's.
    # Tenet's own fields. In a plan folder they count for nothing.
    origin: Origin = "plan"
    planned: str = ""  # The digest of the plan file that it came from.
    state: Literal["waiting", "done", "cancelled"] = "waiting"
    attempts: int = 0
    spend: dict[str, Spend] = {}
    redone: Spend = Spend()  # The part of it that went on look-ahead that did not hold.

    @property
    def name(self) -> str:
        return one_line(self.title) or self.id

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.body}".strip()

    @property
    def key(self) -> str:
        """Changes when the task does."""
        return digest(self.title, self.kind, self.covers, self.squad, self.body)

    def as_planned(self) -> "Job":
        planned = digest(
            self.key, self.needs, self.files, self.ui, self.slice, self.agent, self.model, self.mcp
        )
        return replace(
            self, origin="plan", planned=planned, state="waiting", attempts=0, spend={}, redone=Spend()
        )


def require_id(name: str, source: str) -> str:
    """Ids become branch names, folder names and commit trailers."""
    if len(name.encode(errors="replace")) > 120 or not _ID.fullmatch(name):
        raise TenetError(
            f"{source}: `{one_line(name)}` cannot be part of a branch name.",
            hint="Rename it with up to 120 letters, digits, `-`, `_` and single dots.",
        )
    return name
