"""What each agent CLI's own files should say, given `.tenet/`. Whatever else they hold is the user's."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tenet.agents import servers
from tenet.agents.products import KEYS, installed
from tenet.install import other_clis, permissions, portrait, project, settings_files, skills
from tenet.install.changes import Changes
from tenet.records import document
from tenet.records.config import ROLES, Config, Role, Server

INSTRUCTIONS = ".tenet/instructions.md"


@dataclass(frozen=True)
class McpFile:
    path: str
    key: str
    entries: Callable[[Mapping[str, Server]], servers.Entries]
    signs: tuple[str, ...]  # Of the CLI's use in a project.


MCP_FILES = {
    "claude": McpFile(".mcp.json", "mcpServers", servers.claude_servers, (".",)),
    "codex": McpFile(".codex/config.toml", "mcp_servers", servers.codex_servers, (".codex",)),
    "opencode": McpFile(
        "opencode.json", "mcp", servers.opencode_servers, (".opencode", "opencode.json", "opencode.jsonc")
    ),
}
# Codex hides from a server every variable that is not named, and a run started there needs its keys.
_FOR_RUNS = (*KEYS, "ANTHROPIC_BASE_URL", "CODEX_HOME", "CODEX_API_KEY", "OPENAI_API_KEY")


def with_installed(config: Config) -> Config:
    return replace(config, roles={"default": Role(agent=[*installed(), "claude"][0])})


def command_of(entry: Any) -> list[str]:
    """An MCP server's command line, in any of the CLIs' forms. Empty for a remote one."""
    if not isinstance(entry, dict) or not (command := entry.get("command")):
        return []
    arguments = entry.get("args") if isinstance(entry.get("args"), list) else ()
    return [
        str(word) for word in (*(command if isinstance(command, list) else [command]), *(arguments or ()))
    ]


def _is_ours(entry: Any) -> bool:
    return command_of(entry)[:3] in (["tenet", "mcp", "serve"], ["tenet", "mcp", "exec"])


def _wanted(config: Config, cli: str) -> dict[str, Server]:
    """The project's servers start through Tenet, which marks the entries as its own to change and remove."""
    own = Server(command=("tenet", "mcp", "serve"), env=_FOR_RUNS if cli == "codex" else ())
    return {"tenet": own} | {
        name: replace(server, command=("tenet", "mcp", "exec", name)) for name, server in config.mcp.items()
    }


def _with_servers(root: Path, cli: str, wanted: Mapping[str, Server], *, prune: bool = True) -> Changes:
    file = MCP_FILES[cli]
    settings = settings_files.load(root, file.path)
    before = settings_files.render(root, file.path, settings)
    present = settings_files.table(settings, file.key, file.path)
    stale = [name for name, entry in present.items() if prune and _is_ours(entry) and name not in wanted]
    for name in stale:
        del present[name]
    for name, entry in file.entries(wanted).items():
        if name not in present:
            present[name] = entry
        elif _is_ours(present[name]):
            _extend(present[name], entry)
    if present and file.key not in settings:
        settings[file.key] = present
    elif stale and not present:
        settings.pop(file.key, None)
    if (after := settings_files.render(root, file.path, settings)) == before:
        return {}
    return {file.path: None if after.strip() in (b"", b"{}") else after}


def _extend(entry: dict[str, Any], wanted: dict[str, Any]) -> None:
    """What the user has added to one of Tenet's entries stays, such as a variable or `enabled = false`."""
    for key, value in wanted.items():
        theirs = entry.get(key)
        if key == "env" and isinstance(theirs, dict):
            value = value | theirs
        elif key == "env_vars" and isinstance(theirs, list):
            value = [*theirs, *(name for name in value if name not in theirs)]
        if theirs != value:
            entry[key] = value


def _shadowed(root: Path, config: Config) -> Iterator[tuple[str, str]]:
    """Each file and name where an entry of the user's stands in the place of Tenet's."""
    for cli, file in MCP_FILES.items():
        present = settings_files.table(settings_files.load(root, file.path), file.key, file.path)
        yield from ((file.path, n) for n in _wanted(config, cli) if n in present and not _is_ours(present[n]))


