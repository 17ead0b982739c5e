"""Look-ahead, batched merges and warm worktrees keep every promise."""

import pytest

from tenet.engine.graph import Schedule
from tenet.engine.odds import Odds
from tenet.engine.transitions import after_round
from tenet.gate.warmth import Inputs
from tenet.git.repo import Repo
from tenet.records.config import Config
from tenet.records.job import Job
from tenet.records.review import Review, Round
from tenet.records.verdict import Opinion, blocker
from tests.support.waiting import gone, until


@pytest.fixture
def ahead(project):
    """`child` starts while the critics of `parent` wait for it."""
    project.configure(look_ahead=True)
    project.plan(parent="", child="parent")
    project.script("author.child", 'test -e parent.txt && work; mark child "$$"')
    return project


def test_a_dependent_starts_on_its_parents_code_and_is_judged_only_once_that_has_landed(ahead):
    ahead.script("author.parent", "work; echo PARENT-NOTES > $TENET_OUTBOX")
    ahead.script("code-critic.parent", "await go; pass")
    run = ahead.start("run", "plan")
    until(lambda: ahead.marked("child") and ahead.job("child")["detail"] == "for parent to land")
    assert ahead.landed() == [] and ahead.prompts("code-critic", "child") == []

    ahead.mark("go")

    run.finish()
    assert ahead.landed() == ["parent", "child"]
    (prompt,) = ahead.prompts("author", "child")
    assert "PARENT-NOTES" in prompt and "+parent 1" not in ahead.prompts("code-critic", "child")[0]


def test_a_parents_rejected_code_never_lands_through_its_child(ahead):
    ahead.script("author.parent", "work; [ $CALL = 1 ] && echo x > rejected.txt || rm rejected.txt")
    ahead.script("code-critic.parent", "await child; [ $CALL = 1 ] && reject No. || pass")
    ahead.script("code-critic.child", "grep -q 'parent 2' parent.txt && pass || reject Stale.")

    ahead.run()

    assert "rejected.txt" not in ahead.git("log", "--name-only", "--format=", "tenet/plan")
    assert ahead.states() == {"parent": ("done", 2), "child": ("done", 1)}
    assert "worktree" not in ahead.file(".tenet/runs/plan/reviews/child.md")


def test_a_child_is_not_charged_for_failing_on_code_that_it_never_saw(ahead):
    ahead.configure(max_attempts=2, test="[ ! -e child.txt ] || cmp parent.txt child.txt")
    ahead.script(
        "author.child", "cp parent.txt child.txt; mark child; [ $CALL != 2 ] || echo slip > child.txt"
    )
    ahead.script("code-critic.parent", "await child; [ $CALL = 1 ] && reject No. || pass")

    assert "had to be reworked" in ahead.run()

    assert ahead.file("child.txt") == "parent 2" and len(ahead.prompts("author", "child")) == 3
    assert "merged with what has landed" in ahead.prompts("author", "child")[1]
    assert ahead.status()["redone"]["calls"] == 1


def test_a_free_attempt_does_not_buy_the_same_tree_a_second_opinion(ahead):
    ahead.script("author.child", "echo same > child.txt; mark child")
    ahead.script("code-critic.parent", "await child; [ $CALL = 1 ] && reject No. || pass")
    ahead.script("code-critic.child", "[ $CALL = 1 ] && reject No. || pass")

    ahead.run(code=1)

    assert ahead.landed() == ["parent"] and len(ahead.prompts("code-critic", "child")) == 1


@pytest.mark.parametrize(
    ("misled", "source", "free"),
    [(True, "code-critic", True), (False, "checks", True), (False, "code-critic", False)],
)
def test_a_moved_job_is_charged_only_for_what_is_its_own_doing(misled, source, free):
    opinions = (Opinion(source=source, findings=(blocker("No."),)),)
    round_ = Round(attempt=1, at="", key="k", code="c", opinions=opinions)

    review = after_round(Review(base="b", moved=True, misled=misled), round_, 1)

    assert (review.hold is None) is free


def test_a_child_that_conflicts_with_its_changed_parent_goes_back_for_free(ahead):
    ahead.script("author.child", "echo child $CALL > parent.txt; mark child")
    ahead.script("code-critic.parent", "await child; [ $CALL = 1 ] && reject No. || pass")

    assert "conflict   parent.txt" in ahead.run()

    assert "These files conflict: parent.txt" in ahead.prompts("author", "child")[1]
    assert ahead.states()["child"] == ("done", 1) and ahead.file("parent.txt") == "child 2"


