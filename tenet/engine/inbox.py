"""The steer inbox as files: which are whole, which are new, and which belong to another run."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tenet.engine.watching import watching
from tenet.files import ignored_folder
from tenet.records.document import is_editor_litter, render
from tenet.records.steer import INBOX, SteerFile
from tenet.text import digest

QUIET_SECONDS = 0.02  # Editors save in several steps.
# How long a file that is open for writing must rest. Only Linux says when it is closed.
UNCLOSED_SECONDS = 10 if sys.platform == "linux" else 0.25


def save(root: Path, name: str, steer: SteerFile) -> Path:
    """In one step, so that a runner never reads half of it."""
    path = ignored_folder(root / INBOX) / f"{name}.md"
    (draft := path.with_name(f".{path.name}")).write_bytes(render(steer))
    return draft.replace(path)


class Inbox:
    def __init__(self, folder: Path, claims: Path, run: str) -> None:
        self.folder, self._claims, self._run = folder, claims, run
        self._seen: dict[str, str] = {}
        self._unclosed: dict[str, float] = {}

    def stamps(self) -> dict[str, str]:
        """Each file's name, and something that changes with every save."""
        found = {}
        with contextlib.suppress(OSError), os.scandir(self.folder) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    if entry.is_file() and not is_editor_litter(entry.name):
                        found[entry.name] = digest(entry.name, entry.stat().st_mtime_ns, entry.stat().st_size)
        return found

    def saved(self) -> list[tuple[str, str]]:
        """The files saved since the last call, leaving those still being written for later."""
        now = time.monotonic()
        self._unclosed = {name: until for name, until in self._unclosed.copy().items() if until > now}
        fresh = {n: s for n, s in self.stamps().items() if self._seen.get(n) != s and n not in self._unclosed}
        self._seen |= fresh
        return sorted(fresh.items())

    def is_anothers(self, stamp: str) -> bool:
        runs = {path.name for path in (self._claims / stamp).glob("*")}
        return bool(runs) and self._run not in runs

    def claim(self, stamp: str) -> None:
        (self._claims / stamp).mkdir(parents=True, exist_ok=True)
        (self._claims / stamp / self._run).touch()

    def release(self) -> None:
        """The run has finished. A file that it recorded goes, unless it changed or another run has it."""
        files = {stamp: name for name, stamp in self.stamps().items()}
        for claim in [path for path in self._claims.glob("*/*") if path.name == self._run]:
            if len(list(claim.parent.iterdir())) == 1 and claim.parent.name in files:
                (self.folder / files[claim.parent.name]).unlink(missing_ok=True)
            claim.unlink()
            with contextlib.suppress(OSError):
                claim.parent.rmdir()

    @contextlib.contextmanager
    def watched(self, on_save: Callable[[], object]) -> Iterator[None]:
        stirred, closing = threading.Event(), threading.Event()

        def on_event(kind: str, path: str) -> None:
            name = Path(path).name
            if kind == "modified" and Path(path) != self.folder:
                self._unclosed[name] = time.monotonic() + UNCLOSED_SECONDS
            else:
                self._unclosed.pop(name, None)
            stirred.set()

        def follow() -> None:
            while not closing.is_set():
                # `git clean -x` removes the folder, and its watch with it.
                with contextlib.suppress(OSError), watching(ignored_folder(self.folder), on_event):
                    marker = self.folder / ".gitignore"
                    while not closing.is_set() and marker.exists():
                        on_save()
                        rests = [until - time.monotonic() for until in self._unclosed.copy().values()]
                        stirred.wait(min(rests, default=None))
                        time.sleep(QUIET_SECONDS)
                        stirred.clear()
                closing.wait(0.2)

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            closing.set()
            stirred.set()
