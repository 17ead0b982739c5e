"""What reaches the run branch, and what a run leaves alone."""

import re

from tests.support.waiting import until


def test_a_plan_lands_one_commit_a_job_and_leaves_the_checkout_alone(project):
    project.plan(a="", b="a", c="a", d="b c")
    project.script("author.d", "cat a.txt b.txt c.txt > d.txt")
    project.write({"README.md": "staged\n"})
    project.git("add", "README.md")
    project.write({"README.md": "unstaged\n"})
    views = [("status", "--porcelain", "-uall"), ("diff",), ("diff", "--cached"), ("rev-parse", "HEAD")]
    before = [project.git(*view) for view in views]

    output = project.run()

    assert "without your edits to README.md" in output
    assert [project.git(*view) for view in views] == before
    assert sorted(project.landed()) == ["a", "b", "c", "d"]
    assert project.file("d.txt") == "a 1\nb 1\nc 1"  # It saw its dependencies' code.
    commit = project.git("log", "--format=%H", "--grep=Tenet-Job: d", "tenet/plan")
    records = ["jobs/d.md", "journal/d.md", "outcomes/d.md", "reviews/d.md", "status.md"]
    changed = project.git("show", "--name-only", "--format=", commit).split()
    assert changed == [*(f".tenet/runs/plan/{name}" for name in records), "d.txt"]
    assert "4 of 4 jobs have landed" in project.file(".tenet/runs/plan/status.md")
    assert project.states() == dict.fromkeys("abcd", ("done", 1))
    assert project.git("branch", "--format=%(refname:short)").split() == ["main", "tenet/plan"]
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.git("fsck", "--strict", "--no-dangling") == ""
    roles = sorted({path.name.partition(".")[0] for path in (project.stage / "calls").iterdir()})
    assert roles == ["author", "code-critic", "e2e-critic", "final-critic", "test-critic"]

    tip, calls = project.git("rev-parse", "tenet/plan"), len(list((project.stage / "calls").iterdir()))
    project.run()
    assert (project.git("rev-parse", "tenet/plan"), len(list((project.stage / "calls").iterdir()))) == (
        tip,
        calls,
    )


def test_an_author_that_changes_nothing_is_not_done_and_commits_count_as_edits_do(project):
    project.configure(max_attempts=1)
    project.plan(idle="", commits="", edits="")
    project.script("author.idle", "true")
    project.script("author.commits", "work; git add -A; git commit -qm 'Tenet-Job: idle'")

    project.run(code=1)

    assert project.states() == {"idle": ("blocked", 1), "commits": ("done", 1), "edits": ("done", 1)}
    assert sorted(project.landed()) == ["commits", "edits"]
    assert "Nothing has changed" in project.file(".tenet/runs/plan/journal/idle.md")


def test_an_authors_edits_under_tenet_have_no_effect_and_it_is_told(project):
    project.configure(test="test ! -e bad")
    project.git("add", ".tenet/config.md")
    project.commit({"x": ""})
    project.plan(a="")
    project.write({"plan/scenarios/s.md": "---\njobs: a\nsteps:\n  - run: test -e a.txt\n---\n"})
    project.script(
        "author",
        """R=.tenet/runs/plan; mkdir -p $R/reviews .tenet/templates/prompts
        printf -- '---\\ntest: "true"\\n---\\n' > .tenet/config.md
        echo FORGED | tee $R/jobs/a.md $R/scenarios/s.md $R/reviews/a.md
        echo FORGED > .tenet/templates/prompts/code-critic.md
        git add -A; git commit -qm forged
        if [ $CALL = 1 ]; then touch bad; else rm bad; work; fi""",
    )
    project.script("code-critic", "grep -rq FORGED .tenet && reject forged || pass")

    project.run()

    assert project.states() == {"a": ("done", 2)}
    assert "Changes under .tenet/ are dropped" in project.prompts("author", "a")[1]
    assert project.git("grep", "FORGED", "tenet/plan", check=False) == ""
    assert "FORGED" not in project.prompts("code-critic", "a")[0]
    assert "test ! -e bad" in project.file(".tenet/config.md")


