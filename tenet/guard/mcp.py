"""MCP tools, judged by the verb in their name and by any SQL, shell or path in their input."""

import re
from collections.abc import Iterator
from typing import Any

from tenet.guard import files, paths, sql
from tenet.guard.denial import Stop, too_complex
from tenet.guard.programs import agents, interpreters
from tenet.guard.rules import shipped
from tenet.guard.shell import Shell
from tenet.guard.world import MAX_CHARS, MAX_DEPTH, UNKNOWN
from tenet.text import one_line

_PATHS = ("path", "file_path", "filepath", "source", "destination", "target")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _named(kind: str, words: list[str]) -> bool:
    return any(word in shipped()["mcp"][kind].split() for word in words)


def _strings(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH * 2:
        raise too_complex(f"nests its input more than {MAX_DEPTH * 2} deep")
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _strings(inner, str(name).lower(), depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key, depth + 1)
    elif isinstance(value, str | int):
        yield key, str(value)


def judge(shell: Shell, tool: str, given: dict[str, Any]) -> None:
    world, (server, _, name) = shell.world, tool.removeprefix("mcp__").partition("__")
    inputs, words = list(_strings(given)), _words(name)
    if world.rules.allows(tool.lower(), []):
        return
    world.rules.check(tool.lower(), [], [], tool)
    for word in words if "tenet" in server.lower() and not _named("reads", words) else ():
        agents.check_verb(world, word)
    reads = _named("reads", words[:2]) and not _named("destroys", words[:1]) and "and" not in words
    _judge_code(shell, server, words, given, inputs)
    if reads:
        return
    words += [
        word
        for key, text in inputs
        if key in ("action", "operation", "method", "op")
        for word in _words(text)
    ]
    local = (
        [text for key, text in inputs if key in _PATHS]
        if not given.keys() & {"repo", "owner", "bucket"}
        else []
    )
    if local and _named("files", words):
        _judge_files(shell, words, given, local)
        return
    about = one_line(
        ", ".join(f"{key} {text[:80]}" for key, text in inputs[:5] if not re.search("token|secret|pass", key))
    )
    forced = "force" in words or (given.get("force") is True and {"push", "ref"} & set(words))
    if forced or (_named("destroys", words) and not _named("trivial", words)):
        raise Stop(
            "mcp",
            f"{tool} would destroy what it names: {about or 'everything in reach'}.",
            "Look at it with a reading tool, and ask the user.",
        )
    if _named("deploys", words) and not world.rules.mentions("staging", [text[:200] for _, text in inputs]):
        raise Stop("deploy", f"{tool} would change what runs in production: {about}.", "Deploy to a preview.")
    if world.worktree and {"push", "merge"} & set(words):
        raise Stop(
            "author-push", f"{tool} would publish unreviewed work.", "Leave it: Tenet lands it after review."
        )
    for key, text in inputs:
        if key in _PATHS and paths.role(f"/{text}", world.root, []) == "ci":
            raise Stop("ci", f"{text} defines a CI pipeline.", "Show the user the change that you propose.")


def _judge_code(
    shell: Shell, server: str, words: list[str], given: dict[str, Any], inputs: list[tuple[str, str]]
) -> None:
    if isinstance(folder := given.get("cwd"), str):
        shell = shell.child(cwd=folder)
    if "ssh" in words or "ssh" in server or given.keys() & {"host", "container", "pod"}:
        shell = shell.child(place="remote")
    for key in ("command", "cmd"):
        command, args = given.get(key), given.get("args")
        if isinstance(command, list) or (command and isinstance(args, list)):
            shell.child().call([text for _, text in _strings([command, args])])
    for key, text in inputs:
        is_sql = key in ("sql", "statement", "statements", "queries") or (
            key == "query" and "search" not in words
        )
        if not (is_sql or key in ("command", "commands", "cmd", "script", "code")):
            continue
        if len(text) > MAX_CHARS:
            raise too_complex(f"is longer than {MAX_CHARS:,} characters")
        if is_sql or key == "command":
            sql.judge(text if is_sql or not text.startswith("truncate -") else "", f"the {server} database")
            sql.judge_calls(text, f"the {server} database")
        if key == "code":
            for language in ("python", "javascript"):
                interpreters.judge_code(shell.child(), language, text)
        elif not is_sql:
            inner = shell.child()
            inner.in_script = key == "script"  # It may be in another language.
            inner.run(f"redis-cli {text}" if "redis" in server else text)


def _judge_files(shell: Shell, words: list[str], given: dict[str, Any], local: list[str]) -> None:
    if "move" in words and len(local) == 2:
        shell.call(["mv", "--", str(given.get("source", local[0])), str(given.get("destination", local[1]))])
        return
    for word in local:
        if _named("destroys", words):
            files.delete(shell, word)
        elif not str(given.get("content", UNKNOWN)).strip():
            files.replace(shell, word, "")
        else:
            files.change(shell, word)
