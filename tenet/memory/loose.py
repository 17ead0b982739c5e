"""Records that Tenet writes outside a run, such as notes, until a conversation's merge commits them.

A file is Tenet's only while git does not track it and it holds exactly what Tenet wrote. That is noted in
git's own folder, so no pull or frontmatter can claim a file of the user's.
"""

import contextlib
import hashlib
import json
from pathlib import Path

import filelock

from tenet.errors import TenetError
from tenet.files import save_file
from tenet.gate.credentials import checkout_redactor
from tenet.git import checkout, quick
from tenet.git.repo import Repo
from tenet.git.worktree import committing
from tenet.guard.paths import git_dir
from tenet.text import count, digest, one_line


def _ledger(root: Path) -> Path:
    return Path(git_dir(str(root)), "tenet", "loose")


def held(root: Path) -> filelock.BaseFileLock:
    """While a record is looked at and then changed."""
    return filelock.FileLock(_ledger(root).with_suffix(".lock"))


def _claim(name: str, data: bytes) -> bytes:
    return json.dumps([name, hashlib.sha256(data).hexdigest()]).encode()


def save(root: Path, name: str, data: bytes) -> None:
    save_file(root / name, data)
    save_file(_ledger(root) / digest(name), _claim(name, data))


def _as_written(root: Path, name: str) -> bool:
    with contextlib.suppress(OSError):
        claim = (_ledger(root) / digest(name)).read_bytes()
        return not (root / name).is_symlink() and claim == _claim(name, (root / name).read_bytes())
    return False


def is_ours(root: Path, name: str) -> bool:
    return _as_written(root, name) and not quick.files(str(root), [], [f":(literal){name}"])


def attempt(repo: Repo) -> str:
    """For after a merge, which stands whatever happens here. Returns what to tell the user, if anything."""
    if not (claims := sorted(_ledger(repo.root).glob("[!.]*"))):
        return ""
    try:
        with committing(repo), held(repo.root):
            names = _commit(repo, _waiting(repo, claims))
    except (TenetError, OSError) as error:
        return f"Tenet's new records were not committed: {one_line(str(error), 300)}"
    return f"Committed {count(len(names), 'record')} that Tenet wrote under .tenet/." if names else ""


def _waiting(repo: Repo, claims: list[Path]) -> list[str]:
    """Forgets those that the user has since changed, staged, committed or deleted."""
    root, head, names = repo.root, repo.head(), dict[Path, str]()
    for claim in claims:
        with contextlib.suppress(OSError, ValueError):
            names[claim] = json.loads(claim.read_bytes())[0]
    staged, ours = checkout.staged(repo, list(names.values())), []
    for claim, name in names.items():
        if _as_written(root, name) and not staged[name] and not checkout.committed(repo, head, name):
            ours.append(name)
        else:
            claim.unlink()
    # This leaves out what git ignores, and what lies behind a link.
    addable = set(quick.files(str(root), ["-o", "--exclude-standard"], [".tenet"]) or ()) if ours else set()
    redactor = checkout_redactor(repo)
    return [n for n in ours if n in addable and not redactor.credentials((root / n).read_bytes())]


def _commit(repo: Repo, names: list[str]) -> list[str]:
    if not names:
        return []
    head, branch = repo.head(), repo.current_branch()
    (entries,) = checkout.store(repo, head, [(repo.root, names)])
    tree = repo.objects.edit(repo.objects.commit(head).tree, entries)
    message = "Add Tenet's records\n\nNotes and journal pages that were made outside a run."
    tip = repo.commit(tree, [head], message, sign=True)
    # The index goes first: without it, the user's next commit would delete them.
    checkout.stage(repo, entries)
    if not repo.swap_ref(f"refs/heads/{branch}", tip, head):
        checkout.stage(repo, dict.fromkeys(entries))
        return []
    return names
