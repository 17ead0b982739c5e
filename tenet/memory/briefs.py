"""What a run's authors are told of their squad and of the state, read once from the user's checkout."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tenet.errors import TenetError
from tenet.memory import skills, state
from tenet.memory.state_page import Line
from tenet.records.squad import Squad
from tenet.text import shorten


@dataclass(frozen=True)
class Brief:
    """For `prompts/parts/squad.md`."""

    squad: Squad | None
    state: str
    skills: Sequence[tuple[str, str, str]]  # Each one's name, description and steps.


class Briefs:
    def __init__(self, root: Path, squads: Mapping[str, Squad], needed: Collection[str]) -> None:
        """A broken skill is refused only in a squad that is `needed`."""
        self._texts = {name: state.read(root, name) for name in ("", *squads)}
        self._pending = list(state.pending(root).values())
        self._skills: dict[str, list[skills.Skill]] = {name: [] for name in squads}
        for name, squad in squads.items():
            for folder in skills.folders(root / squad.folder / "skills"):
                try:
                    self._skills[name].append(skills.read(folder))
                except TenetError:
                    if name in needed:
                        raise

    def of(self, squad: Squad | None, news: Sequence[Line], budget: int) -> Brief:
        """`budget` is for the skills."""
        name = squad.name if squad else ""
        usable = [skill for skill in self._skills.get(name, ()) if is_for_models(skill)]
        steps = (
            s.body.replace("${CLAUDE_SKILL_DIR}", f".tenet/squads/{name}/skills/{s.name}") for s in usable
        )
        return Brief(
            squad,
            state.told(self._texts, name, [*self._pending, *news]),
            [
                (skill.name, skill.description, shorten(text, max(budget // len(usable), 500)))
                for skill, text in zip(usable, steps, strict=True)
            ],
        )


def is_for_models(skill: skills.Skill) -> bool:
    return str(skill.header.get("disable-model-invocation")).lower() != "true"
