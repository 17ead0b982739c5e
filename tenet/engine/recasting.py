"""A run follows edits to `roles` in the user's config, from each role's next call on."""

import threading
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from tenet.errors import TenetError
from tenet.records import document
from tenet.records.config import CONFIG_PATH, ROLES, Choice, Config, parse_config


class Recasting:
    """Agents and servers stay as the run found them: checking out a branch must not start its programs.

    `check` raises TenetError for a config that cannot work. `say` takes a word and a line.
    """

    def __init__(
        self, root: Path, config: Config, check: Callable[[Config], object], say: Callable[[str, str], object]
    ) -> None:
        self._path, self._config, self._check, self._say = root / CONFIG_PATH, config, check, say
        self._lock, self._seen = threading.Lock(), b""

    def latest(self) -> Config:
        with self._lock:
            try:
                data = document.read_bytes(self._path)
            except TenetError:  # Another branch may have none.
                data = b""
            if data.strip() and data != self._seen:  # An editor empties the file before it writes.
                self._seen = data
                try:
                    self._take(parse_config(data))
                except TenetError as error:
                    self._say("warning", f"The roles stay as they were. {error} {error.hint}")
            return self._config

    def _take(self, edited: Config) -> None:
        old = self._config
        critics = {name: role for name, role in old.roles.items() if name not in ROLES}  # The project's own.
        new = replace(old, roles=edited.roles | critics)
        changed = [name for name in ROLES if name != "default" and new.role(name) != old.role(name)]
        for role in map(new.role, changed):
            agents = [choice.agent for choice in (role, *role.fallback) if choice.agent]
            fresh = [name for name in agents if edited.agents.get(name) != old.agents.get(name)]
            if fresh := fresh or [name for name in role.mcp if edited.mcp[name] != old.mcp.get(name)]:
                raise TenetError(
                    f"`{fresh[0]}` was defined after the run started.",
                    hint="Stop the run with Ctrl-C, and give `tenet run` again.",
                )
        if changed:
            self._check(new)
            self._config = new
            cast = {name: Choice(agent=new.role(name).agent, model=new.role(name).model) for name in changed}
            self._say("roles", ", ".join(f"{name}: {choice}" for name, choice in cast.items()))
