"""What differs between two trees, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileChange:
    """One regular file's two versions. None means that it does not exist on that side."""

    path: str
    old: bytes | None
    new: bytes | None
