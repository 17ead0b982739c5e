"""Small jobs in the style of a coding agent, each put through `tenet review` in a new repository.

In written/*.txt, "=== NAME | KIND | RUNNER" starts a job, "--- PATH" one of its files, and
"--- base PATH" a file that was there before it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from replay import Result
from sets import PYTEST
from sources import CACHE, call

from tenet.records.verdict import Evidence

RUNNERS = {
    "pytest": f"PYTHONPATH=src {PYTEST}",
    "unittest": "python -m unittest",
    "node": "node --test",
    "jest": "jest",
    "vitest": "vitest run",
}
GIT = ("git", "-c", "user.name=Tenet", "-c", "user.email=tenet@example.com")


def written(env: Mapping[str, str]) -> Iterator[tuple[str, str, Result]]:
    for file in sorted(Path(__file__).with_name("written").glob("*.txt")):
        for head, body in _sections("===", file.read_text(encoding="utf-8")).items():
            name, kind, runner = head.split(" | ")
            yield file.stem, name, _review(_sections("---", body), kind, RUNNERS[runner], env)


def _sections(rule: str, text: str) -> dict[str, str]:
    pieces = re.split(rf"(?m)^{rule} (.*)\n", text)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def _commit(root: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    call(*GIT, "add", "--all", cwd=root)
    call(*GIT, "commit", "--message", "Change", cwd=root)


def _review(files: Mapping[str, str], kind: str, test: str, env: Mapping[str, str]) -> Result:
    base = {path.removeprefix("base "): text for path, text in files.items() if path.startswith("base ")}
    base |= {".tenet/config.md": f"---\ntest: {json.dumps(test)}\n---\n", "package.json": "{}\n"}
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        root = Path(folder)
        call(*GIT, "init", "--initial-branch", "main", cwd=root)
        _commit(root, base)
        call(*GIT, "switch", "--create", "job", cwd=root)
        _commit(root, {path: text for path, text in files.items() if not path.startswith("base ")})
        argv = [
            str(Path(sys.executable).with_name("tenet")),
            "review",
            "--no-model",
            "--json",
            "--kind",
            kind,
        ]
        done = subprocess.run(argv, cwd=root, env={**os.environ, **env}, capture_output=True, text=True)
    opinions = json.loads(done.stdout or "{}").get("opinions", [])
    found = next((opinion for opinion in opinions if "test-evidence" in opinion.values()), None)
    if found is None:
        raise RuntimeError(f"The job did not get as far as the test evidence:\n{done.stdout}{done.stderr}")
    evidence = msgspec.convert(found, Evidence)
    runs = re.search(r"were run (\d+) time", " ".join(evidence.measured))
    return Result(evidence, int(runs[1]) if runs else 0)
