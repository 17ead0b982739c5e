"""`tenet status` without loading click, git's library or the records, which take far longer than it does.

A live runner words the page itself. A resting run's page depends only on its branches, so it is kept.
"""

import contextlib
import hashlib
import os
import sys
from pathlib import Path, PurePosixPath

from tenet.engine import live
from tenet.errors import TenetError
from tenet.files import save_file
from tenet.git import quick
from tenet.text import digest, plain

_REFS = [f"--glob=refs/{where}/tenet*" for where in ("heads", "remotes/*")]


def _locate() -> str | None:
    """Git's common folder, and below it HEAD and the names and tips of Tenet's branches."""
    return quick.ask(".", "rev-parse", "--git-common-dir", "HEAD", *_REFS, "--symbolic-full-name", *_REFS)


class Glance:
    def __init__(self, run: str | None, *, as_json: bool) -> None:
        self._run, self._as_json = PurePosixPath(run).name if run else None, as_json
        self._located = _locate()
        self.common_dir = Path((self._located or "").partition("\n")[0]).resolve()
        self._live = live.live_runs(self) if self._located else []
        self._memo = live.private_folder(self) / "status" / digest(self._run, as_json)

    def _seal(self, page: bytes) -> bytes:
        key = digest(self._located, self._live, Path(__file__).stat().st_mtime_ns)
        return hashlib.sha256(key.encode() + page).hexdigest().encode()

    def page(self) -> str | None:
        if run := next((name for name in self._live if self._run in (None, name)), None):
            return (live.ask(self, run, "page", as_json=self._as_json) or {}).get("page")
        with contextlib.suppress(OSError):
            seal, _, page = self._memo.read_bytes().partition(b"\n")
            if seal == self._seal(page):
                return page.decode()
        return None

    def keep(self, page: str) -> None:
        """A resting run's page, made after this glance."""
        if self._located and _locate() == self._located:
            with contextlib.suppress(OSError):
                save_file(self._memo, b"%s\n%s" % (self._seal(page.encode()), page.encode()))


def show(arguments: list[str]) -> bool:
    """False leaves it to the whole command, which also words any error."""
    runs = [argument for argument in arguments if argument != "--json"]
    if len(runs) > 1 or any(run.startswith("-") for run in runs):
        return False
    as_json = "--json" in arguments
    try:
        page = Glance(runs[0] if runs else None, as_json=as_json).page()
    except (TenetError, OSError):
        return False
    if page is None:
        return False
    try:
        print(page if as_json or sys.stdout.isatty() else plain(page), flush=True)
    except BrokenPipeError:
        os._exit(1)
    return True
