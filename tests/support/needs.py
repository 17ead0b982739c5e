"""A missing tool skips a test on a developer's machine, and fails it in CI."""

import os
import shutil
import subprocess
import sys

import pytest

from tenet.gate.e2e import find_browser


def missing(what):
    message = f"{what} is not installed; `./dev test` installs it"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def program(name):
    return shutil.which(name) or missing(name)


def browser():
    return find_browser("") or missing("Chromium")


def has_namespaces():
    """Whether bubblewrap can work here. Some kernels and containers forbid it."""
    trial = ["--ro-bind", "/", "/", "--unshare-all", "true"]
    return sys.platform == "linux" and subprocess.call([program("bwrap"), *trial]) == 0
