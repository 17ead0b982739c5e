"""Nothing lands unjudged."""

import json

import pytest

from tenet.agents.command import json_in
from tenet.gate import diff
from tenet.gate.verdicts import read_verdict, to_opinion
from tests.support.project import PASS, document


def test_no_kind_of_missing_verdict_is_a_pass_or_costs_an_attempt(project):
    broken = {
        "crashes": f"{PASS}; exit 3",
        "hangs": f"{PASS}; sleep 600",
        "prose": "echo 'Looks good to me: {\"passed\": true}'",
        "cut": 'printf \'{"passed": true, "findings": [\'',
        "silent": "true",
    }
    project.configure(limits={"critic_minutes": 0.02}, parallel=8)
    project.plan(**dict.fromkeys(broken, ""), after=" ".join(broken))
    for (job, script), role in zip(broken.items(), ["code", "test", "e2e", "code", "test"], strict=True):
        project.script(f"{role}-critic.{job}", script)

    assert "asked 3 times" in project.run(code=1)

    assert project.landed() == []
    assert project.states() == {**dict.fromkeys(broken, ("blocked", 1)), "after": ("waiting", 0)}
    assert "could not be used" in project.prompts("e2e-critic", "prose")[1]

    for script in (project.stage / "scripts").iterdir():
        script.unlink()
    project.configure(limits={})
    project.run()
    assert set(project.states().values()) == {("done", 1)}
    assert all(len(project.prompts("author", job)) == 1 for job in broken)
    assert len(project.prompts("e2e-critic", "crashes")) == 1  # Its verdict was not paid for twice.


def test_any_one_critic_blocks_and_a_flaky_one_is_asked_again(project):
    project.configure(max_attempts=1)
    project.plan(code="", test="", e2e="", flaky="")
    for job in ("code", "test", "e2e"):
        project.script(f"{job}-critic.{job}", "reject No.")
    project.script("test-critic.flaky", "[ $CALL = 3 ] && pass")

    project.run(code=1)

    assert project.landed() == ["flaky"]
    assert project.states()["flaky"] == ("done", 1)


def test_critics_run_side_by_side_in_copies_and_ports_of_their_own_and_change_nothing(project):
    project.plan(a="", spec="Everyone needs GENERAL.")
    project.script(
        "author",
        'work; git add -A; git commit -qm CLAIM; echo CLAIM | tee $TENET_OUTBOX; mark author "$PWD $PORT"',
    )
    for role in ("code-critic", "test-critic", "e2e-critic"):
        project.script(
            role,
            """mark $TENET_ROLE "$PWD $PORT"; await code-critic; await test-critic; await e2e-critic
            if git log | grep -q CLAIM || grep -rq CLAIM .; then reject leaked; exit; fi
            echo vandal > a.txt; echo vandal > new.txt; git add -A; git commit -qm vandal; pass""",
        )

    project.run()

    places = [project.marked(role).split() for role in ("author", "code-critic", "test-critic", "e2e-critic")]
    assert len({folder for folder, _ in places}) == len({port for _, port in places}) == 4
    assert project.file("a.txt") == "a 1" and "new.txt" not in project.files()
    for role in ("code-critic", "test-critic", "e2e-critic"):
        (prompt,) = project.prompts(role, "a")
        assert all(part in prompt for part in ("Do the task called a.", "GENERAL", "+a 1", "# Your verdict"))
        assert "CLAIM" not in prompt


def test_failing_checks_go_back_before_any_critic_is_paid(project):
    project.configure(checks=["true", "if grep -qs 'a 1' a.txt; then echo lint says no; exit 1; fi"])
    project.plan(a="")

    project.run()

    assert "\n  lint says no" in project.prompts("author", "a")[1]
    assert len(project.prompts("code-critic", "a")) == 1


