"""Where things live outside the user's checkout."""

import os
import stat
from pathlib import Path

from tenet.errors import TenetError


def shipped(name: str) -> Path:
    """A path in `hooks/`, `templates/` or `examples/`: inside a wheel's package, or beside the source."""
    package = Path(__file__).parent
    return (package / "shipped" if (package / "shipped").is_dir() else package.parent) / name


def state_home() -> Path:
    """Worktrees go here: inside a checkout they would borrow its dependencies and confuse its tools."""
    import platformdirs

    return platformdirs.user_state_path("tenet").resolve()


def notify_file() -> Path:
    import platformdirs

    return platformdirs.user_config_path("tenet") / "notify"


def runtime_home() -> Path:
    """A private folder for sockets and port locks. Its path is short, as a socket's path must be."""
    path = Path("/tmp" if os.access("/tmp", os.W_OK) else os.getenv("TMPDIR", "/tmp"), f"tenet-{os.getuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    found = path.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise TenetError(f"{path} is not a folder private to you.", hint="Remove it and try again.")
    return path
