"""Comparing words, addresses and JSON as a person would."""

import json
import re
import unicodedata
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

# Letters of scripts that put spaces between words. Spelt out, as Playwright runs these in JavaScript.
_LETTER = r"[0-9A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u06ff]"
_LOCAL = re.compile(r"http://(?:127\.0\.0\.1|localhost|\[::1\]):([0-9]{1,5})(?:[/?#]|\Z)")
_LOOK_ALIKES = {"'": r"['\u2018\u2019]", '"': r'["\u201c\u201d]'}


def _literal(words: str) -> str:
    def spelt(char: str) -> str:
        return _LOOK_ALIKES.get(char) or (
            char if char.isalnum() or ord(char) > 127 else rf"\x{ord(char):02x}"
        )

    straight = re.sub("[\u201c\u201d]", '"', re.sub("[\u2018\u2019]", "'", words))
    pattern = r"\s+".join("".join(map(spelt, word)) for word in straight.split())
    return re.sub(r"(\\x2e){3}|\u2026", lambda _: r"(?:\.\.\.|\u2026)", pattern)


def exactly(words: str) -> re.Pattern[str]:
    """The whole of a name, but for the colon or star that follows a label."""
    return re.compile(rf"^\s*{_literal(words)}[\s:*]*$", re.IGNORECASE)


def containing(words: str) -> re.Pattern[str]:
    """Whole words and whole numbers: `1 item` is not in "11 items", "1 items", "-1 item" or "2.1 item"."""
    words = words.strip()
    before = f"(?<!{_LETTER})" if re.match(_LETTER, words[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, words[-1]) else ""
    if words[0].isdigit():
        before += rf"(?<!\d[.,])(?<!(?<!{_LETTER})[-\u2212])"
    if words[-1].isdigit():
        after += r"(?![.,]\d)"
    return re.compile(before + _literal(words) + after, re.IGNORECASE)


def says(text: str, words: str) -> bool:
    return bool(containing(unicodedata.normalize("NFC", words)).search(unicodedata.normalize("NFC", text)))


def is_local(address: str) -> bool:
    """Products name themselves `localhost` as often as by number."""
    return bool(_LOCAL.match(address))


def in_product(address: str, product: str) -> bool:
    local = _LOCAL.match(address)
    return local is not None and int(local[1]) == urlsplit(product).port


def short(address: str, product: str) -> str:
    if not in_product(address, product):
        return address
    return urlsplit(address)._replace(scheme="", netloc="").geturl()


def page_of(address: str) -> str:
    """What tells one page from another: the path, and a fragment if it is a route."""
    parts = urlsplit(address)
    path = re.sub(r"(/index\.html?|/+)$", "", unquote(parts.path))
    route = parts.fragment.removeprefix("!").partition("?")[0].rstrip("/")
    return f"{path or '/'}#{route}" if route.startswith("/") else path or "/"


def is_at(address: str, wanted: str) -> bool:
    """The query and the fragment count only as far as `wanted` gives them; `*` is one path segment."""
    found, asked = urlsplit(address), urlsplit(wanted)
    path = re.escape(page_of(asked.path)).replace(r"\*", "[^/]+")
    return (
        bool(re.fullmatch(path, page_of(found.path)))
        and set(parse_qsl(asked.query)) <= set(parse_qsl(found.query))
        and unquote(asked.fragment) in ("", unquote(found.fragment))
    )


def json_difference(found: Any, wanted: Any, path: str = "$") -> str | None:
    """Where `found` departs from `wanted`. Objects may have more keys; lists match item by item."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        if missing := [key for key in wanted if key not in found]:
            return f"{path} has no key `{missing[0]}`"
        parts = [(found[key], item, f"{path}.{key}") for key, item in wanted.items()]
    elif isinstance(wanted, list) and isinstance(found, list):
        if len(found) != len(wanted):
            return f"{path} has length {len(found)}, not {len(wanted)}"
        parts = [(found[index], item, f"{path}.{index}") for index, item in enumerate(wanted)]
    elif found == wanted and isinstance(found, bool) == isinstance(wanted, bool):
        return None
    else:
        return f"{path} is {json.dumps(found)[:200]}, not {json.dumps(wanted)[:200]}"
    return next(filter(None, (json_difference(*part) for part in parts)), None)
