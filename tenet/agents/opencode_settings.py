"""OpenCode's settings for one call. The user's own folder is not loaded: it would bring their plugins."""

import json
import os
import re
from pathlib import Path
from typing import Any

from tenet.agents.files import write_json
from tenet.errors import TenetError
from tenet.places import state_home

_KEPT = ("provider", "model", "small_model", "enabled_providers", "disabled_providers")
NAMES = ("opencode.json", "opencode.jsonc")


def users_files() -> list[Path]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    chosen = os.environ.get("OPENCODE_CONFIG")
    return [folder / "config.json", *(folder / name for name in NAMES), *([Path(chosen)] if chosen else [])]


def parse(text: str, source: object) -> dict[str, Any]:
    """OpenCode allows comments and trailing commas."""
    import json5

    try:
        return dict(json5.loads(text)) if text.strip() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise TenetError(f"{source}: not valid JSON: {error}.", hint="Mend it, then try again.") from None


def users_settings(checkout: Path) -> dict[str, Any]:
    """Providers and models, from the places and in the order that OpenCode reads them."""
    settings: dict[str, Any] = {}
    layers = [read(path) for path in (*users_files(), *(checkout / name for name in NAMES)) if path.is_file()]
    for layer in (*layers, parse(os.environ.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT")):
        settings = _merged(settings, {key: layer[key] for key in _KEPT if key in layer})
    return settings


def read(path: Path) -> dict[str, Any]:
    # `{file:key.txt}` is relative to the file that says it.
    anchored = "{file:" + json.dumps(f"{path.absolute().parent}/")[1:-1]
    return parse(re.sub(r"\{file:(?![/~])", lambda _: anchored, path.read_text("utf-8-sig", "replace")), path)


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return over


def empty_home() -> Path:
    """A settings folder with nothing in it.

    With any plugin set, OpenCode first installs its plugin library there, unless the lock file lists it.
    Tenet's plugin does not use the library, and a failing registry would hold each call for over a minute.
    """
    home = state_home() / "opencode"
    if not (lock := home / "opencode" / "package-lock.json").exists():
        (lock.parent / "node_modules").mkdir(parents=True, exist_ok=True)
        write_json(lock, {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})
    return home
