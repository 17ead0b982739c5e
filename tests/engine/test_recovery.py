"""Kill anything at any moment, and run the command again."""

import os
import shutil
import signal
from pathlib import Path

import psutil

from benchmarks.kill_soak import soak
from tests.support.waiting import gone, until

# The first call edits, leaves a child in a session of its own, and then hangs, deaf to SIGTERM.
HANGS = """if [ $CALL = 1 ]; then
  echo early > early.txt; trap '' TERM
  python -c 'import os, time; os.setsid(); time.sleep(600)' &
  mark pids "$$ $!"; sleep 600
fi; test -e early.txt && work"""


def pids(project):
    return [int(pid) for pid in project.marked("pids").split()]


def test_a_killed_runner_takes_its_agent_along_and_the_next_keeps_the_edits(project):
    project.plan(a="")
    project.script("author", HANGS)
    run = project.start("run", "plan")
    started = pids(project)
    assert project.states() == {"a": ("running", 1)}

    run.kill()

    until(lambda: all(map(gone, started)))
    assert project.states() == {"a": ("waiting", 1)}
    shutil.rmtree(project.root / ".tenet/local")
    project.run()
    assert project.landed() == ["a"] and project.file("early.txt") == "early"
    assert project.states() == {"a": ("done", 1)}
    assert "was interrupted" in project.prompts("author", "a")[1]


def test_the_next_runner_ends_agents_whose_keeper_was_killed_too(project):
    project.plan(a="")
    project.script("author", HANGS)
    run = project.start("run", "plan")
    started = pids(project)
    run.process.send_signal(signal.SIGSTOP)
    psutil.Process(started[0]).parent().kill()
    run.kill()
    assert not gone(started[0])

    project.run()

    assert all(map(gone, started))


def test_a_killed_author_costs_no_attempt(project):
    project.configure(max_attempts=1)
    project.plan(a="")
    project.script("author", HANGS)
    run = project.start("run", "plan")
    os.kill(pids(project)[0], signal.SIGKILL)
    run.finish()
    assert project.states() == {"a": ("done", 1)}


def test_a_kill_during_review_does_not_run_the_author_again(project):
    project.plan(a="")
    project.script("author", "echo once >> a.txt")
    project.script("code-critic", "[ $CALL = 1 ] && mark judging && sleep 600; pass")
    run = project.start("run", "plan")
    project.marked("judging")
    assert project.states() == {"a": ("reviewing", 1)}
    run.kill()

    project.run()

    assert project.file("a.txt") == "once"


def test_ctrl_c_checkpoints_and_a_fresh_clone_goes_on(project, tmp_path):
    project.plan(done="", a="done")
    project.script("author.a", HANGS)
    run = project.start("run", "plan")
    started = pids(project)

    os.killpg(run.process.pid, signal.SIGINT)

    assert "checkpointed" in run.finish(1)
    assert all(map(gone, started))
    assert project.git("show", "tenet-job/plan/a:early.txt") == "early"
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    project.root = tmp_path / "clone"
    assert project.states() == {"done": ("done", 1), "a": ("waiting", 1)}
    project.configure()
    project.run("plan")
    assert project.landed() == ["done", "a"] and project.file("early.txt") == "early"


def test_a_lost_worktree_is_rebuilt_from_the_checkpoint(project):
    project.configure(max_attempts=1)
    project.plan(a="")
    project.script("author", 'mark place "$PWD"; echo $CALL >> a.txt')
    project.script("code-critic", "[ $CALL = 1 ] && reject No. || pass")
    project.run(code=1)
    shutil.rmtree(project.marked("place"))

    project.tenet("retry", "a")
    project.run()

    assert project.file("a.txt") == "1\n2"


def test_starting_a_run_over_keeps_the_old_work_under_a_ref(project):
    project.configure(max_attempts=1)
    project.plan(a="")
    project.script("author", 'echo $CALL >> a.txt; mark place "$PWD"; [ $CALL = 2 ]')
    project.run(code=1)
    Path(project.marked("place"), "by-hand.txt").write_text("mine")
    project.git("branch", "-D", "tenet/plan")

    project.run()

    assert project.file("a.txt") == "2"
    kept = project.git("log", "-p", "--glob=refs/tenet/saved")
    assert "+mine" in kept and "+1" in kept


def test_work_on_disk_survives_moving_the_repository(project, tmp_path):
    project.plan(a="")
    project.script("author", f"git status > /dev/null || exit 1; {HANGS}")
    run = project.start("run", "plan")
    pids(project)
    run.process.send_signal(signal.SIGSTOP)
    assert "does not answer" in project.tenet("status", code=2)
    run.kill()
    project.root = project.root.rename(tmp_path / "moved")

    project.run()

    assert project.file("early.txt") == "early" and "\n" not in project.git("worktree", "list")


def test_a_short_soak(tmp_path):
    result = soak(tmp_path, kills=10, seed=7)
    assert result.faults == []
    assert result.kills == 10 and result.jobs > 0
