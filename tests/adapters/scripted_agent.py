"""A `command` agent that asks the scripted model what to do, as a user's own small agent would."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

messages = [{"role": "user", "content": sys.stdin.read()}]
tools = [{"name": name} for name in ("Bash", "Write", "Read")]
while True:
    connection = HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    connection.request(
        "POST", "/v1/messages", json.dumps({"model": "m", "messages": messages, "tools": tools})
    )
    response = connection.getresponse()
    if response.status != 200:
        sys.exit({429: os.EX_TEMPFAIL, 401: os.EX_NOPERM}[response.status])
    if response.headers["content-type"] != "application/json":  # The start of a stream that is dropped.
        sys.exit(os.EX_TEMPFAIL)
    (block,) = json.load(response)["content"]
    if block["type"] == "text":
        print(block["text"])
        break
    name, given = block["name"], block["input"]
    call = json.dumps({"tool_name": name, "tool_input": given, "cwd": str(Path.cwd())})
    result = subprocess.run(
        ["tenet", "hook", "PreToolUse"], input=call, capture_output=True, text=True
    ).stdout
    if not result and name == "Bash":
        result = subprocess.run(given["command"], shell=True, capture_output=True, text=True).stdout
    elif not result and name == "Write":
        Path(given["file_path"]).write_text(given["content"])
    elif not result and name == "Read":
        result = Path(given["file_path"]).read_text()
    messages += [{"role": "assistant", "content": [block]}, {"role": "user", "content": result}]
