"""A run as it happens: a line for each event and, in a terminal, the jobs under way below them."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import click

from tenet.engine.status import RunStatus
from tenet.text import one_line
from tenet.views import terminal


class Progress:
    def __init__(self, id_width: int) -> None:
        self._width = min(id_width, 24)
        self._lock = threading.Lock()
        self._print: Callable[[str], object] = click.echo

    def report(self, job: str, word: str, detail: str) -> None:
        columns = (time.strftime("%H:%M:%S"), job.ljust(self._width), terminal.word(word, 9))
        line = "  ".join([*columns, one_line(detail, 600)])
        with self._lock:
            try:
                self._print(line.rstrip())
            except OSError:  # A closed pipe or a full disk under the output must not stop the work.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    @contextlib.contextmanager
    def live(self, status: Callable[[], RunStatus | None]) -> Iterator[None]:
        if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
            yield
            return
        from rich.console import Console, Group
        from rich.live import Live
        from rich.text import Text

        def board() -> Any:
            if (now := status()) is None:
                return ""
            rows = ["", terminal.headline(now), *terminal.job_rows([job for job in now.jobs if job.since])]
            return Group(*(Text.from_ansi(row, no_wrap=True, overflow="ellipsis") for row in rows))

        console = Console(highlight=False)
        with Live(console=console, get_renderable=board, refresh_per_second=2, transient=True):
            self._print = lambda line: console.print(Text.from_ansi(line), soft_wrap=True)
            try:
                yield
            finally:
                self._print = click.echo
