"""Steering a run by saving a file."""

import json
import os
import subprocess
import time

import pexpect
import pytest

from tests.support import needs
from tests.support.project import document
from tests.support.waiting import gone, until

WAITS = "mark $TENET_JOB $$; await go; work"


@pytest.fixture
def live(project):
    """A run whose jobs `a` and then `b` wait for the mark `go`."""
    project.plan(a="", b="a")
    project.script("author", WAITS)
    run = project.start("run", "plan")
    project.marked("a")
    return run


def steers(project):
    return {steer["id"]: steer["text"] for steer in project.status()["steers"]}


def save(project, name, text, **fields):
    project.write({f".tenet/steer/{name}": document(fields, text) if fields else text})


def test_a_directive_reaches_critics_now_and_a_hookless_author_on_its_next_attempt_for_free(project):
    project.configure(max_attempts=1)
    project.plan(a="")
    project.script("author", f"{WAITS}; if prompt_has 'whole cents'; then echo cents >> a.txt; fi")
    unmet = {"passed": True, "criteria": [{"criterion": "cents", "met": False, "evidence": "Floats."}]}
    project.script("code-critic", f"grep -q cents a.txt && pass || echo '{json.dumps(unmet)}'")
    run = project.start("run", "plan")
    project.marked("a")

    save(project, "cents.md", "Keep prices in whole cents.")
    save(project, "aside.md", "The boss likes blue.", kind="context")
    project.mark("go")

    run.finish()
    assert project.file("a.txt") == "a 2\ncents"
    critic, author = project.prompts("code-critic", "a")[0], project.prompts("author", "a")[1]
    assert "whole cents" in critic and "blue" not in critic and "blue" in author
    record = project.file(".tenet/runs/plan/steer/cents.md")
    assert all(part in record for part in ("job: a", "honoured: true", "delivered:", "No change to the plan"))
    assert "a: author got it at" in project.tenet("status")
    assert [path.name for path in (project.root / ".tenet/steer").iterdir()] == [".gitignore"]


def test_a_job_never_lands_on_a_verdict_older_than_a_directive(project):
    project.plan(a="")
    project.script("code-critic", "mark judging; await go; pass")
    run = project.start("run", "plan")
    project.marked("judging")

    save(project, "late.md", "LATE-WORD")
    project.mark("go")

    run.finish()
    assert ["LATE-WORD" in prompt for prompt in project.prompts("code-critic", "a")] == [False, True]


def test_routing_by_job_path_and_squad_from_files_saved_before_the_run(project):
    project.plan(a="", b={"squad": "Billing"}, c="", d={"body": "Edit db/schema.sql."})
    project.script("author.c", "mkdir -p db; echo x > db/notes.txt")
    save(project, "job.md", "FOR-JOB", jobs="A")
    save(project, "squad.md", "FOR-SQUAD", squad="billing")
    save(project, "path.md", "FOR-PATH", paths="db/")
    save(project, "all", "FOR-ALL")

    project.run()

    words = ("FOR-JOB", "FOR-SQUAD", "FOR-PATH", "FOR-ALL")
    got = {job: [word for word in words if word in project.prompts("code-critic", job)[0]] for job in "abcd"}
    assert got == {job: [word, "FOR-ALL"] for job, word in zip("abcd", (*words[:3], "FOR-PATH"), strict=True)}


def test_saves_as_editors_make_them_each_give_one_steer(project, live):
    inbox = project.root / ".tenet/steer"
    for litter in (".x.md.swp", "x.md~", "#x.md#", "4913", "x.md.tmp.123", "x.md___jb_tmp___", "x.md.save"):
        save(project, litter, "litter")
    save(project, "empty.md", "")
    save(
        project, "windows.txt", b"\xef\xbb\xbf\r\n---\r\nKind: Context\r\njobs: B\r\n---\r\nOne.\r\nTwo.\r\n"
    )
    save(project, ".draft", "Renamed in.")
    (inbox / ".draft").rename(inbox / "renamed.md")
    with (inbox / "slow.md").open("w") as file:
        file.write("Do not ")
        file.flush()
        time.sleep(0.15)
        file.write("rush.")
    until(lambda: len(steers(project)) == 3)
    save(project, "renamed.md", "Edited.")
    until(lambda: "Edited." in steers(project).values())
    (inbox / "renamed.md").rename(inbox / "moved.md")

    assert sorted(steers(project).values()) == ["Do not rush.", "Edited.", "One.\nTwo."]
    project.mark("go")
    assert live.finish().count("`slow`: Do not") == 1
    prompt = project.prompts("author", "b")[0]
    assert prompt.count("Edited.") == 1 and "Renamed in." not in prompt


