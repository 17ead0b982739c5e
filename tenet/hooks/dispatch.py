"""`tenet hook EVENT`: decides whose conversation this is, before importing anything."""

import os
import sys


def run_hook(event: str, *, own: bool, cli: str = "") -> int:
    """`own` is set for the hooks that Tenet gives an author, and not for those in the project's settings.

    `cli` names the caller, if it is Codex or OpenCode.
    """
    data = sys.stdin.buffer.read()  # Claude Code reports a hook that leaves its input unread as failed.
    role = os.environ.get("TENET_ROLE")
    if role and (role != "author" or (not own and os.environ.get("TENET_OWN_HOOKS"))):
        return 0
    try:
        import json

        if role:
            from tenet.hooks.author import handle
        else:
            from tenet.hooks.everyday import handle
        payload = json.loads(data or "{}")
        if cli:
            from tenet.hooks.foreign import translated

            payload = translated(cli, event, payload)
        if answer := handle(event, payload):
            print(json.dumps(answer))
    except Exception as error:
        print(f"Tenet's {event} hook failed: {error!r:.500}. Try `tenet doctor`.", file=sys.stderr)
        # 2 denies a tool call. From other hooks it would swallow a prompt, or keep the agent from stopping.
        return 2 if event == "PreToolUse" else 1
    return 0
