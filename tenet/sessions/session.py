"""One conversation's branch, and what is remembered between its turns."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import filelock
import msgspec

from tenet.gate import credentials
from tenet.gate.bench import LITTER
from tenet.git import checkout
from tenet.git.objects import RECORDS, Entry
from tenet.git.repo import Repo
from tenet.git.worktree import holder, write_excludes
from tenet.guard import paths
from tenet.memory import loose
from tenet.memory.sources import JOURNAL
from tenet.records.redact import Redactor
from tenet.records.settings import read_settings
from tenet.records.spend import Spend
from tenet.records.verdict import Opinion
from tenet.sessions.trail import ABSENT, UNKNOWN, Edit, Trail
from tenet.sessions.work import UNSEEN, Step, Work, replay, separate

TRAILER = "Tenet-Session"
MAX_REQUESTS = 12
KEPT_SECONDS = 14 * 24 * 3600


class State(msgspec.Struct, kw_only=True):
    steps: dict[str, list[Step]] = {}  # Not yet committed, by path.
    absorbed: str = ""  # Notes that `steps` already holds, in case removing them was cut short.
    requests: list[str] = []  # The user's latest messages.
    subject: str = ""  # The one that led to the first of these steps.
    squad: str = ""  # Kept for `tenet merge`, which runs outside the conversation.
    blocks: int = 0  # Since the user last spoke.
    spend: Spend = Spend()
    judged: str = ""  # The change that `opinions` are about,
    checked: str = ""  # and the whole tree on which they were completed.
    opinions: dict[str, Opinion] = {}
    said: str = ""  # The last message to the user.


class Session:
    def __init__(self, repo: Repo, trail: Trail) -> None:
        self.repo, self.trail = repo, trail
        self.branch = f"tenet-session/{trail.id}"
        try:
            self.state = msgspec.json.decode(trail.read("state") or b"{}", type=State)
        except msgspec.DecodeError:
            self.state = State()

    @staticmethod
    @contextlib.contextmanager
    def locked(repo: Repo, trail: Trail) -> Iterator["Session"]:
        with filelock.FileLock(Path(trail.folder, "lock")):
            session = Session(repo, trail)
            try:
                yield session
            finally:
                session.save()

    @cached_property
    def redactor(self) -> Redactor:
        return credentials.make_redactor(self.repo, read_settings(self.repo.root).config.copy)

    def save(self) -> None:
        self.trail.write("state", msgspec.json.encode(self.state))

    def absorb(self, head: str) -> None:
        """Take in the trail's notes, with its copies turned into git objects."""
        trail, state = self.trail, self.state
        prompts, notes = trail.names("prompts"), trail.names("edits")
        for name in prompts:
            if text := (trail.read(f"prompts/{name}") or "").encode(errors="replace").decode().strip():
                state.requests = [*state.requests, text][-MAX_REQUESTS:]
            state.blocks = 0
        fresh = [name for name in notes if name not in state.absorbed.split()]
        edits = self._committable([edit for name in fresh for edit in trail.read(f"edits/{name}") or ()])
        if edits and not state.steps:
            state.subject = "".join(state.requests[-1:])
        versions = self._versions(head, edits)
        for path, before, after, source in edits:
            step = Step(versions[path, before], versions[path, after])
            if source and not self._wrote(head, source, step.after):
                step = Step(UNSEEN, step.after)
            if step.before != step.after or UNSEEN in step:
                state.steps.setdefault(path, []).append(step)
        state.absorbed = " ".join(notes)
        self.save()
        for name in [*(f"prompts/{name}" for name in prompts), *(f"edits/{name}" for name in notes)]:
            trail.remove(name)

    def _wrote(self, head: str, path: str, version: Entry | None) -> bool:
        """Whether the steps so far account for all of this content."""
        with contextlib.suppress(checkout.Conflict):
            ours = replay(
                self.repo, self.state.steps.get(path, ()), checkout.committed(self.repo, head, path)
            )
            return bool(ours and version and ours.oid == version.oid)
        return False

    def _committable(self, edits: list[Edit]) -> list[Edit]:
        root, names = self.repo.root, sorted({path for path, *_ in edits})
        names = [
            path
            for path in names
            if ".git" not in path.lower().split("/")
            and path.encode(errors="replace").decode() == path
            and not any((root / folder / ".git").exists() for folder in Path(path).parents[:-1])
            and not (path.startswith(f"{JOURNAL}/") and loose.is_ours(root, path))  # A worker ran meanwhile.
        ]
        excludes = write_excludes(
            self.repo, Path(self.trail.folder, "excludes"), LITTER + "/.claude/settings.local.json\n"
        )
        secrets = checkout.staged(self.repo, [path for path in names if paths.is_secret(path)])
        wanted = set(names) - checkout.ignored(self.repo, names, excludes)
        wanted -= {path for path, tracked in secrets.items() if not tracked}
        return [edit for edit in edits if edit[0] in wanted]

    def _versions(self, head: str, edits: list[Edit]) -> dict[tuple[str, str], Entry | None]:
        """Git filters a file by its path, so the copies are laid out under theirs, one version to a layer."""
        found: dict[tuple[str, str], Entry | None] = {}
        layers: list[dict[str, str]] = []
        with tempfile.TemporaryDirectory(dir=self.trail.folder, prefix=".layers-") as scratch:
            for path, version in dict.fromkeys((edit[0], version) for edit in edits for version in edit[1:3]):
                if version in (ABSENT, "@"):
                    found[path, version] = None
                elif version.startswith("@"):
                    found[path, version] = checkout.committed(self.repo, version[1:], path)
                elif version == UNKNOWN or not self.trail.has(f"copies/{version}"):
                    found[path, version] = UNSEEN
                else:
                    copy, depth = Path(self.trail.folder, "copies", version), 0
                    while not _lay(copy, Path(scratch, str(depth)), path):
                        depth += 1
                    layers += [{}] if depth == len(layers) else []
                    layers[depth][path] = version
            folders = [(Path(scratch, str(depth)), list(layer)) for depth, layer in enumerate(layers)]
            for layer, entries in zip(layers, checkout.store(self.repo, head, folders), strict=True):
                found |= {(path, version): entries[path] for path, version in layer.items()}
        return found

    def snapshot(self, head: str) -> Work:
        """Put the work on the session branch, as one commit on `head`. Earlier ones stay in the reflog."""
        repo, state = self.repo, self.state
        work = separate(repo, head, state.steps)
        if not paths.git_operation(self.trail.root):  # A rebase may have put the edits aside for a while.
            state.steps = {
                p: steps for p, steps in state.steps.items() if p in work.files or p in work.tangled
            }
        tip, tree = repo.resolve(f"refs/heads/{self.branch}"), self._without_credentials(work)
        if work.files and (not tip or repo.objects.commit(tip)[:2] != (tree, (head,))):
            self.move(repo.commit(tree, [head], f"Work in progress\n\n{TRAILER}: {self.trail.id}"))
        elif work.tangled and not tip:
            self.move(head)
        return work

    def _without_credentials(self, work: Work) -> str:
        """`git push --all` would send this branch too."""
        objects = self.repo.objects
        notes = {
            path: entry for path, entry in work.files.items() if entry and path.startswith(f"{RECORDS}/")
        }
        changed = objects.edit(objects.edit(work.tree, {RECORDS: None}), notes)
        safe = credentials.without(self.repo, self.redactor, work.head, changed)
        return objects.edit(work.tree, {path: new for path, _, new in objects.differences(changed, safe)})

    def move(self, commit: str) -> None:
        """Commits that the user made on the branch get a branch of their own first."""
        repo, ref = self.repo, f"refs/heads/{self.branch}"
        if (tip := repo.resolve(ref)) and holder(repo, ref):
            return
        ours = tip and f"{TRAILER}: {self.trail.id}" in repo.objects.commit(tip).message
        if tip and not ours and not repo.is_ancestor(tip, commit):
            repo.set_ref(f"{ref}-{tip[:8]}", tip)
        repo.git("update-ref", "--create-reflog", "-m", "tenet: snapshot", ref, commit)

    def tidy(self) -> None:
        """Remove copies that no call needs, and what finished conversations left long ago."""
        trail, repo = self.trail, self.repo
        copies = trail.names("copies")
        needed = {v for name in trail.names("windows") for v in _held(trail, f"windows/{name}")}
        for name in set(copies) - needed if not trail.names("edits") else ():
            trail.remove(f"copies/{name}")
        for name in trail.names("claims") if not self.state.steps else ():
            if time.time() - Path(trail.folder, "claims", name).stat().st_mtime > 3600:
                trail.remove(f"claims/{name}")
        for other in Trail.all(trail.root):
            with contextlib.suppress(FileNotFoundError):  # Another conversation may be tidying too.
                used = max(
                    path.stat().st_mtime for path in (Path(other.folder), *Path(other.folder).iterdir())
                )
                if time.time() - used > KEPT_SECONDS and not other.is_due():
                    shutil.rmtree(other.folder, ignore_errors=True)
                    ref = f"refs/heads/tenet-session/{other.id}"
                    if repo.resolve(ref) and repo.is_ancestor(ref, "HEAD") and not holder(repo, ref):
                        repo.delete_ref(ref)


def _held(trail: Trail, window: str) -> list[str]:
    return list((trail.read(window) or {}).get("versions", {}).values())


def _lay(copy: Path, layer: Path, path: str) -> bool:
    """False if this layer already has something in the way."""
    place, folders = layer / path, [layer / folder for folder in Path(path).parents]
    if os.path.lexists(place) or any(folder.is_symlink() or folder.is_file() for folder in folders):
        return False
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(copy, place, follow_symlinks=False)
    return True