def test_saves_from_real_vim_and_nano(project, live):
    inbox, env = project.root / ".tenet/steer", {**os.environ, "TERM": "xterm"}
    vim = [needs.program("vim"), "-u", "NONE", "-N", "-es", "--cmd", "set backup backupcopy=no swapfile"]
    for words in ("Draft.", "From vim."):
        subprocess.run(
            [*vim, "-c", f"call setline(1, '{words}')", "-c", "wq", "vim.md"], cwd=inbox, check=True
        )
    nano = pexpect.spawn(needs.program("nano"), ["--backup", "--locking", "nano.md"], cwd=inbox, env=env)
    nano.expect("nano.md")
    nano.send("From nano.\x13\x18")
    nano.expect(pexpect.EOF)

    until(lambda: steers(project) == {"vim": "From vim.", "nano": "From nano."})
    project.mark("go")
    assert "ignored" not in live.finish()
    assert sum("/steer/" in name for name in project.files()) == 2


def test_a_bad_steer_is_reported_at_once_and_the_run_goes_on(project, live):
    save(project, "job.md", "Text.", jobs=["c"])
    save(project, "kind.md", "Text.", kind="directve")
    save(project, "picture.png", b"\x89PNG\x00\xff")
    live.says("steer/job.md names `c`, an unknown job")
    live.says("Did you mean `directive`?")
    live.says("picture.png is not UTF-8 text")
    assert len(project.status()["problems"]) == 3
    assert "no job `c`" in project.tenet("steer", "--job", "c", "Text.", code=2)

    save(project, "job.md", "Mended.", jobs=["b"])
    project.mark("go")

    live.finish()
    assert "Mended." in project.prompts("author", "b")[0]
    assert (project.root / ".tenet/steer/kind.md").exists()


def test_a_retired_steer_binds_no_more(project, live):
    assert "in force for plan" in project.tenet("steer", "Use", "tabs.")
    (name,) = steers(project)
    project.tenet("steer", "--retire", name)
    project.mark("go")

    live.finish()

    assert "Use tabs." not in project.prompts("author", "b")[0] + project.prompts("code-critic", "a")[0]
    assert "retired: true" in project.file(f".tenet/runs/plan/steer/{name}.md")


def test_an_emergency_stops_everything_and_outlasts_a_crash_until_resume(project):
    project.plan(a="")
    project.script("author", "echo $CALL >> a.txt; [ $CALL = 2 ] || { mark a $$; sleep 600; }")
    run = project.start("run", "plan")
    author = int(project.marked("a"))

    save(project, "stop.md", "Wrong database!", kind="emergency")

    until(lambda: gone(author) and project.git("show", "tenet-job/plan/a:a.txt", check=False) == "1")
    until(lambda: ".tenet/runs/plan/steer/stop.md" in project.files())
    run.kill()
    run = project.start("run", "plan")
    run.says("paused")
    assert project.status()["state"] == "paused" and len(project.prompts("author", "a")) == 1
    project.tenet("resume")
    run.finish()
    assert project.file("a.txt") == "1\n2" and project.states() == {"a": ("done", 1)}
    assert "whatever caused the stop:\n\nWrong database!" in project.prompts("author", "a")[1]


