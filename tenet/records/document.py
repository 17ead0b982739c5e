"""The one place where a record is read from, or written as, markdown with YAML frontmatter."""

import functools
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import yaml
from frontmatter.default_handlers import YAMLHandler

from tenet.errors import TenetError
from tenet.records import header

FORMAT = 1
MAX_BYTES = 16 * 1024 * 1024

# A list that may also be typed as `a, b` or `a b`.
Names = Annotated[tuple[str, ...], msgspec.Meta(extra={"split": re.compile(r"[^,;\s]+").findall})]

_FRONTMATTER = YAMLHandler(fm_boundary=re.compile(r"^-{3,}[ \t]*$", re.MULTILINE))
_LITTER = re.compile(
    r"[.#~].*|.*~|.*\.(sw[a-px]|tmp|temp|bak|orig|save|crswap|part|kate-swp)(\.[\d.a-f]+)?|.*___jb_\w+___"
    r"|4913|sed\w{6}|Thumbs\.db|desktop\.ini|.*:Zone\.Identifier",
    re.IGNORECASE,
)
_shape = functools.cache(msgspec.inspect.type_info)


class Value(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Plain immutable data. Change it with `msgspec.structs.replace`."""


class Record(Value, frozen=True, kw_only=True):
    """A whole file: the fields are its frontmatter, and `body` is the markdown below."""

    body: str = ""


R = TypeVar("R", bound=Record)


def is_editor_litter(name: str) -> bool:
    """Swap, backup, lock and temporary files."""
    return bool(_LITTER.fullmatch(name))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TenetError(f"{path}: {error.strerror}.", hint="Check the path and its permissions.") from None
    if len(data) > MAX_BYTES:
        raise TenetError(f"{path} is larger than {MAX_BYTES >> 20} MB.", hint="Shorten or split it.")
    return data


def decode(data: bytes, source: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TenetError(f"{source} is not UTF-8 text.", hint="Save it with the UTF-8 encoding.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read(kind: type[R], path: Path) -> R:
    return parse(kind, read_bytes(path), str(path))


def parse(kind: type[R], data: bytes, source: str) -> R:
    """`source` names the file in errors."""
    given, body = split(decode(data, source), source)
    for key in [key for key in given if header.canonical(key) == "format"]:
        _require_known_format(given.pop(key), source)
    try:
        fields = header.conform(given, _shape(kind), source)
        return msgspec.convert({**fields, "body": body}, kind, strict=False)
    except (msgspec.ValidationError, ValueError) as error:
        problem, _, where = str(error).partition(" - at `$.")
        place = f"`{where}: " if where else ""
        raise TenetError(f"{source}: {place}{problem.rstrip('.')}.", hint="Correct that value.") from None


def split(text: str, source: str) -> tuple[dict[str, Any], str]:
    content = text.lstrip()
    if not _FRONTMATTER.detect(content):
        return {}, text.strip("\n").rstrip()
    try:
        front, body = _FRONTMATTER.split(content)
    except ValueError:
        raise TenetError(
            f"{source}: the frontmatter is never closed.", hint="End it with a line holding only `---`."
        ) from None
    blank_lines = "\n" * text.count("\n", 0, len(text) - len(content))
    given = header.load(blank_lines + front, source) or {}
    if not isinstance(given, dict):
        raise TenetError(
            f"{source}: the frontmatter is not a list of settings.",
            hint="Write one `key: value` a line, with a space after the colon.",
        )
    return given, body.strip("\n").rstrip()


def _require_known_format(version: Any, source: str) -> None:
    if version is None:
        return
    if not (isinstance(version, str) and re.fullmatch(r"0*[1-9]\d{0,8}(\.0)?", version)):
        raise TenetError(f"{source}: `{version}` is not a format number.", hint=f"Use `format: {FORMAT}`.")
    if float(version) > FORMAT:
        raise TenetError(
            f"{source} has format {version}, and this Tenet reads up to format {FORMAT}.",
            hint="Upgrade Tenet (the `tenet-harness` distribution).",
        )


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    str, lambda out, text: out.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def render(record: Record) -> bytes:
    fields = {"format": FORMAT, **msgspec.to_builtins(record)}
    body = fields.pop("body", "")
    front = yaml.dump(fields, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{front}---\n{body}\n".encode() if body else f"---\n{front}---\n".encode()
