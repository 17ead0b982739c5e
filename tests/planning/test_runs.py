"""What planning asks of a run: slices, project notes, and a start from nothing."""

import re
from pathlib import Path

from tests.support.project import document


def test_a_run_waits_at_each_checkpoint_until_the_user_decides(project):
    project.configure(setup=["touch set-up"])
    project.plan(one={"slice": 1}, two={"slice": 2}, three={"slice": 3}, after="three")
    project.script("planner", """echo '{"add": [{"id": "bigger", "title": "Make it bigger"}]}'""")

    assert "Slice 1 is built" in project.run(code=1)
    project.run(code=1)
    copy = Path(re.search(r"cd (.*)", project.tenet("checkpoint"))[1])
    assert (copy / "one.txt").exists() and (copy / "set-up").exists()
    assert (project.landed(), project.status()["checkpoint"]) == (["one"], 1)

    (copy / "one.txt").write_text("My own try.")
    assert "Slice 1 is built" in project.tenet("checkpoint", "--redirect", "Too small.", code=1)
    assert "Too small." in project.prompts("planner")[0]
    assert project.landed() == ["one", "bigger"] and (copy / "one.txt").read_text() == "My own try."

    untouched = Path(re.search(r"cd (.*)", project.tenet("checkpoint"))[1])
    assert "Slice 2 is built" in project.tenet("checkpoint", "--approve", code=1)
    assert not untouched.exists()
    project.tenet("checkpoint", "--end")
    project.run()
    assert project.landed() == ["one", "bigger", "two"]
    assert {project.states()[job][0] for job in ("three", "after")} == {"cancelled"}
    assert not project.prompts("final-critic")
    assert "not at a checkpoint" in project.tenet("checkpoint", "--approve", code=2)


def test_notes_are_added_by_the_first_run_and_updated_where_a_job_saw_drift(project):
    project.plan(a="")
    project.write({"plan/project/testing.md": "Tests use nose.", "plan/project/design.md": "Plain."})
    project.script(
        "author", """work; printf -- '---\\ndrift: It is pytest now.\\n---\\n' > "$TENET_OUTBOX" """
    )
    project.script(
        "planner",
        """[ $CALL = 1 ] && name=../config.md || name=testing.md
        echo '{"notes": [{"name": "'$name'", "text": "Tests use pytest."}]}'""",
    )

    project.run()
    project.run()

    assert "Tests use nose." in project.prompts("author", "a")[0]
    first, second = project.prompts("planner")
    assert "It is pytest now." in first and "`../config.md` is empty, or is not one of" in second
    assert project.file(".tenet/project/testing.md") == "Tests use pytest."
    assert project.git("log", "--format=%s", "tenet/plan", "--", ".tenet/project").splitlines() == [
        "Update the notes on the project",
        "Add notes on the project",
    ]
    assert not (project.root / ".tenet/project").exists()


def test_only_the_commands_that_a_first_job_will_create_may_be_red_at_the_start(project):
    project.plan(start={"kind": "chore"})
    project.write({"plan/harness.md": document({"test": "test -e start.txt"})})
    project.run()

    project.commit({"code.py": ""})
    project.plan("next", start={"kind": "chore"})
    project.write({"next/harness.md": document({"test": "test -e start.txt"})})
    assert "already red" in project.run("next", code=1)
    project.write({"next/harness.md": document({"test": "test -e start.txt", "bootstrap": "start"})})
    project.configure(checks=["false"])
    assert "already red" in project.run("next", code=1)
    project.configure(checks=["true"])
    project.run("next")
