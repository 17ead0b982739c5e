"""Tenet's section of CLAUDE.md, filled in from files that a project commits, so each clone gets the same."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from tenet.errors import TenetError
from tenet.install import permissions
from tenet.install.detect import load_file, text_of
from tenet.prompts import Prompts
from tenet.records.config import Config
from tenet.text import one_line

MAX_LIBRARIES, MAX_VARIABLES = 8, 20

_LANGUAGES = {
    "Python": "pyproject.toml setup.py requirements.txt",
    "TypeScript": "tsconfig.json",
    "JavaScript": "package.json",
    "Go": "go.mod",
    "Rust": "Cargo.toml",
    "Ruby": "Gemfile",
    "PHP": "composer.json",
    "the JVM": "pom.xml build.gradle build.gradle.kts",
    "Elixir": "mix.exs",
    "Swift": "Package.swift",
    "C or C++": "CMakeLists.txt",
    "Docker": "Dockerfile compose.yaml docker-compose.yml",
}
_GUIDES = "CONTRIBUTING* STYLE*.md .editorconfig *ruff.toml .prettierrc* *eslint* biome.json *rustfmt.toml"
_EXAMPLES = (".env.example", ".env.sample", ".env.template")


def section(root: Path, config: Config) -> str:
    python = _table(load_file(root / "pyproject.toml", tomllib.loads), "project")
    node, cargo = load_file(root / "package.json", json.loads), load_file(root / "Cargo.toml", tomllib.loads)
    rust, (title, opening) = _table(cargo, "package"), _readme(root)
    example = next((name for name in _EXAMPLES if (root / name).is_file()), _EXAMPLES[0])
    variables = re.findall(r"(?m)^(?:export +)?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*)=", _text(root / example))
    go = re.search(r"(?m)^go (\S+)", _text(root / "go.mod"))
    versions = {
        "Python": python.get("requires-python"),
        "Node": _table(node, "engines").get("node"),
        "Rust": rust.get("rust-version"),
        "Go": go and go[1],
    }
    libraries = {
        "Python": python.get("dependencies") or _text(root / "requirements.txt").split("\n"),
        "TypeScript": _table(node, "dependencies"),
        "JavaScript": _table(node, "dependencies"),
        "Rust": _table(cargo, "dependencies"),
    }
    guides = sorted(p.name for pattern in _GUIDES.split() for p in root.glob(pattern) if p.is_file())
    return Prompts({}).render(
        "CLAUDE.md",
        config=config,
        name=_first(80, title, *(table.get("name") for table in (python, node, rust))),
        about=_first(300, *(table.get("description") for table in (python, node, rust)), opening),
        stack=[_with(language, libraries.get(language)) for language in _languages(root)],
        conventions=[_code(name) for name in guides if not name.endswith(("cache", "ignore"))][:6],
        asked=[_code(rule) for rule in permissions.read(root).ask[:12]],
        secret_files=[_code(name) for name in config.copy if "env" in name],
        example=example,
        variables=[_code(name) for name in dict.fromkeys(variables)][:MAX_VARIABLES],
        limits=[f"{tool} {_code(need)}" for tool, need in versions.items() if need and isinstance(need, str)],
    )


def _table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(key), dict) else {}


def _text(path: Path) -> str:
    try:
        return text_of(path)
    except TenetError:  # A README in another encoding is no reason to refuse a project.
        return ""


def _code(text: str) -> str:
    return f"`{one_line(text, 80).replace('`', '').replace('<!--', '')}`"


def _first(limit: int, *values: object) -> str:
    """As words alone: Claude Code would import `@path`, and a comment could end Tenet's section."""
    text = next((value for value in values if isinstance(value, str) and value.strip()), "")
    text = re.sub(r"!\[[^\]]*\]\([^)]*\)|<[^>]*>?", "", text[:4000])
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text)
    return one_line(re.sub(r"(?<!\S)@\S+", lambda found: _code(found[0]), text), limit)


def _readme(root: Path) -> tuple[str, str]:
    """Its title, and the first paragraph of prose in its first section."""
    text = _text(next(iter(sorted(root.glob("[Rr][Ee][Aa][Dd][Mm][Ee].[Mm][Dd]"))), root / "README"))
    top = re.split(r"(?m)^(?:## |```)", text[:20_000])[0]
    title = re.search(r"(?m)^# +(.+)", top)
    blocks = (block.strip() for block in re.sub(r"(?m)^#.*", "", top).split("\n\n"))
    return title[1] if title else "", next((b for b in blocks if b[:1].isalpha() and "\n=" not in b), "")


def _languages(root: Path) -> list[str]:
    found = [name for name, signs in _LANGUAGES.items() if any((root / s).is_file() for s in signs.split())]
    return [name for name in found if name != "JavaScript" or "TypeScript" not in found]


def _with(language: str, libraries: object) -> str:
    """Names alone. A requirement that is an address may hold a password."""
    lines = map(str, libraries) if isinstance(libraries, list | dict) else iter(())
    found = (re.match(r"(@[\w.-]+/)?\w[\w.-]*(?=$|[ \[<>=~!;])", line.strip()) for line in lines)
    names = [_code(name[0]) for name in found if name]
    more = " and more" * (len(names) > MAX_LIBRARIES)
    return f"{language} with {', '.join(names[:MAX_LIBRARIES])}{more}" if names else language