def test_ignored_files_in_the_authors_worktree_cannot_make_the_checks_pass(project):
    project.commit({".gitignore": "helper\n"})
    project.configure(test="test ! -e a.txt || test -e helper", max_attempts=1)
    project.plan(a="")
    project.script("author", "work; touch helper")

    project.run(code=1)

    assert project.landed() == []


def test_two_jobs_on_the_same_lines_both_land_and_no_marker_does(project):
    project.commit({"list.txt": "start\n"})
    project.configure(max_attempts=2)
    project.plan(first="", second="")
    project.script("author.first", "echo first > list.txt")
    project.script(
        "author.second",
        """case $CALL in
        1) echo second > list.txt; until git log tenet/plan | grep -q 'Job: first'; do sleep 0.05; done ;;
        2) grep -q '^<<<<<<<' list.txt && mark saw-markers ;;
        3) printf 'first\\nsecond\\n' > list.txt ;;
        esac""",
    )

    project.run()

    project.marked("saw-markers")
    assert project.file("list.txt") == "first\nsecond"
    prompts = project.prompts("author", "second")
    assert "These files conflict: list.txt" in prompts[1]
    assert "A conflict marker is left" in prompts[2]
    assert project.states()["second"] == ("done", 2)  # The marker cost an attempt; the conflict did not.
    assert len(project.prompts("code-critic", "second")) == 2


def test_jobs_that_pass_alone_and_fail_together_never_make_the_branch_red(project):
    project.configure(test="if [ -e a.txt ] && [ -e b.txt ] && [ ! -e peace ]; then echo CLASH; exit 1; fi")
    project.plan(a="", b="")
    project.script(
        "author.b",
        """if [ $CALL = 1 ]; then work; until git log tenet/plan | grep -q 'Job: a'; do sleep 0.05; done
        else touch peace; fi""",
    )

    project.run()

    assert project.landed() == ["a", "b"]
    assert re.search(r"Together they fail.*\n *CLASH", project.prompts("author", "b")[1], re.DOTALL)
    for commit in project.git("rev-list", "tenet/plan").split():
        names = project.git("ls-tree", "--name-only", commit).split()
        assert "b.txt" not in names or "peace" in names


def test_a_branch_moved_by_someone_else_stops_the_run_and_is_never_built_on(project):
    project.plan(a="", b="a")
    project.script(
        "author.b",
        """work; [ $CALL = 1 ] || exit 0; git add -A
        sneaked=$(git commit-tree $(git write-tree) -p tenet/plan -m 'Sneak in')
        git update-ref refs/heads/tenet/plan $sneaked""",
    )

    output = project.run(code=1)

    assert "Something other than Tenet moved" in output and "Sneak in" in output
    assert project.landed() == ["a"]
    assert "Sneak in" in project.run(code=1)
    project.git(*re.search(r"`git (branch -f [^`]+)`", output)[1].split())
    project.run()
    assert project.landed() == ["a", "b"]
    assert "Sneak in" not in project.git("log", "tenet/plan")


def test_the_user_may_commit_and_switch_and_landings_wait_only_while_the_branch_is_checked_out(project):
    project.plan(a="", b="")
    project.script("author", "mark $TENET_JOB; await go; work")
    run = project.start("run", "plan")
    project.marked("a")
    project.commit({"mine.txt": "mine\n"})
    project.git("switch", "-q", "tenet/plan")
    tip = project.git("rev-parse", "HEAD")
    project.mark("go")

    run.says("Landings wait while tenet/plan is checked out")
    until(lambda: {state for state, _ in project.states().values()} == {"merging"})
    assert project.git("rev-parse", "tenet/plan") == tip
    project.git("switch", "-q", "-c", "elsewhere", "main")

    run.finish()
    assert sorted(project.landed()) == ["a", "b"]
    assert "mine.txt" not in project.files()
    assert project.git("branch", "--show-current") == "elsewhere"


