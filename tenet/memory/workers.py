"""Running workers: within a time limit, never two of a name at once, and always with a report."""

import contextlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from tenet.agents import supervisor
from tenet.agents.scope import Scope
from tenet.errors import RunStopped, TenetError
from tenet.gate.credentials import checkout_redactor
from tenet.git.repo import Repo
from tenet.memory import installation, triggers, worker_journal
from tenet.memory.worker_journal import Result
from tenet.records import worker as declared
from tenet.records.worker import Worker
from tenet.text import duration, one_line, plain

_VARIABLES = ("event", "run", "job", "commit")
_LABELLED = re.compile(
    r"""(?i)((?:passw(?:or)?d|secret|token|[_-]key|apikey)["']?\s*[=:]\s*|--password |bearer |"""
    r"""://[^/:@\s]+:(?=[^/\s]+@))(?!\[redacted)(?:"[^"]*"|'[^']*'|[^\s&]+(?=@)|[^\s&]+)"""
)


class Busy(RunStopped):
    pass


def listed(root: Path) -> list[Worker]:
    """Each has a `name` and a `description`. One whose file is broken is left out."""
    found = []
    for name in declared.declarations(root):
        with contextlib.suppress(TenetError):
            found.append(declared.read(root, name))
    return found


def run(
    repo: Repo, name: str, *, attended: bool = False, show: supervisor.LineHandler | None = None
) -> Result:
    """Run a worker now, and wait for it. Unless the user named it themselves, it must be installed."""
    worker = declared.read(repo.root, name)
    if not attended:
        installation.require(repo.root, worker)
    with _turn(repo.root, worker.name):
        return _execute(repo, worker, {"event": "hand"}, {}, show)


def fire(repo: Repo, name: str, *, cron: bool) -> None:
    """Unattended: once for cron, or else for each event that waits. A tick during a run is skipped."""
    root = str(repo.root)
    if name not in triggers.installed(root):
        return
    with contextlib.suppress(Busy), _turn(repo.root, name):
        if cron:
            _unattended(repo, name, {"event": "cron"}, {"PATH": triggers.installed(root)[name]["path"]})
        while not cron and (events := triggers.waiting(root, name)):
            facts = json.loads(Path(events[0]).read_bytes())
            Path(events[0]).unlink()
            _unattended(repo, name, facts, {})


@contextlib.contextmanager
def _turn(root: Path, name: str) -> Iterator[None]:
    for _ in range(10):  # Whoever asks whether it is running holds the lock for a moment.
        if held := triggers.lock(str(root), name):
            break
        time.sleep(0.01)
    else:
        raise Busy(f"The worker `{name}` is already running.", hint="See `tenet worker list` for its result.")
    try:
        with held:
            yield
    except KeyboardInterrupt:
        _pass_on(root, name)
        raise
    _pass_on(root, name)


def _pass_on(root: Path, name: str) -> None:
    if triggers.waiting(str(root), name):
        triggers.wake(str(root), name)


def _unattended(repo: Repo, name: str, facts: Mapping[str, object], env: Mapping[str, str]) -> None:
    try:
        worker = declared.read(repo.root, name)
        installation.require(repo.root, worker)
    except TenetError as error:
        summary = checkout_redactor(repo).text(
            f"Worker {name} did not run{_cause(facts)}. {error} {error.hint}"
        )
        worker_journal.record(repo.root, name, "", Result(False, one_line(summary, 400)))
    else:
        _execute(repo, worker, facts, env, None)


def last_words(output: str) -> str:
    """They are committed, and a worker loads secrets of its own, whose values Tenet cannot know."""
    return one_line(_LABELLED.sub(r"\1[redacted]", output.strip().rpartition("\n")[2][:2000]), 160)


def _cause(facts: Mapping[str, object]) -> str:
    about = "/".join(str(facts[key]) for key in ("run", "job") if key in facts)
    return "" if facts["event"] == "hand" else f" ({facts['event']} {about}".rstrip() + ")"


def _execute(
    repo: Repo,
    worker: Worker,
    facts: Mapping[str, object],
    env: Mapping[str, str],
    show: supervisor.LineHandler | None,
) -> Result:
    env = {
        **env,
        "TENET_WORKER": worker.name,
        **{f"TENET_{k.upper()}": str(facts.get(k, "")) for k in _VARIABLES},
    }
    command = supervisor.Command(
        ["/bin/sh", "-ec", worker.run],
        repo.root,
        env,
        stdin=json.dumps(facts) + "\n",
        timeout=worker.minutes * 60,
        merge_stderr=True,
    )
    name, redactor = worker.name, checkout_redactor(repo)
    # This stands if the machine goes down, or this process is killed, before the worker has ended.
    worker_journal.set_last(repo.root, name, Result(False, f"Worker {name} was cut off{_cause(facts)}."))
    finished = supervisor.run(command, Scope(), show)
    output = redactor.text(plain(finished.stdout + finished.stderr))
    said = last_words(output)
    how = f"ran in {duration(finished.seconds)}" if finished.ok else f"failed: it {finished.outcome}"
    result = Result(finished.ok, f"Worker {name} {how}{_cause(facts)}. {said}".strip(), output)
    worker_journal.record(repo.root, name, worker.squad, result)
    return result
