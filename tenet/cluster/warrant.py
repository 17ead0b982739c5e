"""An errand as it crosses to a node. Budgets, logs and the providers' limits stay with the runner."""

import contextlib
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tenet.agents.adapter import Trouble
from tenet.agents.calls import Errand
from tenet.agents.routing import Agents
from tenet.agents.scope import Cancelled, Scope
from tenet.agents.seats import Seat
from tenet.cluster.crossing import Callback
from tenet.files import save_file
from tenet.records.config import Choice, Config
from tenet.records.job import Job
from tenet.records.spend import Spend


@dataclass(frozen=True)
class Warrant:
    scope: Scope
    env: Mapping[str, str]
    log: Callable[[str, str], object]
    keep_artifact: Callable[[str, bytes], object]
    allowance: Callable[[], tuple[float, float]]
    charge: Callable[[str, Spend, bool], object]
    choose: Callable[[str, Scope], Choice]
    absorb: Callable[[Choice, Trouble | None], bool]
    sit: Callable[[str, Choice, str, Scope], object]
    stand: Callable[[str], object]

    def add(self, role: str, spend: Spend, *, final: bool) -> None:
        """With `allowance`, this makes it a Meter."""
        self.charge(role, spend, final)


@contextlib.contextmanager
def issued(errand: Errand, agents: Agents) -> Iterator[Warrant]:
    """On the runner. The seats that a node took are free again afterwards, whatever became of it."""
    seats: dict[str, Seat] = {}

    def sit(key: str, choice: Choice, role: str, scope: Scope) -> None:
        seat = seats[key] = agents.seat(choice, role, errand)
        try:
            seat.take(scope)
            scope.check()
        except Cancelled:
            seat.give()
            raise

    def stand(key: str) -> None:
        if seat := seats.pop(key, None):
            seat.give()

    def choose(role: str, scope: Scope) -> Choice:
        return agents.choose(role, Errand(scope, errand.meter, errand.artifacts, log=errand.log))

    try:
        with errand.scope.child() as scope:
            yield Warrant(
                scope,
                errand.env,
                log=Callback(errand.log),
                keep_artifact=Callback(lambda name, data: _keep(errand.artifacts / name, data)),
                allowance=Callback(errand.meter.allowance, waits=True),
                charge=Callback(lambda role, spend, final: errand.meter.add(role, spend, final=final)),
                choose=Callback(choose, waits=True),
                absorb=Callback(agents.absorb, waits=True),
                sit=Callback(sit, waits=True),
                stand=Callback(stand),
            )
    finally:
        for key in list(seats):
            stand(key)


def _keep(path: Path, data: bytes) -> None:
    with contextlib.suppress(OSError):  # As with a log, losing it loses nothing else.
        save_file(path, data)


class _FarSeat(Seat):
    def __init__(self, warrant: Warrant, choice: Choice, role: str) -> None:
        self._warrant, self._choice, self._role, self._key = warrant, choice, role, secrets.token_hex(8)

    def take(self, scope: Scope) -> None:
        self._warrant.sit(self._key, self._choice, self._role, scope)

    def give(self) -> None:
        self._warrant.stand(self._key)


class WarrantedAgents(Agents):
    """On a node, for one errand. A provider's cap and its rests hold for the whole cluster."""

    def __init__(
        self, config: Config, root: Path, warrant: Warrant, told: Callable[[Trouble | None], Trouble | None]
    ) -> None:
        super().__init__(config, root)
        self._warrant, self._told = warrant, told

    def choose(self, role: str, errand: Errand, *, stronger: bool = False, job: Job | None = None) -> Choice:
        return self._warrant.choose(role, errand.scope)

    def seat(self, choice: Choice, role: str, errand: Errand) -> Seat:
        if self._config.provider(choice) in self._config.providers:
            return _FarSeat(self._warrant, choice, role)
        return super().seat(choice, role, errand)

    def absorb(self, choice: Choice, trouble: Trouble | None) -> bool:
        return self._warrant.absorb(choice, self._told(trouble))
