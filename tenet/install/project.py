"""What `tenet init` writes into a project, and what `tenet uninstall` takes back."""

import re
from pathlib import Path

import yaml

from tenet.install import claude_settings, permissions, portrait, skills
from tenet.install.changes import Changes, content
from tenet.memory.skills import FOLDER
from tenet.prompts import Prompts
from tenet.records.config import CONFIG_PATH, Config

_BEGIN, _END = b"<!-- tenet:begin -->", b"<!-- tenet:end -->"
_BLOCK = re.compile(rb"(?:\r?\n)?%s.*?%s(?:\r?\n)?" % (_BEGIN, _END), re.DOTALL)


def installation(root: Path, config: Config, *, restore: bool = True) -> Changes:
    """Only what differs, so a second `init` changes nothing. Raises before anything is written."""
    prompts = Prompts({})
    commands = {
        "setup": list(config.setup),
        "test": config.test,
        "checks": list(config.checks),
        "serve": config.serve,
    }
    lines = yaml.safe_dump(commands, sort_keys=False, width=1000, allow_unicode=True).strip()
    new = {
        CONFIG_PATH: prompts.render("config.md", commands=lines, agent=config.role("default").agent),
        ".tenet/STATE.md": prompts.render("STATE.md", project=root.name),
        permissions.PATH: permissions.default(),
        ".tenet/.gitattributes": "STATE.md merge=union\n",
        ".tenet/.gitignore": "/local/\n/drafts/\n/steer/\n",
    }
    changes: Changes = {path: text.encode() for path, text in new.items() if not (root / path).exists()}
    before = claude_settings.read(root)
    if (
        after := permissions.with_policy(claude_settings.with_tenet(before), permissions.read(root))
    ) != before:
        changes[claude_settings.PATH] = claude_settings.render(root, after)
    notes = content(root / "CLAUDE.md")
    if not _BLOCK.search(notes or b""):
        # Claude Code reads AGENTS.md only while there is no CLAUDE.md.
        imports = "@AGENTS.md\n\n" * (notes is None and (root / "AGENTS.md").exists())
        changes["CLAUDE.md"] = with_block(notes or b"", imports + portrait.section(root, config))
    changes |= skills.shipped_ones(root, restore=restore or not (root / FOLDER).exists())
    return changes | skills.links(root, skills.HOMES["claude"], changes)


def with_block(notes: bytes, text: str) -> bytes:
    """Tenet's section is replaced where it stands, or else added at the end."""
    found = _BLOCK.search(notes)
    before, after = (notes[: found.start()], notes[found.end() :]) if found else (notes, b"")
    block = b"\n" * bool(before) + b"%s\n%s%s\n" % (_BEGIN, text.encode(), _END)
    return before + block.replace(b"\n", b"\r\n" if b"\r\n" in notes else b"\n") + after


def without_block(notes: bytes) -> bytes:
    return _BLOCK.sub(b"", notes)


def removal(root: Path) -> Changes:
    """The records under `.tenet/` stay."""
    changes: Changes = {}
    before = claude_settings.read(root)
    after = permissions.with_policy(claude_settings.without_tenet(before), permissions.Policy())
    if after != before:
        changes[claude_settings.PATH] = claude_settings.render(root, after) if after else None
    notes = content(root / "CLAUDE.md") or b""
    if _BLOCK.search(notes):
        changes["CLAUDE.md"] = without_block(notes) or None
    return changes | skills.removal(root)
