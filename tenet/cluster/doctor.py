"""`tenet doctor --cluster`: the checks of a machine, made on each node."""

import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from tenet import __version__
from tenet.cluster import connection, kit
from tenet.cluster.connection import Machine
from tenet.cluster.fleet import require_machines
from tenet.cluster.link import Link
from tenet.cluster.node import Node
from tenet.engine.site import Lost
from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.install.doctor import Diagnosis, diagnose_machine
from tenet.records.settings import Settings
from tenet.text import count


def diagnose_nodes(address: str, repo: Repo, settings: Settings) -> Iterator[Diagnosis]:
    try:
        given = kit.gather(repo, "doctor visit", settings)
        with connection.joined(address), ThreadPoolExecutor(32) as pool:
            machines = require_machines(settings.config.cluster.cpus)
            size = f"{count(len(machines), 'node')}, {count(sum(m.slots for m in machines), 'slot')}"
            yield Diagnosis("cluster", "ok", size)
            if not connection.wants_token():
                yield Diagnosis("cluster", "warning", connection.UNAUTHENTICATED, connection.AUTHENTICATE)
            for machine, found in zip(
                machines, pool.map(partial(_visit, repo, given), machines), strict=True
            ):
                yield from (replace(one, subject=f"{machine.name}, {one.subject}") for one in found)
    except TenetError as error:
        yield Diagnosis("cluster", "error", str(error), error.hint)


def _visit(repo: Repo, given: kit.Kit, machine: Machine) -> list[Diagnosis]:
    link = Link(repo, machine)
    try:
        link.open(given)
        return link.call(_examine)
    except (TenetError, Lost, OSError) as error:
        return [Diagnosis("Tenet", "error", str(error), getattr(error, "hint", "Look in Ray's logs there."))]
    finally:
        link.close()


def _examine(node: Node) -> list[Diagnosis]:
    """On the node. Ray has already refused one whose Python or Ray differs from the head's."""
    import ray

    versions = f"Tenet {__version__}, Python {platform.python_version()}, Ray {ray.__version__}"
    found = Diagnosis("versions", "ok", f"{versions}, {node.repo.git('version')}")
    return [found, *diagnose_machine(node.repo, node.settings)]
