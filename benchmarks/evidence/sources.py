"""Published projects, fetched at run time through pip, npm and apt."""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("EVIDENCE_CACHE", Path(tempfile.gettempdir(), "tenet-evidence-benchmark")))
PYTHON_TOOLS = [
    "pytest==8.3.5",
    "whatever",
    "mock",
    "eth-hash[pycryptodome]",
    "PyYAML",
    "setuptools<80",
    "wheel",
    "flit_core<4",
    "hatchling",
    "poetry-core",
    *["hatch-vcs", "setuptools_scm<9", "pytest-asyncio==0.24.0", "freezegun", "text-unidecode"],
    *["simplejson", "pytz", "click", "sh"],
]
NODE_TOOLS = [
    *[
        "mocha@10",
        "tsx@4",
        "sinon@12",
        "tape@5",
        "fast-check@2",
        "sanctuary@3",
        "sanctuary-identity@2",
        "internmap@2",
    ],
    *["d3-random@3", "d3-dsv@3", "jsdom@20", "reusify@1", "side-channel@1", "for-each@0.3", "iconv-lite@0.5"],
    *["safer-buffer@2", "object-inspect@1", "has-symbols@1", "mock-property@1", "es-value-fixtures@1"],
    *["has-override-mistake@1", "has-property-descriptors@1", "has-proto@1", "has-bigints@1"],
    *["vitest@2", "jest@29", "tap@16", "ajv@8", "uri-js@4"],
]
DEBIAN = "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian"


def call(*argv: object, cwd: Path = CACHE) -> None:
    done = subprocess.run([str(part) for part in argv], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{argv} failed:\n{done.stdout}{done.stderr}")


def tools() -> dict[str, str]:
    """Install the test runners, and return the environment that finds them."""
    CACHE.mkdir(parents=True, exist_ok=True)
    stamp, wanted = CACHE / "installed", " ".join([*PYTHON_TOOLS, *NODE_TOOLS])
    if not stamp.exists() or stamp.read_text() != wanted:
        call(sys.executable, "-m", "venv", "venv")
        call(CACHE / "venv/bin/pip", "install", *PYTHON_TOOLS)
        call("npm", "install", "--prefix", CACHE, "--ignore-scripts", *NODE_TOOLS)
        stamp.write_text(wanted)
    return {"PATH": f"{CACHE}/venv/bin:{CACHE}/node_modules/.bin:{os.environ['PATH']}"}


def fetch(registry: str, name: str, version: str) -> Path:
    """The unpacked source. Debian's `version` is the name of a release."""
    target = CACHE / "sources" / f"{name}-{version}"
    if target.exists():
        return target
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as temporary:
        folder = Path(temporary)
        if registry == "pypi":
            options = ["--no-deps", "--no-binary", name, "--no-build-isolation"]
            call(CACHE / "venv/bin/pip", "download", *options, f"{name}=={version}", cwd=folder)
        elif registry == "npm":
            call("npm", "pack", "--ignore-scripts", f"{name}@{version}", cwd=folder)
        else:
            call("apt-get", *_apt_options(version), "source", "--download-only", name, cwd=folder)
        with tarfile.open(next(folder.glob("*.orig.tar.*" if registry == "debian" else "*gz"))) as archive:
            archive.extractall(folder / "out", filter="data")
        next((folder / "out").iterdir()).rename(target)
    return target


def _apt_options(release: str) -> list[str]:
    """Package lists of our own, which leave the system's alone."""
    home = CACHE / f"apt-{release}"
    settings = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists"}
    options = [f"-oDir::{key}={home / value}" for key, value in (settings | {"Cache": "."}).items()]
    if not home.exists():
        (home / "lists/partial").mkdir(parents=True)
        (home / "sources.list").write_text(f"{DEBIAN} {release} main\n")
        call("apt-get", *options, "update")
    return options
