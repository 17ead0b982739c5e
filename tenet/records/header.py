"""Reading a YAML header as people type it.

Every scalar stays text until the record's own type says otherwise, so an id such as `010` or `no`
and a command such as `true` mean what they say.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import inspect

from tenet.errors import TenetError, suggest

MAX_DEPTH = 16
_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_QUOTE_IT = "Put quotes around a value that holds `: ` or starts with punctuation, and indent with spaces."


def load(header: str, source: str) -> Any:
    """Nested dicts, lists, text and None."""
    events = yaml.parse(header, Loader=yaml.CBaseLoader)
    try:
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        value = None if first is None else _node(first, events, source, 0)
        for _ in events:  # A syntax error can follow the last value.
            pass
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "Replace its non-breaking spaces with ordinary ones." if "\xa0" in header else _QUOTE_IT
        raise TenetError(f"{source}:{line}: not valid YAML: {error.problem}.", hint=hint) from None
    except yaml.YAMLError as error:
        problem = str(error).splitlines()[0]
        raise TenetError(f"{source}: not valid YAML: {problem}.", hint="Remove that character.") from None
    return value


def _node(event: Any, events: Iterator[Any], source: str, depth: int) -> Any:
    if isinstance(event, yaml.ScalarEvent) and not event.tag:
        return None if not event.style and event.value in _NULLS else event.value
    where = f"{source}:{event.start_mark.line + 1}"
    if isinstance(event, yaml.AliasEvent) or event.tag:
        raise TenetError(f"{where}: a value starts with `*` or `!`.", hint=_QUOTE_IT)
    if depth > MAX_DEPTH:
        raise TenetError(f"{where}: nested more than {MAX_DEPTH} levels deep.", hint="Flatten it.")
    items = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        items.append(_node(inner, events, source, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    mapping = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise TenetError(f"{where}: a key is not a plain word.", hint=_QUOTE_IT)
        if key in mapping:
            raise TenetError(f"{source}: `{key}` is set twice.", hint="Keep one of them.")
        mapping[key] = value
    return mapping


def canonical(key: str) -> str:
    return re.sub(r"[-\s]+", "_", key.strip().lower())


def conform(value: Any, shape: inspect.Type, source: str, path: str = "") -> Any:
    """Bring letter case, single values and yes/no into the form that `shape` expects.

    A list type annotated with `Meta(extra={"split": function})` splits a single value with that function.
    A struct with a `shorthand` class variable takes a single value for the field of that name.
    """
    split = None
    if isinstance(shape, inspect.UnionType):
        shape = next(option for option in shape.types if not isinstance(option, inspect.NoneType))
    if isinstance(shape, inspect.Metadata):
        split, shape = (shape.extra or {}).get("split"), shape.type
    if isinstance(shape, inspect.StructType):
        if isinstance(value, dict) and hasattr(shape.cls, "is_prose"):
            value = _as_sentence(value, shape)
        if isinstance(value, str) and hasattr(shape.cls, "shorthand"):
            value = {shape.cls.shorthand: value}
        if isinstance(value, dict):
            return _fields(value, shape, source, path)
    if isinstance(shape, inspect.DictType) and isinstance(value, dict):
        return {
            key: conform({} if item is None else item, shape.value_type, source, f"{path}{key}.")
            for key, item in value.items()
        }
    if isinstance(shape, inspect.VarTupleType | inspect.ListType):
        if not isinstance(value, list):
            value = split(value) if split and isinstance(value, str) else [value]
        return [conform(item, shape.item_type, source, path) for item in value if item is not None]
    if isinstance(shape, inspect.StrType) and isinstance(value, dict | list):
        raise TenetError(f"{source}: `{path[:-1]}` must be one piece of text.", hint=_QUOTE_IT)
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    if isinstance(shape, inspect.LiteralType):
        if word not in shape.values:
            choices = map(str, shape.values)
            raise TenetError(f"{source}: `{path[:-1]}` cannot be `{value}`.", hint=suggest(word, choices))
        return word
    if isinstance(shape, inspect.BoolType):
        return _BOOLEANS.get(word, value)
    if isinstance(shape, inspect.IntType) and re.fullmatch(r"[0-9]{1,18}", word):
        return int(word)  # msgspec would refuse `01`.
    return value


def _as_sentence(given: dict[str, Any], shape: inspect.StructType) -> Any:
    """To YAML, an unquoted sentence with a colon in it is a key and a value."""
    if len(given) == 1:
        ((key, value),) = given.items()
        if isinstance(value, str) and canonical(key) not in (field.name for field in shape.fields):
            return f"{key}: {value}"
    return given


def _fields(given: dict[str, Any], shape: inspect.StructType, source: str, path: str) -> dict[str, Any]:
    known = {field.encode_name: field.type for field in shape.fields}
    if not path:
        known.pop("body", None)
    fields, seen = {}, set()
    for key, value in given.items():
        name = key if key in known else canonical(key)
        if name not in known:
            raise TenetError(f"{source}: unknown key `{path}{key}`.", hint=suggest(name, known))
        if name in seen:
            raise TenetError(f"{source}: `{path}{name}` is set twice.", hint="Keep one of them.")
        seen.add(name)
        if value is not None:
            fields[name] = conform(value, known[name], source, f"{path}{name}.")
    return fields
