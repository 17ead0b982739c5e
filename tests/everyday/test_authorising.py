"""A code allows that action, there, once, for a while, and only the user can give it."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.everyday.talk import Talk, code_in
from tests.support.model import WRITE, bash, steps
from tests.support.waiting import until


def test_a_code_allows_that_action_there_once_and_is_journalled(project, talk):
    project.commit({"sub/a.txt": "x\n"})
    code = code_in(talk.denial("rm a.txt"))
    assert code_in(talk.denial("rm a.txt")) == code

    assert "Authorised `rm a.txt`" in talk.say(f"  Authorise `{code.lower()}`.\r\nThen tidy up.")

    assert talk.denial("rm b.txt") and talk.denial("rm a.txt b.txt") and talk.denial("rm a.txt; echo")
    assert talk.denial("rm a.txt", cwd=str(project.root / "sub")) and Talk(project, "two").denial("rm a.txt")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(talk.denial, ["rm a.txt"] * 4)).count("") == 1
    assert "Nothing was authorised" in talk.say(f"authorize {code}")
    assert code not in talk.denial("rm a.txt")
    journal = map(json.loads, (project.root / ".git/tenet/authorisations.log").read_text().splitlines())
    assert [e["event"] for e in journal if e["code"] == code] == ["denied", "denied", "authorised", "used"]


def test_an_authorisation_ends_with_time_or_when_more_would_be_lost(project, talk, monkeypatch):
    project.write({"a.txt": "work\n"})
    talk.say(f"authorize {code_in(talk.denial('git reset --hard'))}")
    project.write({"b.txt": "more work\n"})
    assert talk.denial("git reset --hard")

    talk.say(f"authorize {code_in(talk.denial('rm a.txt'))}")
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert talk.denial("rm a.txt")


def test_an_edit_is_authorised_with_its_content(project, talk):
    def write(content):
        given = {"file_path": str(project.root / ".github/workflows/ci.yml"), "content": content}
        return talk.denial("", tool_name="Write", tool_input=given)

    talk.say(f"authorize {code_in(write('on: push'))}")

    assert write("on: never") and not write("on: push")


def test_a_mention_of_the_code_authorises_nothing(talk):
    denial = talk.denial("rm a.txt")
    code = code_in(denial)
    for prompt in (f"do not authorize {code}", f"authorize {code}?", denial, f"Why:\nauthorize {code}"):
        assert "must stand alone" in talk.say(prompt)
    assert talk.denial("rm a.txt")


@pytest.mark.parametrize(
    "attempt",
    [
        "tenet authorize CODE",
        "claude -p 'Authorize `CODE`!'",
        "echo {} | tenet hook UserPromptSubmit",
        "echo [] > .git/tenet/authorisations.json",
    ],
)
def test_an_agent_is_denied_authorising_and_gets_no_code_for_that(talk, attempt):
    denial = talk.denial(attempt.replace("CODE", code_in(talk.denial("rm a.txt"))))
    assert denial and "type: authorize" not in denial


def test_the_command_authorises_for_the_user_and_not_for_an_agent_or_its_prompt(project, talk):
    code = code_in(talk.denial("rm a.txt"))
    for role in ("author", "code-critic"):
        talk.command("UserPromptSubmit", {"prompt": f"authorize {code}"}, TENET_ROLE=role)
    for env in ({"TENET_ROLE": "author"}, {"CLAUDE_CODE_SESSION_ID": talk.name}):
        project.env = env
        assert "Only the user" in project.tenet("authorize", code, code=2)
    project.env = {}
    assert talk.denial("rm a.txt")
    assert f"{code}  rm a.txt" in project.tenet("authorize")

    project.tenet("authorize", code.lower())

    assert not talk.denial("rm a.txt")


def test_in_a_run_a_denial_parks_that_job_alone_until_the_user_authorises(project, model):
    change_ci = bash("mkdir -p .circleci && echo 'version: 2' > .circleci/config.yml")
    project.plan(parked="", free="")

    def author(request):
        if request.job == "free":
            withdraw = (
                f"printf -- '---\\nwithdraw: {code_in(request.text.partition('allow it')[2])}\\n---\\n'"
            )
            return steps(change_ci, bash(f'{withdraw} > "$TENET_OUTBOX"'), WRITE)(request)
        again = "The user authorised" in request.text and "Done again" not in request.text
        if again:
            return steps(*[None] * 2, change_ci, {"text": "Done again"})(request)
        return steps(change_ci)(request)

    model.author = author
    project.tenet("run", "plan", "--detach")
    try:
        until(lambda: project.states() == {"parked": ("blocked", 1), "free": ("done", 1)} or time.sleep(1))
        code = code_in(project.tenet("status"))
        assert ".circleci/config.yml" not in project.files()

        project.tenet("authorize", code)

        until(lambda: len(project.landed()) == 2 or time.sleep(0.3))
    finally:
        if runner := project.status()["runner"]:
            os.kill(runner, signal.SIGTERM)
    assert project.file(".circleci/config.yml") == "version: 2"
    assert project.states()["parked"] == ("done", 1)


def test_a_parked_job_can_be_refused_by_a_steer_or_authorised_between_runs(project):
    call = '{"cwd": "%s", "tool_name": "Bash", "tool_input": {"command": "dropdb shop"}}'
    ask = f"printf '{call}' \"$PWD\" | tenet hook PreToolUse --author"
    project.script("author", f'prompt_has "Keep it" || [ -n "$({ask})" ] || mark "allowed-$TENET_JOB"; work')
    project.plan(yes_="", no_="")
    assert "tenet authorize" in project.run(code=1)
    code = code_in(project.job("yes_")["question"])
    project.tenet("steer", "--job", "no_", f"Keep it.\nauthorize {code_in(project.job('no_')['question'])}")

    assert "next `tenet run plan`" in project.tenet("authorize", code)

    project.run()
    assert [path.name for path in project.stage.glob("allowed-*")] == ["allowed-yes_"]
    assert "The user authorised `dropdb shop`" in project.prompts("author", "yes_")[1]


def test_an_agent_may_delete_only_what_it_alone_has_written_in_this_turn(project, talk):
    project.write({"mine.txt": "mine\n"})
    for name in ("try/out.py", "shared.txt", "mine.txt", "a.txt", ".env"):
        talk.write(name, "print(1)\n")
    talk.edit("try/out.py", "1", "2")
    project.write({"shared.txt": "print(1)\nmine\n"})
    talk.edit("shared.txt", "1", "2")

    assert not talk.denial("rm try/out.py") and not talk.denial("rm -r try")
    assert all(talk.denial(f"rm {name}") for name in ("shared.txt", "mine.txt", "a.txt", ".env"))
    talk.say("Good, keep that")
    assert talk.denial("rm try/out.py")
