import contextlib
import shlex
import shutil
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tenet.agents import ports
from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.gate import e2e
from tenet.records.scenario import parse_scenario
from tests.support import needs

PYTHON = shlex.quote(sys.executable)
SERVE = f"{PYTHON} -S shop.py"


def chromium():
    return e2e.find_browser("") or needs.missing("Chromium")


def scenario(header):
    """`header` is frontmatter, or just a list of steps."""
    header = textwrap.dedent(header).strip()
    header = f"steps:\n  {textwrap.indent(header, '  ').strip()}" if header[0] in "-[" else header
    return parse_scenario(f"---\n{header}\n---\nA shopper shops.".encode(), "scenarios/shop.md")


@contextlib.contextmanager
def shop(folder, **env):
    (folder / "shop").mkdir()
    shutil.copy(Path(__file__).with_name("shop.py"), folder / "shop")
    with ports.reserve() as port:
        yield Workspace(folder / "shop", port, Scope(), env)


def run(workspace, headers, serve=SERVE, browser=None):
    scenarios = {name: scenario(header) for name, header in headers.items()}
    artifacts = workspace.path.parent / "artifacts"
    return e2e.run_scenarios(scenarios, workspace, serve=serve, browser=browser, artifacts=artifacts)


def outcome(evidence, name):
    """The text of the scenario's blocker, or else the sentence that says it passed."""
    blockers = [found.detail for found in evidence.findings if found.blocks]
    return next(text for text in [*blockers, *evidence.measured] if f"`{name}`" in text.partition(".")[0])


@contextlib.contextmanager
def neighbour(port=0):
    """Someone else's server, which shows what the shop would and remembers what it was asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Shop")

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
