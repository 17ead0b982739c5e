"""Everything in `.tenet/` that shapes a run. It is read once, and never from a job's worktree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from tenet.errors import TenetError
from tenet.records import document
from tenet.records.config import CONFIG_PATH, ROLES, Config, Role, parse_config
from tenet.records.document import Names, Record
from tenet.records.job import require_id
from tenet.records.scenario import Scenario, parse_scenario
from tenet.records.squad import Squad, charters, parse_squads

FOLDERS = (".tenet/critics", ".tenet/scenarios", ".tenet/templates")


class CustomCritic(Record, frozen=True, kw_only=True):
    """`.tenet/critics/NAME.md`. The body says what to look for."""

    agent: str = ""
    model: str = ""
    paths: Names = ()
    spec: bool = True


@dataclass(frozen=True)
class Settings:
    config: Config
    critics: Mapping[str, CustomCritic]  # By role name.
    scenarios: Mapping[str, Scenario]
    templates: Mapping[str, str]
    squads: Mapping[str, Squad] = field(default_factory=dict)


def checkout_files(root: Path) -> dict[str, bytes]:
    paths = [root / CONFIG_PATH, *(path for folder in FOLDERS for path in sorted((root / folder).rglob("*")))]
    return {
        path.relative_to(root).as_posix(): document.read_bytes(path)
        for path in (*paths, *charters(root))
        if path.is_file() and not document.is_editor_litter(path.name)
    }


def read_settings(root: Path) -> Settings:
    if not (root / CONFIG_PATH).is_file():
        raise TenetError(f"There is no {CONFIG_PATH} in this checkout.", hint="Run `tenet init`.")
    return parse_settings(checkout_files(root))


def config_of(root: Path) -> Config:
    """For commands that also work before `tenet init`."""
    return read_settings(root).config if (root / CONFIG_PATH).exists() else Config()


def parse_settings(files: Mapping[str, bytes]) -> Settings:
    config = parse_config(files[CONFIG_PATH])
    critics, scenarios, templates = {}, {}, {}
    for source, data in files.items():
        path = PurePosixPath(source)
        if path.suffix.lower() != ".md" or path.name.lower() == "readme.md":
            continue
        if path.is_relative_to(".tenet/templates"):
            templates[source.removeprefix(".tenet/templates/")] = document.decode(data, source)
        elif path.is_relative_to(".tenet/scenarios"):
            scenarios[path.stem] = replace(parse_scenario(data, source), jobs=())
        elif path.is_relative_to(".tenet/critics"):
            role = require_id(path.stem, source).lower().removesuffix("-critic") + "-critic"
            if role in ROLES or role in critics:
                raise TenetError(f"{source}: there already is a {role}.", hint="Rename the file.")
            critics[role] = _custom_critic(data, source, config)
    roles = {role: Role(agent=critic.agent, model=critic.model) for role, critic in critics.items()}
    config = replace(config, roles={**config.roles, **roles})
    return Settings(config, critics, scenarios, templates, parse_squads(files, config))


def _custom_critic(data: bytes, source: str, config: Config) -> CustomCritic:
    critic = document.parse(CustomCritic, data, source)
    config.require_agent(critic.agent, source)
    if not critic.body:
        raise TenetError(
            f"{source} has no instructions.", hint="Say what to look for, below the frontmatter."
        )
    return critic
