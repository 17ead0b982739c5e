"""The real Claude Code as author and as critic."""

import json
import os
import shutil
import subprocess
import sys
import time

from tests.support.model import DONE, WRITE, bash, steps, tool, verdict

FUNCTIONS = {
    "double": ("n * 2", 14, ""),
    "square": ("n * n", 49, ""),
    "negate": ("-n", -7, ""),
    "quadruple": ("double(double(n))", 28, "double"),
    "mix": ("square(n) + negate(n)", 42, "square negate"),
}


def test_five_jobs_land_findings_reach_the_warm_author_and_nothing_of_its_reaches_a_critic(project, model):
    suite = "from calc import one\n\n\ndef test_one():\n    assert one() == 1\n"
    project.commit({"calc/__init__.py": "def one():\n    return 1\n", "tests/test_one.py": suite})
    project.configure(test=f"{sys.executable} -m pytest -q -p no:cacheprovider", roles={"default": "claude"})
    project.tenet("init", "--yes")
    project.git("add", ".")
    project.commit({"CLAUDE.md": "PROJECT-NOTES\n"}, "SUBJECT-LINE")
    project.plan(**{name: needs for name, (_, _, needs) in FUNCTIONS.items()})
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

    def author(request):
        name = request.job
        body, expected, needs = FUNCTIONS[name]
        imports = "".join(f"from calc.{need} import {need}\n" for need in needs.split())
        test = f"from calc.{name} import {name}\n\n\ndef test_it():\n    assert {name}(7) == {expected}\n"
        return steps(
            tool(
                "Write", file_path=f"calc/{name}.py", content=f"{imports}def {name}(n):\n    return {body}\n"
            ),
            tool("Write", file_path=f"tests/test_{name}.py", content=test),
            bash('git add -A && git commit -qm AUTHOR-CLAIM && echo AUTHOR-CLAIM > "$TENET_OUTBOX"'),
            {"text": "AUTHOR-CLAIM: it is perfect."},
            bash(f"echo '# Defined for any number.' >> calc/{name}.py"),
        )(request)

    def judge(request):
        wanting = (request.role, request.job) == (
            "code critic",
            "square",
        ) and "any number" not in request.text
        return verdict("Say what it is defined for.") if wanting else verdict()

    model.author, model.judge = author, judge

    output = project.run()

    assert sorted(project.landed()) == sorted(FUNCTIONS)
    assert project.states() == {name: ("done", 1 + (name == "square")) for name in FUNCTIONS}
    assert "attempt 2, with the findings" in output
    warm = next(r for r in model.seen("author", "square") if "Say what it is defined for." in r.text)
    assert warm.turn == 4 and "AUTHOR-CLAIM: it is perfect." in warm.text and "PROJECT-NOTES" in warm.text
    critics = [request for request in model.requests if request.role != "author"]
    assert len(critics) == 3 * 6 + 1
    for request in critics:
        assert not any(leak in request.text for leak in ("AUTHOR-CLAIM", "PROJECT-NOTES", "SUBJECT-LINE"))
        assert set(request.tools) - {"DeferredToolPlaceholder"} == {
            "Glob",
            "Grep",
            "Read",
            "StructuredOutput",
        }
    spend = project.job("square")["spend"]
    assert (spend["author"]["calls"], spend["author"]["tokens"]) == (1, 120 * 6)
    assert spend["code-critic"]["dollars"] > 0 and project.status()["cost"].startswith("$")


def claude_with(project, *arguments):
    agents = {**project.settings["agents"], "altered": {"kind": "claude", "command": list(arguments)}}
    project.configure(agents=agents, roles={"default": "script", "author": "altered"})


def test_an_author_whose_guard_did_not_load_does_not_run(project, model):
    claude_with(project, "claude", "--safe-mode")
    project.plan(a="")
    model.author = lambda request: time.sleep(1) or bash(f"touch {project.stage}/ran")

    assert "did not load Tenet's hooks" in project.run(code=1)

    assert not (project.stage / "ran").exists()


def test_the_guard_lets_an_author_delete_in_its_worktree_but_not_move_a_branch(project, model):
    project.plan(a="")
    model.author = steps(bash("rm README.md"), bash("git branch -f tenet/plan main"), WRITE)

    project.run()

    assert "README.md" not in project.files() and "Tenet's guard stopped this" in model.requests[2].text


