"""Whose server is tested, what happens when a scenario cannot run, and what is left running."""

import os
import shutil
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tenet.agents import ports
from tenet.agents.scope import Cancelled
from tenet.errors import TenetError
from tenet.gate import e2e
from tenet.gate.e2e import programs, server
from tests.e2e import support
from tests.support.waiting import gone, until


@pytest.fixture
def workspace(tmp_path):
    with support.shop(tmp_path) as workspace:
        yield workspace


def test_someone_elses_server_on_the_port_is_not_tested(workspace):
    with ports.reserve() as other_port, ThreadPoolExecutor() as pool:
        serve = f"touch started; PORT={other_port} {support.SERVE}"
        running = pool.submit(support.run, workspace, {"home": "[get: /, see: Shop]"}, serve)
        until((workspace.path / "started").exists)
        with support.neighbour(workspace.port) as other:
            evidence = running.result()

    assert (evidence.measured, other.asked) == ((), [])
    assert f"does not own port {workspace.port}" in evidence.findings[0].detail
    assert evidence.findings[0].category == "harness"


def test_a_port_that_was_taken_beforehand_is_refused(workspace):
    refused = pytest.raises(e2e.ProductDown, match="does not own port")
    with support.neighbour(workspace.port), refused, e2e.serving(workspace, support.SERVE):
        pass


def test_a_server_that_ignores_the_port_is_told_where_it_listens(workspace, monkeypatch):
    def time_is_up(_):  # When the server says that it listens, however long that took.
        monkeypatch.setattr(server, "START_SECONDS", 0)

    workspace = replace(workspace, log=time_is_up)
    with ports.reserve() as other:
        refused = pytest.raises(e2e.ProductDown, match=rf"did not listen .* listens on 127.0.0.1:{other}")
        with refused, e2e.serving(workspace, f"PORT={other} {support.SERVE}"):
            pass


def test_a_server_that_exits_blocks_once_for_all_that_need_it(workspace):
    headers = {"a": "[get: /]", "b": "[get: /]", "c": "[run: 'true']"}
    evidence = support.run(workspace, headers, serve="echo No module named flask; exit 1")

    (finding,) = evidence.findings
    assert finding.blocks
    assert "`a`, `b` could not run" in finding.detail
    assert "No module named flask" in finding.detail
    assert [sentence.split()[1:3] for sentence in evidence.measured] == [["`c`", "passed"]]


def test_a_server_without_address_reuse_can_be_served_again_at_once(workspace):
    for _ in range(2):
        with e2e.serving(workspace, support.SERVE) as product:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(product.url) as answer:
                assert b"Shop" in answer.read()
            until(lambda: "GET / " in product.log())


@pytest.mark.parametrize(
    ("serve", "browser", "reason"),
    [
        (support.SERVE, None, "No browser"),
        ("", "/bin/sh", "Set `serve`"),
        (support.SERVE, "/bin/false", "launch"),
    ],
)
def test_a_scenario_that_cannot_run_does_not_pass(workspace, serve, browser, reason):
    evidence = support.run(workspace, {"home": "[open: /]"}, serve, browser)

    assert (evidence.measured, evidence.unmeasured) == ((), ("Scenario `home` did not run.",))
    assert [(found.blocks, found.category) for found in evidence.findings] == [(True, "harness")]
    assert reason in evidence.findings[0].detail


def browser_family(parent):
    """The processes under `parent`, if a browser is among them."""
    family = parent.children(recursive=True)
    return family if any("chrom" in process.name().lower() for process in family) else None


def test_cancelling_ends_the_browser_and_the_server_mid_step(workspace):
    lines = []
    before = set(psutil.Process().children(recursive=True))
    watched = replace(workspace, log=lines.append)
    with ThreadPoolExecutor() as pool:
        steps = {"waits": "[open: /, {see: Godot, timeout: 999}]"}
        running = pool.submit(support.run, watched, steps, browser=support.chromium())
        until(lambda: any("GET / " in line for line in lines))
        started = [one for one in browser_family(psutil.Process()) if one not in before]
        started = [one.pid for one in started if one.ppid() != os.getpid()]  # The keepers' server stays.
        workspace.scope.cancel()
        with pytest.raises(Cancelled):
            running.result(timeout=30)

    until(lambda: all(map(gone, started)), 5)


def test_no_browser_outlives_a_killed_runner(tmp_path):
    program = f"""
import dataclasses, pathlib, sys
from tests.e2e import support
with support.shop(pathlib.Path({str(tmp_path)!r})) as workspace:
    say = lambda line: "GET" in line and print("playwright" in sys.modules, flush=True)
    workspace = dataclasses.replace(workspace, log=say)
    support.run(workspace, dict(a="[open: /, {{see: Godot, timeout: 999}}]"), browser={support.chromium()!r})
"""
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, cwd=root) as runner:
        try:
            imported_playwright = runner.stdout.readline()
            family = browser_family(psutil.Process(runner.pid))
            profile = next(one.cwd() for one in family if "tenet.gate.e2e.driver" in one.cmdline())
        finally:
            runner.kill()

    assert imported_playwright == b"False\n"
    until(lambda: all(gone(process.pid) for process in family))
    shutil.rmtree(profile)


def test_the_browser_comes_from_the_setting_then_the_path(tmp_path, monkeypatch):
    for name in "google-chrome", "mine":
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    assert e2e.find_browser("mine") == e2e.find_browser(str(tmp_path / "mine")) == str(tmp_path / "mine")
    assert e2e.find_browser("") == str(tmp_path / "google-chrome")
    with pytest.raises(TenetError, match="`browser` setting"):
        e2e.find_browser(str(tmp_path))


def test_a_browser_that_playwright_never_downloaded_is_not_found(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "MAC_APPS", ())
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))

    assert e2e.find_browser("") is None
