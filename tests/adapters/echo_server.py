"""The least that is an MCP server. It leaves its process id in the file that it is given."""

import json
import os
import sys
from pathlib import Path

Path(sys.argv[1]).write_text(str(os.getpid()))
SHOUT = {
    "name": "shout",
    "description": "Say it louder.",
    "inputSchema": {"type": "object", "properties": {"words": {"type": "string"}}},
}
for line in sys.stdin:
    asked = json.loads(line)
    given = asked.get("params") or {}
    words = given.get("arguments", {}).get("words", "").upper() + os.environ.get("ECHO_SUFFIX", "")
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "echo", "version": "1"},
        },
        "tools/list": {"tools": [SHOUT]},
        "tools/call": {"content": [{"type": "text", "text": words}]},
    }.get(asked.get("method"))
    if "id" in asked:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
