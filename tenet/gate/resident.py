"""Scratch copies that stay between the turns of conversations, where making them is slow."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec

from tenet.gate import passing
from tenet.gate.bench import Bench
from tenet.gate.pool import Place
from tenet.gate.warmth import Outputs
from tenet.git.repo import Repo
from tenet.git.worktree import Worktree
from tenet.records.config import Config
from tenet.text import digest

WORTH_SECONDS = 1
FRESH_SECONDS = 24 * 3600  # `setup` also depends on the machine's tools, which change.
_NAME = "between turns"


class _Resting(msgspec.Struct):
    """Kept where the worktree's next use removes it, so one that a crash left half used has none."""

    recipe: str
    warm: Outputs | None


def _note(worktree: Worktree) -> Path:
    return worktree.git_dir / "tenet-resting"


@contextlib.contextmanager
def _claimed(repo: Repo) -> Iterator[bool]:
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(repo.common_dir / "tenet" / "resident.lock", timeout=0))
        except filelock.Timeout:
            yield False
        else:
            yield True


@contextlib.contextmanager
def bench(repo: Repo, config: Config) -> Iterator[Bench]:
    """The resident one or, while another conversation has that, a passing one."""
    with _claimed(repo) as ours:
        if not ours:
            with passing.bench(repo, config) as spare:
                yield spare
            return
        resident = Bench(repo, config, _NAME)
        recipe = digest(config.setup, resident.copied)
        _wake(resident, recipe)
        try:
            yield resident
        finally:
            for place in resident.copies.idle:
                if place.cost >= WORTH_SECONDS and place.worktree.is_sound:
                    _note(place.worktree).write_bytes(msgspec.json.encode(_Resting(recipe, place.warm)))
            resident.close(lambda worktree: _note(worktree).exists())


def _wake(resident: Bench, recipe: str) -> None:
    for worktree in map(resident.worktree, resident.names()):
        try:
            resting = msgspec.json.decode(_note(worktree).read_bytes(), type=_Resting)
        except (OSError, msgspec.DecodeError):
            worktree.remove()
            continue
        warm = resting.warm if resting.recipe == recipe else None
        fresh = warm and time.time() - warm.at < FRESH_SECONDS
        resident.copies.adopt(Place(worktree, warm if fresh else None, WORTH_SECONDS))


def remove(repo: Repo, config: Config, *, dry: bool = False) -> int:
    """Returns how many there were."""
    with _claimed(repo) as ours:
        if not ours:
            return 0
        names = (resident := Bench(repo, config, _NAME)).names()
        if not (dry and names):
            resident.close()
        return len(names)
