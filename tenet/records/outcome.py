"""Something that happened, in a file of its own until it is folded into `STATE.md`."""

from typing import Annotated

from msgspec import Meta

from tenet.records.document import Record


class Outcome(Record, frozen=True, kw_only=True):
    """The body is its one line."""

    key: str  # A later outcome with the same key takes its place.
    at: str
    squad: str = ""
    level: Annotated[int, Meta(ge=1, le=3)] = 1
