"""Whose edit is whose, with real git. Nothing of the user's may be committed, or lost."""

import os
import random
import re
import time

import pytest

from tenet.sessions import commands
from tests.everyday.conftest import LINES
from tests.everyday.talk import Talk, change


def merged(project):
    return project.git("show", "--name-status", "--no-renames", "--format=").split()


def dirty(project):
    return project.git("status", "--porcelain", "--branch").split("\n")[1:]


def test_the_users_unstaged_staged_and_untracked_edits_stay_as_they_are(project, talk):
    change(project.root / "a.txt", "one", "STAGED")
    project.write({"staged.txt": "STAGED\n"})
    project.git("add", ".")
    change(project.root / "a.txt", "nine", "UNSTAGED")
    project.write({"notes.txt": "UNTRACKED\n"})

    talk.edit("a.txt", "four", "4")
    change(project.root / "b.txt", "one", "BETWEEN CALLS")
    change(project.root / "a.txt", "eight", "BETWEEN CALLS")
    talk.bash("perl -pi -e s/six/6/ a.txt && echo new > new.txt")
    on_disk = (project.root / "a.txt").read_text()

    assert "Merged 2 files into main" in talk.stop()

    assert project.git("show", "HEAD:a.txt") == LINES.replace("four", "4").replace("six", "6").strip()
    assert project.git("show", ":a.txt") == project.git("show", "HEAD:a.txt").replace("one", "STAGED")
    assert (project.root / "a.txt").read_text() == on_disk
    assert dirty(project) == ["MM a.txt", " M b.txt", "A  staged.txt", "?? notes.txt"]
    assert not any("STAGED" in prompt for prompt in project.prompts("code-critic"))


def test_edits_on_top_of_the_users_own_wait_until_the_user_commits_those_files(project, talk):
    change(project.root / "a.txt", "four", "MINE")
    project.write({"notes.txt": "MINE\n"})
    head = project.git("rev-parse", "HEAD")
    talk.edit("a.txt", "MINE", "MINE, improved")
    talk.bash("echo more >> notes.txt")
    talk.write("new.txt", "new\n")

    assert "the edits to a.txt, notes.txt cannot be parted" in talk.stop()
    assert talk.stop() == ""

    assert project.git("rev-parse", "HEAD") == head and not project.prompts("code-critic")
    assert project.git("diff", "--name-only", "HEAD", talk.branch) == "new.txt"
    project.git("add", "a.txt", "notes.txt")
    project.git("commit", "-qm", "Mine")
    assert "Merged 1 file" in talk.stop() and dirty(project) == []


@pytest.mark.parametrize("command", ["mv a.txt c.txt", "mv notes.txt c.txt", "cp notes.txt c.txt"])
def test_moving_or_copying_the_users_work_does_not_make_it_the_agents(project, talk, command):
    project.write({"notes.txt": "MINE\n", "a.txt": LINES + "MINE\n"})
    talk.bash(command)

    assert "Not merged" in talk.stop()

    assert "MINE" not in project.git("log", "-p", "--all")
    assert "MINE" in (project.root / "c.txt").read_text()


def test_a_file_that_the_agent_moves_is_its_own_only_if_all_of_its_changes_are(project, talk):
    talk.write("draft.txt", "agent\n")
    talk.bash("mv draft.txt final.txt")
    assert "Merged" in talk.stop() and merged(project) == ["A", "final.txt"]
    change(project.root / "a.txt", "one", "MINE")
    talk.edit("a.txt", "nine", "9")
    talk.bash("mv a.txt c.txt")

    assert "Not merged" in talk.stop() and "MINE" not in project.git("log", "-p", "--all")


@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_the_users_edits_coming_back_from_the_stash_are_still_theirs(project, talk, verb):
    change(project.root / "a.txt", "one", "MINE")
    talk.edit("b.txt", "one", "1")
    talk.bash("git stash")
    talk.bash(f"git stash {verb}")

    talk.stop()

    assert merged(project) == ["M", "b.txt"] and dirty(project) == [" M a.txt"]


def test_what_the_user_saves_during_tests_a_dialog_or_a_failed_edit_is_theirs(project, talk, monkeypatch):
    with talk.tool("Bash", command="pytest -q"):
        change(project.root / "a.txt", "one", "MINE")
    with talk.tool("Edit", "PostToolUseFailure", file_path=str(project.root / "b.txt")):
        change(project.root / "b.txt", "one", "MINE")
    with talk.tool("Bash", command="./generate"):
        change(project.root / "a.txt", "nine", "MINE")
    with talk.tool("Bash", command="sleep 60; echo x > named.txt"):
        project.write({"named.txt": "x\n", "other.txt": "MINE\n"})
    monkeypatch.setattr(commands, "LATE_SECONDS", 0)
    with talk.tool("Bash", command="./generate") as call:
        project.write({"README.md": "MINE\n"})
        time.sleep(0.1)
        began = time.time()
        project.write({"made.txt": "made\n"})
        call["duration_ms"] = (time.time() - began) * 1000 + 90

    talk.stop()

    assert merged(project) == ["A", "made.txt", "A", "named.txt"]
    assert dirty(project) == [" M README.md", " M a.txt", " M b.txt", "?? other.txt"]


