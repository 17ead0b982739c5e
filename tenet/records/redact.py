"""Records are pushed with the code, so secrets and this machine's paths are taken out on the way in."""

import copy
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import dotenv
import msgspec

from tenet.places import notify_file
from tenet.records.document import Record, Value, render

V = TypeVar("V", bound=Value)

NOTIFY = "TENET_NOTIFY"

_SECRET_NAME = re.compile(r"KEY(?!RING|BOARD|MAP)|TOKEN|SECRET|PASSW|CREDENTIAL|_PASS\b|_DSN\b|WEBHOOK", re.I)
_KEYS = (
    r"\b(?:sk-[A-Za-z]+-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}"
    r"|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})"
)
_CREDENTIAL = re.compile(
    rf"{_KEYS}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+(?:-----END [A-Z ]*PRIVATE KEY-----)?"
)
# Stricter, since this one blocks a job: not KEYCLOAK_REALM, TOKEN_URL, MAX_TOKENS or STRIPE_PUBLIC_KEY.
_CREDENTIAL_NAME = re.compile(
    r"(?!.*PUBLI(C|SHABLE))(?!.*_(PATH|FILE|DIR|NAME|PREFIX|HEADER|ID|TYPE|TTL|URI|(?<!WEBHOOK_)URL)$)"
    r".*(KEYS?|TOKEN|SECRETS?|PASS(W(OR)?D)?|CREDENTIALS?|DSN|WEBHOOK)(?![A-Z])",
    re.I,
)
_IN_CODE = re.compile(
    _KEYS.encode()
    + rb"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\[rn])*[A-Za-z0-9+/]{40}[\w+/=\s\\]*"
    + rb"(?:-----END [A-Z ]*PRIVATE KEY-----)?"
)
# Looking for these first is many times quicker than the expression.
_OPENINGS = b"sk- k_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox AKIA AIza -----BEGIN".split()
_MADE_UP = re.compile(rb"(?i)[\w-]*(?:example|fake|dummy|(\w)\1{7})")
WITHHELD = rb"\[credential withheld by Tenet: ([^\]\n]+)\]"
_CUT = re.compile(r"…|\n\[… [\d,]+ characters left out …\]\n")
_RANDOM = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.I)
# Folders such as /usr are the same on every machine, and say nothing of this one.
_ABSOLUTE = re.compile(r"(?<![\w.:/~}\]-])(?!/(?:usr|s?bin|etc|dev|lib\w*|proc|sys)/)(?:/[\w.+@-]+){3,}")
_URL_PASSWORD = re.compile(r"://[^/:@\s]+:([^/@\s]+)@")
# Fields that Tenet computes or matches on. A short secret that happened to occur in one would corrupt it.
_STRUCTURE = re.compile(
    "id|needs|jobs?|steer|base|task|key|code|planned|stamp|at|delivered|started|source|kind|severity"
    "|category|stage|state|origin|via|added|worktree|merges"
)


