"""Scratch copies for one command. Those of a command that was killed go with the next, or `tenet clean`."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import filelock

from tenet.gate.bench import Bench
from tenet.git.repo import Repo
from tenet.records.config import Config


def _locks(repo: Repo) -> Path:
    return repo.common_dir / "tenet" / "passing"


@contextlib.contextmanager
def _claimed(repo: Repo, config: Config, number: str) -> Iterator[Bench | None]:
    """None while another command has it."""
    try:
        held = filelock.FileLock(_locks(repo) / number).acquire(timeout=0)
    except filelock.Timeout:
        held = None
    with held or contextlib.nullcontext():
        yield Bench(repo, config, f"passing {number}") if held else None


@contextlib.contextmanager
def bench(repo: Repo, config: Config) -> Iterator[Bench]:
    for number in itertools.count():
        with _claimed(repo, config, str(number)) as ours:
            if ours:
                with contextlib.closing(ours):
                    ours.remove_all_but(lambda _: False)
                    yield ours
                return


def remove(repo: Repo, config: Config, *, dry: bool) -> int:
    """Returns how many were left behind."""
    found = 0
    for lock in _locks(repo).glob("*"):
        with _claimed(repo, config, lock.name) as left:
            if left:
                found += len(names := left.names())
                if not (dry and names):
                    left.close()
    return found