def test_what_the_user_took_back_is_not_merged_and_what_they_rewrote_stays_theirs(project, talk):
    talk.edit("a.txt", "one", "1")
    talk.edit("a.txt", "nine", "9")
    talk.edit("b.txt", "one", "1")
    talk.write("new.txt", "agent\n")
    assert talk.stop("Shall I go on?") == ""
    project.git("checkout", "b.txt")
    change(project.root / "a.txt", "9", "nine")
    project.write({"new.txt": "user\n"})

    talk.stop()

    assert project.git("show", "HEAD:a.txt") == LINES.replace("one", "1").strip()
    assert project.git("show", "HEAD:new.txt") == "agent"
    assert merged(project) == ["M", "a.txt", "A", "new.txt"] and dirty(project) == [" M new.txt"]


def test_an_agent_that_stages_or_commits_by_itself_leaves_nothing_behind(project, talk):
    talk.edit("b.txt", "one", "1")
    talk.bash("git commit -qam Early")
    talk.edit("b.txt", "1", "uno")
    talk.edit("a.txt", "one", "1")
    talk.bash("git add a.txt")
    talk.edit("a.txt", "1", "uno")
    talk.bash("echo new > new.txt && git add -N new.txt")

    assert "Merged 3 files" in talk.stop()

    assert dirty(project) == [] and project.git("show", "HEAD:a.txt").startswith("uno")


def test_work_that_the_user_committed_among_their_own_edits_is_not_in_the_way(project, talk):
    talk.edit("a.txt", "one", "1")
    change(project.root / "a.txt", "five", "MINE")
    talk.edit("a.txt", "1", "uno")
    project.git("commit", "-qam", "Both")
    change(project.root / "a.txt", "nine", "LATER")
    talk.edit("a.txt", "uno", "eins")

    assert "Merged" in talk.stop()

    assert project.git("show", "HEAD:a.txt") == LINES.replace("one", "eins").replace("five", "MINE").strip()


def test_a_staged_edit_of_the_same_line_is_never_overwritten(project, talk):
    project.write({"a.txt": LINES.replace("one", "ONLY IN THE INDEX")})
    project.git("add", "a.txt")
    project.write({"a.txt": LINES})
    talk.edit("a.txt", "one", "1")

    assert "your staged edits to a.txt overlap" in talk.stop()

    assert "ONLY IN THE INDEX" in project.git("show", ":a.txt")


def test_every_kind_of_file_is_committed_as_git_would_and_ignored_ones_are_not(project, talk):
    project.commit({".gitattributes": "*.bat text eol=crlf\n", ".gitignore": "*.log\n", "dir/x": "x\n"})
    talk.write("-é [1]*.bat", "one\r\n")
    talk.write(".env", "KEY=secret\n")
    talk.write("out.log", "noise\n")
    talk.bash(
        "git init -q inner; chmod +x b.txt; ln -s b.txt link; printf '\\0\\1' > data.bin; rm -r dir a.txt"
    )
    talk.write("inner/file", "another repository's\n")
    talk.bash("echo file > dir; mkdir a.txt; echo x > a.txt/x; false", "PostToolUseFailure")

    assert "Merged" in talk.stop()

    assert dirty(project) == ["?? .env", "?? inner/"]
    assert project.git("cat-file", "-s", "HEAD:-é [1]*.bat") == "4"
    assert os.access(project.root / "b.txt", os.X_OK)


def test_installed_packages_and_a_flood_of_new_files_are_not_the_agents_work(project, talk, monkeypatch):
    monkeypatch.setattr(commands, "MAX_NEW_FILES", 5)
    with talk.tool("Bash", command="./install"):
        project.write(
            dict.fromkeys(["env/pyvenv.cfg", "env/lib/x.py", "web/node_modules/x.js", "web/lock"], "x")
        )
    with talk.tool("Bash", command="./download"):
        project.write(dict.fromkeys(["a.txt", *(f"data/{number}" for number in range(6))], "x"))

    assert ": a.txt, web/lock. Nothing was pushed." in talk.stop()


def test_two_conversations_in_one_checkout_each_merge_their_own(project, talk):
    other = Talk(project, "two")
    talk.edit("a.txt", "one", "1")
    with talk.tool("Bash", command="./generate"):
        time.sleep(0.02)  # File times are coarse.
        other.edit("a.txt", "nine", "9")
        other.write("theirs.txt", "two\n")
        project.write({"ours.txt": "one\n"})

    other.stop()
    assert merged(project) == ["M", "a.txt", "A", "theirs.txt"]
    assert project.git("show", "HEAD:a.txt") == LINES.replace("nine", "9").strip()
    talk.stop()

    assert merged(project) == ["M", "a.txt", "A", "ours.txt"] and dirty(project) == []