def test_a_blocked_parent_stops_its_child_whose_work_is_kept_and_reported(ahead):
    ahead.configure(max_attempts=1)
    ahead.script("author.child", "[ $CALL = 1 ] && echo x > early.txt && mark child $$ && sleep 600; work")
    ahead.script("code-critic.parent", "await child; [ $CALL = 1 ] && reject No. || pass")

    assert "Look-ahead spent" in ahead.run(code=1)

    assert gone(int(ahead.marked("child"))) and ahead.landed() == []
    assert ahead.states() == {"parent": ("blocked", 1), "child": ("waiting", 0)}
    ahead.tenet("retry", "parent")
    ahead.run()
    assert (ahead.file("early.txt"), ahead.file("parent.txt")) == ("x", "parent 2")


def test_look_ahead_backs_off_as_rejections_rise_and_for_quick_critics():
    odds = Odds()
    assert odds.patience(600) == 0 < odds.patience(0.1)
    for passed in (True, True, False, True):
        odds.add(passed, 30)
    assert odds.are_good and odds.patience(0) == 0
    for _ in range(3):
        odds.add(False, 0.1)
    assert not odds.are_good and odds.patience(600) > 0


def ready_together(project, jobs, test):
    """All jobs pass the gate while the run branch is checked out. Returns the suite runs made by merging."""
    project.configure(parallel=len(jobs), test=f'echo >> "$STAGE/suites"; {test}')
    project.plan(**dict.fromkeys(jobs, ""))
    project.script("author", "mark started; await go; work; [ $CALL = 1 ] || touch peace")
    run = project.start("run", "plan")
    project.marked("started")
    project.git("switch", "-q", "tenet/plan")
    project.mark("go")
    until(lambda: {state for state, _ in project.states().values()} == {"merging"})
    project.git("switch", "-q", "main")
    output = run.finish()
    return output, len((project.stage / "suites").read_text()) - 1 - len(jobs)


def test_sixteen_ready_jobs_merge_within_three_suite_runs_as_one_commit_each(project):
    jobs = [f"j{number}" for number in range(16)]

    _, suites = ready_together(project, jobs, "true")

    assert 1 <= suites <= 3 and sorted(project.landed()) == sorted(jobs)
    for job in jobs:
        names = project.git("log", "--name-only", "--format=", f"--grep=Tenet-Job: {job}$", "tenet/plan")
        assert [name for name in names.split() if not name.startswith(".tenet/")] == [f"{job}.txt"]


def test_a_red_batch_is_bisected_and_only_the_culprit_goes_back(project):
    jobs = list("abcdef")

    ready_together(project, jobs, "[ ! -e b.txt ] || [ ! -e e.txt ] || [ -e peace ]")

    again = [job for job in jobs if len(project.prompts("author", job)) > 1]
    assert again in (["b"], ["e"]) and sorted(project.landed()) == jobs


def test_a_check_that_fails_once_in_the_merge_queue_is_reported_as_flaky(project):
    output, _ = ready_together(project, list("abc"), '! cat a.txt b.txt c.txt || ! mkdir "$STAGE/once"')

    assert "flaky" in output and all(len(project.prompts("author", job)) == 1 for job in "abc")
    assert "Flaky: The test command" in project.file(f".tenet/runs/plan/reviews/{project.landed()[2]}.md")


def test_a_flaky_check_costs_no_attempt_but_one_that_mends_its_own_copy_fails(project):
    flaky, formatter = '! mkdir "$STAGE/once$(cat a.txt)"', "[ ! -e untidy ] || ! rm untidy"
    project.configure(test=flaky, checks=[formatter], max_attempts=1)
    project.plan(a={"kind": "chore"}, b={"kind": "chore"})
    project.script("author.b", "touch untidy")

    output = project.run(code=1)

    assert output.count("  flaky  ") == 2  # At the start of the run, and in the gate.
    assert project.states() == {"a": ("done", 1), "b": ("blocked", 1)}
    assert "failed, and then passed" in project.prompts("test-critic", "a")[0]


def test_setup_runs_again_only_when_its_inputs_or_outputs_changed_and_nothing_leaks(project):
    project.commit({".gitignore": "deps/\nscratch\n", "requirements.txt": "one\n"})
    setup = "mkdir -p deps/empty && cp requirements.txt deps/lib && pwd >> $STAGE/setups"
    project.configure(setup=[setup], setup_inputs="requirements.txt", parallel=1)
    jobs = ["first", "litters", "clean", "tampers", "restored", "upgrades", "upgraded"]
    project.plan(**{job: {"needs": jobs[:n], "kind": "chore"} for n, job in enumerate(jobs)})
    project.script(
        "author",
        """sleep 0.1; { find deps scratch 2>/dev/null | sort; cat deps/lib; } | xargs > $TENET_JOB.txt
        case $TENET_JOB in
        litters) mkdir deps/new; touch scratch deps/extra deps/new/x ;;
        tampers) echo hacked > deps/lib ;;
        upgrades) echo two > requirements.txt ;;
        esac""",
    )

    project.run()

    for job in jobs:
        assert (
            project.file(f"{job}.txt") == f"deps deps/empty deps/lib {'two' if job == 'upgraded' else 'one'}"
        )
    assert (project.stage / "setups").read_text().count("-desk-") < len(jobs)


