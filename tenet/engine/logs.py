"""Logs, under `.tenet/local/`. Losing them loses nothing else, so failing to write one is no error."""

import contextlib
import threading
import time
from pathlib import Path

from tenet.files import ignored_folder
from tenet.text import plain, shorten

MAX_BYTES = 5 << 20  # Then the file becomes NAME.log.1, in place of the one before.
MAX_ENTRY = 70_000


class Logs:
    def __init__(self, root: Path, run: str) -> None:
        self._local, self._run = root / ".tenet" / "local", run
        self._lock = threading.Lock()

    def path(self, job: str) -> Path:
        """With no job, the run's own log."""
        folder = self._local / "logs"
        return folder / self._run / f"{job}.log" if job else folder / f"{self._run}.log"

    def console(self) -> Path:
        """Where a detached runner's own output goes."""
        return ignored_folder(self._local) / f"{self._run}.out"

    def artifacts(self, job: str) -> Path:
        return self._local / "artifacts" / self._run / job

    def write(self, job: str, speaker: str, text: str) -> None:
        prefix = f"{time.strftime('%H:%M:%S')} {speaker}: "
        entry = "".join(f"{prefix}{line}\n" for line in plain(shorten(text, MAX_ENTRY)).split("\n"))
        path = self.path(job)
        with self._lock, contextlib.suppress(OSError):
            if not path.exists():
                ignored_folder(self._local)
                path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(entry)
                if file.tell() > MAX_BYTES:
                    path.replace(f"{path}.1")
