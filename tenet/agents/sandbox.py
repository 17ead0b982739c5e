"""A shell inside bubblewrap, for the agents that have no sandbox of their own."""

import shlex
import shutil
import subprocess
from pathlib import Path

from tenet.agents import files
from tenet.agents.workspace import Workspace
from tenet.errors import TenetError
from tenet.files import save_file
from tenet.places import runtime_home
from tenet.text import digest, one_line

_WALLS = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-net --unshare-pid --die-with-parent"


def require(agent: str) -> None:
    fault = "`bwrap` is not installed"
    if shutil.which("bwrap"):
        tried = subprocess.run([*shlex.split(_WALLS), "true"], capture_output=True, text=True)
        if not tried.returncode:
            return
        fault = f"it cannot start: {one_line(tried.stderr)}"
    raise TenetError(
        f"`sandbox` is on, and the author `{agent}` needs bubblewrap for that, but {fault}.",
        hint="It needs Linux, with user namespaces allowed. Or let `claude` or `codex` be the author.",
    )


def temporary_folder() -> Path:
    """For `$TMPDIR`. All of /tmp would be too much: a checkout may be there, and Tenet's own files are."""
    (folder := runtime_home() / "sandboxed").mkdir(exist_ok=True)
    return folder


def shell(workspace: Workspace) -> str:
    """A `bash` with no network, which can write only to the worktree and a temporary folder of its own."""
    temporary = temporary_folder()
    words = ["--tmpfs", temporary, "--setenv", "TMPDIR", temporary]
    for path in (workspace.path, *files.for_committing(workspace)):
        words += ["--bind", path, path]
    script = f'#!/bin/sh\nexec {_WALLS} {shlex.join(map(str, words))} bash "$@"\n'
    save_file(path := runtime_home() / f"shell-{digest(script)}" / "bash", script.encode())
    path.chmod(0o700)
    return str(path)
