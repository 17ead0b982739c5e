"""When the gate runs, what it costs, and how often it sends work back."""

import json
import signal
import subprocess

import pytest

from tenet.sessions.turn import is_question
from tests.everyday.talk import Talk


def test_the_first_edit_opens_a_branch_and_stop_merges_it_as_one_local_commit(project, talk):
    project.git("init", "-q", "--bare", str(remote := project.stage / "remote"))
    project.git("remote", "add", "origin", str(remote))
    talk.say("add a greeting for visitors\nPlease.")
    talk.bash("ls")
    assert talk.stop() == "" and not project.git("branch", "--list", talk.branch)

    talk.write("greet.py", "def greet():\n    return 'hi'\n")

    assert project.git("diff", "--name-only", "main", talk.branch) == "greet.py"
    assert project.git("status", "--porcelain", "-b") == "## main\n?? greet.py"
    said = talk.stop()
    assert "Merged 1 file into main" in said and "Advice: Code changed and no test did." in said
    assert project.git("log", "-1", "--format=%B") == ("Add a greeting for visitors\n\nTenet-Session: one")
    assert project.git("rev-parse", talk.branch) == project.git("rev-parse", "main")
    assert project.git("ls-remote", "origin") == "" and project.git("status", "--porcelain") == ""
    talk.say("Thanks")
    assert talk.stop() == ""
    for role in ("code-critic", "test-critic", "e2e-critic"):
        (prompt,) = project.prompts(role)
        assert "add a greeting" in prompt and "neither is a missing test" in prompt and "+def greet" in prompt


@pytest.mark.parametrize("path", ["settings.txt", ".tenet/knowledge/keys.md"])
def test_no_branch_gets_a_secret_from_a_file_a_note_or_a_message(project, talk, monkeypatch, path):
    monkeypatch.setenv("PAY_TOKEN", "tok-4815162342")
    talk.say("log in with the password hunter2")
    talk.write(path, "Use tok-4815162342.\n")
    assert f"{path}:1: This adds a credential (PAY_TOKEN)" in talk.stop().partition("BLOCK")[2]
    assert "Not merged" in talk.stop() and "tok-48" in (project.root / path).read_text()

    talk.write(path, "Use $PAY_TOKEN.\n")

    assert "Merged" in talk.stop()
    history = project.git("log", "-p", "--all", "--reflog")
    assert "withheld" in history and "tok-48" not in history and "hunter2" not in history


def test_blocks_are_bounded_and_belong_to_one_conversation(project, talk):
    project.configure(test="echo IT BROKE; ! grep -q bad a.txt")
    head, other = project.git("rev-parse", "HEAD"), Talk(project, "two")
    answers = []
    for attempt in range(3):
        talk.write("a.txt", f"bad {attempt}\n")
        answers.append(talk.stop())
        assert other.stop() == ""

    assert [answer.startswith("BLOCK") for answer in answers] == [True, True, False]
    assert all("IT BROKE" in answer for answer in answers) and talk.branch in answers[-1]
    assert project.git("rev-parse", "HEAD") == head and project.git("show", f"{talk.branch}:a.txt") == "bad 2"
    assert talk.stop() == "" and not project.prompts("code-critic")
    talk.say("Try again")
    talk.write("a.txt", "bad 3\n")
    assert talk.stop().startswith("BLOCK")
    talk.write("a.txt", "good\n")
    assert "Merged" in talk.stop()


def test_an_agent_that_disagrees_with_a_critic_may_stop_and_no_critic_is_paid_twice(project, talk):
    project.script("code-critic", "reject 'It is wrong.'")
    talk.write("a.txt", "new\n")
    assert "code-critic: It is wrong." in talk.stop()

    assert talk.stop().startswith("Tenet: Not merged")

    assert len(project.prompts("code-critic")) == 1


def test_a_critic_that_gives_no_verdict_is_no_pass(project, talk):
    project.script("test-critic", "echo Looks fine")
    talk.write("a.txt", "new\n")

    assert "Not merged. The test-critic was asked 3 times" in talk.stop()

    assert talk.stop() == "" and len(project.prompts("test-critic")) == 3
    assert project.git("status", "--porcelain") == "M a.txt"