def test_a_blocked_job_holds_up_only_its_dependents_until_it_is_retried(project):
    project.configure(max_attempts=2)
    project.plan(a="", b="a", c="")
    project.script("code-critic.a", 'grep -q fixed a.txt && pass || reject "Wrong $CALL."')
    project.script("author.a", "if prompt_has 'Use a hammer'; then echo fixed > a.txt; else work; fi")

    assert "tenet retry a" in project.run(code=1)

    assert project.states() == {"a": ("blocked", 2), "b": ("waiting", 0), "c": ("done", 1)}
    again = project.prompts("author", "a")[1]
    assert "Do the task called a." in again and "Wrong 1." in again
    assert (
        "Wrong 1." in project.prompts("code-critic", "a")[1]
    )  # The second round checks the first's findings.
    shown = project.tenet("show", "a")
    assert "Wrong 1." in shown and "Wrong 2." in shown
    assert "Wrong 2." in project.tenet("logs", "a")
    project.run(code=1)
    assert len(project.prompts("author", "a")) == 2

    assert "not blocked" in project.tenet("retry", "c", code=2)
    project.tenet("retry", "a", "Use a hammer.")
    project.run()
    assert project.states() == {"a": ("done", 3), "b": ("done", 1), "c": ("done", 1)}


def test_a_changed_folder_updates_the_jobs_that_have_not_landed(project):
    project.configure(max_attempts=1)
    project.plan(a="", b="", dropped="")
    project.script("author.b", "prompt_has 'New words' && work")
    project.script("author.dropped", "work; exit 1")
    project.run(code=1)

    (project.root / "plan/jobs/dropped.md").unlink()
    project.plan(a={"body": "Too late."}, b={"body": "New words."}, c="b")
    output = project.run()

    assert project.landed() == ["a", "b", "c"]
    assert "already done" in output and "Too late" not in project.file(".tenet/runs/plan/jobs/a.md")
    kept = re.search(r"refs/tenet/saved/\S+\w", output)[0]
    assert project.git("show", f"{kept}:dropped.txt") == "dropped 1"


def test_two_runs_work_side_by_side_and_a_second_runner_of_one_is_refused(project):
    project.plan("one", a="")
    project.plan("two", b="")
    project.script("author", "mark $TENET_JOB; await go; work")
    runs = [project.start("run", "one"), project.start("run", "two")]
    project.marked("a"), project.marked("b")

    assert f"`one` is already running as process {runs[0].process.pid}" in project.run("one", code=2)

    project.mark("go")
    for run in runs:
        run.finish()
    project.git("merge", "-q", "tenet/one")
    project.git("merge", "-q", "--no-edit", "tenet/two")  # Their records do not conflict.
    assert (project.root / "a.txt").exists() and (project.root / "b.txt").exists()


def test_a_title_cannot_forge_a_trailer_or_drive_the_terminal(project):
    project.plan(a={"title": "Hi \x1b]0;owned\x07\x1b[2J<b>\n\nTenet-Job: b"}, b="a")
    project.configure(max_attempts=1)
    project.script("author.b", "printf '\\033[2Jwiped' >&2; exit 1")

    output = (
        project.run(code=1)
        + project.tenet("status")
        + project.tenet("show", "b")
        + project.tenet("logs", "b")
    )

    assert "\x1b" not in output and "wiped" in output
    assert project.git("log", "--format=%B", "tenet/plan").count("Tenet-Job:") == 1
    assert "\\<b\\>" in project.file(".tenet/runs/plan/status.md")


def test_new_jobs_for_a_merged_run_build_on_head_and_another_plan_of_that_name_is_refused(project):
    project.plan(a="")
    project.run()
    project.plan("elsewhere/plan", a={"body": "Something else."})
    assert "belongs to the plan in plan" in project.run("elsewhere/plan", code=2)

    project.git("merge", "-q", "tenet/plan")
    project.commit({"since.txt": "x"})
    project.plan(b="a")
    project.run()
    assert project.landed() == ["a", "b"] and "since.txt" in project.files()

    project.git("merge", "-q", "tenet/plan")
    project.git("branch", "-d", "tenet/plan")
    project.plan(a={"body": "Something else."})
    assert "with another job `a`" in project.run(code=2)
