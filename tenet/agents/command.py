"""Any program as an agent: the prompt on standard input, the answer on standard output."""

import json
import os
import re
from collections.abc import Sequence

from tenet.agents.adapter import Progress, Reply, Request, Trouble, TroubleKind
from tenet.agents.servers import claude_servers
from tenet.agents.supervisor import Finished
from tenet.text import shorten

_TROUBLE: dict[int, TroubleKind] = {os.EX_TEMPFAIL: "limit", os.EX_NOPERM: "access"}
_CHARACTERS_PER_TOKEN = 4


class CommandDialect:
    def __init__(self, program: Sequence[str], request: Request) -> None:
        self.argv = list(program)
        self.env = {"TENET_MODEL": request.model, "TENET_MCP": json.dumps(claude_servers(request.servers))}
        self.env |= {"TENET_WEB": "1"} if request.web else {}
        self._characters = len(request.prompt)

    def read(self, line: str) -> Progress:
        self._characters += len(line)
        return Progress(activity=line)

    def reply(self, finished: Finished) -> Reply:
        tokens = self._characters // _CHARACTERS_PER_TOKEN + 1
        if finished.code:
            said = shorten(finished.stderr.strip() or finished.stdout.strip(), 2000)
            detail = f"{finished.outcome}: {said}" if said else finished.outcome
            return Reply(Trouble(_TROUBLE.get(finished.code, "crash"), detail), tokens=tokens)
        return Reply(answer=json_in(finished.stdout), text=finished.stdout, tokens=tokens)


def json_in(output: str) -> str:
    """From the first line that opens an object to the end, so that logs or a code fence may come before.

    JSON quoted inside a sentence, or followed by second thoughts, is thus no answer.
    """
    start = re.search(r"^[ \t\ufeff]*(\{)", output, re.MULTILINE)
    return output[start.start(1) :].rstrip().removesuffix("```") if start else ""
