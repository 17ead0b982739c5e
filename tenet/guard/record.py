"""The shape of `.tenet/guard.md`."""

from pathlib import Path

from tenet.errors import TenetError
from tenet.guard import patterns
from tenet.records import document


class StopRule(document.Value, frozen=True, kw_only=True):
    command: str
    loss: str = "The project marks this command as destructive."
    safer: str = "Ask the user how they want this done."


class GuardRecord(document.Record, frozen=True, kw_only=True):
    stop: tuple[StopRule | str, ...] = ()
    allow: tuple[str, ...] = ()
    regenerable: document.Names = ()
    protected: document.Names = ()
    production: document.Names = ()


def read(path: str, limit: int) -> tuple[bytes, dict[str, list[str]]]:
    data = document.read_bytes(Path(path))
    if len(data) > limit:
        raise TenetError(f"{path} is larger than {limit >> 10} KB.", hint="Shorten it.")
    record = document.parse(GuardRecord, data, path)
    stops = [StopRule(command=rule) if isinstance(rule, str) else rule for rule in record.stop]
    for pattern in [*(rule.command for rule in stops), *record.allow]:
        if fault := patterns.fault(pattern):
            raise TenetError(f"{path}: `{pattern}` {fault}.", hint="Write it like `mytool wipe --all`.")
    return data, {
        "stop": [text for rule in stops for text in (rule.command, rule.loss, rule.safer)],
        "allow": list(record.allow),
        "regenerable": [name.removeprefix("./").strip("/") for name in record.regenerable],
        "protected": [name.removeprefix("./").strip("/") for name in record.protected],
        "production": [name.lower() for name in record.production],
    }
