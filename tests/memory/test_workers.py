"""Workers: by hand, on events, and only with the user's consent."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.memory import installation, state, triggers, worker_journal, worker_status, workers
from tenet.records import worker as declared
from tests.support.project import document
from tests.support.waiting import gone, until


def declare(project, name, install=True, **fields):
    project.write({f".tenet/workers/{name}.md": document(fields)})
    if install:
        worker = declared.read(project.root, name)
        installation.install(project.root, worker, installation.fingerprints(project.root, worker))


def journal(project):
    return "".join(path.read_text() for path in sorted(project.root.glob(".tenet/journal/*.md")))


def test_workers_hear_of_each_landing_and_a_failing_one_harms_nothing(project):
    project.configure(final_reviews=0)
    project.env["SHOP_TOKEN"] = "s3cret-value-123"
    wait = 'until [ -e "$STAGE/go" ]; do sleep 0.05; done'
    tell = 'git show "$TENET_COMMIT:$TENET_JOB.txt" >> "$STAGE/heard"'
    declare(
        project, "tell", run=f'mkdir "$STAGE/alone"; {wait}; {tell}; rmdir "$STAGE/alone"', on="job-landed"
    )
    declare(project, "fail", run='echo "no $SHOP_TOKEN in $PWD"; exit 3', on="run-finished")
    declare(project, "pulled", install=False, run='touch "$STAGE/pulled"', on=["job-landed", "run-finished"])
    project.plan(a="", b="a")

    project.run()  # It ends while `tell` is still busy with the first job.
    project.mark("go")

    until(lambda: journal(project).count("Worker tell ran") == 2 and "FAILED" in journal(project))
    assert project.landed() == ["a", "b"] and project.marked("heard") == "a 1\nb 1"
    failure = "Worker fail failed: it exited with status 3 (run-finished plan). no [redacted SHOP_TOKEN] in ."
    assert failure in journal(project)
    assert any(failure in line.text for line in state.pending(project.root).values())
    assert not (project.stage / "pulled").exists() and project.git("status", "--porcelain", "-uno") == ""


def test_a_worker_is_ended_at_its_limit_and_never_overlaps_itself(project):
    repo = Repo(project.root)
    declare(project, "slow", run=f"sleep 600 & echo $! > {project.stage}/pid; wait", minutes=0.02)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(workers.run, repo, "slow")
        child = int(until(lambda: project.marked("pid")))
        assert worker_status.survey(project.root)[0].last == "running"
        with pytest.raises(workers.Busy):
            workers.run(repo, "SLOW")
        workers.fire(repo, "slow", cron=True)

    assert "ended at its time limit" in first.result().summary and gone(child)
    assert journal(project).count("Worker slow failed") == 1


@pytest.mark.parametrize(
    "pulled", ["tools/my job.sh", "Makefile", ".tenet/workers/own/lib.sh", "declaration"]
)
def test_a_worker_that_changes_stops_until_it_is_installed_again(project, pulled):
    repo, command = Repo(project.root), "cd tools && sh 'my job.sh' >> ../data.txt"
    project.write({"tools/my job.sh": "echo ran\n", "Makefile": "", "data.txt": ""})
    declare(project, "own", run=command, uses="Makefile")
    for _ in range(2):  # What it writes is no change to it.
        workers.fire(repo, "own", cron=True)

    if pulled == "declaration":
        declare(project, "own", install=False, run=f"{command} # More.")
    else:
        project.write({pulled: "echo changed\n"})
    workers.fire(repo, "own", cron=True)

    assert (project.root / "data.txt").read_text() == "ran\nran\n"
    assert "has changed since it was installed" in worker_journal.last(project.root, "own").summary
    with pytest.raises(installation.NotInstalled):
        workers.run(repo, "own")


def test_only_the_user_installs_a_worker_and_then_a_hook_starts_it(project):
    def hook(event, **payload):
        given = json.dumps({"session_id": "talk", "cwd": str(project.root), **payload})
        env = os.environ | project.env
        done = subprocess.run(["tenet", "hook", event], input=given, env=env, capture_output=True, text=True)
        return done.stdout

    project.tenet("worker", "new", "note", 'cat > "$STAGE/.in"; mv "$STAGE/.in" "$STAGE/in"', "--on", "Stop")
    hook("UserPromptSubmit", prompt="Hello.")
    calls = {
        "tenet worker install note -y": "Bash",
        "python -m tenet worker install note": "Bash",
        f"{triggers.home(str(project.root), 'note')}/installed.json": "Write",
    }
    for text, tool in calls.items():
        given = {"command": text} if tool == "Bash" else {"file_path": text, "content": "{}"}
        assert '"deny"' in hook("PreToolUse", tool_name=tool, tool_input=given)
    project.env["CLAUDE_CODE_SESSION_ID"] = "talk"
    assert "Only the user" in project.tenet("worker", "install", "note", code=2)
    assert "is not installed" in project.tenet("worker", "run", "note", code=2)
    del project.env["CLAUDE_CODE_SESSION_ID"]

    project.tenet("worker", "install", "note")
    hook("Stop", last_assistant_message="$(done)")

    assert json.loads(project.marked("in"))["hook"]["last_assistant_message"] == "$(done)"
    until(lambda: "Worker note ran" in journal(project))


def test_a_declaration_is_read_as_people_type_it_or_refused_with_its_cause():
    typed = b"\xef\xbb\xbf---\r\nRun: true\r\nOn: Job_Landed, SessionStart\r\nschedule: Daily\r\n"
    worker = declared.parse("w", typed + b"---\r\nTidies.\r\n", "w.md")
    assert (worker.run, worker.description) == ("true", "Tidies.")
    assert worker.when == "on job-landed, on session-start, 0 0 * * *"
    faults = {
        "on: stop": "has no command",
        "run: x\non: landed": "no event `landed`",
        "run: x\nschedule: 61 * * * *": "bad minute",
        "run: x\nschedule: 0 0 L * *": "not a cron schedule",
        'run: x\nschedule: "* * * * * reboot"': "not a cron schedule",
    }
    for front, cause in faults.items():
        with pytest.raises(TenetError, match=cause):
            declared.parse("w", f"---\n{front}\n---\n".encode(), "w.md")


def test_successes_never_push_a_failure_off_the_journal(project, monkeypatch):
    monkeypatch.setattr(worker_journal, "MAX_LINES", 3)
    for number in range(8):
        result = worker_journal.Result(number > 0, f"Try {number}.", at="2030-01-01T00:00:00Z")
        worker_journal.record(project.root, "w", "", result)
    assert [line[-2] for line in journal(project).splitlines()[2:]] == list("0567")


@pytest.mark.parametrize(
    "line",
    ["DB_PASSWORD=hunter2", '{"token": "a hunter2"}', "postgres://me:hunter2@db/x", "Bearer hunter2 refused"],
)
def test_a_secret_that_only_the_worker_knows_stays_out_of_its_report(line):
    said = workers.last_words(f"Starting\nFailed: {line}\n")
    assert said.startswith("Failed: ") and "hunter2" not in said
    assert (
        workers.last_words("Used 40 tokens: see http://host:80/a") == "Used 40 tokens: see http://host:80/a"
    )
