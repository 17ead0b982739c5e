"""Where the browser is, and how this package's child processes are started."""

import os
import shutil
import sys
from pathlib import Path

from tenet.agents import supervisor
from tenet.agents.scope import Scope
from tenet.errors import TenetError

# Ubuntu's `chromium-browser` can be a stub that only says to install a snap, so it comes last.
NAMES = ("chromium", "google-chrome", "google-chrome-stable", "chrome", "chromium-browser")
MAC_APPS = ("Google Chrome", "Chromium")


def module(name: str, *arguments: object) -> list[str]:
    """With -P, nothing in the product's folder can stand in for Tenet or its libraries."""
    return [sys.executable, "-P", "-m", f"tenet.gate.e2e.{name}", *map(str, arguments)]


def find_browser(setting: str) -> str | None:
    """The browser that scenarios run in, or None if there is none."""
    if setting:
        if found := shutil.which(os.path.expanduser(setting)):  # noqa: PTH111 (Path raises on `~nobody`)
            return str(Path(found).absolute())
        raise TenetError(
            f"The `browser` setting names `{setting}`, which is not a program.",
            hint="Give the path of a Chromium or Chrome executable, or remove the setting.",
        )
    folders = ("/Applications", Path.home() / "Applications")
    apps = [f"{folder}/{app}.app/Contents/MacOS/{app}" for folder in folders for app in MAC_APPS]
    return next(filter(None, map(shutil.which, [*NAMES, *apps])), None) or _playwrights_own()


def _playwrights_own() -> str | None:
    """Playwright names a path whether or not it has downloaded anything."""
    asked = supervisor.run(supervisor.Command(module("browser"), Path("/"), timeout=60), Scope())
    return shutil.which(asked.stdout.strip()) if asked.ok else None


def browser_tools(url: str, browser: str, artifacts: Path) -> list[str]:
    """The command line of a stdio MCP server with which a critic uses the product at `url`."""
    return module("tools", url, browser, artifacts.absolute())
