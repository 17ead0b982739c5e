"""Working out a project's set-up, test and lint commands from the files at its root."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tenet.errors import TenetError
from tenet.records import document
from tenet.records.config import Config

_NODE_INSTALLS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_DEVELOPMENT = ("dev", "test", "tests", "testing", "lint")


def detect(root: Path) -> Config:
    """In a project with several languages, the first suite is `test` and the others are checks."""
    found = [config for language in (_python, _node, _go, _rust) if (config := language(root))]
    targets = _make_targets(root)
    tests = [config.test for config in found if config.test] or ["make test"] * ("test" in targets)
    checks = [line for config in found for line in config.checks] or ["make lint"] * ("lint" in targets)
    if not tests and "check" in targets:
        tests = ["make check"]
    return Config(
        setup=tuple(line for config in found for line in config.setup),
        test=tests[0] if tests else "",
        checks=(*tests[1:], *checks),
        serve=next((config.serve for config in found if config.serve), ""),
    )


def text_of(path: Path) -> str:
    return document.decode(document.read_bytes(path), path.name) if path.is_file() else ""


def load_file(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return dict(parse(text_of(path))) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise TenetError(f"{path.name} does not parse: {error}.", hint="Mend it, then try again.") from None


def _python(root: Path) -> Config | None:
    project = load_file(root / "pyproject.toml", tomllib.loads)
    requirements = sorted(
        p.name for p in root.glob("requirements*.txt") if re.search(r"ts\.txt|dev|test", p.name)
    )
    has_tests = any(
        next(root.glob(p), None) for p in ("test_*.py", "test*/**/test*.py", "test*/**/*_test.py")
    )
    packaged = "project" in project or (root / "setup.py").is_file()
    if not (project or requirements or has_tests or packaged):
        return None
    declared = " ".join(
        text_of(root / name) for name in ("pyproject.toml", "setup.py", "setup.cfg", *requirements)
    )
    linters = []
    if "ruff" in project.get("tool", {}) or (root / "ruff.toml").exists() or (root / ".ruff.toml").exists():
        linters.append("ruff")
    elif (root / ".flake8").exists() or "[flake8]" in declared:
        linters.append("flake8")
    if (root / "uv.lock").exists():
        extra = "".join(
            f" --with {tool}" for tool in ("pytest", *linters) if tool not in text_of(root / "uv.lock")
        )
        setup, python = ["uv sync --all-extras"], f"uv run{extra} python"
    elif (root / "poetry.lock").exists():
        setup, python = ["poetry install"], "poetry run python"
    elif packaged or requirements:
        # Each worktree gets an environment of its own, so nothing is installed into the user's.
        optional = project.get("project", {}).get("optional-dependencies", {})
        extras = ",".join(name for name in _DEVELOPMENT if name in optional)
        wanted = [f"-r {name}" for name in requirements] + [
            f"-e '.[{extras}]'" if extras else "-e ."
        ] * packaged
        groups = [f"--group {name}" for name in _DEVELOPMENT if name in project.get("dependency-groups", {})]
        python = ".venv/bin/python"
        install = " ".join([f"{python} -m pip install -q", *wanted, *groups, "pytest", *linters])
        setup = [f"python3 -m venv{' --upgrade-deps' * bool(groups)} .venv", install]
    else:
        setup, python = [], "python3"
    django = (root / "manage.py").is_file()
    return Config(
        setup=tuple(setup),
        test=f"{python} manage.py test" if django and "pytest" not in declared else f"{python} -m pytest -q",
        checks=tuple(
            f"{python} -m {'ruff check .' if tool == 'ruff' else 'flake8 --extend-exclude .venv'}"
            for tool in linters
        ),
        serve=f"{python} manage.py runserver --noreload $PORT" if django else "",
    )


def _node(root: Path) -> Config | None:
    if not (root / "package.json").is_file():
        return None
    package = load_file(root / "package.json", json.loads)
    scripts = package.get("scripts") or {}
    needs_install = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    unlocked = ("npm", "npm install --no-package-lock" if needs_install else "")
    tool, install = next((pair for lock, pair in _NODE_INSTALLS.items() if (root / lock).exists()), unlocked)
    has_tests = "test" in scripts and "no test specified" not in scripts["test"]
    dev, dashes = scripts.get("dev", ""), " --" * (tool == "npm")
    port = (
        "--port $PORT --strictPort"
        if dev.startswith("vite")
        else "-p $PORT"
        if dev.startswith("next")
        else ""
    )
    return Config(
        setup=(install,) if install else (),
        test=("npm test" if tool == "npm" else f"{tool} run test") if has_tests else "",
        checks=tuple(f"{tool} run {name}" for name in ("lint", "typecheck") if name in scripts),
        serve=f"{tool} run dev{dashes} {port}" if port else "",
    )


def _go(root: Path) -> Config | None:
    if not (root / "go.mod").is_file():
        return None
    return Config(setup=("go mod download",), test="go test ./...", checks=("go vet ./...",))


def _rust(root: Path) -> Config | None:
    return Config(setup=("cargo fetch",), test="cargo test") if (root / "Cargo.toml").is_file() else None


def _make_targets(root: Path) -> set[str]:
    text = "\n".join(text_of(root / name) for name in ("GNUmakefile", "Makefile", "makefile"))
    return {name for names in re.findall(r"(?m)^([\w -]+):(?!=)", text) for name in names.split()}
