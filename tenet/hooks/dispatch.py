"""`tenet hook EVENT`: decides whose conversation this is, before importing anything."""

import os
import sys


def run_hook(event: str, *, own: bool) -> int:
    """`own` is set for the hooks that Tenet gives an author, and not for those in the project's settings."""
    role = os.environ.get("TENET_ROLE")
    if not role:
        if event == "SessionStart":
            from tenet.hooks.everyday import session_start

            session_start()
    elif role == "author" and (own or not os.environ.get("TENET_OWN_HOOKS")):
        if event == "PreToolUse":
            from tenet.hooks.guarding import guard_author

            guard_author()
        else:
            from tenet.hooks.author import relay

            relay(event)
    sys.stdin.buffer.read()  # Claude Code reports a hook that leaves its input unread as failed.
    return 0
