"""Ports that no other job, in this run or another, is given."""

import contextlib
import fcntl
import secrets
import socket
from collections.abc import Iterator

from tenet.errors import RunStopped
from tenet.places import runtime_home

# Below the range that Linux and macOS hand to outgoing connections, which could take a port meanwhile.
PORTS = range(20000, 24000)


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


@contextlib.contextmanager
def reserve() -> Iterator[int]:
    folder = runtime_home()
    for _ in range(200):
        port = secrets.choice(PORTS)
        with (folder / f"port-{port}").open("ab", buffering=0) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if is_free(port):
                yield port
                return
    raise RunStopped(
        f"No free port between {PORTS[0]} and {PORTS[-1]}.", hint="Stop the servers that hold them."
    )
