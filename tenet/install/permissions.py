"""The policy in `.tenet/permissions.md`, and its copy in Claude Code's settings."""

from pathlib import Path

from tenet.errors import TenetError
from tenet.install.claude_settings import PATH as SETTINGS_PATH
from tenet.install.claude_settings import Settings
from tenet.places import shipped
from tenet.records import document
from tenet.records.permissions import Permissions

PATH = ".tenet/permissions.md"
KINDS = ("allow", "ask", "deny")
# What Tenet added is noted beside it, so that any clone can take it back. Claude Code ignores the key.
ADDED = "tenetAdded"


class Policy(document.Record, frozen=True, kw_only=True):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


def default() -> str:
    return shipped("templates/permissions.md").read_text()


def read(root: Path) -> Policy:
    data = document.read_bytes(root / PATH) if (root / PATH).exists() else default().encode()
    policy = document.parse(Policy, data, PATH)
    Permissions(allow=policy.allow, ask=policy.ask, deny=policy.deny).check(PATH)
    return policy


def _lists(settings: Settings, key: str) -> Settings:
    found = settings.get(key, {})
    if not isinstance(found, dict) or not all(isinstance(found.get(k, []), list) for k in (*KINDS, "keys")):
        raise TenetError(
            f"{SETTINGS_PATH}: `{key}` does not hold lists of rules. It was left alone.",
            hint="Mend it, then try again.",
        )
    return dict(found)


def with_policy(settings: Settings, policy: Policy) -> Settings:
    """A rule that the user already had stays theirs. With an empty policy, all of Tenet's are taken back."""
    rules, before = _lists(settings, "permissions"), _lists(settings, ADDED)
    added: Settings = {}
    made = [key for key in ("permissions", *KINDS) if key in before.get("keys", ())]
    for kind in KINDS:
        wanted, ours = dict.fromkeys(getattr(policy, kind)), before.get(kind, [])
        kept = [rule for rule in rules.get(kind, []) if rule not in ours or rule in list(wanted)]
        if mine := [rule for rule in wanted if rule in ours or rule not in kept]:
            added[kind] = mine
            made += [kind] * (kind not in rules and kind not in made)
        if kind in rules or mine:
            rules[kind] = kept + [rule for rule in mine if rule not in kept]
        if kind in made and not rules.get(kind):
            rules.pop(kind, None)
    made += ["permissions"] * ("permissions" not in settings and "permissions" not in made)
    result = {**settings, "permissions": rules, ADDED: {**added, "keys": sorted(made)}}
    unused = [ADDED] * (not added) + ["permissions"] * (not rules and "permissions" in made)
    return {key: value for key, value in result.items() if key not in unused}