@pytest.mark.parametrize(
    ("setup", "changed", "again"),
    [
        ("npm ci", "src/app.js", False),
        ("npm ci", "package-lock.json", True),
        ("npm ci && npm run build", "src/app.js", True),
        ("python3 -m venv .venv && .venv/bin/python -m pip install -q -e '.[dev]'", "src/app.py", False),
        (".venv/bin/pip install -e .", "src/fast.c", True),
        (".venv/bin/pip install .", "src/app.py", True),
        ("pip install -r deps/base.txt", "deps/base.txt", True),
        ("cp -r config build", "config/app.ini", True),
        ("sh prepare.sh", "src/app.py", True),
        ("make", "src/app.py", True),
    ],
)
def test_what_setup_depends_on(project, setup, changed, again):
    repo = Repo(project.root)
    code, inputs = repo.objects.code(repo.head()), Inputs(repo.objects, Config(setup=(setup,)))
    assert (inputs.key(code) != inputs.key(repo.objects.edit(code, {changed: b"new"}))) is again


def test_a_package_with_an_install_script_depends_on_all_of_its_source(project):
    project.commit({"package.json": '{"scripts": {"postinstall": "prisma generate"}}'})
    repo = Repo(project.root)
    code, inputs = repo.objects.code(repo.head()), Inputs(repo.objects, Config(setup=("npm ci",)))
    assert inputs.key(code) != inputs.key(repo.objects.edit(code, {"schema.prisma": b"new"}))


def test_a_large_plans_records_stay_out_of_worktrees_and_on_the_branch(project):
    project.configure(max_attempts=1, test="true")
    project.plan(a="", stuck="a", **{f"j{number}": "stuck" for number in range(110)})
    project.script("author.a", "ls .tenet/runs/plan .tenet/runs/plan/jobs | xargs > a.txt")
    project.script("author.stuck", "true")

    project.run(code=1)

    assert project.file("a.txt") == ".tenet/runs/plan: jobs spec.md .tenet/runs/plan/jobs: a.md"
    assert sum("/jobs/" in name for name in project.files()) == 112
    assert "are dropped" not in project.file(".tenet/runs/plan/reviews/a.md")


@pytest.mark.parametrize(
    ("mend", "only_fix"), [("echo mended >> a.txt", True), ("seq 5000 6000 >> a.txt", False)]
)
def test_a_small_fix_gets_a_review_of_the_fix(project, mend, only_fix):
    project.configure(test="! test -e red")
    project.plan(a={"kind": "chore"})
    project.script(
        "author", f"case $CALL in 1) seq 1000 2500 > a.txt ;; 2) touch red ;; 3) rm red; {mend} ;; esac"
    )
    project.script("code-critic", "if [ $CALL = 1 ]; then reject 'It is not mended.'; else pass; fi")

    project.run()

    for role in ("code-critic", "test-critic", "e2e-critic"):
        first, second = project.prompts(role, "a")
        assert "+1234" in first and "It is not mended." in second
        assert ("+1234" not in second) is ("only what\nhas changed since" in second) is only_fix
        assert first.partition("# The change")[0] == second.partition("# The change")[0]


@pytest.mark.parametrize("mended", [True, False])
def test_a_grandchild_starts_before_anything_has_landed_and_lands_nothing_rejected(ahead, mended):
    ahead.configure(max_attempts=2, test="true")
    ahead.plan(grandchild="child")
    ahead.script("author.parent", "if [ $CALL = 1 ]; then touch wrong; else rm wrong; fi; work")
    ahead.script("author.grandchild", "test -e wrong -a -e child.txt && work; mark grandchild")
    second = "pass" if mended else "reject Still"
    ahead.script("code-critic.parent", f"await go; if [ $CALL = 1 ]; then reject No; else {second}; fi")
    run = ahead.start("run", "plan")
    until(lambda: ahead.marked("grandchild") and ahead.job("grandchild")["detail"] == "for child to land")

    ahead.mark("go")

    run.finish(0 if mended else 1)
    assert ahead.landed() == ["parent", "child", "grandchild"] * mended
    assert not ahead.git("log", "tenet/plan", "--", "wrong")
    assert ahead.status()["stranded"].get("calls", 0) == (0 if mended else 2)


def test_a_job_that_can_start_ahead_goes_first_only_on_a_longer_chain():
    needs = {"a": (), "b": ("a",), "c": ("b",), "x": ()}
    schedule = Schedule({name: Job(id=name, needs=needed) for name, needed in needs.items()}, ())
    assert [schedule.take(), schedule.take("b"), schedule.take("c"), schedule.take("c")] == list("abxc")
