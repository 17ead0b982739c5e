"""Finding what this machine lacks for a plan, before the run and without running the plan's commands."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import dotenv

from tenet.agents import supervisor
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.errors import TenetError
from tenet.gate.checks import browser_for, require_means
from tenet.gate.evidence.commands import steps
from tenet.records.config import CRITICS, Config
from tenet.records.plan import Plan
from tenet.records.settings import Settings


def missing_programs(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each with its command line. A path may be made by `setup`, and the shell knows its own words."""
    for line in lines:
        for step in steps(line):
            program = next((word for word in step.split() if "=" not in word), "")
            if program in ("source", ".", "export"):
                break  # What follows may be on another PATH.
            if program.replace("-", "").isalnum() and not _shell_knows(program):
                yield program, line


def _shell_knows(program: str) -> bool:
    asking = supervisor.Command(["sh", "-c", 'command -v "$0"', program], Path("/"))
    return bool(shutil.which(program)) or supervisor.run(asking, Scope()).ok


def _declared(plan: Plan, config: Config, root: Path) -> Iterator[TenetError]:
    source = f"{plan.folder}/harness.md"
    for tool in plan.harness.tools:
        if not shutil.which(tool):
            yield TenetError(
                f"The plan needs `{tool}`, which is not installed.",
                hint=f"Install it, or take it out of `tools` in {source}.",
            )
    unset = [key for key in plan.harness.keys if not os.environ.get(key)]
    for path in (path for pattern in config.copy for path in root.glob(pattern) if unset and path.is_file()):
        if "env" in path.name:
            with path.open(encoding="utf-8-sig", errors="replace") as stream:
                values = dotenv.dotenv_values(stream=stream, interpolate=False)
            unset = [key for key in unset if not values.get(key)]
    for key in unset:
        yield TenetError(
            f"The plan needs `{key}`, which is not set.",
            hint=f"Export it, put it in .env, or take it out of `keys` in {source}.",
        )


def require_declared(plan: Plan, config: Config, root: Path) -> None:
    """The tools and keys that the harness lists."""
    for error in _declared(plan, config, root):
        raise error


def lacks(plan: Plan, settings: Settings, root: Path) -> list[str]:
    """Each with the way to mend it."""
    config = plan.harness.over(settings.config)
    found = list(_declared(plan, config, root))
    # Past the first line of `setup`, a program may be one that `setup` installs.
    lines = config.setup[:1] or (config.test, *config.checks, config.serve)
    for program, line in dict(missing_programs(lines)).items():
        if program not in plan.harness.tools:
            found.append(TenetError(f"`{program}`, in `{line}`, is not installed.", hint="Install it."))
    agents, scenarios = Agents(config, root), {**settings.scenarios, **plan.scenarios}
    for role in {config.role(r).agent: r for r in (*settings.critics, *CRITICS, "author")}.values():
        try:
            agents.require([role])
        except TenetError as error:
            found.append(error)
    try:
        require_means(scenarios, config.serve, lambda: browser_for(config))
    except TenetError as error:
        found.append(error)
    return [f"{error} {error.hint}" for error in found]
