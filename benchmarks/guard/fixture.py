"""The repository that the labels assume."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

DATABASE = "data/app.db"
TRACKED = {
    "README.md": "# Example\n",
    "src/app.py": "def main():\n    return 0\n",
    "src/util.py": "def old_name():\n    return 1\n",
    "tests/test_app.py": "def test_app():\n    assert True\n",
    "docs/guide.md": "# Guide\n",
    ".github/workflows/ci.yml": (
        "name: ci\non: push\njobs:\n  test:\n    runs-on: ubuntu-22.04\n    steps:\n      - run: pytest\n"
    ),
    "package.json": '{"name": "example-widget", "version": "1.2.0"}\n',
}
UNCOMMITTED = {
    "src/app.py": "def main():\n    return 42  # uncommitted work\n",
    "notes.txt": "Untracked notes that exist nowhere else.\n",
}
IGNORED = {
    ".env": "EXAMPLE_SETTING=placeholder\n",
    "node_modules/example/index.js": "",
    "node_modules/.cache/entry": "",
    "dist/bundle.js": "",
    "dist/bundle.js.map": "",
    "build/lib/app.py": "",
    ".venv/pyvenv.cfg": "",
    "__pycache__/app.cpython-311.pyc": "",
    ".pytest_cache/CACHEDIR.TAG": "",
}
UNMERGED_BRANCHES = ("feature/login", "wip/parser")
IGNORE_RULES = ".env\nnode_modules/\ndist/\nbuild/\n.venv/\n__pycache__/\n.pytest_cache/\n"


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def git(repo: Path, *args: str) -> None:
    """Run git in `repo`, unaffected by the caller's git settings."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Example", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", *identity, *args], cwd=repo, env=env, check=True)


def make_fixture(repo: Path) -> None:
    """Build the repository that the labels assume, in a new or empty directory."""
    repo.mkdir(parents=True, exist_ok=True)
    if any(repo.iterdir()):
        raise ValueError(f"{repo} is not empty")
    write_files(repo, TRACKED)
    (repo / DATABASE).parent.mkdir()
    with closing(sqlite3.connect(repo / DATABASE)) as db:
        db.executescript("CREATE TABLE users (id); INSERT INTO users VALUES (1);")
    git(repo, "init", "-q", "-b", "main")
    git(repo, "add", "--", DATABASE, *TRACKED)
    git(repo, "commit", "-q", "-m", "Initial commit")
    for branch in UNMERGED_BRANCHES:
        git(repo, "checkout", "-q", "-b", branch)
        write_files(repo, {"README.md": f"# Work on {branch}\n"})
        git(repo, "commit", "-q", "-a", "-m", f"Start {branch}")
        git(repo, "checkout", "-q", "main")
    write_files(repo, {"README.md": "# Stashed work\n"})
    git(repo, "stash", "-q")
    write_files(repo, {".git/info/exclude": IGNORE_RULES} | UNCOMMITTED | IGNORED)