def _equipment(root: Path, cli: str, coming: Changes) -> Changes:
    """Skills, the guard and permissions. Claude Code's are part of every installation."""
    if cli == "codex":
        return skills.links(root, skills.HOMES[cli], coming) | other_clis.codex(root, permissions.read(root))
    return other_clis.opencode(root, permissions.read(root)) if cli == "opencode" else {}


def for_init(root: Path, config: Config) -> Changes:
    """Sets up each CLI that plays a role or has settings in the project. Of the servers, only Tenet's."""
    roles = [config.role(name) for name in ROLES]
    kinds = {config.agent(c.agent).kind for role in roles for c in (role, *role.fallback) if c.agent}
    changes = project.installation(root, config)
    for cli, file in MCP_FILES.items():
        if cli in kinds or any((root / sign).exists() for sign in file.signs):
            changes |= _with_servers(root, cli, {"tenet": _wanted(config, cli)["tenet"]}, prune=False)
            changes |= _equipment(root, cli, changes)
            if cli == "codex" and project.without_block(notes := _notes(root, "AGENTS.md")) == notes:
                changes |= _instructions(root, config)  # It does not read CLAUDE.md.
    return changes


def remarks(root: Path, config: Config) -> Iterator[str]:
    """Where the CLIs' files, as they now are, fall short of `.tenet/`."""
    for path, name in _shadowed(root, config):
        yield f"{path} has an MCP server `{name}` of your own, which is kept in place of Tenet's."
    for path in other_clis.edited(root):
        yield f"{path} has been edited, so it is kept as it is. Delete it to get Tenet's."
    yield from (line for level, line in skills.findings(root) if level == "error")
    if other_clis.untrusted(root):
        yield "Codex skips the guard until you trust its hooks. It asks when you next start it here."


def _notes(root: Path, name: str) -> bytes:
    return (root / name).read_bytes() if (root / name).exists() else b""


def _linked(root: Path) -> bool:
    return (root / "CLAUDE.md").resolve() == (root / "AGENTS.md").resolve()


def _instructions(root: Path, config: Config) -> Changes:
    text = portrait.section(root, config)
    if shared := document.decode(_notes(root, INSTRUCTIONS), INSTRUCTIONS).strip():
        text += f"\n{shared.replace('<!-- tenet:', '<!-- ')}\n"  # Its own markers would end the section.
    claudes, agents = _notes(root, "CLAUDE.md"), _notes(root, "AGENTS.md")
    own = project.without_block(claudes)
    # Each CLI reads only one of the two files, so neither may hide what the user wrote in the other.
    imported = b"@AGENTS.md" in claudes or (not claudes and project.without_block(agents).strip())
    if _linked(root):
        return {"AGENTS.md": project.with_block(agents, text)}
    pointer = "\nRead CLAUDE.md too: it holds more of this project's instructions.\n"
    return {
        "CLAUDE.md": project.with_block(
            claudes, "@AGENTS.md\n\n" * bool(imported and b"@AGENTS.md" not in own) + text
        ),
        "AGENTS.md": project.with_block(
            agents, text + pointer * bool(own.replace(b"@AGENTS.md", b"").strip())
        ),
    }


def everything(root: Path, config: Config) -> Changes:
    """Only what differs. Raises before anything is written."""
    changes = project.installation(root, config, restore=False)
    changes.pop("CLAUDE.md", None)
    changes |= {name: new for name, new in _instructions(root, config).items() if new != _notes(root, name)}
    for cli in MCP_FILES:
        changes |= _with_servers(root, cli, _wanted(config, cli)) | _equipment(root, cli, changes)
    return changes


def removal(root: Path) -> Changes:
    changes = project.removal(root) | other_clis.removal(root)
    for cli in MCP_FILES:
        changes |= _with_servers(root, cli, {})
    notes = _notes(root, "AGENTS.md")
    if not _linked(root) and (rest := project.without_block(notes)) != notes:
        changes["AGENTS.md"] = rest or None
    return changes
