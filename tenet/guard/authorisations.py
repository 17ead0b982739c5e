"""Authorisation codes: what was denied, what the user has allowed, and the journal of both."""

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from tenet.errors import TenetError
from tenet.guard.paths import git_home
from tenet.text import digest, one_line, timestamp

CODE_LENGTH = 6
# In seconds. A parked job may wait for the morning, and then for a free slot or the next `tenet run`.
ASKED_FOR, GRANTED_FOR = 24 * 3600, 15 * 60
JOB_ASKED_FOR, JOB_GRANTED_FOR = 30 * 24 * 3600, 24 * 3600
MAX_REQUESTS = 1000

_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # None that is easily taken for another.


class Action(NamedTuple):
    """A denied call. An authorisation holds only while all of this stays the same."""

    asker: str  # A conversation's id, or RUN/JOB.
    folder: str
    shown: str
    call: str  # A digest of the whole call, of which `shown` is the start.
    loss: str
    runner: str = ""  # For a job, its runner's socket.


class Request(NamedTuple):
    code: str
    action: Action
    expires: float
    granted: bool = False
    parked: bool = False  # Its job has already stopped to wait for it.


def describe(
    asker: str, folder: str, tool: str, given: dict[str, object], loss: str, runner: str = ""
) -> Action:
    if tool == "Bash":  # The model words its `description` anew at every try.
        whole = shown = str(given.get("command"))
    else:
        whole = json.dumps(given, sort_keys=True, ensure_ascii=False)
        shown = f"{tool} {given.get('file_path') or whole}"
    return Action(asker, os.path.realpath(folder), one_line(shown, 400), digest(tool, whole), loss, runner)


class Authorisations:
    """One repository's. They are kept where the guard lets no agent write."""

    def __init__(self, checkout: str) -> None:
        self._folder = os.path.join(git_home(checkout), "tenet")
        self._path = os.path.join(self._folder, "authorisations.json")
        self.journal = os.path.join(self._folder, "authorisations.log")

    def all(self) -> list[Request]:
        try:
            with open(self._path, "rb") as file:
                found = [Request(code, Action(*action), *rest) for code, action, *rest in json.load(file)]
            return [request for request in found if request.expires > time.time()]
        except (FileNotFoundError, ValueError, TypeError):  # A damaged file allows nothing.
            return []

    @contextlib.contextmanager
    def _changing(self) -> Iterator[dict[str, Request]]:
        with contextlib.suppress(FileExistsError):
            os.mkdir(self._folder)
        with open(f"{self._path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            requests = {request.code: request for request in self.all()}
            yield requests
            with open(draft := f"{self._path}.new", "w") as file:
                json.dump(list(requests.values())[-MAX_REQUESTS:], file)
            os.replace(draft, self._path)

    def _record(self, event: str, request: Request, **more: str) -> None:
        action = request.action
        entry = {"at": timestamp(), "event": event, "code": request.code, **more, "asker": action.asker}
        entry |= {"folder": action.folder, "action": action.shown, "loss": action.loss}
        with open(self.journal, "a") as file:
            file.write(json.dumps(entry) + "\n")

    def attempt(self, action: Action) -> Request:
        """If the answer is `granted`, that authorisation is now used up. Otherwise it has a code to type."""
        with self._changing() as requests:
            request = next((known for known in requests.values() if known.action == action), None)
            if request and request.granted:
                self._record("used", request)
                return requests.pop(request.code)
            code = request.code if request else _new_code()
            lasts = JOB_ASKED_FOR if action.runner else ASKED_FOR
            requests[code] = Request(code, action, time.time() + lasts)
            self._record("denied", requests[code])
            return requests[code]

    def grant(self, typed: str, by: str) -> Request:
        """`by` says where the user typed it."""
        with self._changing() as requests:
            if (request := requests.get(typed.strip().upper())) is None:
                raise TenetError(
                    f"Nothing waits for the code `{one_line(typed, 40)}`: it is mistyped, used or expired.",
                    hint="`tenet authorize` lists the codes. A new try by the agent gets a new one.",
                )
            lasts = JOB_GRANTED_FOR if request.action.runner else GRANTED_FOR
            request = requests[request.code] = request._replace(granted=True, expires=time.time() + lasts)
            self._record("authorised", request, by=by)
        if request.action.runner:
            from tenet import wire

            wire.ask(request.action.runner, {"verb": "unpark"}, timeout=10)
        return request

    def park(self, asker: str, withdrawn: list[str]) -> list[Request]:
        """A job's requests since it last stopped. Older ones that it has not repeated are dropped."""
        if all(request.action.asker != asker for request in self.all()):
            return []
        with self._changing() as requests:
            for request in [request for request in requests.values() if request.action.asker == asker]:
                if request.parked or request.code in withdrawn:
                    self._record("dropped", requests.pop(request.code))
                else:
                    requests[request.code] = request._replace(parked=True)
            return [request for request in requests.values() if request.action.asker == asker]


def _new_code() -> str:
    """It starts with a letter, since YAML would read some others as numbers."""
    first, *rest = os.urandom(CODE_LENGTH)
    return _LETTERS[first % 23] + "".join(_LETTERS[byte % len(_LETTERS)] for byte in rest)


def confirmation(request: Request) -> str:
    action = request.action
    who, time_ = f"the job {action.asker}", f"{JOB_GRANTED_FOR // 3600} hours"
    if not action.runner:
        who, time_ = "the conversation that asked", f"{GRANTED_FOR // 60} minutes"
    where = "" if action.runner else f" in {one_line(action.folder)}"
    return f"Authorised `{action.shown}`{where}: once, for {who}, within {time_}."
