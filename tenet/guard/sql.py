"""Which statements for a database would lose data."""

import re

from tenet.guard.denial import Stop
from tenet.text import one_line

_NOISE = r"""--[^\n]*|/\*(?!!).*?(?:\*/|\Z)|'(?:[^']|'')*+'"""
_ONE_ROW = re.compile(
    r"\(?\s*[\w.\"`]*?(id|key|email|name|slug|token)[\"`]?\s*(=\s*('|\d|[$?:%])|in\s*\(\s*['\d])", re.I
)
_ALWAYS = re.compile(
    r"(^|\bor\s)\s*\(?\s*(true|1|(\w+|'')\s*=\s*\3|\w+\s*>=?\s*-?[01]|\w+ is not null)\s*\)?\s*$", re.I
)
_DROPS = re.compile(
    r"drop\s+(?!index|trigger|view|function|policy|procedure)\w+|truncate\s+(?!\()"
    r"|alter\s+table\s.*\bdrop\s+(?!constraint|default|not\s+null|index|key|foreign|primary|check)",
    re.I,
)
_MONGO = re.compile(
    r"\.(dropDatabase|drop_database|drop_collection|dropCollection|drop|drop_all|flushall|flushdb)\(\s*[^()]{0,60}\)"
    r"|\.(deleteMany|delete_many)\(|\.(remove|updateMany)\(\s*\{\s*\}",
    re.I,
)
_SAFER = "Count the rows with a SELECT and take a dump first, then let the user decide."


def judge(text: str, where: str) -> None:
    bare = re.sub(_NOISE, lambda match: "''" if match[0][0] == "'" else " ", text, flags=re.DOTALL)
    scratch = {name.lower() for name in re.findall(r"create\s+temp\w*\s+table\s+(\w+)", bare, re.I)}
    # A line of the client's own, such as `\c app` or `.mode csv`, needs no semicolon.
    for piece in re.split(r"(?im);|^[ \t]*[\\.][^\n]*|^go$|\$\w*\$|\b(?:begin|then|loop)\b", bare):
        statement = " ".join(piece.split())[:2000]
        statement = re.sub(r"(?i)^explain\s+\(?analyze\)?\s+", "", statement)
        if re.match(r"(?i)with\s", statement) and (inner := re.search(r"(?i)\bdelete\s+from\b", statement)):
            statement = statement[inner.start() :]
        if statement.lower().rpartition(" ")[2] in scratch:
            continue
        if _DROPS.match(statement) or _reaches_many_rows(statement):
            raise Stop("sql", f"{one_line(statement, 120)} would lose data in {where}.", _SAFER)


def _reaches_many_rows(statement: str) -> bool:
    if not (verb := re.match(r"(?i)(delete)\s+(\w+\s+)?from\s|update\s+\S+\s+(\w+\s+){0,2}set\s", statement)):
        return False
    _, *condition = re.split(r"(?i)\swhere\s", statement, maxsplit=1)
    if not condition or _ALWAYS.search(condition[0]):
        return True
    return bool(verb[1]) and (not _ONE_ROW.match(condition[0]) or " or " in condition[0].lower())


def judge_calls(code: str, where: str) -> None:
    """MongoDB's shell, and its drivers' methods of the same names."""
    bare = re.sub(r"""'[^'\n]*'|"[^"\n]*\"""", "''", code)
    if match := _MONGO.search(bare):
        line = next((line for line in code.splitlines() if match[0].partition("(")[0] in line), match[0])
        raise Stop("sql", f"{one_line(line, 120)} would lose data in {where}.", _SAFER)
