"""Path patterns as in .gitignore: `src/api`, `*.sql`, `docs/**/*.md`."""

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pathspec


@functools.lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> "pathspec.GitIgnoreSpec":
    import pathspec

    return pathspec.GitIgnoreSpec.from_lines(p.replace("\\", "/").removeprefix("./") for p in patterns)


def matches(path: str, patterns: Sequence[str]) -> bool:
    return bool(patterns) and _compiled(tuple(patterns)).match_file(path)


def named_paths(text: str) -> list[str]:
    """The words of some prose that look like paths, in order."""
    words = re.findall(r"[\w.-]+[./][\w./-]*", text[:100_000])
    return list(dict.fromkeys(word.rstrip(".") for word in words))


def mentioned(text: str, patterns: Sequence[str]) -> bool:
    """Whether prose names a matching path."""
    return bool(patterns) and any(matches(word, patterns) for word in named_paths(text))
