"""When a worktree's `setup` can be reused: its inputs are the same, and its outputs are untouched."""

import contextlib
import functools
import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tenet.git.objects import FOLDER, Objects
from tenet.git.worktree import Worktree
from tenet.globs import matches
from tenet.records.config import Config
from tenet.text import digest

_MANIFESTS = (
    *("*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "package.json", "npm-shrinkwrap.json"),
    *("pnpm-workspace.yaml", ".npmrc", ".yarnrc*", "patches/", "pyproject.toml", "setup.py", "setup.cfg"),
    *("*requirements*", "constraints*.txt", "Pipfile", ".python-version", "uv.toml", "poetry.toml"),
    *("go.mod", "go.sum", "go.work", "Cargo.toml", "Gemfile", "*.gemspec", "composer.json"),
)
# What an editable install may compile, or list by name.
_BUILT = ("*.c", "*.cc", "*.cpp", "*.h", "*.pyx", "*.rs", "/*/__init__.py")
# Commands known to read only manifests and the paths that they name. Any other might read any source file.
_PREDICTABLE = re.compile(
    r"\S*python[\d.]* -m venv .*|(\S*python[\d.]* -m |uv )?\S*pip3? install .*"
    r"|uv (sync|venv).*|poetry install.*"
    r"|npm (ci|install).*|(pnpm|yarn|bun)( install.*)?|go mod download.*|cargo fetch.*|bundle install.*"
    r"|(echo|printf|mkdir|touch|sleep|true|cp|cat|ln|cd|date|pwd)( .*)?"
)
_LIFECYCLE = ("preinstall", "install", "postinstall", "prepare", "prepublish")


class Inputs:
    def __init__(self, objects: Objects, config: Config) -> None:
        self._objects, self._declared = objects, config.setup_inputs
        text = "\n".join(config.setup)
        steps = [step.strip() for step in re.split(r"&&|\|\||[;|\n]", text) if step.strip()]
        self._predictable = all(map(_is_predictable, steps)) and not re.search(r"\$\(|`", text)
        self._reusable = "PORT" not in text
        named = [f"/{word.removeprefix('./')}" for word in re.findall(r"[\w.*/-]*[\w*][\w.*/-]*", text)]
        compiled = _BUILT if re.search(r"\b(pip3?|uv|poetry)\b", text) else ()
        self._patterns = self._declared or (*_MANIFESTS, *compiled, *named)
        self._below = functools.lru_cache(maxsize=20_000)(self._inputs_below)

    def key(self, code: str) -> str | None:
        """Equal for two trees that `setup` treats alike. None if its result depends on the port."""
        if not self._reusable:
            return None
        if not (self._declared or self._predictable):
            return code
        inputs = self._below(code, "")
        scripted = (self._runs_scripts(oid) for path, oid in inputs if path.endswith("package.json"))
        return code if not self._declared and any(scripted) else digest(inputs)

    def _inputs_below(self, tree: str, prefix: str) -> tuple[tuple[str, str], ...]:
        found: list[tuple[str, str]] = []
        for name, entry in sorted(self._objects.entries(tree).items()):
            if entry.mode == FOLDER:
                found += self._below(entry.oid, f"{prefix}{name}/")
            elif not entry.is_file or matches(prefix + name, self._patterns):
                found.append((prefix + name, entry.oid))
        return tuple(found)

    def _runs_scripts(self, package: str) -> bool:
        """An install script, such as one that generates a database client, may read any source file."""
        try:
            scripts = json.loads(self._objects.read(package)).get("scripts") or {}
            return any(not scripts.get(name, "husky").startswith("husky") for name in _LIFECYCLE)
        except (ValueError, AttributeError):
            return True


def _is_predictable(step: str) -> bool:
    # An install that is not editable, and `cp -r .`, copy the source.
    whole_project = re.search(r"(?<!-e)(?<!--editable) ['\"]?\.(?![\w/])|--no-editable", step)
    return bool(_PREDICTABLE.fullmatch(step)) and not whole_project


@dataclass(frozen=True)
class Outputs:
    """What `setup` left in a worktree."""

    key: str
    paths: tuple[str, ...]
    newest: int  # No file that it made is newer, so anything newer came afterwards.
    empty_folders: frozenset[str]
    fingerprint: str
    at: float

    def restore(self, root: Path) -> bool:
        """Remove what was added since. False if anything that `setup` made has changed or gone."""
        seen = hashlib.sha256()
        with contextlib.suppress(OSError):
            for path, found in _walk(root, self.paths):
                if stat.S_ISDIR(found.st_mode):
                    if path not in self.empty_folders:
                        os.rmdir(path)
                        continue
                elif found.st_mtime_ns > self.newest:
                    os.unlink(path)
                    continue
                seen.update(_describe(path, found))
            return seen.hexdigest() == self.fingerprint
        return False


def measure(worktree: Worktree, key: str) -> Outputs | None:
    """None if `setup` changed a tracked file, which the next checkout would undo."""
    if (paths := worktree.untracked()) is None:
        return None
    seen, newest, empty = hashlib.sha256(), 0, set()
    for path, found in _walk(worktree.path, paths):
        seen.update(_describe(path, found))
        if stat.S_ISDIR(found.st_mode):
            empty.add(path)
        else:
            newest = max(newest, found.st_mtime_ns)
    return Outputs(key, paths, newest, frozenset(empty), seen.hexdigest(), time.time())


def _walk(folder: Path | str, names: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Files and links, and each folder that is empty once its contents have been dealt with."""
    for name in sorted(names):
        path = f"{folder}/{name.rstrip('/')}"
        found = os.lstat(path)
        if stat.S_ISDIR(found.st_mode):
            yield from _walk(path, os.listdir(path))
            if os.listdir(path):
                continue
        yield path, found


def _describe(path: str, found: os.stat_result) -> bytes:
    facts = () if stat.S_ISDIR(found.st_mode) else (found.st_mode, found.st_size, found.st_mtime_ns)
    return ascii((path, facts)).encode()