def test_when_the_base_moves_under_the_gate_the_checks_run_again_and_the_critics_do_not(project, talk):
    project.configure(test="ls >> $STAGE/tested")
    commit = "echo late > late.txt && git add late.txt && git commit -qm Late"
    project.script("code-critic", f"(cd '{project.root}' && {commit}); pass")
    talk.edit("a.txt", "one", "1")
    project.commit({"early.txt": "early\n"}, "Early")

    assert "Merged" in talk.stop()

    assert project.git("log", "-3", "--format=%s").split("\n") == ["Change a.txt", "Late", "Early"]
    assert (project.stage / "tested").read_text().count("late.txt") == 1
    assert len(project.prompts("code-critic")) == 1 and dirty(project) == [" M .tenet/config.md"]


def test_nothing_is_merged_during_a_rebase_and_the_work_follows_after_it(project, talk):
    project.git("checkout", "-qb", "topic")
    project.commit({"b.txt": "topic\n"})
    project.git("checkout", "-q", "main")
    project.commit({"b.txt": "main\n"})
    project.git("checkout", "-q", "topic")
    talk.edit("a.txt", "one", "1")
    talk.bash("git rebase --autostash main", "PostToolUseFailure")
    talk.write("b.txt", "both\n")
    before = project.git("rev-parse", "HEAD", "topic"), dirty(project)

    assert "a rebase is in progress" in talk.stop()

    assert (project.git("rev-parse", "HEAD", "topic"), dirty(project)) == before
    assert not project.prompts("code-critic")
    talk.bash("git add b.txt && GIT_EDITOR=true git rebase --continue")
    assert "Merged 1 file into topic" in talk.stop()
    assert merged(project) == ["M", "a.txt"] and dirty(project) == []


def test_a_detached_head_or_a_locked_index_only_delays_the_merge(project, talk):
    project.git("checkout", "-q", "--detach")
    talk.edit("a.txt", "one", "1")
    assert "HEAD is on no branch" in talk.stop()
    project.git("checkout", "-qb", "other")
    (lock := project.root / ".git/index.lock").touch()
    assert "index.lock" in talk.stop()
    lock.unlink()

    assert "into other" in talk.stop()

    assert len(project.prompts("code-critic")) == 1 and dirty(project) == []


def test_a_commit_that_the_user_made_on_the_session_branch_is_kept(project, talk):
    talk.edit("a.txt", "one", "1")
    theirs = project.git("commit-tree", "HEAD^{tree}", "-p", talk.branch, "-m", "Mine")
    project.git("branch", "-f", talk.branch, theirs)

    talk.stop()

    assert project.git("branch", "--contains", theirs) == f"{talk.branch}-{theirs[:8]}"


def test_a_linked_worktree_merges_into_its_own_branch(project, talk):
    project.git("worktree", "add", "-qb", "side", str(side := project.root.parent / "side tree"))
    project.root = side
    talk.edit("a.txt", "one", "1")

    assert "into side" in talk.stop()

    assert dirty(project) == [] and project.git("rev-list", "--count", "main..side") == "1"


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_of_events_tenet_commits_all_of_the_agents_lines_and_none_of_the_users(
    project, talk, seed
):
    rng, talks = random.Random(seed), [talk, Talk(project, "two")]
    project.commit({name: "".join(f"slot{n}:\n\n\n" for n in range(6)) for name in ("a.txt", "b.txt")})

    def stop(one, message="Done."):
        def users():
            files = [(project.root / name).read_bytes() for name in ("a.txt", "b.txt")]
            return files, [
                re.findall(r"U\d+", project.git("show", f"{at}:a.txt", f"{at}:b.txt")) for at in ("", "HEAD")
            ]

        before = users()
        assert "Not merged" not in one.stop(message)
        assert users() == before

    for number in range(16):
        name, who, event = rng.choice(["a.txt", "b.txt"]), rng.randrange(2), rng.randrange(9)
        slot = f"slot{rng.choice([who, who + 3])}:"
        if event < 2:
            talks[who].edit(name, slot, f"{slot} A{number}")
        elif event == 2:
            talks[who].bash(f"perl -pi -e 's/{slot}/{slot} A{number}/' {name}")
        elif event < 5:
            change(project.root / name, slot := f"slot{rng.choice([2, 5])}:", f"{slot} U{number}")
        elif event == 5:
            project.git("add", name)
        elif event == 6:
            project.git("commit", "-q", "--allow-empty", "-m", "Mine")
        else:
            stop(talks[who], rng.choice(["Done.", "More?"]))
    for one in talks:
        stop(one)

    on_disk = "".join((project.root / name).read_text() for name in ("a.txt", "b.txt"))
    for at in ("", "HEAD"):
        assert re.findall(r"A\d+", project.git("show", f"{at}:a.txt", f"{at}:b.txt")) == re.findall(
            r"A\d+", on_disk
        )
