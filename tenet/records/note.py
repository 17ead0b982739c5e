"""A note in `.tenet/knowledge/`, as Tenet writes one. A person's can be any text."""

from typing import ClassVar, Literal

from msgspec.structs import replace

from tenet.records.document import Record, Value
from tenet.text import digest, one_line, slug

Kind = Literal["lesson", "decision", "fact"]
Verified = Literal["stated", "tested", "observed", "unverified"]


class Lesson(Value, frozen=True, kw_only=True):
    """A lesson or a decision in an author's outbox."""

    shorthand: ClassVar[str] = "text"
    is_prose: ClassVar[bool] = True
    text: str
    kind: Kind = "lesson"
    evidence: str = ""
    test: str = ""  # A test file that shows it.
    supersedes: tuple[str, ...] = ()

    def tidied(self) -> "Lesson":
        return replace(
            self,
            text=one_line(self.text, 600),
            evidence=one_line(self.evidence, 280),
            test=one_line(self.test),
            supersedes=tuple(map(one_line, self.supersedes[:5])),
        )


class Note(Record, frozen=True, kw_only=True):
    kind: Kind
    source: str
    at: str
    verified: Verified
    evidence: str = ""
    supersedes: tuple[str, ...] = ()
    job: str = ""
    topic: str = ""  # The job's title.
    files: tuple[str, ...] = ()

    @property
    def file_name(self) -> str:
        """Take it from the redacted note, since it quotes the text."""
        return f"{slug(self.body, 40, 'note')}-{digest(self.body, self.job, self.supersedes)[:6]}.md"
