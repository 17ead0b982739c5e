"""Database clients: where each takes its statements from."""

import re

from tenet.guard import sql
from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.world import UNKNOWN

_STATEMENTS = "-c -e -q -Q -cmd --command --execute --query --eval --sql"
_FILES = "-f -i -init --file"


def _where(call: Call, operands: list[str]) -> str:
    names = [word for word in operands if re.fullmatch(r"[\w./-]+", word)]
    return names[0] if names and call.name.startswith(("sqlite", "duckdb")) else f"the {call.name} database"


def client(call: Call) -> str:
    # One letter means different things to different clients, so every argument is read as SQL.
    found = options(
        call.args, "-c -f --file" if call.name in ("psql", "pgcli") else f"{_STATEMENTS} {_FILES}"
    )
    if call.name in ("sqlite3", "sqlite", "duckdb", "litecli"):
        database = next((arg for arg in call.args if not arg.startswith("-")), ":memory:")
        if database == ":memory:" or call.shell.world.is_temp(call.shell.resolve(database)):
            return UNKNOWN
    texts = [call.stdin, *found.values(_STATEMENTS), *(arg for arg in call.args if not arg.startswith("-"))]
    included = re.findall(r"(?m)^[ \t]*(?:\.read|\\i|source)[ \t]+([^\s;]+)", "\n".join(texts))
    for text in [*texts, *map(call.shell.read, [*found.values(_FILES), *included])]:
        sql.judge(text, _where(call, found.operands))
    return UNKNOWN


def mongo(call: Call) -> str:
    found = options(call.args, "--eval -f --file")
    scripts = [call.shell.read(name) for name in call.args if name.endswith(".js")]
    sql.judge_calls("\n".join([call.stdin, *found.values("--eval"), *scripts]), "the MongoDB database")
    return UNKNOWN


def redis(call: Call) -> str:
    for line in call.stdin.splitlines():
        if line.strip() and UNKNOWN not in line:
            call.shell.call([call.name, *line.split()])
    for verb in re.findall(r"(?i)redis\.p?call\(\W(\w+)", " ".join(call.args)):
        call.shell.call([call.name, verb])
    return UNKNOWN


MODELS = {
    **each(
        "psql pgcli mysql mariadb mycli sqlite3 sqlite duckdb litecli sqlcmd cqlsh clickhouse-client", client
    ),
    **each("clickhouse cockroach snowsql usql bq wrangler turso prisma", client),
    **each("mongo mongosh", mongo),
    **each("redis-cli valkey-cli", redis),
}
