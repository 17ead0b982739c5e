"""Asking for JSON from agents that take no ordinary JSON schema."""

import json
from collections.abc import Mapping
from typing import Any

from tenet.agents.adapter import Request


def instructions(request: Request) -> str:
    return f"{request.system}\nThe JSON schema of your answer:\n\n{json.dumps(request.schema)}"


def strict(schema: Mapping[str, Any]) -> dict[str, Any]:
    """As OpenAI's strict mode needs it: every field is required, and null stands for one left out.

    Raises ValueError for an object with free keys, which that mode cannot describe.
    """
    found = {key: value for key, value in schema.items() if key not in ("default", "title")}
    if "enum" in found and all(isinstance(value, str) for value in found["enum"]):
        found["type"] = "string"
    if "items" in found:
        found["items"] = strict(found["items"])
    if "anyOf" in found:
        found["anyOf"] = [strict(option) for option in found["anyOf"]]
    if "$defs" in found:
        found["$defs"] = {name: strict(inner) for name, inner in found["$defs"].items()}
    if found.get("type") == "object":
        if "properties" not in found:
            raise ValueError("an object with free keys")
        fields = {
            name: strict(inner) if name in found.get("required", ()) else _nullable(strict(inner))
            for name, inner in found["properties"].items()
        }
        found |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return found


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    options = schema.get("anyOf", [schema])
    return schema if {"type": "null"} in options else {"anyOf": [*options, {"type": "null"}]}


def without_nulls(text: str) -> str:
    """Anything odd is passed on as it is, for the answer's reader to refuse in its own words."""

    def fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return {key: value for key, value in pairs if value is not None}

    try:
        return json.dumps(json.loads(text, object_pairs_hook=fields))
    except (ValueError, RecursionError):
        return text
