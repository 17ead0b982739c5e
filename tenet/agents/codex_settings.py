"""Codex's settings for one call. The user's file is not loaded: it would bring their hooks and servers."""

import hashlib
import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tenet.errors import RunStopped
from tenet.places import shipped

# What says who the user is, and which model answers how.
_KEPT = re.compile(
    r"model(?!_instructions_file)(_\w+)?|\w+_base_url|oss_provider|service_tier|cli_auth_\w+|forced_\w+"
    r"|analytics|feedback|shell_environment_policy"
)


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def users_settings() -> tuple[dict[str, Any], dict[str, str]]:
    """The settings to keep, and variables that carry their secrets, which a command line would show."""
    path = codex_home() / "config.toml"
    try:
        everything = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise RunStopped(f"{path}: {error}.", hint="Mend it, then run the same command again.") from None
    kept = {key: value for key, value in everything.items() if _KEPT.fullmatch(key)}
    if roots := everything.get("sandbox_workspace_write", {}).get("writable_roots"):
        kept["sandbox_workspace_write.writable_roots"] = roots
    env: dict[str, str] = {}

    def hidden(secret: str) -> str:
        env[name := f"TENET_CODEX_SECRET_{len(env)}"] = secret
        return name

    providers = kept.get("model_providers", {}).values()
    for provider in providers:
        if token := provider.pop("experimental_bearer_token", None):
            provider.setdefault("env_key", hidden(token))
        for header, value in provider.pop("http_headers", {}).items():
            provider.setdefault("env_http_headers", {}).setdefault(header, hidden(value))
    keys = ["CODEX_API_KEY", *env, *(provider["env_key"] for provider in providers if "env_key" in provider)]
    policy = kept.setdefault("shell_environment_policy", {})
    policy["exclude"] = [*policy.get("exclude", ()), *keys]
    return kept, env


def author_hooks() -> dict[str, Any]:
    """Tenet's hooks, each trusted by its hash. The flag that skips trust would trust everyone's."""
    python = json.dumps(shlex.quote(sys.executable))[1:-1]
    hooks = json.loads(shipped("hooks/codex-author.json").read_text().replace("$PYTHON", python))["hooks"]
    identities = hook_identities("/<session-flags>/config.toml", hooks)
    return {**hooks, "state": {key: {"trusted_hash": digest} for key, digest, _ in identities}}


def hook_identities(source: str, hooks: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each hook's key under `hooks.state`, and the hash by which Codex trusts it, if it has no matcher."""
    for event, groups in hooks.items():
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for row, group in enumerate(groups):
            for column, hook in enumerate(group["hooks"]):
                identity = {"event_name": name, "hooks": [{**hook, "async": False}]}
                text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                yield (
                    f"{source}:{name}:{row}:{column}",
                    f"sha256:{hashlib.sha256(text.encode()).hexdigest()}",
                    hook,
                )


def as_arguments(settings: dict[str, Any]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
