"""Where each worker stands, for `tenet worker list` and `tenet doctor`."""

from dataclasses import dataclass
from pathlib import Path

import psutil

from tenet.errors import TenetError
from tenet.memory import crontab, installation, triggers, worker_journal
from tenet.records import worker as declared


@dataclass
class Status:
    name: str
    state: str = "not installed"  # Or installed, changed, broken or gone.
    description: str = ""
    when: str = ""
    problem: str = ""  # Why it will not start when it should, and the next step.
    last: str = ""  # ok, failed or running.
    at: str = ""
    summary: str = ""


def survey(root: Path) -> list[Status]:
    known, installed = declared.declarations(root), triggers.installed(str(root))
    found = [Status(name) for name in sorted({*known, *installed})]
    for status in found:
        if status.name in known:
            try:
                _examine(root, status)
            except TenetError as error:
                status.problem = f"{error} {error.hint}"
        else:
            status.state = "gone"
            status.problem = f"Its file is not in this checkout. Run `tenet worker uninstall {status.name}`."
        if result := worker_journal.last(root, status.name):
            status.at = result.at
            if held := triggers.lock(str(root), status.name):
                held.close()
                status.last, status.summary = "ok" if result.ok else "failed", result.summary
            else:
                status.last = "running"
    return found


def _examine(root: Path, status: Status) -> None:
    status.state = "broken"
    worker = declared.read(root, status.name)
    status.description, status.when = worker.description, worker.when
    changed = installation.changes(root, worker)
    status.state = "not installed" if changed is None else "changed" if changed else "installed"
    if changed or worker.on or worker.schedule:
        installation.require(root, worker)
    if worker.schedule and not crontab.has(root, worker.name, worker.schedule):
        status.problem = f"Its line is not in your crontab. Run `tenet worker install {worker.name}`."
    elif worker.schedule and not cron_is_running():
        status.problem = NO_DAEMON


NO_DAEMON = "No cron daemon is running, so no schedule fires. Start your system's cron service."


def cron_is_running() -> bool:
    """macOS starts its own as soon as there is a crontab."""
    return not psutil.LINUX or any("cron" in (p.info["name"] or "") for p in psutil.process_iter(["name"]))