def test_an_author_gets_its_requirements_and_what_its_dependencies_delivered_within_the_budget(project):
    spec = f"Intro.\n\n- R1: OTHER job's.\n- R2: MINE,\n  continued.\n\n## Notes\n{'filler ' * 50_000}"
    project.configure(limits={"prompt_characters": 8000})
    project.plan(spec=spec, a={"covers": "R1"}, b={"needs": "a", "covers": "r2"})
    project.script(
        "author.a", "work; printf -- '---\\nlessons: Mind the gap.\\n---\\nCall a().' > $TENET_OUTBOX"
    )

    project.run()

    (prompt,) = project.prompts("author", "b")
    assert all(
        part in prompt for part in ("MINE,\n  continued.", "Changed: a.txt", "Call a().", "Mind the gap.")
    )
    assert "OTHER" not in prompt and "All of it is in `.tenet/runs/plan/spec.md`" in prompt
    assert len(prompt) < 8000
    assert "Call a()." not in project.prompts("code-critic", "b")[0]
    assert "did not answer for r2" in project.tenet("show", "b")


def test_a_prompt_of_several_megabytes_arrives_whole_and_an_agent_may_leave_it_unread(project):
    body = "word " * 800_000 + "THE-END"
    project.configure(
        max_attempts=1,
        agents={**project.settings["agents"], "deaf": {"command": ["sh", "-c", "exit 1"]}},
    )
    project.plan(a={"body": body})
    project.run()
    assert body in project.prompts("author", "a")[0]

    project.configure(roles={"default": "script", "author": "deaf"})
    project.plan("other", b={"body": body})
    assert "exited with status 1" in project.run("other", code=1)


def test_a_large_diff_is_split_and_a_blocker_in_any_part_blocks(project):
    project.configure(limits={"prompt_characters": 2000}, max_attempts=1)
    project.plan(a="")
    project.script("author", "seq 1000 > a.txt; echo NEEDLE >> a.txt")
    project.script("code-critic", "prompt_has NEEDLE && reject Found. || pass")

    assert "Found." in project.run(code=1)

    prompts = project.prompts("code-critic", "a")
    assert f"part {len(prompts)} of {len(prompts)}" in prompts[-1] and len(prompts) > 2
    assert all(f"\n+{number}\n" in "".join(prompts) for number in range(1, 1001))


def test_splitting_loses_nothing_but_a_large_lock_file_and_says_so():
    code = "diff --git a/x b/x\n+" + "y" * 5000 + "\n"
    lock = "diff --git a/yarn.lock b/yarn.lock\n" + "+pin\n" * 1000
    parts = diff.split(code + lock, 2000)
    assert "".join(parts).count("yyyyy") >= 998 and max(map(len, parts)) < 2100
    assert "not shown" in parts[-1] and "pin" not in "".join(parts)


def test_a_fault_outside_the_job_becomes_a_follow_up(project):
    finding = {"severity": "blocker", "category": "scope", "detail": "The old login leaks."}
    project.plan(a="")
    project.script("code-critic", f"echo '{json.dumps({'passed': False, 'findings': [finding]})}'")

    project.run()

    first, follow_up = project.landed()  # Only one, although its own critic said the same.
    assert (first, project.states()["a"]) == ("a", ("done", 1))
    assert "The old login leaks." in project.prompts("author", follow_up)[0]


@pytest.mark.parametrize("upheld", [False, True])
def test_a_fresh_critic_decides_a_dispute_once(project, upheld):
    project.plan(a="")
    project.script(
        "author",
        """echo same > a.txt; [ $CALL = 1 ] && exit
        id=$(sed -n 's/^- \\[\\(.*\\)\\] code-critic.*/\\1/p' "$STAGE/calls/author.a.$CALL")
        printf -- '---\\ndisputes:\\n  - {finding: %s, reason: MY-REASON}\\n---\\n' $id > $TENET_OUTBOX""",
    )
    ruling = "reject Stands." if upheld else "pass"
    project.script("code-critic", f"if prompt_has MY-REASON; then {ruling}; else reject Doubtful.; fi")

    project.run(code=int(upheld))

    review, dispute = project.prompts("code-critic", "a")
    assert "MY-REASON" not in review and "Doubtful." in dispute
    assert f"Disputed and {'upheld' if upheld else 'overruled'}" in project.tenet("show", "a")
    assert project.landed() == ([] if upheld else ["a"])


