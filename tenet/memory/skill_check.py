"""What would keep a skill from working in one of the CLIs, and what it leaves unsaid."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tenet.errors import suggest
from tenet.memory.skills import FILE, Skill
from tenet.records import document
from tenet.text import one_line

SECTIONS = (
    "When to use",
    "Arguments",
    "Preconditions",
    "Steps",
    "Expected output",
    "Guardrails",
    "Related skills",
)
MAX_NAME, MAX_DESCRIPTION = 64, 1024

_BUILT_IN = re.compile(  # Claude Code's own commands and skills.
    "add-dir|agents|autocompact|batch|branch|btw|bug|chrome|claude-api|clear|code-review|color|compact|config"
    "|context|copy|cost|dataviz|debug|deep-research|diff|doctor|effort|exit|export|fast|feedback|focus|fork|goal"
    "|help|hooks|ide|init|insights|keybindings|login|logout|loop|mcp|memory|model|output-style|permissions|plan"
    "|plugin|quit|recap|release-notes|rename|resume|review|rewind|run|sandbox|security-review|settings|simplify"
    "|skills|stats|status|statusline|tasks|theme|upgrade|usage|verify"
)
_KEYS = ("name", "description", "argument-hint", "allowed-tools", "disable-model-invocation")


def name_fault(name: str) -> str:
    if len(name) > MAX_NAME or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        return f"`{one_line(name, 80)}` is not up to {MAX_NAME} small letters, digits and single hyphens."
    return f"`/{name}` is one of Claude Code's own commands." if _BUILT_IN.fullmatch(name) else ""


def faults(skill: Skill) -> Iterator[str]:
    """The CLIs say nothing of a skill that they cannot read. They leave it out."""
    if fault := name_fault(skill.name):
        yield f"{fault} Rename the folder."
    if skill.header and not document.read_bytes(skill.path).startswith(b"---"):
        yield "A byte-order mark or blank line comes before the first `---`, so Codex skips it. Remove that."
    meant = {key: re.sub(r"[_\s]", "-", key.lower()) for key in skill.header}
    for key, right in meant.items():
        if right in _KEYS and key != right:
            yield f"The CLIs ignore the key `{key}`. Write `{right}`."
    if skill.header.get("name") != skill.name and meant.get("name", "name") == "name":
        yield f"Its frontmatter needs `name: {skill.name}`, the same as its folder."
    if not skill.description:
        yield "Its frontmatter needs a `description`: what it does, and when to use it."
    elif len(skill.description) > MAX_DESCRIPTION:
        yield f"Its `description` is over {MAX_DESCRIPTION:,} characters long. Shorten it."


def gaps(skill: Skill, known: Collection[str]) -> Iterator[str]:
    """`known` holds the names of the skills that it may refer to."""
    prose = re.sub(r"(?ms)^ *```.*?^ *```", "(code)", skill.body)
    _, *pieces = re.split(r"(?m)^#{1,2} +(.+?)[ :#]*$", prose)
    said = {title.casefold(): text.strip() for title, text in zip(pieces[::2], pieces[1::2], strict=True)}
    if missing := [title for title in SECTIONS if not said.get(title.casefold())]:
        yield f"It has no section for: {', '.join(missing)}."
    if unfilled := len(re.findall(r"(?m)^(?:\d\. |- )?TODO:", f"{skill.description}\n{prose}")):
        yield f"`TODO:` is left in it, on {unfilled} of its lines."
    for name in re.findall(r"(?<![^\s`(])/([a-z][a-z0-9-]*)(?![\w/-]|\.\w)", said.get("related skills", "")):
        if name not in known and not _BUILT_IN.fullmatch(name):
            yield f"There is no related skill `/{name}`. {suggest(name, known)}"


def strays(parent: Path) -> Iterator[tuple[Path, str]]:
    """What looks meant as a skill and is none."""
    for path in sorted(parent.glob("*")):
        if document.is_editor_litter(path.name):
            continue
        if path.is_dir() and not (path / FILE).exists():
            yield path, f"It holds no {FILE}, with the capitals as here."
        elif path.is_file() and path.suffix.lower() == ".md" and path.stem.upper() != "README":
            yield path, f"A skill is a folder. Move this to {path.stem}/{FILE}."
