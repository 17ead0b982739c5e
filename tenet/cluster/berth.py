"""A node's cached copy of a repository. It outlasts the run, so the next one is sent only what is new."""

import itertools

import filelock

from tenet.cluster.kit import Kit
from tenet.files import save_file
from tenet.git import repo as repos
from tenet.guard.project import FILE as GUARD_RULES
from tenet.places import state_home

_CACHED = "refs/tenet/cached"


class Berth:
    def __init__(self, project: str, shallow: bytes) -> None:
        """Two runs at once, or two nodes with one home folder, get a copy each."""
        home = state_home() / "cluster"
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        for number in itertools.count(1):
            folder = home / f"{project}-{number}"
            self._lock = filelock.FileLock(f"{folder}.lock", thread_local=False)
            try:
                self._lock.acquire(blocking=False)
                break
            except filelock.Timeout:
                continue
        folder.mkdir(exist_ok=True)
        for lock in (*folder.glob(".git/*.lock"), *folder.glob(".git/refs/**/*.lock")):
            lock.unlink()
        repos.initialise(folder)
        self.repo = repos.Repo(folder)
        self.repo.require_version()
        if shallow:
            path = self.repo.common_dir / "shallow"
            cut = {*shallow.splitlines(), *(path.read_bytes().splitlines() if path.exists() else ())}
            save_file(path, b"".join(line + b"\n" for line in sorted(cut)))

    @property
    def cached(self) -> str | None:
        return self.repo.resolve(_CACHED)

    def furnish(self, kit: Kit) -> None:
        repo = self.repo
        for key, value in kit.git_config.items():
            repo.git("config", key, value)
        save_file(repo.common_dir / "info" / "exclude", kit.excludes)
        repo.set_ref(_CACHED, kit.head)
        repo.git("checkout", "-q", "--force", "--detach", kit.head, "--")
        self.sweep()
        for name, (content, mode) in kit.files.items():
            save_file(repo.root / name, content)
            (repo.root / name).chmod(mode)

    def set_guard_rules(self, content: bytes | None) -> None:
        if content is None:
            (self.repo.root / GUARD_RULES).unlink(missing_ok=True)
        else:
            save_file(self.repo.root / GUARD_RULES, content)

    def sweep(self) -> None:
        """Removes the files that were sent, and screenshots."""
        self.repo.git("clean", "-qffdx")

    def close(self) -> None:
        self.sweep()
        self._lock.release()
