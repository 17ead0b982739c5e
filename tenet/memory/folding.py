"""Writing pending outcomes into each `STATE.md`, in a commit of its own on the user's branch.

The committed, staged and saved versions of a file are each folded by themselves, so a person's uncommitted
edits stay just that. Folding twice changes nothing, and the outcome files go last: a fold that is cut short
is finished by the next.
"""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from tenet.errors import RunStopped, TenetError
from tenet.files import save_file
from tenet.git import checkout
from tenet.git.objects import FILE, Entry
from tenet.git.repo import Repo
from tenet.git.worktree import committing
from tenet.guard.paths import git_operation
from tenet.memory import state
from tenet.memory.state_page import Line, Page
from tenet.prompts import Prompts
from tenet.records.run import RUNS
from tenet.records.squad import charters
from tenet.text import count


def blank(root: Path, squad: str = "") -> str:
    return Prompts({}).render("STATE.md", project=f"the {squad} squad" if squad else root.name)


def attempt(repo: Repo, more: Sequence[Line] = ()) -> str:
    """For after a merge, which stands whatever happens here. Returns what to tell the user, if anything."""
    try:
        folded = fold(repo, more)
    except (TenetError, OSError) as error:
        return f"STATE.md was not updated: {error} Agents see the outcomes anyway. Try `tenet state --fold`."
    return f"Folded {count(folded, 'outcome')} into STATE.md." if folded else ""


def fold(repo: Repo, more: Sequence[Line] = ()) -> int:
    """Returns how many outcomes there were, or 0 if nothing changed."""
    (repo.git_dir / "tenet").mkdir(exist_ok=True)
    with committing(repo):
        pending = state.pending(repo.root)
        if not (lines := [*more, *pending.values()]):
            return 0
        branch = repo.current_branch()
        if git_operation(str(repo.root)) or not branch or branch.startswith(("tenet/", "tenet-")):
            raise RunStopped(
                "This checkout is not at rest on a branch of yours.",
                hint="Finish any merge or rebase, and switch to your branch.",
            )
        spent = [path for path in pending if path.is_relative_to(repo.root / RUNS)]
        changed = _write(repo, branch, lines, [path.relative_to(repo.root).as_posix() for path in spent])
        for path, line in pending.items():
            if state.read_outcome(path) == line:  # A worker may have reported again meanwhile.
                path.unlink()
        for folder in {path.parent for path in spent}:
            with contextlib.suppress(OSError):
                folder.rmdir()
    return len(lines) if changed or pending else 0


def _write(repo: Repo, branch: str, lines: Sequence[Line], spent: Sequence[str]) -> bool:
    head, objects = repo.head(), repo.objects
    commit: dict[str, Entry | None] = dict.fromkeys(spent)
    index, disk = dict(commit), dict[Path, bytes]()
    for squad in ("", *(path.parent.name for path in charters(repo.root))):
        if not (ours := state.of_squad(lines, squad)):
            continue
        name = state.path_of(squad)
        file, committed = state.file_of(repo.root, squad), checkout.committed(repo, head, name)
        staged = checkout.staged(repo, [name])[name]
        for edits, entry in (commit, committed), (index, staged):
            if entry and entry.is_file:
                data = _folded(objects.read(entry.oid), ours, name)
                edits[name] = Entry(entry.mode, objects.write("blob", data))
        if file.exists():
            if (after := _folded(before := file.read_bytes(), ours, name)) != before:
                disk[file] = after
        elif not committed:
            disk[file] = _folded(blank(repo.root, squad).encode(), ours, name)
            if checkout.committed(repo, head, str(Path(name).parent / "CLAUDE.md")) or not squad:
                commit[name] = index[name] = Entry(FILE, objects.write("blob", disk[file]))
    tree = objects.edit(old := objects.commit(head).tree, commit)
    message = f"Update STATE.md\n\nFolds in {count(len(lines), 'outcome')}."
    tip = repo.commit(tree, [head], message, sign=True) if tree != old else head
    checkout.stage(repo, index)
    for file, data in disk.items():
        save_file(file, data)
    if tip != head and not repo.swap_ref(f"refs/heads/{branch}", tip, head):
        raise RunStopped(f"{branch} moved meanwhile.", hint="Try again.")
    return tip != head or bool(disk)


def _folded(data: bytes, lines: Sequence[Line], name: str) -> bytes:
    if b"\0" in data:
        raise TenetError(f"{name} is not UTF-8 text.", hint="Save it with the UTF-8 encoding.")
    page = Page(data.decode(errors="surrogateescape")).add(lines)
    return page.written().encode(errors="surrogateescape")
