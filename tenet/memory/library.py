"""The notes that a job or an interview is given."""

import threading
import time
from pathlib import Path

from tenet.memory import index, search
from tenet.memory.index import Index
from tenet.memory.sources import KNOWLEDGE
from tenet.records.config import Config


class Library:
    """For one run or one interview. With no notes anywhere, a job costs it one look for the folder."""

    def __init__(self, root: Path, config: Config) -> None:
        self._root, self._notes = root, config.knowledge.notes
        self._characters = min(config.knowledge.characters, config.limits.prompt_characters // 4)
        self._lock = threading.Lock()
        self._version: object = self
        self._empty, self._next_look = False, 0.0

    def notes(self, title: str, text: str, *, version: object = None, known: str = "") -> str:
        """The runs' branches are read again when `version` changes. `known` is already in the prompt."""

        def find(opened: Index) -> str:
            self._refresh(opened, version)
            return search.within(search.related(opened, title, text), self._notes, self._characters, known)

        with self._lock:
            idle = self._empty and version == self._version and not (self._root / KNOWLEDGE).exists()
            return "" if idle or not self._notes else index.using(str(self._root), find)

    def _refresh(self, opened: Index, version: object) -> None:
        is_new, began = not opened.get("refs notes"), time.monotonic()
        if is_new or began >= self._next_look:
            opened.read_checkout("notes")
            # Thousands of files take a while to look over, so that gets a twentieth of the time at most.
            took = time.monotonic() - began
            self._next_look = began + min(took * 20, 1) if took > 0.01 else 0
        if is_new or version != self._version:
            opened.read_branches("notes")
        self._version = version
        self._empty = not opened.db.execute("SELECT 1 FROM files WHERE shelf = 'notes'").fetchone()
