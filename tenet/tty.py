"""Whether somebody is there to be asked."""

import sys


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
