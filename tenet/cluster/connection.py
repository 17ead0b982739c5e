"""Joining a Ray cluster, and what it says of its nodes."""

import contextlib
import logging
import os
import signal
import socket
from collections.abc import Iterator
from dataclasses import dataclass

from tenet.errors import TenetError
from tenet.text import one_line

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
try:
    import ray
except ModuleNotFoundError:
    raise TenetError(
        "A cluster needs Ray, which is not installed.",
        hint="Install Tenet with its `ray` extra, with `pip install '.[ray]'` in its source folder.",
    ) from None

NODE_ID = "ray.io/node-id"  # A label that Ray gives every node.
UNAUTHENTICATED = (
    "Ray's token authentication is off, so whoever can reach a node could read your code and keys."
)
AUTHENTICATE = (
    "Run `ray get-auth-token --generate`, give each node that token, and restart Ray without RAY_AUTH_MODE."
)
_JOIN = "Join this machine to the cluster with `ray start --address=HOST:PORT --num-cpus=0`."


@dataclass(frozen=True)
class Machine:
    id: str
    name: str
    slots: int


def machines(cpus: float) -> list[Machine]:
    """The live nodes that have room for an author who takes `cpus`."""
    found = (
        Machine(
            node["NodeID"],
            f"{node['NodeName']} ({node['NodeID'][:6]})",
            int(node["Resources"].get("CPU", 0) / cpus + 1e-6),
        )
        for node in ray.nodes()
        if node["Alive"]
    )
    return sorted((machine for machine in found if machine.slots), key=lambda machine: machine.name)


def wants_token() -> bool:
    """Ray's authentication is on unless this says otherwise, and Ray connects no two sides that differ."""
    return os.environ.get("RAY_AUTH_MODE", "token").lower() == "token"


def _reachable(address: str) -> str:
    """Ray itself would try a wrong address for minutes."""
    if address == "auto":
        return address
    host, _, port = address.rpartition(":") if ":" in address else (address, "", "6379")
    if "/" in address or not (host and port.isdecimal() and 1024 <= int(port) < 65536):
        raise TenetError(
            f"`{one_line(address)}` is not the address of a cluster's head.",
            hint=f"Give HOST:PORT, as for `ray start`, or `auto`. Ray Client will not do. {_JOIN}",
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except (OSError, UnicodeError) as error:
        raise TenetError(
            f"No cluster answers at {host}:{port}: {error}.",
            hint="Check the address, or start one with `ray start --head --disable-usage-stats`.",
        ) from None
    return f"{host}:{port}"


@contextlib.contextmanager
def joined(address: str) -> Iterator[None]:
    """This process owns all that it starts on the cluster, so Ray ends that however this process ends."""
    address, handler = _reachable(address.strip()), signal.getsignal(signal.SIGTERM)
    try:
        # Ray puts the current folder on each worker's import path, where a project could shadow a library.
        with contextlib.chdir("/"):
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except ray.exceptions.AuthenticationError:
        raise TenetError(
            f"The cluster at {address} and this machine do not have the same token.",
            hint="Run `ray get-auth-token --generate` on the head, and copy its ~/.ray/auth_token here.",
        ) from None
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise TenetError(
            f"Ray could not join the cluster at {address}: {one_line(str(error), 500)}", hint=_JOIN
        ) from None
    signal.signal(signal.SIGTERM, handler)  # Ray's own would exit without a checkpoint.
    try:
        yield
    finally:
        ray.shutdown()
