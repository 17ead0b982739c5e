"""The nodes that a run is using, as they come and go. Ray says which are alive."""

import contextlib
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ray.exceptions import RayError

from tenet.agents.scope import Scope
from tenet.cluster.connection import Machine, machines
from tenet.cluster.leases import Leases
from tenet.cluster.link import Link
from tenet.engine.run import Run
from tenet.engine.site import Lost
from tenet.errors import RunStopped, TenetError
from tenet.records.config import CONFIG_PATH
from tenet.text import count

SURVEY_SECONDS = 1
# A node that stays up is left out once Tenet's process there has died this often, each time this soon.
MAX_LOSSES, SOON_SECONDS = 3, 600


def require_machines(cpus: float) -> list[Machine]:
    if not (found := machines(cpus)):
        raise TenetError(
            f"No node of the cluster has the {cpus:g} CPU that an author takes.",
            hint=f"Add one with `ray start --address=HOST:PORT`, or lower `cluster.cpus` in {CONFIG_PATH}.",
        )
    return found


class Fleet:
    def __init__(self, run: Run, equip: Callable[[Link], object]) -> None:
        """`equip` makes a node ready for work."""
        self._run, self._equip, self._settings = run, equip, run.config.cluster
        self._links: dict[str, Link] = {}  # Ready ones, by node.
        self._joining: dict[str, Link] = {}
        self._losses: Counter[str] = Counter()
        self._hopeless = False
        self.leases = Leases(self._settings.cpus, self._await_links)
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self.on_change: Callable[[], object] = lambda: None

    @property
    def links(self) -> list[Link]:
        return [link for link in self._links.copy().values() if not link.lost]

    @property
    def slots(self) -> int:
        return min(sum(link.machine.slots for link in self.links), self._settings.parallel)

    def start(self, scope: Scope) -> None:
        """Refuses a cluster with a node that is unfit. One that joins later and is unfit is left out."""
        links = [Link(self._run.repo, machine) for machine in require_machines(self._settings.cpus)]
        self._joining = {link.machine.id: link for link in links}
        with scope.on_cancel(lambda: [link.lose() for link in links]), ThreadPoolExecutor(32) as pool:
            errors = list(pool.map(self._join, links))
        scope.check()
        for error in filter(None, errors):
            raise error
        self._announce()
        self._watcher.start()

    def _join(self, link: Link) -> TenetError | None:
        machine = link.machine
        try:
            self._equip(link)
            self._links[machine.id] = link
        except Lost:
            self._losses[machine.id] += 1
        except (TenetError, OSError) as error:
            self._losses[machine.id] = MAX_LOSSES
            link.close()
            hint = getattr(error, "hint", "Mend that, then try again.")
            return TenetError(f"The node {machine.name} cannot work on this run. {error}", hint=hint)
        finally:
            del self._joining[machine.id]
        return None

    def _join_late(self, link: Link) -> None:
        if error := self._join(link):
            self._run.report("", "warning", f"{error} {error.hint}")
        elif not link.lost:
            self._announce()

    def _announce(self) -> None:
        self._run.report("", "cluster", f"{count(len(self.links), 'node')}, {count(self.slots, 'slot')}")
        self.on_change()

    def _watch(self) -> None:
        while not self._closing.wait(SURVEY_SECONDS):
            with contextlib.suppress(RayError):  # The head is slow to answer. If it stays so, Ray ends us.
                self.leases.expire()
                self._survey()

    def _survey(self) -> None:
        alive = {machine.id: machine for machine in machines(self._settings.cpus)}
        for node, link in self._links.copy().items():
            if link.lost or node not in alive:
                del self._links[node]
                soon = time.monotonic() - link.born < SOON_SECONDS
                self._losses[node] = self._losses[node] + 1 if soon else 0
                self._run.report("", "warning", str(link.lose()))
                self._announce()
        usable = {node for node in alive if self._losses[node] < MAX_LOSSES}
        self._hopeless = bool(alive) and not usable
        for node in usable - self._joining.keys() - self._links.keys():
            link = self._joining[node] = Link(self._run.repo, alive[node])
            threading.Thread(target=self._join_late, args=(link,), daemon=True).start()

    def _await_links(self, scope: Scope) -> list[Link]:
        while not (links := self.links):
            if self._hopeless:
                raise RunStopped(
                    "No node of the cluster is fit for work. All work is checkpointed.",
                    hint="Run `tenet doctor --cluster`, and look in Ray's logs for a lack of memory.",
                )
            scope.sleep(0.2)
        return links

    def anywhere(self, scope: Scope) -> Link:
        """For work that takes no slot, and belongs to no job's node."""
        return random.choice(self._await_links(scope))

    def close(self) -> None:
        self._closing.set()
        if self._watcher.is_alive():
            self._watcher.join()
        for link in self._joining.copy().values():
            link.lose()
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(Link.close, self.links))