def test_a_deleted_test_still_blocks(project, talk):
    project.commit({"tests/test_a.py": "def test_a():\n    assert 1 + 1 == len('ab')\n", "a.py": "A = 1\n"})
    talk.write("tests/test_a.py", "import os\n")

    assert talk.stop().startswith("BLOCK")


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Done. **Shall I go on?**\n", True),
        ("Which one?\n\n1. Red\n2. Blue", True),
        ("Why did it fail? A typo.\n\n- Fixed it", False),
        ("", False),
    ],
)
def test_a_turn_ends_in_a_question(message, asks):
    assert is_question(message) == asks


def test_a_question_only_snapshots(project, talk):
    talk.write("a.txt", "first\n")
    talk.write("b.txt", "second\n")

    assert talk.stop("Is that what you meant?") == ""

    assert project.git("diff", "--name-only", "main", talk.branch).split() == ["a.txt", "b.txt"]
    assert not project.prompts("code-critic")


def test_critics_stop_at_the_conversations_cap(project, talk):
    project.configure(budget={"session": {"minutes": 0.02}})
    project.script("code-critic", "sleep 60")
    talk.write("a.txt", "first\n")
    assert "used this conversation's budget" in talk.stop()
    calls = len(list((project.stage / "calls").iterdir()))

    talk.write("a.txt", "second\n")

    assert "used this conversation's budget" in talk.stop()
    assert len(list((project.stage / "calls").iterdir())) == calls
    assert project.git("show", f"{talk.branch}:a.txt") == "second"


def test_merging_on_request_never_and_not_at_all(project, talk):
    project.configure(sessions={"merge": "never"})
    head = project.git("rev-parse", "HEAD")
    talk.write("a.txt", "new\n")
    assert "The gate passed" in talk.stop()
    project.tenet("merge", code=2)
    project.configure(sessions={"merge": "request"})
    talk.write("b.txt", "new\n")
    assert "`tenet merge one` merges it" in talk.stop()
    assert project.git("rev-parse", "HEAD") == head

    assert "Merged 2 files" in project.tenet("merge")

    assert len(project.prompts("code-critic")) == 2
    project.configure(sessions={"enabled": False})
    (off := Talk(project, "off")).write("c.txt", "new\n")
    assert off.stop() == "" and not project.git("branch", "--list", off.branch)


def test_a_stop_hook_that_is_killed_is_made_up_for_by_the_next(project, talk):
    project.script("code-critic", "[ $CALL = 1 ] && { mark judging; sleep 60; }; pass")
    talk.write("a.txt", "new\n")
    with subprocess.Popen(["tenet", "hook", "Stop"], stdin=subprocess.PIPE, text=True) as hook:
        hook.stdin.write(json.dumps(talk.payload("Stop")))
        hook.stdin.close()
        project.marked("judging")
        hook.send_signal(signal.SIGKILL)
    assert f"Kept {talk.branch}" in project.tenet("clean")
    assert len(project.git("worktree", "list").split("\n")) == 1

    assert "Merged" in talk.stop()

    assert project.git("status", "--porcelain") == ""
    project.tenet("clean")
    assert project.git("branch") == "* main"


def test_a_slow_setup_is_kept_between_turns_until_it_is_out_of_date(project, talk):
    setup = "echo >> $STAGE/setups; sleep 1; echo fresh > made"
    project.configure(setup=setup, test="grep fresh made && ! test -e left && touch left")
    project.commit({".gitignore": ".env\n"})
    project.git("commit", "-qam", "Configure")

    def setups_after_a_turn(name):
        before = (project.stage / "setups").read_text() if (project.stage / "setups").exists() else ""
        talk.say("Go on")
        talk.write(name, "text\n")
        assert "Merged 1 file" in talk.stop()
        return len((project.stage / "setups").read_text()) - len(before)

    assert setups_after_a_turn("one.txt") > 0
    assert setups_after_a_turn("two.txt") == 0
    project.write({".env": "MODE=other\n"})
    assert setups_after_a_turn("three.txt") > 0
    assert "of conversations" in project.tenet("clean")
    assert len(project.git("worktree", "list").split("\n")) == 1
