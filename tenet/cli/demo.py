"""`tenet demo`."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import click

from tenet.cli.run import execute
from tenet.errors import TenetError
from tenet.gate.e2e import find_browser
from tenet.git.repo import create
from tenet.places import shipped


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Build a small shop in a new scratch repository, or in FOLDER. Needs no key."""
    folder = (folder or Path(tempfile.mkdtemp(prefix="tenet-demo-"))).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TenetError(f"{folder} is not an empty folder.", hint="Name a new one, or none.")
    example, litter = shipped("examples/shop"), shutil.ignore_patterns("__pycache__")
    shutil.copytree(example / "project", folder, dirs_exist_ok=True, ignore=litter)
    shutil.copytree(example / "plan", folder / "plans/shop")
    click.echo("The model is scripted: the authors' edits and the critics' verdicts are canned.")
    click.echo("The rest is the real engine: worktrees, tests, test evidence, browser and merges.")
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    )
    os.environ["SHOP_SCRIPT"] = str(example / "script")
    if not find_browser(""):
        shutil.rmtree(folder / "plans/shop/scenarios")
        os.environ["SHOP_NO_BROWSER"] = "1"
        click.echo("No Chromium or Chrome is installed, so the browser scenarios are left out.")
    click.echo(f"Repository: {folder}\n")
    create(folder, "Start the shop")
    os.chdir(folder)
    if code := execute("plans/shop"):
        sys.exit(code)
    click.echo(f"\nLook around:  cd {folder} && tenet report --open")
    click.echo("Use the shop: tenet land && PORT=8000 python3 -m shop.web")
