import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from tenet.agents import ports
from tenet.agents.scope import Cancelled, Scope
from tenet.agents.supervisor import MAX_OUTPUT_BYTES, Command, Process, run
from tests.support.waiting import gone, until

# Ignores SIGTERM, and leaves a child in its own session, with no environment, holding the pipes.
STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
env = {} if sys.platform == "linux" else None
child = subprocess.Popen(["/bin/sleep", "600"], start_new_session=True, env=env)
open("pids.tmp", "w").write(f"{os.getpid()} {child.pid}")
os.rename("pids.tmp", "pids")
time.sleep(float(sys.argv[1]))
"""


def stubborn(folder, seconds, **limits):
    return Command([sys.executable, "-c", STUBBORN, str(seconds)], folder, **limits)


def pids(folder):
    until((folder / "pids").exists)
    return [int(pid) for pid in (folder / "pids").read_text().split()]


def test_output_exit_code_and_lines(tmp_path):
    lines = []
    command = Command(["sh", "-c", "cat; printf 'no newline' >&2; exit 3"], tmp_path, stdin="é\nb\n")
    finished = run(command, Scope(), lines.append)
    assert (finished.code, finished.stdout, finished.stderr) == (3, "é\nb\n", "no newline")
    assert sorted("\n".join(lines).split("\n")) == ["b", "no newline", "é"]
    assert not finished.ok


def test_a_child_left_behind_neither_survives_nor_stalls_a_finished_command(tmp_path):
    assert run(stubborn(tmp_path, 0), Scope()).ok
    assert all(gone(pid) for pid in pids(tmp_path))


def test_the_time_limit_ends_a_tree_that_ignores_sigterm(tmp_path):
    assert run(stubborn(tmp_path, 600, timeout=2), Scope()).ending == "timeout"
    assert all(gone(pid) for pid in pids(tmp_path))


def test_silence_ends_a_command_but_slow_output_does_not(tmp_path):
    assert run(Command(["sleep", "600"], tmp_path, silence=0.2), Scope()).ending == "silent"
    lively = ["sh", "-c", "for i in 1 2 3 4 5 6 7 8 9 10; do echo .; sleep 0.2; done"]
    assert run(Command(lively, tmp_path, silence=1.5), Scope()).ok


def test_the_clock_stands_still_while_a_command_is_held(tmp_path):
    command = Command(["sleep", "1.5"], tmp_path, timeout=1, silence=1)
    with Process(command, Scope()) as process, process.held():
        assert process.wait().ok


def test_cancelling_ends_the_tree_before_it_raises(tmp_path):
    scope = Scope()
    threading.Thread(target=lambda: (pids(tmp_path), scope.cancel())).start()
    with pytest.raises(Cancelled), scope.child() as child:
        run(stubborn(tmp_path, 600), child)
    assert all(gone(pid) for pid in pids(tmp_path))


def test_the_tree_ends_when_its_supervisor_is_killed(tmp_path):
    script = (
        "import sys, pathlib; from tenet.agents.supervisor import *;"
        "run(Command([sys.executable, '-c', sys.argv[1], '600'], pathlib.Path.cwd()), Scope())"
    )
    owner = subprocess.Popen([sys.executable, "-c", script, STUBBORN], cwd=tmp_path, start_new_session=True)
    started = pids(tmp_path)
    os.killpg(owner.pid, signal.SIGKILL)
    owner.wait()
    until(lambda: all(gone(pid) for pid in started))


def test_the_tree_ends_when_its_keeper_is_killed(tmp_path):
    with Process(stubborn(tmp_path, 600), Scope()) as process:
        started = pids(tmp_path)
        psutil.Process(started[0]).parent().kill()
        assert process.wait().code == -9
    assert all(gone(pid) for pid in started)


def test_a_huge_input_works_whether_or_not_it_is_read(tmp_path):
    prompt = "x" * 8_000_000
    assert int(run(Command(["wc", "-c"], tmp_path, stdin=prompt), Scope()).stdout) == len(prompt)
    assert run(Command(["true"], tmp_path, stdin=prompt), Scope()).ok


def test_endless_output_is_bounded(tmp_path):
    finished = run(Command(["sh", "-c", "yes | head -c 9000000; echo end"], tmp_path), Scope())
    assert len(finished.stdout) == MAX_OUTPUT_BYTES
    assert finished.stdout.endswith("end\n")


def test_a_missing_program_is_named(tmp_path):
    finished = run(Command(["no-such-agent"], tmp_path), Scope())
    assert finished.ending == "unstarted"
    assert "no-such-agent" in finished.stderr


def test_no_descriptor_is_leaked(tmp_path):
    run(Command(["true"], tmp_path), Scope())
    time.sleep(0.1)
    before = psutil.Process().num_fds()
    for _ in range(20):
        run(Command(["true"], tmp_path), Scope())
    assert psutil.Process().num_fds() <= before


def test_reserved_ports_are_not_given_out_twice(monkeypatch):
    monkeypatch.setattr(ports, "PORTS", range(24000, 24200))
    with contextlib.ExitStack() as stack:
        given = [stack.enter_context(ports.reserve()) for _ in range(60)]
    assert len(set(given)) == 60


def test_a_keeper_that_has_ended_leaves_no_zombie(tmp_path):
    keeper = int(run(Command(["sh", "-c", "echo $PPID"], tmp_path), Scope()).stdout)

    assert until(lambda: not psutil.pid_exists(keeper), 5)
