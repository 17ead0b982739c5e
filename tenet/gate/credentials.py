"""Credentials that a change adds. They are withheld from checkpoints, which get pushed, and block the job."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tenet.errors import TenetError
from tenet.git.changes import FileChange
from tenet.git.objects import Entry
from tenet.git.repo import Repo
from tenet.places import state_home
from tenet.records import document
from tenet.records.config import CONFIG_PATH, Config, parse_config
from tenet.records.redact import WITHHELD, Redactor, withhold
from tenet.records.verdict import Finding, blocker


def make_redactor(repo: Repo, copied: tuple[str, ...]) -> Redactor:
    root = re.escape(str(repo.root))
    folders = {
        rf"{re.escape(str(state_home()))}/worktrees/[\w-]+/[\w.+-]+": ".",
        rf"{root}/\.tenet/local": "$TENET_CHECKOUT/.tenet/local",
        root: ".",
    }
    if len(Path.home().parts) > 1:
        folders[re.escape(str(Path.home()))] = "~"
    patterns = (*copied, ".env", ".env.local", ".env.*.local", ".env.production")
    files = [path for pattern in patterns for path in repo.root.glob(pattern) if path.is_file()]
    return Redactor(os.environ, files, folders)


def checkout_redactor(repo: Repo) -> Redactor:
    """For a record that is made outside a run, and must be made even if the config is broken."""
    try:
        config = parse_config(document.read_bytes(repo.root / CONFIG_PATH))
    except TenetError:
        config = Config()
    return make_redactor(repo, config.copy)


def _added(repo: Repo, redactor: Redactor, base: str, content: bytes) -> dict[bytes, str]:
    found = redactor.credentials(content)
    return {value: name for value, name in found.items() if not _is_committed(repo, base, value)}


def _is_committed(repo: Repo, base: str, value: bytes) -> bool:
    """As the value in a `.env` that was copied from `.env.example` is."""
    with tempfile.NamedTemporaryFile() as pattern:  # On a command line, other users could read it.
        pattern.write(max(value.splitlines(), key=len))
        pattern.flush()
        return not repo.attempt("grep", "-q", "-F", "-f", pattern.name, base).code


def without(repo: Repo, redactor: Redactor, base: str, code: str) -> str:
    """The tree `code`, with a placeholder for each credential that the commit `base` does not hold."""
    objects, edits = repo.objects, {}
    for path, _, new in objects.differences(objects.code(base), code):
        if new and new.is_file and (found := _added(repo, redactor, base, data := objects.read(new.oid))):
            edits[path] = Entry(new.mode, objects.write("blob", withhold(data, found)))
    return objects.edit(code, edits)


def inspect(repo: Repo, redactor: Redactor, base: str, files: Sequence[FileChange]) -> Iterator[Finding]:
    for file in files:
        content = withhold(file.new or b"", _added(repo, redactor, base, file.new or b""))
        for found in list(re.finditer(WITHHELD, content))[:5]:
            if found[0] not in (file.old or b""):
                yield blocker(
                    f"This adds a credential ({found[1].decode(errors='replace')}). Remove it, and read it "
                    "from the environment. If a test needs a made-up one, join it from parts at run time.",
                    "product",
                    file.path,
                    content.count(b"\n", 0, found.start()) + 1,
                )
