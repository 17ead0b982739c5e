"""The guard and the permission policy, for the user's own conversations in Codex and OpenCode.

Only `ask` and `deny` are carried over. Neither CLI asks before a harmless command, and in Codex `allow`
would lift the sandbox.
"""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from tenet.agents import codex_settings
from tenet.install import claude_settings, settings_files
from tenet.install.changes import Changes, content, is_signed, signed
from tenet.install.permissions import Policy
from tenet.places import shipped

HOOKS, RULES, PLUGIN = ".codex/hooks.json", ".codex/rules/tenet.rules", ".opencode/plugins/tenet.js"

_SIGNATURE = "Written by `tenet sync` from .tenet/permissions.md: {}"
_COMMENTS = {RULES: f"# {_SIGNATURE}", PLUGIN: f"// {_SIGNATURE}"}


def _rules(policy: Policy) -> Iterator[tuple[str, str]]:
    return ((kind, rule) for kind in ("ask", "deny") for rule in getattr(policy, kind))


def _parts(rule: str) -> tuple[str, str]:
    """The tool and its pattern. `make:*` is an older way to write `make *`."""
    tool, _, pattern = rule.partition("(")
    return tool, re.sub(r":\*$", " *", pattern[:-1].strip()) or "*"


def _codex_prefix(rule: str) -> list[str]:
    """Codex's rules know only the first words of a command."""
    tool, pattern = _parts(rule)
    words = pattern.removesuffix("*")
    try:
        return shlex.split(words) if tool == "Bash" and "*" not in words else []
    except ValueError:
        return []


def _opencode_patterns(rule: str) -> list[tuple[str, str]]:
    tool, pattern = _parts(rule)
    if tool.startswith("mcp__"):
        server, _, name = tool.removeprefix("mcp__").partition("__")
        return [(f"{server}_{name or '*'}", "*")]
    if tool in ("Bash", "Skill") or (pattern == "*" and tool in ("Read", "Edit", "WebFetch", "WebSearch")):
        return [(tool.lower(), pattern)]
    if tool not in ("Read", "Edit"):
        return []
    # It matches the path from the project's root, which for an outside file begins with `../`.
    tail = re.sub(r"\*\*/?", "*", re.sub(r"^(~|\.|/|\*\*)?/", "", pattern)).rstrip("/")
    return [(tool.lower(), f"{before}{tail}{after}") for before in ("", "*/") for after in ("", "/*")]


def left_out(policy: Policy) -> dict[str, list[str]]:
    """By CLI, the rules that it has no way to say."""
    return {
        title: rules
        for title, translate in (("Codex", _codex_prefix), ("OpenCode", _opencode_patterns))
        if (rules := [rule for _, rule in _rules(policy) if not translate(rule)])
    }


def _own_file(root: Path, name: str, text: str | None) -> Changes:
    found, wanted = content(root / name), None if text is None else signed(text.encode(), _COMMENTS[name])
    return {} if found == wanted or name in edited(root) else {name: wanted}


def edited(root: Path) -> list[str]:
    return [
        name
        for name, how in _COMMENTS.items()
        if (found := content(root / name)) and not is_signed(found, how)
    ]


def _hooks(root: Path, *, wanted: bool) -> Changes:
    before = claude_settings.read(root, HOOKS)
    after = claude_settings.with_tenet(before, "codex") if wanted else claude_settings.without_tenet(before)
    return {} if after == before else {HOOKS: claude_settings.render(root, after, HOOKS) if after else None}


def codex(root: Path, policy: Policy) -> Changes:
    lines = [
        f"prefix_rule(pattern={json.dumps(prefix, ensure_ascii=False)}, "
        f'decision="{"prompt" if kind == "ask" else "forbidden"}")\n'
        for kind, rule in _rules(policy)
        if (prefix := _codex_prefix(rule))
    ]
    return _hooks(root, wanted=True) | _own_file(root, RULES, "".join(lines) or None)


def opencode(root: Path, policy: Policy) -> Changes:
    rules = [(*pair, kind) for kind, rule in _rules(policy) for pair in _opencode_patterns(rule)]
    lines = "".join(f"  {json.dumps(rule)},\n" for rule in rules)
    return _own_file(root, PLUGIN, shipped("hooks/opencode.js").read_text().replace("  // POLICY\n", lines))


def removal(root: Path) -> Changes:
    return _hooks(root, wanted=False) | _own_file(root, RULES, None) | _own_file(root, PLUGIN, None)


def untrusted(root: Path) -> bool:
    """Whether Codex would skip one of Tenet's hooks, as it does without a word until the user trusts it."""
    path = codex_settings.codex_home() / "config.toml"
    state = settings_files.load(root, str(path)).get("hooks", {}).get("state", {})
    hooks = claude_settings.read(root, HOOKS).get("hooks", {})
    return any(
        state.get(key, {}).get("trusted_hash") != digest or state[key].get("enabled") is False
        for key, digest, hook in codex_settings.hook_identities(str(root / HOOKS), hooks)
        if claude_settings.is_ours(hook)
    )
