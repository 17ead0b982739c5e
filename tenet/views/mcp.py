"""Tenet as an MCP server. Each tool runs the `tenet` command, so the two cannot differ.

No tool authorises, lands or passes a job: those take the user's own word.
"""

import subprocess
import sys
from typing import Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from tenet import __version__
from tenet.text import plain, shorten

MAX_ANSWER = 20_000
INSTRUCTIONS = (
    "Tenet runs a plan of coding jobs unattended, and judges each before it lands on the branch tenet/RUN. "
    "Make a plan, or write its folder and check it. Start it, then ask for its status now and then. "
    "Only the user can merge a run or authorise a destructive action, in a terminal."
)


def _tenet(*words: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "tenet", *words],
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"That cannot be passed to `tenet {words[0]}`: {error}.") from None
    said = shorten(plain(done.stdout.decode(errors="replace")).strip(), MAX_ANSWER)
    if done.returncode and not _is_question(words[0], done):
        raise ToolError(said)
    return said


def _is_question(verb: str, done: subprocess.CompletedProcess[bytes]) -> bool:
    """`tenet new` exits 1 both when it fails and when it waits for an answer."""
    return verb == "new" and b'"state":"waiting"' in done.stdout.rstrip().rpartition(b"\n")[2]


def _of(run: str) -> list[str]:
    return [f"--run={run}"] if run else []


def plan(goal: str = "", name: str = "", question: str = "", answer: str = "") -> str:
    """Turn a goal into a plan folder, by interview. This spends the user's money. While `state` is waiting,
    put the `question` to the user, then call again with `name`, the question's id and their own answer.
    Never answer or approve for them. If a call times out, repeat it with only the goal: nothing is lost."""
    if bool(question) != bool(answer):
        raise ToolError("Give both the question's id and the answer, or neither.")
    words = [*([f"--name={name}"] if name else []), *(["--answer", question, "-"] if question else [])]
    return _tenet("new", "--json", *words, "--", goal, stdin=answer)


def check(plan: str) -> str:
    """Validate a plan folder. It holds spec.md, and a file jobs/ID.md for each job: YAML frontmatter with
    title, needs (job ids) and kind (feature, fix, refactor or chore), then what to build and how to tell
    that it works."""
    return _tenet("check", "--", plan)


def start(plan: str) -> str:
    """Start a plan folder, or resume a run by name, in the background. This spends the user's money, and
    goes on after this conversation ends. Returns once the project's own checks have passed."""
    return _tenet("run", "--detach", "--", plan)


def status(run: str = "") -> str:
    """Each job's state, the cost, and what needs the user. The default is the live or latest run."""
    return _tenet("status", *(["--", run] if run else []))


def show(job: str, run: str = "") -> str:
    """A job's task, every round of findings, and its cost."""
    return _tenet("show", *_of(run), "--", job)


def steer(
    text: str,
    kind: Literal["directive", "context", "emergency"] = "directive",
    jobs: tuple[str, ...] = (),
    run: str = "",
) -> str:
    """Pass the user's words to some jobs, or to all unfinished ones. Critics enforce a directive, context
    only informs, and an emergency halts the work."""
    return _tenet("steer", f"--kind={kind}", *(f"--job={job}" for job in jobs), *_of(run), "--", text)


def retry(job: str, hint: str = "", run: str = "") -> str:
    """Give a blocked job new attempts, with advice for its author."""
    return _tenet("retry", f"--hint={hint}", *_of(run), "--", job)


def recall(query: str) -> str:
    """Search the project's lessons, decisions, journal and past specs. Give a few plain words."""
    return _tenet("recall", "--", query)


def remember(text: str, evidence: str = "", supersedes: tuple[str, ...] = ()) -> str:
    """Save one lasting fact or decision for later jobs and conversations, in words that stand alone. Say in
    evidence how it is known. supersedes takes the paths of notes that it replaces."""
    older = (f"--supersedes={note}" for note in supersedes)
    return _tenet("remember", "--by-agent", f"--evidence={evidence}", *older, "--", text)


def serve() -> None:
    server = MCPServer("tenet", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    for tool in (plan, check, start, status, show, steer, retry, recall, remember):
        server.tool(
            description=" ".join((tool.__doc__ or "").split()),
            annotations=ToolAnnotations(read_only_hint=tool in (check, status, show, recall)),
            structured_output=False,
        )(tool)
    server.run()
