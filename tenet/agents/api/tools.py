"""The API agent's own tools. They have Claude Code's names and fields, which the guard knows."""

import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from tenet.agents.products import KEYS
from tenet.text import shorten

MAX_RESULT = 30_000
MAX_EDIT_BYTES = 10_000_000


class Refused(Exception):
    """Said to the model, which can try something else."""


def _inside(name: str) -> Path:
    path = Path(name).resolve()
    if not path.is_relative_to(Path.cwd().resolve()):
        raise Refused(f"{name} is outside the working directory.")
    return path


def _file(name: str) -> Path:
    if not (path := _inside(name)).is_file():
        raise Refused(f"{name} is not a file.")
    return path


def _execute(argv: list[str], seconds: float) -> tuple[int | None, str]:
    """No status if it ran out of time. Output goes to a file, which a background server cannot hold up."""
    env = {name: value for name, value in os.environ.items() if name not in (*KEYS, "TENET_HOOK")}
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, process_group=0
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
        if (status := child.returncode) is None:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        size, half = os.fstat(output.fileno()).st_size, MAX_RESULT // 2 - 100
        said = os.pread(output.fileno(), half, 0)
        if size > 2 * half:
            said += f"\n[… {size - 2 * half:,} bytes left out …]\n".encode()
        said += os.pread(output.fileno(), half, max(half, size - half))
    return status, said.decode(errors="replace")


class Read(Struct):
    """Read a text file, with line numbers. `offset` is the first line, from 1."""

    file_path: str
    offset: Annotated[int, Meta(ge=1)] = 1
    limit: Annotated[int, Meta(ge=1)] = 2000

    def run(self) -> str:
        shown, room = [], MAX_RESULT
        with _file(self.file_path).open(encoding="utf-8", errors="replace") as file:
            for number, line in itertools.islice(enumerate(file, 1), self.offset - 1, None):
                shown.append(f"{number}\t{shorten(line, 2000)}")
                if (room := room - len(shown[-1])) < 0 or len(shown) > self.limit:
                    shown[-1] = f"[There is more: read on with offset {number}.]"
                    break
        return "".join(shown)


class Grep(Struct):
    """Search the project's files for an extended regular expression. `path` is a folder, file or glob."""

    pattern: str
    path: str = "."

    def run(self) -> str:
        status, said = _execute(
            ["git", "grep", "--untracked", "-nIE", "-e", self.pattern, "--", self.path], 60
        )
        if status not in (0, 1):
            raise Refused(said or "The search took too long.")
        return said or "No matches."


class Glob(Struct):
    """List the project's files that match a pattern such as `src/**/*.py`. Ignored files are left out."""

    pattern: str

    def run(self) -> str:
        argv = ["git", "-c", "core.quotePath=false", "ls-files", "-co", "--exclude-standard", "--"]
        return _execute([*argv, f":(glob){self.pattern}"], 60)[1] or "No files."


class Write(Struct):
    """Create a file, or replace all of it. Folders are made as needed."""

    file_path: str
    content: str

    def run(self) -> str:
        path, content = _inside(self.file_path), self.content.encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return "Written."


class Edit(Struct):
    """Replace text in a file. `old_string` must occur exactly once, unless `replace_all` is set."""

    file_path: str
    old_string: Annotated[str, Meta(min_length=1)]
    new_string: str
    replace_all: bool = False

    def run(self) -> str:
        if (path := _file(self.file_path)).stat().st_size > MAX_EDIT_BYTES:
            raise Refused(f"{self.file_path} is too large for this tool.")
        data, old, new = path.read_bytes(), self.old_string.encode(), self.new_string.encode()
        if b"\r\n" in data and b"\r" not in old + new and (b"\n" not in old or old not in data):
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")  # Read shows no CR.
        if (found := data.count(old)) == 0 or (found > 1 and not self.replace_all):
            raise Refused(f"`old_string` occurs {found} times. Read the file, and quote more of it exactly.")
        path.write_bytes(data.replace(old, new))
        return "Edited."


class Bash(Struct):
    """Run a command in a new shell at the project's root. Start a server with `&`."""

    command: str
    timeout_seconds: Annotated[int, Meta(ge=1, le=600)] = 600

    def run(self, shell: str = "bash") -> str:
        status, said = _execute([shell, "-c", self.command], self.timeout_seconds)
        if status != 0:
            ending = f"Ended after {self.timeout_seconds} s." if status is None else f"Exit status {status}."
            raise Refused(f"{said}\n{ending}".strip())
        return said


Tool = Read | Grep | Glob | Write | Edit | Bash
READING: tuple[type[Tool], ...] = (Read, Grep, Glob)
WRITING: tuple[type[Tool], ...] = (Write, Edit, Bash)