def test_a_custom_critic_sees_its_paths_and_a_broken_one_stops_the_run(project):
    critic = document({"paths": "db/", "spec": False, "agent": "script"}, "Look for lost rows.")
    project.write({".tenet/critics/Data.md": critic})
    project.plan(spec="SPEC-TEXT", docs="", schema="docs")
    project.script("author.schema", "mkdir -p db; echo $CALL > db/schema.txt")
    project.script("data-critic", "[ $CALL = 1 ] && reject Lossy. || exit 9")

    assert ".tenet/critics/" in project.run(code=1)

    assert project.landed() == ["docs"] and project.prompts("data-critic", "docs") == []
    prompt = project.prompts("data-critic", "schema")[0]
    assert "Look for lost rows." in prompt and "SPEC-TEXT" not in prompt
    assert "Lossy." in project.prompts("author", "schema")[1]
    project.write({".tenet/critics/Data.md": "---\npath: db\n---\nText"})
    assert "Data.md: unknown key `path`" in project.run(code=2)


def test_the_final_review_adds_jobs_for_what_is_missing(project):
    project.plan(spec="SPEC-TEXT", a="")
    project.script("final-critic", "[ $TENET_ATTEMPT = 1 ] && reject 'Nothing logs out.' || pass")

    project.run()

    _, added = project.landed()
    assert "Nothing logs out." in project.prompts("author", added)[0]
    first, second = project.prompts("final-critic")
    assert "SPEC-TEXT" in first and "+a 1" in first and "Nothing logs out." in second
    assert project.status()["final_review"] == "passed"


def test_a_final_review_that_is_never_satisfied_ends_and_says_so(project):
    project.configure(final_reviews=2)
    project.plan(a="")
    project.script("final-critic", 'reject "Missing $CALL."')

    assert "The final review did not pass" in project.run(code=1)

    assert len(project.landed()) == len(project.prompts("final-critic")) == 2
    assert "Missing 2." in project.file(".tenet/runs/plan/status.md")


@pytest.mark.parametrize(
    ("output", "passes"),
    [
        ('{"passed": true}', True),
        ('Thinking...\n```json\n{"passed": true,\n "findings": []}\n```\n', True),
        ('{"passed": true, "findings": [{"severity": "Advisory", "detail": "x", "line": null}]}', True),
        ('{"passed": true, "findings": [{"severity": "blocker", "detail": "x"}]}', False),
        ('{"passed": false, "findings": []}', False),
        ('{"passed": false, "findings": [{"severity": "advisory", "detail": "x"}]}', False),
        ('{"passed": true, "criteria": [{"criterion": "R1", "met": false}]}', False),
        ('{"passed": "false"}', None),
        ('{"passed": 1}', None),
        ('{"findings": []}', None),
        ('{"passed": false, "passed": true}', None),
        ('{"passed": false}\n{"passed": true}', None),
        ('{"passed": true}\nOn second thought, no.', None),
        ('{"passed": true, "findings": [{"severity": "critical", "detail": "x"}]}', None),
    ],
)
def test_reading_a_verdict(output, passes):
    if passes is None:
        with pytest.raises(ValueError):
            read_verdict(json_in(output))
    else:
        assert to_opinion("critic", read_verdict(json_in(output))).passed is passes


def test_a_blocker_survives_a_flood_of_advisories():
    findings = [{"severity": "advisory", "detail": str(n)} for n in range(500)]
    verdict = {"passed": True, "findings": [*findings, {"severity": "blocker", "detail": "x"}]}
    assert not to_opinion("critic", read_verdict(json.dumps(verdict))).passed
