import os
import subprocess


def glance(project, *args):
    """The output, and whether the whole command had to load."""
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        ["tenet", "status", *args], cwd=project.root, env=env, capture_output=True, text=True
    )
    return done.stdout, "| click" in done.stderr or " click\n" in done.stderr


def test_status_is_quick_and_never_stale(project):
    project.configure(max_attempts=1)
    project.plan(a="", b="a")
    project.script("author.a", "mark began; await go; work")
    project.script("code-critic.b", "reject No")
    running = project.start("run", "plan")
    project.marked("began")

    page, loaded = glance(project)
    assert "Run plan is running" in page and "\x1b" not in page and not loaded
    project.mark("go")
    running.finish(1)

    page, loaded = glance(project)
    assert "b is blocked" in page and loaded
    assert glance(project) == (page, False)
    assert glance(project, "--json")[0].startswith("{") and glance(project, "other") == ("", True)

    for memo in (project.root / ".git/tenet/status").iterdir():
        memo.write_bytes(memo.read_bytes()[:-9])
    assert glance(project) == (page, True)

    project.tenet("retry", "b")
    assert "blocked" not in glance(project)[0]


def test_a_run_can_be_looked_at_after_its_branch_has_gone(project):
    project.plan(a="")
    project.run()
    project.git("merge", "-q", "tenet/plan")
    project.git("branch", "-d", "tenet/plan")

    assert project.states() == {"a": ("done", 1)}
    assert "Attempt 1 by script" in project.tenet("show", "a")
    project.git("reset", "-q", "--hard", "ORIG_HEAD")
    assert "has no runs" in project.tenet("status", code=2)