def test_a_detached_run_can_be_paused_followed_and_resumed(project):
    project.plan(a="")
    project.script("author", f"echo hello from call $CALL; {WAITS}")
    assert "goes on as process" in project.tenet("run", "plan", "--detach")
    author, runner = int(project.marked("a")), project.status()["runner"]
    try:
        log = project.start("logs", "a", "-f")
        log.says("hello from call 1")
        project.tenet("pause")
        until(lambda: gone(author))
        project.mark("go")
        assert project.status()["state"] == "paused"
        project.tenet("resume")
        assert "hello from call 2" in log.finish()
        until(lambda: gone(runner))
    finally:
        if not gone(runner):
            os.kill(runner, 9)
    assert project.states() == {"a": ("done", 1)}
    project.configure(test="false")
    project.plan("red", a="")
    assert "already red" in project.tenet("run", "red", "--detach", code=1)


def test_the_planner_adds_changes_and_cancels_jobs_and_a_bad_plan_goes_back(project):
    project.plan(done="", running="done", later="running", dropped="done")
    project.script("author.running", "mark running; prompt_has NEW-TASK || sleep 600; work")
    project.script("author.dropped", "mark dropped $$; sleep 600")
    cycle = {"change": [{"id": "running", "needs": ["later"]}]}
    change = {
        "add": [{"id": "rework", "title": "Rework it", "needs": ["done"], "kind": "chore"}],
        "change": [{"id": "running", "body": "NEW-TASK"}],
        "cancel": ["dropped"],
    }
    project.script("planner", f"[ $CALL = 1 ] && echo '{json.dumps(cycle)}' || echo '{json.dumps(change)}'")
    run = project.start("run", "plan")
    project.marked("running"), project.marked("dropped")

    save(project, "turn.md", "Change course.")

    run.finish()
    assert sorted(project.landed()) == ["done", "later", "rework", "running"]
    assert project.states()["dropped"][0] == "cancelled" and gone(int(project.marked("dropped")))
    first, second = project.prompts("planner")
    assert "Change course." in first and "`done` (done" in first and "is in a cycle" in second
    project.run()  # The unchanged folder undoes none of it.
    assert "NEW-TASK" in project.file(".tenet/runs/plan/jobs/running.md") and len(project.landed()) == 4


def test_a_broken_planner_does_not_stop_the_run(project):
    project.plan(a="")
    project.script("planner", "echo Hmm.")
    save(project, "x.md", "Use tabs.")
    assert "The plan was not checked against it" in project.run()


def test_a_steer_never_leaks_into_the_next_run_and_can_name_its_own(project):
    project.configure(max_attempts=1)
    project.plan("one", a="")
    project.plan("two", b="")
    project.script("author.a", "true")
    save(project, "old.md", "FOR-ONE")
    project.run("one", code=1)
    save(project, "named.md", "NAMED", run="one")

    project.run("two")

    assert not any(word in project.prompts("author", "b")[0] for word in ("FOR-ONE", "NAMED"))
    assert len(list((project.root / ".tenet/steer").glob("*.md"))) == 2
    project.script("author.a", "work")
    project.tenet("retry", "a")
    project.run("one")
    assert all(word in project.prompts("author", "a")[1] for word in ("FOR-ONE", "NAMED"))
    assert list((project.root / ".tenet/steer").glob("*.md")) == []


def test_a_question_parks_its_job_alone_and_a_steer_answers_it(project):
    project.configure(max_attempts=1)
    project.plan(asks="", other="")
    ask = "printf -- '---\\nquestion: Euros or dollars?\\n---\\n' > $TENET_OUTBOX"
    project.script("author.asks", f"if prompt_has 'Euros, please'; then work; else {ask}; fi")
    project.script("author.other", WAITS)
    run = project.start("run", "plan")
    run.says("Euros or dollars?")
    assert "tenet steer --job asks" in project.tenet("status")

    project.tenet("steer", "--job", "asks", "Euros, please.")
    until(lambda: project.landed() == ["asks"])
    project.mark("go")

    run.finish()
    assert "Euros or dollars?" in project.prompts("author", "asks")[1]


def test_the_inbox_still_works_after_git_clean(project, live):
    subprocess.run(["rm", "-r", project.root / ".tenet/steer"], check=True)
    save(project, "after.md", "Still here.")
    live.says("Still here.")
