"""Making text from users and agents fit where it is shown."""

import hashlib
import re
import time

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Drop whatever a terminal would obey, keeping newlines and tabs."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def unaddressed(text: str) -> str:
    """A zero-width space keeps a chat or a forge from acting on `@everyone`, `<!here>` or `Closes #1`."""
    return re.sub(r"(?i)(@(?=\w)|#(?=\d)|<(?=[!@])|\bGH-(?=\d)|/issues(?=/\d))", "\\1\u200b", text)


def uncommented(markdown: str) -> str:
    """As Claude Code loads it. A comment in a code block or code span stays."""
    pattern = r"(?s)(```.*?```|`[^`\n]*`)| ?<!--(?:(?!<!--).)*?-->"
    return re.sub(pattern, lambda found: found[1] or "", markdown)


def shorten(text: str, limit: int) -> str:
    """Keep the start and, since failures are reported last, more of the end. Says what it left out."""
    if len(text) <= limit:
        return text
    head = limit // 4
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[head - limit :]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
    return f"{minutes // 60}h{minutes % 60:02}m"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def timestamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def slug(text: str, limit: int = 32, default: str = "plan") -> str:
    """A name for a file or a branch."""
    import unicodedata

    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text[:1000]).lower())
    joined = "-".join(word for word in words if word not in ("a", "an", "the"))
    joined = joined.encode()[: limit + 1].decode(errors="ignore")
    whole = joined.rpartition("-")[0] if len(joined) > limit and "-" in joined else joined
    return whole.strip("-") or default
