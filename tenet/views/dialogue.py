"""The terminal side of planning: a line for each finished step, and one question at a time."""

import contextlib
import os
import select
import shutil
import string
import sys
import termios
import textwrap
from collections.abc import Iterator

import click

from tenet.planning.user import Question
from tenet.text import one_line, plain
from tenet.tty import has_terminal

_COLOURS = {"missing": "red", **dict.fromkeys(("warning", "repair", "open", "waiting", "assumed"), "yellow")}


def _wrapped(text: str, indent: int) -> str:
    """Only for a terminal. Long words stay whole, since they are paths and addresses."""
    if not sys.stdout.isatty():
        return text
    width = max(min(shutil.get_terminal_size().columns, 110) - indent - 1, 20)
    return f"\n{'':{indent}}".join(textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False))


def question_lines(question: Question) -> Iterator[str]:
    yield "\n" + click.style(question.label, fg="cyan")
    for gap in question.gaps:
        yield click.style(f"  ? {_wrapped(one_line(gap), 4)}", dim=True)
    yield click.style(_wrapped(plain(question.text), 0), bold=True)
    if question.why:
        yield click.style(_wrapped(plain(question.why), 0), dim=True)
    for letter, option in zip(string.ascii_uppercase, question.options, strict=False):
        best = option == question.recommended
        text = _wrapped(option + " (recommended)" * best, 5)
        yield f"  {click.style(letter, bold=True)}  {click.style(text, fg='green' if best else None)}"
    yield click.style(_wrapped(question.how, 0), dim=True)


class Dialogue:
    def __init__(self, *, quiet: bool = False) -> None:
        """With `quiet`, standard output is left to the caller."""
        self._err = quiet
        self.interactive = has_terminal() and not quiet

    def say(self, word: str, text: str) -> None:
        label = click.style(word.ljust(10), fg=_COLOURS.get(word, "green"))
        click.echo(f"{label} {_wrapped(one_line(text, 1000), 11)}", err=self._err)

    def show(self, lines: list[str]) -> None:
        if lines:
            heading, *rows = map(plain, lines)
            click.echo("\n".join(["", click.style(heading, bold=True), *rows]), err=self._err)

    @contextlib.contextmanager
    def working(self, text: str) -> Iterator[None]:
        if not self.interactive or os.environ.get("TERM") == "dumb":
            yield
            return
        from rich.console import Console
        from rich.text import Text

        with Console().status(Text(f"{text}…")):
            yield

    def ask(self, question: Question) -> str:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` line editing, and lines of any length)

        # What was typed while a model worked, or the rest of a pasted text, is no answer to this question.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        click.echo("\n".join(question_lines(question)))
        lines = [input("> ")]
        while select.select([sys.stdin], [], [], 0.05)[0]:  # A pasted answer of several lines.
            lines.append(input("  "))
        click.echo()
        return "\n".join(lines)

    def open(self, path: str) -> None:
        """Only where there is a desktop: elsewhere a text browser would take over the terminal."""
        desktop = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if self.interactive and desktop and not os.environ.get("SSH_CONNECTION"):
            click.launch(path)

    def edit(self, path: str) -> None:
        try:
            click.edit(filename=path)
        except click.ClickException as error:
            self.say("warning", f"{error.message}. Set $EDITOR, or open the file yourself.")
