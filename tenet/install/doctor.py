"""`tenet doctor`: each check says what it found, or raises with the way to mend it."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Literal

from tenet.agents import supervisor
from tenet.agents.products import KEYS, PRODUCTS
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.errors import TenetError
from tenet.gate.e2e import find_browser
from tenet.git.repo import Repo
from tenet.install import claude_settings, permissions, sync
from tenet.memory import worker_status
from tenet.planning.readiness import missing_programs
from tenet.prompts import Prompts
from tenet.records.config import CONFIG_PATH, CRITICS
from tenet.records.settings import Settings, read_settings


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    level: Literal["ok", "warning", "error"]
    found: str
    hint: str = ""


class Caution(TenetError):
    """Worth mending, but a run would work."""


def diagnose(
    folder: Path, machines: Callable[[Repo, Settings], Iterator[Diagnosis]] | None = None
) -> Iterator[Diagnosis]:
    """`machines` checks those that would do the work, if this one would not."""
    yield (git := _try("git", lambda: _git(Repo(folder))))
    if git.level == "error":
        return
    repo = Repo(folder)
    yield (config := _try("config", lambda: _config(read_settings(repo.root))))
    yield _try("hooks", lambda: _hooks(repo.root))
    if config.level == "error":
        return
    settings = read_settings(repo.root)
    yield _try("sync", lambda: _synced(repo.root, settings))
    yield from (machines or diagnose_machine)(repo, settings)
    yield _try("workers", lambda: _workers(repo.root))


def diagnose_machine(repo: Repo, settings: Settings) -> Iterator[Diagnosis]:
    roles = {
        settings.config.role(r).agent: r for r in (*settings.critics, "final-critic", *CRITICS, "author")
    }
    for agent, role in roles.items():
        yield _try(f"agent {agent}", partial(_agent, repo, settings, role))
    yield _try("commands", lambda: _commands(settings))
    yield _try("browser", lambda: _browser(settings))


def _try(subject: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(subject, "ok", check())
    except TenetError as error:
        return Diagnosis(
            subject, "warning" if isinstance(error, Caution) else "error", str(error), error.hint
        )


def _workers(root: Path) -> str:
    found = worker_status.survey(root)
    if ailing := [status.name for status in found if status.problem or status.last == "failed"]:
        raise Caution(f"These failed, or cannot start: {', '.join(ailing)}.", hint="See `tenet worker list`.")
    return ", ".join(status.name for status in found) or "none"


def _git(repo: Repo) -> str:
    repo.require_version()
    repo.head()
    if repo.identity["GIT_AUTHOR_EMAIL"] == "tenet@localhost":
        raise Caution(
            "git has no name or address for you, so commits will be Tenet's.",
            hint="Set them with `git config --global user.name NAME` and `user.email`.",
        )
    return repo.git("version")


def _config(settings: Settings) -> str:
    Prompts(settings.templates)
    if not settings.config.test:
        raise Caution("No `test` command is set, so no tests will run.", hint=f"Set `test` in {CONFIG_PATH}.")
    return f"{CONFIG_PATH} is valid"


def _hooks(root: Path) -> str:
    settings = claude_settings.read(root)
    if claude_settings.with_tenet(settings) != settings:
        raise TenetError(f"Tenet's hooks are missing from {claude_settings.PATH}.", hint="Run `tenet init`.")
    for hook in (
        hook for groups in settings["hooks"].values() for group in groups for hook in group["hooks"]
    ):
        if not isinstance(hook.get("timeout", 0), int | float):
            raise TenetError(
                f"A hook in {claude_settings.PATH} has `timeout` {json.dumps(hook['timeout'])}, so "
                "Claude Code silently ignores the whole file.",
                hint="Make it a number, without quotes.",
            )
    if settings.get("disableAllHooks"):
        raise TenetError(f"{claude_settings.PATH} turns all hooks off.", hint="Remove `disableAllHooks`.")
    if permissions.with_policy(settings, permissions.read(root)) != settings:
        raise Caution(f"{claude_settings.PATH} is behind {permissions.PATH}.", hint="Run `tenet init`.")
    if not shutil.which("tenet"):
        raise Caution(
            "`tenet` is not on PATH, so its hooks do nothing in your own conversations.",
            hint="Add its folder to PATH, or install it with `pipx` or `uv tool`.",
        )
    return f"installed in {claude_settings.PATH}"


def _synced(root: Path, settings: Settings) -> str:
    if remarks := list(sync.remarks(root, settings.config)):
        raise Caution(remarks[0], hint=f"`tenet sync` lists {len(remarks) - 1} more." * (len(remarks) > 1))
    return "no skill, server or hook is left out"


def _agent(repo: Repo, settings: Settings, role: str) -> str:
    agents, name = Agents(settings.config, repo.root), settings.config.role(role).agent
    agents.require([role])
    program = agents.program(name)
    kind = settings.config.agent(name).kind
    if kind == "api":
        return _api()
    if kind not in PRODUCTS:
        return shlex.join(settings.config.agent(name).command)
    finished = supervisor.run(supervisor.Command([*program, "--version"], repo.root, timeout=30), Scope())
    product, found = PRODUCTS[kind], re.search(r"\d+(\.\d+)+", finished.stdout)
    install = f"Install the tested version with `npm install -g {product.package}@{product.tested}`."
    if not finished.ok or not found:
        raise TenetError(f"`{kind} --version` {finished.outcome}, and gave no version.", hint=install)
    ours, theirs = ([int(part) for part in version.split(".")] for version in (product.tested, found[0]))
    if theirs < ours:
        raise Caution(f"{product.title} {found[0]} is older than {product.tested}.", hint=install)
    if theirs[0] != ours[0]:
        raise Caution(
            f"{product.title} {found[0]} is a major version that Tenet is not tested with.", hint=install
        )
    return f"{product.title} {found[0]}"


def _api() -> str:
    if not any(os.environ.get(name) for name in KEYS):
        raise Caution("ANTHROPIC_API_KEY is not set.", hint="Set it in the shell that starts `tenet run`.")
    return f"the anthropic SDK {metadata.version('anthropic')}, with a key"


def _commands(settings: Settings) -> str:
    config = settings.config
    lines = [line for line in (*config.setup, config.test, *config.checks, config.serve) if line.strip()]
    for program, line in missing_programs(lines):
        raise TenetError(
            f"`{program}`, in `{line}`, is not installed.", hint=f"Install it, or edit {CONFIG_PATH}."
        )
    return "their programs are installed" if lines else "none are set"


def _browser(settings: Settings) -> str:
    if browser := find_browser(settings.config.browser):
        return browser
    if not settings.config.serve:
        return "none found, and none is needed until `serve` is set"
    raise Caution(
        "None is installed, so a plan with browser scenarios will be refused.",
        hint="Install Chromium or Chrome, or run `playwright install chromium`.",
    )
