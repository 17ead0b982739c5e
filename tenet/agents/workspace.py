"""A folder in which a project's commands are run."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tenet.agents import ports, supervisor
from tenet.agents.scope import Scope
from tenet.agents.supervisor import Command, Finished, LineHandler, Process


@dataclass(frozen=True)
class Workspace:
    """An author's worktree or a scratch copy, with a port of its own in `$PORT`."""

    path: Path
    port: int
    scope: Scope
    env: Mapping[str, str] = field(default_factory=dict)
    log: LineHandler | None = None

    def shell(self, line: str, timeout: float = math.inf, env: Mapping[str, str] | None = None) -> Command:
        """A shell command line, whose errors are part of its `stdout`."""
        variables = {**self.env, "PORT": str(self.port), **(env or {})}
        return Command(["/bin/sh", "-c", line], self.path, variables, timeout=timeout, merge_stderr=True)

    def run(self, line: str, timeout: float, env: Mapping[str, str] | None = None) -> Finished:
        if self.log:
            self.log(f"$ {line}")
        return supervisor.run(self.shell(line, timeout, env), self.scope, self.log)

    def start(self, line: str, env: Mapping[str, str] | None = None) -> Process:
        return Process(self.shell(line, env=env), self.scope, self.log)

    @contextlib.contextmanager
    def on_new_port(self) -> Iterator["Workspace"]:
        with ports.reserve() as port:
            yield replace(self, port=port)
