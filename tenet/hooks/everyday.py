"""Hooks in the user's own conversations."""

import contextlib
import json
import os
from pathlib import Path

from tenet.text import shorten

MAX_CONTEXT = 9000


def session_start() -> None:
    """Gives the conversation the project's STATE.md, at its start and again after compaction."""
    with contextlib.suppress(OSError):
        path = Path(os.environ.get("CLAUDE_PROJECT_DIR", "."), ".tenet", "STATE.md")
        context = shorten(f"From .tenet/STATE.md:\n\n{path.read_text('utf-8-sig', 'replace')}", MAX_CONTEXT)
        print(
            json.dumps(
                {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}
            )
        )
