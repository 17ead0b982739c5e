"""A project's own rules, `.tenet/guard.md`, cached so that everyday calls need no YAML parser."""

import marshal
import os

from tenet import __version__
from tenet.guard.paths import git_home

FILE = ".tenet/guard.md"
MAX_BYTES = 256 * 1024

# `stop` holds a command, a loss and a safer way for each rule, one after the other.
Extension = dict[str, list[str]]
NONE: Extension = {"stop": [], "allow": [], "regenerable": [], "protected": [], "production": []}


def cached(project: str) -> Extension | None:
    """None when the file has to be parsed first."""
    path = os.path.join(project, FILE)
    if not os.path.lexists(path):
        return NONE
    try:
        with open(path, "rb") as source, open(_cache(project), "rb") as cache:
            key, extension = marshal.load(cache)
            return dict(extension) if key == (__version__, source.read(MAX_BYTES + 1)) else None
    except (OSError, EOFError, ValueError, TypeError):
        return None


def load(project: str) -> Extension:
    """Raises TenetError for a broken file."""
    if (extension := cached(project)) is not None:
        return extension
    import contextlib

    from tenet.guard import record

    data, extension = record.read(os.path.join(project, FILE), MAX_BYTES)
    cache = _cache(project)
    with contextlib.suppress(OSError):  # Without a cache the guard is only slower.
        if not os.path.isdir(os.path.dirname(cache)):
            os.mkdir(os.path.dirname(cache))
        with open(draft := f"{cache}.{os.getpid()}", "wb") as file:
            marshal.dump(((__version__, data), extension), file)
        os.replace(draft, cache)
    return extension


def _cache(project: str) -> str:
    return os.path.join(git_home(project), "tenet", "guard-rules.cache")
