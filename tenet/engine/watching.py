"""File events for one folder."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path


@contextlib.contextmanager
def watching(folder: Path, on_event: Callable[[str, str], object]) -> Iterator[None]:
    """Calls `on_event` with the kind of event (created, modified, closed, moved, deleted) and the path."""
    from watchdog import events
    from watchdog.observers import Observer
    from watchdog.observers.polling import PollingObserver

    class Handler(events.FileSystemEventHandler):
        def on_any_event(self, event: events.FileSystemEvent) -> None:
            if event.event_type in ("created", "modified", "closed", "moved", "deleted"):
                on_event(event.event_type, os.fsdecode(event.dest_path or event.src_path))

    observer = Observer()
    try:
        observer.schedule(Handler(), str(folder))
        observer.start()
    except OSError:  # Editors and other watchers can use up the system's allowance.
        observer = PollingObserver(timeout=0.25)
        observer.schedule(Handler(), str(folder))
        observer.start()
    try:
        yield
    finally:
        observer.stop()