class Redactor:
    def __init__(
        self, environ: Mapping[str, str], copied: Iterable[Path], folders: Mapping[str, str]
    ) -> None:
        """`folders` maps a regular expression for an absolute folder to what stands in for it."""
        values = {url: NOTIFY for url in notification_urls(environ) if _distinctive(url)}
        passwords = set(values)
        for name, value in environ.items():
            if _SECRET_NAME.search(name) and _distinctive(value) and not value.startswith("/"):
                values[value] = name
            values.update({secret: name for secret in _URL_PASSWORD.findall(value) if _distinctive(secret)})
            passwords.update(_URL_PASSWORD.findall(value))
        for path in copied:
            if "env" in path.name:
                with path.open(encoding="utf-8-sig", errors="replace") as stream:
                    pairs = dotenv.dotenv_values(stream=stream, interpolate=False)
                for name, text in pairs.items():
                    found = [text or "", *_URL_PASSWORD.findall(text or "")]
                    passwords.update(found[1:])
                    named = bool(_CREDENTIAL_NAME.match(name))
                    values.update({v: name for v in found if _distinctive(v) or (named and len(v) >= 6)})
        self._values = sorted(values.items(), key=lambda pair: -len(pair[0]))
        # A `.env` also holds settings, such as a host name, which code may well repeat.
        self._secrets = [
            (value, name)
            for value, name in self._values
            if _distinctive(value) and (value in passwords or _CREDENTIAL_NAME.match(name))
        ]
        self._folders = [(re.compile(rf"(?<![\w.])(?:{p})(?![\w-])"), short) for p, short in folders.items()]
        self._any_path = True

    @cached_property
    def instructions(self) -> "Redactor":
        """For plans and steers. They may name the product's title, host or routes, and must still work."""
        lenient = copy.copy(self)
        lenient._values = [pair for pair in self._values if pair in self._secrets or _RANDOM.search(pair[0])]
        lenient._any_path = False
        return lenient

    def text(self, text: str) -> str:
        for value, name in self._values:
            text = text.replace(value, f"[redacted {name}]")
        if "…" in text:
            text = self._without_stumps(text)
        for pattern, short in self._folders:
            text = pattern.sub(short, text)
        if self._any_path:
            text = _ABSOLUTE.sub(_relative, text)
        return _CREDENTIAL.sub("[redacted]", text).encode(errors="replace").decode().replace("\0", "")

    def _without_stumps(self, text: str) -> str:
        """Text that was shortened before it came here can have been cut in the middle of a secret."""
        for cut in reversed(list(_CUT.finditer(text))):
            before, after = text[: cut.start()], text[cut.end() :]
            for value, name in self._secrets:
                sizes = range(len(value), 7, -1)
                if size := next((n for n in sizes if before.endswith(value[:n])), 0):
                    before = f"{before[:-size]}[redacted {name}]"
                if size := next((n for n in sizes if after.startswith(value[-n:])), 0):
                    after = f"[redacted {name}]{after[size:]}"
            text = before + cut[0] + after
        return text

    def credentials(self, content: bytes) -> dict[bytes, str]:
        """Those in a file, each with what to call it."""
        known = ((value.encode(errors="replace"), name) for value, name in self._secrets)
        found = {value: name for value, name in known if value in content}
        if any(opening in content for opening in _OPENINGS):
            for key in _IN_CODE.findall(content):
                if key.startswith(b"-") or not _MADE_UP.match(key):
                    found.setdefault(key, "a private key" if key.startswith(b"-") else "an API key")
        return found

    def file(self, content: bytes) -> bytes:
        """For code and other files, in which only credentials may be replaced."""
        return withhold(content, self.credentials(content))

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


def _relative(found: re.Match[str]) -> str:
    """Only a path on this machine, which a route such as /app/orders/7 is not."""
    parts = found[0].split("/")
    here = found[0].startswith(f"{tempfile.gettempdir()}/") or os.path.isdir("/".join(parts[:3]))  # noqa: PTH112
    return "/".join(["...", *parts[-2:]]) if here else found[0]


def withhold(content: bytes, credentials: Mapping[bytes, str]) -> bytes:
    for value, name in credentials.items():
        content = content.replace(value, b"[credential withheld by Tenet: %s]" % name.encode())
    return content


def notification_urls(environ: Mapping[str, str]) -> list[str]:
    """They hold tokens, so they come from the environment and the user's own folder, never the project."""
    try:
        saved = notify_file().read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        saved = ""
    lines = [line for line in saved.splitlines() if not line.lstrip().startswith("#")]
    text = " ".join([environ.get(NOTIFY, ""), *lines])
    return list(dict.fromkeys(filter(None, re.split(r",?\s+|,(?=\w+://)", text))))


def _distinctive(value: str) -> bool:
    """Not a value such as `true`, `8080` or `development`, which ordinary text is full of."""
    return len(value) >= 8 and not ((value.isalpha() or value.isdigit()) and len(value) < 14)
