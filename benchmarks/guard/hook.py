"""The least that a PreToolUse hook must do around the guard, so that a whole process can be timed."""

import json
import os
import sys

from tenet.guard import judge

payload = json.load(sys.stdin)
if denial := judge(
    payload["tool_name"], payload["tool_input"], payload["cwd"], os.environ["CLAUDE_PROJECT_DIR"]
):
    sys.stderr.write(f"{denial.rule}: {denial.loss}\n")
    sys.exit(2)
