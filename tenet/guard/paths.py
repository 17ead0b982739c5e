"""What a path is, judged by its name. Both the fast and the full path rely on this."""

import os

CI_FOLDERS = (
    "/.github/workflows/",
    "/.github/actions/",
    "/.circleci/",
    "/.buildkite/",
    "/.gitlab/ci/",
    "/.woodpecker/",
    "/.gitea/workflows/",
    "/.forgejo/workflows/",
)
CI_FILES = (
    ".gitlab-ci.yml",
    ".travis.yml",
    ".drone.yml",
    ".woodpecker.yml",
    "appveyor.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "buildspec.yml",
    "cloudbuild.yml",
    "jenkinsfile",
)
SETTINGS = ("/.claude/settings.json", "/.claude/settings.local.json", "/.codex/hooks.json")
TENET_FILES = (
    "/.tenet/config.md",
    "/.tenet/guard.md",
    "/.tenet/permissions.md",
    "/.opencode/plugins/tenet.js",
    "/.codex/rules/tenet.rules",
)
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
PACKAGE = os.path.dirname(os.path.realpath(__file__))


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def wild(pattern: str, text: str) -> bool:
    """Match with `*` as the only wildcard. fnmatch would cost an import of `re`."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    at = len(first)
    for piece in middle:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text.endswith(last) and at <= len(text) - len(last)


def git_dir(checkout: str) -> str:
    """The git directory of this worktree alone."""
    path = os.path.join(checkout, ".git")
    try:
        with open(path, "rb") as link:
            return os.path.join(checkout, os.fsdecode(link.read()).removeprefix("gitdir:").strip())
    except OSError:
        return path


def git_operation(checkout: str) -> str:
    """What git is in the middle of, if anything."""
    folder = git_dir(checkout)
    return next((what for name, what in _OPERATIONS.items() if os.path.exists(f"{folder}/{name}")), "")


def git_home(checkout: str) -> str:
    """The git directory that all worktrees share."""
    path = git_dir(checkout)
    try:
        with open(os.path.join(path, "commondir"), "rb") as common:
            path = os.path.join(path, os.fsdecode(common.read()).strip())
    except OSError:
        pass
    return os.path.realpath(path)


def is_secret(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(".env") and not name.endswith((".example", ".sample", ".template"))


def role(path: str, project: str, protected: list[str]) -> str:
    """Why a resolved path is guarded against any change, or "" for an ordinary one."""
    lower = path.lower() + "/"  # macOS ignores letter case.
    home = git_home(project).lower()
    if within(lower, home + "/tenet") or "/.git/tenet/" in lower:
        return "approvals"
    if lower[:-1].endswith(SETTINGS):
        return "settings"
    # Someone who works on Tenet itself edits the guard's source like any other file.
    if lower[:-1].endswith(TENET_FILES) or (within(path, PACKAGE) and "/site-packages/" in PACKAGE):
        return "tenet"
    if "/.git/" in lower or within(lower, home):
        harmless = lower.endswith((".lock/", "/info/exclude/", "_editmsg/")) or "/.git/hooks/" in lower
        return "" if harmless else "git"
    name = os.path.basename(lower[:-1]).replace(".yaml", ".yml")
    if "/node_modules/" not in lower and (name in CI_FILES or any(part in lower for part in CI_FOLDERS)):
        return "ci"
    if within(path, project):
        inner = path[len(project) + 1 :]
        if any(wild(pattern, inner) or wild(pattern + "/*", inner) for pattern in protected):
            return "protected"
    return ""
