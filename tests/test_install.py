import json
import subprocess
import sys
from pathlib import Path

import pytest

from tenet.install.detect import detect
from tenet.records.settings import read_settings

THEIRS = {
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say tenet is done"}]}]},
    "permissions": {"allow": ["Bash(make *)"]},
}


def snapshot(root):
    return {
        path: path.read_bytes() for path in root.rglob("*") if path.is_file() and ".git" not in path.parts
    }


def test_init_keeps_what_is_there_twice_is_once_and_uninstall_reverses_it(project):
    (project.root / ".tenet/config.md").unlink()
    notes = b"\xef\xbb\xbf# Mine\r\nKeep this."
    project.write(
        {"CLAUDE.md": notes, ".claude/settings.json": json.dumps(THEIRS), "Makefile": "test:\n\ttrue\n"}
    )

    assert "make test" in project.tenet("init")

    settings = json.loads((project.root / ".claude/settings.json").read_text())
    assert settings["model"] == "opus" and settings["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
        assert json.dumps(settings["hooks"][event]).count("tenet hook") == 1
    assert (project.root / "CLAUDE.md").read_bytes().startswith(notes)
    assert read_settings(project.root).config.test == "make test"
    installed = snapshot(project.root)
    for content in installed.values():
        assert not any(
            str(path).encode() in content for path in (project.root.parent, Path.home(), sys.prefix)
        )

    assert "Nothing was changed" in project.tenet("init", "--yes")
    assert snapshot(project.root) == installed

    project.tenet("uninstall")
    assert json.loads((project.root / ".claude/settings.json").read_text()) == THEIRS
    assert (project.root / "CLAUDE.md").read_bytes() == notes
    assert (project.root / ".tenet/config.md").exists()


def test_a_new_claude_md_keeps_agents_md_loaded_and_uninstall_leaves_only_records(project):
    project.commit({"AGENTS.md": "Rules."})
    project.tenet("init", "--yes")
    assert "@AGENTS.md" in (project.root / "CLAUDE.md").read_text()
    project.tenet("uninstall")
    assert project.git("status", "--porcelain") == "?? .tenet/"


@pytest.mark.parametrize("broken", ['{"hooks": {},}', '{"hooks": {"Stop": "x"}}'])
def test_settings_that_do_not_parse_are_left_alone_and_named(project, broken):
    project.write({".claude/settings.json": broken})
    before = snapshot(project.root)
    assert ".claude/settings.json" in project.tenet("init", "--yes", code=2)
    assert snapshot(project.root) == before


def test_doctor_says_how_to_mend_each_fault(project):
    project.configure(test="no-such-runner --all", roles={"author": "script"})
    (project.stage / "agent").unlink()

    output = project.tenet("doctor", code=1)

    for words in ("Run `tenet init`", "`no-such-runner`", "The author is `script`", "Claude Code 2."):
        assert words in output
    project.configure(test="true", roles={})
    project.tenet("init", "--yes")
    project.tenet("doctor")
    path = project.root / ".claude/settings.json"
    path.write_text(
        path.read_text().replace('"timeout": 30', '"timeout": "30"').replace("exec tenet", "tenet")
    )
    project.tenet("init", "--yes")
    assert "silently ignores" in project.tenet("doctor", code=1)
    project.configure(paralel=2)
    assert "Did you mean `parallel`?" in project.tenet("doctor", code=1)


SCRIPTS = json.dumps(
    {"scripts": {"test": "vitest run", "lint": "eslint ."}, "devDependencies": {"vitest": "3"}}
)


@pytest.mark.parametrize(
    ("files", "setup", "test", "checks"),
    [
        ({}, "", "", ""),
        ({"tests/test_a.py": ""}, "", "python3 -m pytest -q", ""),
        (
            {"pyproject.toml": "[project]\noptional-dependencies.dev = []\n[tool.ruff]"},
            "python3 -m venv .venv; .venv/bin/python -m pip install -q -e '.[dev]' pytest ruff",
            ".venv/bin/python -m pytest -q",
            ".venv/bin/python -m ruff check .",
        ),
        (
            {"pyproject.toml": "[project]", "uv.lock": "pytest"},
            "uv sync --all-extras",
            "uv run python -m pytest -q",
            "",
        ),
        ({"package.json": SCRIPTS, "package-lock.json": ""}, "npm ci", "npm test", "npm run lint"),
        (
            {"package.json": "\ufeff" + SCRIPTS, "pnpm-lock.yaml": ""},
            "pnpm install --frozen-lockfile",
            "pnpm run test",
            "pnpm run lint",
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, "", "", ""),
        (
            {"go.mod": "", "Cargo.toml": ""},
            "go mod download; cargo fetch",
            "go test ./...",
            "cargo test; go vet ./...",
        ),
        ({"Makefile": "test := x\ncheck lint: all\n"}, "", "make check", "make lint"),
    ],
)
def test_working_out_a_projects_commands(tmp_path, files, setup, test, checks):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = detect(tmp_path)
    assert ("; ".join(found.setup), found.test, "; ".join(found.checks)) == (setup, test, checks)


def test_the_wheel_works_away_from_the_checkout(project, tmp_path):
    source, site = Path(__file__).parent.parent, tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=source, check=True
    )
    (wheel,) = tmp_path.glob("tenet_harness-*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, site], check=True)
    project.env["PYTHONPATH"] = str(site)
    project.plan(a="")
    project.script("author", 'echo "$PYTHONPATH" > a.txt')

    project.tenet("init", "--yes")
    project.run()

    assert project.file("a.txt").startswith(f"{site}/tenet/shipped/hooks/python")
    assert (site / "tenet/shipped/examples/shop/project/.tenet/config.md").is_file()
