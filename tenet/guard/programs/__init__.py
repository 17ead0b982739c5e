"""Models of programs. Each takes a call, raises Stop at a loss, and returns what the program would print."""

import importlib
from collections.abc import Callable

from tenet.guard.call import Call
from tenet.guard.world import UNKNOWN

# A module is imported when one of its programs is met. Its `MODELS` holds a function for each name.
MODULES = {
    "builtins": "cd pushd popd export declare local readonly typeset read mapfile readarray set shift "
    "trap alias",
    "printers": "echo printf cat pwd mktemp dirname basename realpath readlink which date whoami seq ls grep "
    "egrep rg head tail sort uniq tac tr base64 true :",
    "wrappers": "sudo doas env command builtin exec nohup time nice ionice stdbuf setsid timeout "
    "gtimeout chronic caffeinate unbuffer flock strace busybox xvfb-run cross-env dotenv "
    "watch su npx bunx pnpx uvx uv poetry pipenv pdm hatch pipx conda mamba micromamba "
    "bundle direnv mise doppler op aws-vault railway xargs parallel eval",
    "scripts": "sh bash zsh dash ksh fish source . npm pnpm yarn bun make gmake just task",
    "filesystem": "rm unlink shred rimraf del-cli trash trash-put srm rmdir mv cp install ln rsync tee "
    "truncate dd sponge touch mkdir chmod chown chgrp sed gsed awk gawk yq patch curl wget "
    "tar zip unzip",
    "find": "find fd fdfind",
    "git": "git git-filter-repo",
    "databases": "psql pgcli mysql mariadb mycli sqlite3 sqlite duckdb litecli sqlcmd cqlsh "
    "clickhouse-client clickhouse cockroach snowsql usql bq wrangler turso prisma mongo "
    "mongosh redis-cli valkey-cli",
    "interpreters": "python pypy node nodejs deno tsx ts-node ruby perl php rails manage.py django-admin "
    "artisan",
    "processes": "kill pkill killall fuser kill-port pgrep pidof lsof jobs",
    "remote": "ssh docker podman nerdctl docker-compose kubectl oc heroku fly flyctl",
    "agents": "tenet tenet-hook tenet-harness claude codex opencode tmux screen",
}
_MODULE_OF = {name: module for module, names in MODULES.items() for name in names.split()}


def judge(call: Call) -> str:
    shell, name = call.shell, call.name
    module = _MODULE_OF.get(name)
    if module != "agents" and shell.world.rules.allows(name, call.args):
        return UNKNOWN
    with shell.world.noting():
        shell.world.rules.check(name, call.args, shell.context, call.shown)
    if module is None:
        return _model("scripts", "")(call) if "/" in call.program else UNKNOWN
    if call.args[-1:] in (["--help"], ["--version"]) and module not in ("wrappers", "scripts", "filesystem"):
        return UNKNOWN
    return _model(module, name)(call)


def _model(module: str, name: str) -> Callable[[Call], str]:
    model: Callable[[Call], str] = importlib.import_module(f"{__name__}.{module}").MODELS[name]
    return model


def each(names: str, model: Callable[[Call], str]) -> dict[str, Callable[[Call], str]]:
    return dict.fromkeys(names.split(), model)
