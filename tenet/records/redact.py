"""Records are pushed with the code, so secrets and this machine's paths are taken out on the way in."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import dotenv
import msgspec

from tenet.records.document import Record, Value, render

V = TypeVar("V", bound=Value)

_SECRET_NAME = re.compile(r"KEY(?!RING|BOARD|MAP)|TOKEN|SECRET|PASSW|CREDENTIAL|_PASS\b|_DSN\b|WEBHOOK", re.I)
_CREDENTIAL = re.compile(
    r"\b(?:sk-[A-Za-z]+-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}"
    r"|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+(?:-----END [A-Z ]*PRIVATE KEY-----)?"
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]+:([^/@\s]+)@")
# Fields that Tenet computes or matches on. A short secret that happened to occur in one would corrupt it.
_STRUCTURE = re.compile(
    "id|needs|jobs?|steer|base|task|key|code|planned|stamp|at|delivered|started|source|kind|severity"
    "|category|stage|state|origin|via|added|worktree"
)


class Redactor:
    def __init__(
        self, environ: Mapping[str, str], copied: Iterable[Path], folders: Mapping[str, str]
    ) -> None:
        """`folders` maps a regular expression for an absolute folder to what stands in for it."""
        values = {}
        for name, value in environ.items():
            if _SECRET_NAME.search(name) and _distinctive(value) and not value.startswith("/"):
                values[value] = name
            values.update({secret: name for secret in _URL_PASSWORD.findall(value) if _distinctive(secret)})
        for path in copied:
            if "env" in path.name:
                with path.open(encoding="utf-8-sig", errors="replace") as stream:
                    pairs = dotenv.dotenv_values(stream=stream, interpolate=False)
                for name, text in pairs.items():
                    found = [text or "", *_URL_PASSWORD.findall(text or "")]
                    named = bool(_SECRET_NAME.search(name))
                    values.update({v: name for v in found if _distinctive(v) or (named and len(v) >= 6)})
        self._values = sorted(values.items(), key=lambda pair: -len(pair[0]))
        self._folders = [(re.compile(rf"(?<![\w.])(?:{p})(?![\w-])"), short) for p, short in folders.items()]

    def text(self, text: str) -> str:
        for value, name in self._values:
            text = text.replace(value, f"[redacted {name}]")
        for pattern, short in self._folders:
            text = pattern.sub(short, text)
        return _CREDENTIAL.sub("[redacted]", text).encode(errors="replace").decode().replace("\0", "")

    def record(self, record: V) -> V:
        return msgspec.convert(self._walk(msgspec.to_builtins(record)), type(record))

    def render(self, record: Record) -> bytes:
        return render(self.record(record))

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {
                key: item if _STRUCTURE.fullmatch(key) else self._walk(item) for key, item in value.items()
            }
        return [self._walk(item) for item in value] if isinstance(value, list | tuple) else value


def _distinctive(value: str) -> bool:
    """Not a value such as `true`, `8080` or `development`, which ordinary text is full of."""
    return len(value) >= 8 and not (value.isalpha() and len(value) < 14)
