"""Errors that carry their next step. The CLI and the hooks only render them."""

from collections.abc import Iterable


class TenetError(Exception):
    """Bad input or usage."""

    exit_code = 2

    def __init__(self, problem: str, *, hint: str) -> None:
        super().__init__(problem)
        self.hint = hint


class RunStopped(TenetError):
    """The run as a whole cannot go on. Its work is kept."""

    exit_code = 1


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint for an unknown name: the nearest known one, or else the choices."""
    import difflib

    names = sorted(known)
    if near := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean `{near[0]}`?"
    if not names:
        return "Remove it."
    return f"Use one of: {', '.join(names[:20])}{', …' if len(names) > 20 else ''}."