def test_the_runner_judges_when_no_stop_hook_fires(project, model):
    misspell = (
        "import os, sys; os.execvp('claude', ['claude', *(a.replace('Stop', 'Nap') for a in sys.argv[1:])])"
    )
    claude_with(project, sys.executable, "-c", misspell)
    project.plan(a="")
    project.script("code-critic", "[ $CALL = 1 ] && reject Again. || pass")
    model.author = steps(WRITE, DONE, WRITE)

    output = project.run()

    assert "with the findings" not in output and project.states() == {"a": ("done", 2)}
    assert "Again." in model.requests[2].text and "Do the task called a." in model.requests[2].text


def test_a_project_cannot_turn_the_stop_hook_off_and_long_findings_still_reach_the_same_conversation(
    project, model
):
    project.commit({".claude/settings.json": json.dumps({"disableAllHooks": True})})
    project.plan(short="", long="")
    findings = [{"severity": "blocker", "detail": f"{n} {'x' * 3000} END-{n}"} for n in range(5)]
    project.script("code-critic.short", "[ $CALL = 1 ] && reject Again. || pass")
    project.script(
        "code-critic.long",
        f"[ $CALL = 1 ] && echo '{json.dumps({'passed': False, 'findings': findings})}' || pass",
    )
    model.author = steps(WRITE, DONE, WRITE)

    output = project.run()

    assert "short  running    attempt 2, with the findings" in output
    resumed = model.seen("author", "long")[2]
    assert resumed.turn == 2 and "END-4" in resumed.text
    costs = [project.job(job)["spend"]["author"]["dollars"] for job in ("short", "long")]
    assert costs[0] == costs[1]  # Claude Code reports a resumed conversation's cost from its beginning.


def test_a_conflict_goes_back_to_the_same_conversation(project, model):
    project.plan(first="", second="")
    wait = "until git log tenet/plan | grep -q 'Job: first'; do sleep 0.1; done"
    scripts = {
        "first": steps(bash("echo first > list.txt")),
        "second": steps(bash(f"echo second > list.txt; {wait}"), DONE, bash("echo both > list.txt")),
    }
    model.author = lambda request: scripts[request.job](request)

    project.run()

    assert project.file("list.txt") == "both" and project.states()["second"] == ("done", 1)
    assert "These files conflict: list.txt" in model.seen("author", "second")[2].text


def test_a_critic_that_never_gives_its_verdict_passes_nothing(project, model):
    project.configure(
        roles={"default": "script", "code-critic": {"agent": "claude", "model": "claude-sonnet-4-5"}}
    )
    project.plan(a="")
    model.judge = lambda request: {"text": '{"passed": true, "findings": []}'}

    assert "asked 3 times" in project.run(code=1)

    assert project.landed() == []
    assert all("sonnet" in request.body["model"] for request in model.requests)


def test_a_saved_steer_is_in_the_next_request_again_after_compaction_and_in_the_critics_prompts(
    project, model
):
    project.plan(a="")
    wait = f"touch {project.stage}/working; until [ -e {project.stage}/go ]; do sleep 0.05; done"
    script = iter([bash(wait), {**WRITE, "usage": {"input_tokens": 95_000}}, {"text": "A summary."}])
    model.author = lambda request: next(script, DONE)
    claude_with(project, "claude", "--autocompact", "100000")
    run = project.start("run", "plan")
    project.marked("working")

    project.write({".tenet/steer/cents.md": "Keep prices in whole cents."})
    run.says("directive `cents`")
    project.mark("go")

    run.finish()
    before, after, *_, compacted = model.requests
    assert "whole cents" not in before.text and "whole cents" in after.text
    assert "A summary." in compacted.text and "whole cents" in compacted.text
    assert all("whole cents" in project.prompts(f"{role}-critic", "a")[0] for role in ("code", "test", "e2e"))
    (receipt,) = project.status()["steers"][0]["receipts"]
    assert (receipt["job"], receipt["via"], receipt["honoured"]) == ("a", "hook", True)


def test_an_everyday_conversation_gets_the_state_and_works_for_a_teammate_without_tenet(project, model):

    project.tenet("init", "--yes")
    project.write({".tenet/STATE.md": "STATE-NOW"})
    model.author = steps(bash("echo hi"))
    argv = [shutil.which("claude"), "-p", "Hello", "--output-format", "stream-json", "--verbose"]

    def talk(**env):
        env = {**os.environ, **model.env, **env}
        done = subprocess.run(
            argv, cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0 and json.loads(done.stdout.splitlines()[-1])["result"] == "Done."
        return done.stdout

    assert "not installed" not in talk() and "STATE-NOW" in model.requests[-1].text
    assert "Tenet, which is not installed here" in talk(PATH="/usr/bin:/bin")
