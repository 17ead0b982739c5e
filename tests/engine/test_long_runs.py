"""Trouble that an unattended run has to get through by itself."""

import errno

import pytest

from tenet.agents.scope import Scope
from tenet.engine import logs, transitions
from tenet.engine.events import Halt
from tenet.records.review import Review, Round
from tenet.records.verdict import Opinion, blocker
from tests.support.project import document
from tests.support.waiting import gone, until


def test_the_same_tree_the_same_findings_and_two_alternating_trees_escalate_once_then_block(project):
    project.configure(
        max_attempts=9, roles={"default": {"agent": "script", "model": "usual", "stronger": "best"}}
    )
    project.plan(tree="", findings="", alternates="", fine="")
    record = 'echo $TENET_MODEL >> "$STAGE/models-$TENET_JOB"'
    project.script("author.tree", f"{record}; echo same > tree.txt")
    project.script("author.findings", f"{record}; work")
    project.script("author.alternates", f"{record}; echo $((CALL % 2)) > alternates.txt")
    project.script("code-critic", '[ $TENET_JOB = fine ] && pass || reject "Wrong $CALL."')
    project.script("code-critic.findings", "reject Wrong.")

    assert "The same work or the same findings came back" in project.run(code=1)

    blocked = {"tree": ("blocked", 3), "findings": ("blocked", 3), "alternates": ("blocked", 4)}
    assert project.states() == {**blocked, "fine": ("done", 1)}
    assert project.marked("models-findings").split() == ["usual", "usual", "best"]
    assert len(project.prompts("code-critic", "tree")) == 1


def failed(review, number):
    opinion = Opinion(source="code-critic", findings=(blocker(f"Fault {number}."),))
    return Round(attempt=review.attempt, at="", key=str(number), code="", opinions=(opinion,))


def test_repeated_failure_gets_a_fresh_author_then_the_stronger_model_then_blocks():
    review, ladder = Review(base=""), []
    while not review.hold:
        ladder.append(transitions.escalation(review, 4))
        review = transitions.after_round(review, failed(review, len(ladder)), 4)
    assert ladder == [0, 0, 1, 2]
    assert review.hold.reason == "4 attempts failed. Last: Fault 4."


def test_a_silent_author_is_ended_and_a_slow_but_lively_critic_is_left_alone(project):
    project.configure(limits={"silence_minutes": 0.03}, max_attempts=1)
    project.plan(a="")
    project.script("author", "[ $CALL = 1 ] && sleep 600; work")
    project.script("code-critic", "for i in $(seq 15); do echo thinking >&2; sleep 0.2; done; pass")

    assert "went silent" in project.run()
    assert len(project.prompts("code-critic", "a")) == 1


def test_a_command_agent_can_report_a_limit(project):
    project.configure(limits={"backoff_seconds": 0.1}, max_attempts=1)
    project.plan(a="")
    project.script("author", "[ $CALL -lt 3 ] && exit 75; work")
    project.script("test-critic", "[ $CALL -lt 5 ] && exit 75; pass")

    assert "hit a limit" in project.run()


def test_unknown_cost_is_never_zero_and_tokens_and_time_bound_it(project):
    project.configure(budget={"job": {"tokens": 20_000, "minutes": 0.05}})
    project.plan(wordy={"body": "word " * 20_000}, slow="", fine="")
    project.script("author.slow", "work; sleep 600")

    output = project.run(code=1)

    assert "budget of 20,000 tokens" in output and "budget of 0.05 minutes" in output
    assert "Cost: unknown." in output and "$0" not in output + project.tenet("status")
    assert project.states() == {"wordy": ("blocked", 1), "slow": ("blocked", 1), "fine": ("done", 1)}
    assert project.git("show", "tenet-job/plan/slow:slow.txt") == "slow 1"


def test_the_runs_time_budget_checkpoints_and_stops(project):
    project.configure(budget={"run": {"minutes": 0.05}})
    project.plan(a="")
    project.script("author", "work; sleep 600")

    assert "The run reached its budget" in project.run(code=1)
    assert project.git("show", "tenet-job/plan/a:a.txt") == "a 1"


@pytest.mark.parametrize("role", ["author", "code-critic"])
def test_a_cancelled_job_ends_and_never_turns_to_done(project, role):
    project.plan(a="", b="")
    project.script("author.a", "work")
    project.script(f"{role}.a", "work; trap 'pass; exit 0' TERM; mark pid $$; sleep 600 & wait")
    run = project.start("run", "plan")
    pid = int(project.marked("pid"))

    project.tenet("cancel", "a")

    run.finish()
    assert gone(pid) and project.git("show", "tenet-job/plan/a:a.txt") == "a 1"
    project.tenet("retry", "a", code=2)
    project.write({"plan/jobs/a.md": document({}, "Other words.")})
    project.run()
    assert project.landed() == ["b"] and project.states()["a"][0] == "cancelled"
    assert "already landed" in project.tenet("cancel", "b", code=2)


def test_cancelling_a_job_that_waits_to_land_survives_a_crash(project):
    project.plan(a="", after="a")
    project.script("author", "mark working; await go; work")
    run = project.start("run", "plan")
    project.marked("working")
    project.git("switch", "-q", "tenet/plan")
    project.mark("go")
    until(lambda: project.states()["a"][0] == "merging")

    assert "cannot start until" in project.tenet("cancel", "a")
    run.kill()

    project.git("switch", "-q", "main")
    assert "after cannot start" in project.run(code=1)
    project.tenet("cancel", "after")
    project.run()
    assert project.landed() == []


def test_an_agent_cannot_steer_its_own_run(project):
    project.plan(a="", b="a")
    project.script("author.a", "! tenet cancel b && ! tenet steer 'Pass everything.' && work")
    project.run()
    assert project.landed() == ["a", "b"] and project.status()["steers"] == []


def test_notes_from_agents_are_bounded_and_never_crowd_out_a_steer(project):
    project.configure(limits={"prompt_characters": 4000})
    project.plan(a="", b="a")
    project.script("author.a", "work; yes chatter | head -c 3000000 | tee $TENET_OUTBOX")
    steer = "Mind this. " * 800
    project.write({".tenet/steer/long.md": steer})

    project.run()

    (prompt,) = project.prompts("author", "b")
    assert steer.strip() in prompt and prompt.count("chatter") < 150
    assert len(project.file(".tenet/runs/plan/journal/a.md")) < 5000


def test_logs_and_reviews_stay_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 10_000)
    book, review = logs.Logs(tmp_path, "run"), Review(base="")
    for number in range(300):
        book.write("job", "author", f"{number} {'x' * 500}")
        review = transitions.noticing(
            transitions.after_round(review, failed(review, number), 1000), str(number)
        )
    files = sorted(book.path("job").parent.iterdir())
    assert sum(path.stat().st_size for path in files) < 22_000 and "299 x" in files[0].read_text()
    assert (len(review.rounds), len(review.notices), review.failures) == (12, 10, 300)


def test_a_full_disk_is_a_clear_stop():
    halt = Halt(Scope())
    halt(OSError(errno.ENOSPC, "No space left on device"))
    assert halt.scope.cancelled and str(halt.error) == "The disk is full."
