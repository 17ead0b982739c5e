"""The user's consent to run a worker unattended. It holds for the files as they were when it was given."""

import hashlib
import json
import os
import re
import shlex
from pathlib import Path

from tenet.errors import TenetError
from tenet.files import save_file
from tenet.memory import crontab, triggers
from tenet.records import document
from tenet.records import worker as declared
from tenet.records.worker import Worker

MAX_FILES = 2000
_SCRIPT = re.compile(r"\.(sh|bash|zsh|fish|py|[cm]?[jt]s|rb|pl|php|lua|r|go|awk|sql|mk)$", re.IGNORECASE)


class NotInstalled(TenetError):
    pass


def _is_script(path: Path) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113  Path.is_file raises for a word that is too long for a name.
        return False
    with path.open("rb") as file:
        return bool(_SCRIPT.search(path.name)) or file.read(2) == b"#!" or os.access(path, os.X_OK)


def _scripts(root: Path, command: str) -> list[Path]:
    """The project's files that a command line names as code. What it reads or writes as data may change."""
    words = re.findall(r"""[^\s;&|()<>='"`]+""", command)
    try:  # noqa: SIM105  For a quoted name with spaces.
        words += shlex.split(command)
    except ValueError:
        pass
    words += [f"{word.replace('.', '/')}.py" for word in re.findall(r"\s-m\s+([\w.]+)", command)]
    words = [re.sub(r"^\$\{?(PWD|TENET_CHECKOUT)\}?/", "", word) for word in words]
    folders = [root, *(root / word for word in words if os.path.isdir(root / word))]  # noqa: PTH112  After `cd`.
    paths = (Path(os.path.normpath(folder / word)) for folder in folders for word in words)
    return [path for path in paths if path.is_relative_to(root) and _is_script(path)]


def fingerprints(root: Path, worker: Worker) -> dict[str, str]:
    """By path: its declaration, its own folder, the scripts that it names, and what it says that it uses."""
    own, source = root / declared.FOLDER / worker.name, declared.find(root, worker.name)[1]
    tops = [source, own, *_scripts(root, worker.run)]
    for used in worker.uses:
        if not (path := Path(os.path.normpath(root / used))).is_relative_to(root) or not path.exists():
            raise TenetError(
                f"{source.relative_to(root)}: `uses` names `{used}`, which is not in the project.",
                hint="Give the path of a file or folder, from the project's root.",
            )
        tops.append(path)
    found = {}
    for path in (path for top in tops for path in (top.rglob("*") if top.is_dir() else [top])):
        litter = path not in tops and ("__pycache__" in path.parts or document.is_editor_litter(path.name))
        if path.is_file() and not litter:
            with path.open("rb") as file:
                found[path.relative_to(root).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
        if len(found) > MAX_FILES:
            raise TenetError(
                f"The worker `{worker.name}` has more than {MAX_FILES:,} files.",
                hint="Keep its dependencies and its output outside its folder and its `uses`.",
            )
    return found


def changes(root: Path, worker: Worker) -> list[str] | None:
    """The files that differ from what was installed. None if it never was."""
    if (entry := triggers.installed(str(root)).get(worker.name)) is None:
        return None
    return sorted({path for path, _ in entry["files"].items() ^ fingerprints(root, worker).items()})


def require(root: Path, worker: Worker) -> None:
    if (changed := changes(root, worker)) != []:
        why = (
            f"has changed since it was installed, in {', '.join(changed[:5])}"
            if changed
            else "is not installed"
        )
        raise NotInstalled(
            f"The worker `{worker.name}` {why}.",
            hint=f"Read it, then run `tenet worker install {worker.name}` in a terminal of your own.",
        )


def _record(root: Path, name: str) -> Path:
    return Path(triggers.home(str(root), name), "installed.json")


def _schedule(root: Path, name: str, schedule: str) -> None:
    """The crontab is left alone unless this worker has, or had, a line in it."""
    before = {name: entry["schedule"] for name, entry in triggers.installed(str(root)).items()}
    if schedule or before.get(name):
        crontab.write(root, {name: when for name, when in (before | {name: schedule}).items() if when})


def install(root: Path, worker: Worker, files: dict[str, str]) -> None:
    """`files` are the fingerprints of what the user was shown."""
    _schedule(root, worker.name, worker.schedule)
    # cron's own PATH holds little more than /usr/bin.
    entry = {"files": files, "on": worker.on, "schedule": worker.schedule, "path": os.environ.get("PATH", "")}
    save_file(_record(root, worker.name), json.dumps(entry).encode())


def uninstall(root: Path, name: str) -> None:
    _schedule(root, name, "")
    _record(root, name).unlink(missing_ok=True)
    for event in triggers.waiting(str(root), name):
        Path(event).unlink(missing_ok=True)
