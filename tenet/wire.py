"""Asking a live runner something: one line of JSON each way, over its socket."""

import json
import socket


def ask(path: str, request: dict[str, object], timeout: float | None = None) -> dict[str, object] | None:
    """None if no runner is there to answer. Raises TimeoutError if one is, and does not."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            connection.connect(path)
            connection.sendall(json.dumps(request).encode() + b"\n")
            line = connection.makefile("rb").readline()
        except TimeoutError:
            raise
        except OSError:
            return None
    return json.loads(line) if line.endswith(b"\n") else None
