"""Worktrees, and the kinds of repository that people really have."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.project import Project


def test_sixteen_worktrees_are_made_at_once(project):
    jobs = [f"j{number}" for number in range(16)]
    project.configure(parallel=16)
    project.plan(**dict.fromkeys(jobs, ""))
    project.script("author", f"mark $TENET_JOB $PORT; for job in {' '.join(jobs)}; do await $job; done; work")
    config = (project.root / ".git/config").read_text()

    project.run()

    assert set(project.states().values()) == {("done", 1)}
    assert len({project.marked(job) for job in jobs}) == 16
    assert (project.root / ".git/config").read_text() == config


def test_no_more_authors_than_parallel_and_the_longest_chain_goes_first(project):
    project.configure(parallel=1)
    project.plan(alone="", z1="", z2="z1", z3="z2")
    project.script(
        "author", 'mkdir "$STAGE/busy" && echo $TENET_JOB >> "$STAGE/order" && work; rmdir "$STAGE/busy"'
    )
    project.script("code-critic.z1", "until grep -q alone $STAGE/order; do sleep 0.02; done; pass")

    project.run()  # It would hang if z1 kept its slot while it waited for a verdict.

    assert (project.stage / "order").read_text().split() == ["z1", "alone", "z2", "z3"]


def test_a_dependent_starts_without_waiting_for_the_rest_of_a_wave(project):
    project.plan(slow="", quick="", after="quick")
    project.script("author.slow", "await after; work")
    project.script("author.after", "mark after; work")

    project.run()

    assert project.landed()[0] == "quick"


def test_setup_runs_and_env_is_copied_and_neither_is_committed(project):
    project.write({".env": "API_KEY=planted-in-dotenv-123\n"})
    project.env["SERVICE_TOKEN"] = "planted-in-environment-456"
    project.configure(setup=["mkdir -p deps && echo lib > deps/lib"], test="test -e deps/lib && test -e .env")
    project.plan(a="")
    project.script(
        "author",
        """test -e deps/lib && grep -q planted .env && work; git add -Af; git commit -qm all
        echo "Used $(cat .env) $SERVICE_TOKEN in $PWD and $HOME" > $TENET_OUTBOX""",
    )
    project.script("code-critic", '[ $CALL = 1 ] && reject "$(cat .env) $SERVICE_TOKEN $PWD/a.txt" || pass')
    project.script("final-critic", "git for-each-ref | grep -q tenet-job && reject left || pass")

    project.run()

    assert [name for name in project.files() if not name.startswith(".tenet/")] == ["README.md", "a.txt"]
    history = project.git("log", "-p", "--all")
    assert (
        "planted" not in history and "[redacted API_KEY]" in history and "[redacted SERVICE_TOKEN]" in history
    )
    assert str(project.root.parent.parent) not in history


@pytest.mark.parametrize("style", ["path", "finder"])
def test_an_editable_install_imports_the_worktree(project, tmp_path, style):
    project.commit({"src/thing/__init__.py": "VALUE = 'old'\n"})
    venv.create(tmp_path / "env")
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    if style == "path":
        (site / "thing.pth").write_text(f"{project.root}/src\n")
    else:
        from setuptools.command.editable_wheel import _finder_template

        finder = _finder_template("thing", {"thing": f"{project.root}/src/thing"}, {})
        (site / "__editable___thing_finder.py").write_text(finder)
        (site / "thing.pth").write_text("import __editable___thing_finder as f; f.install()\n")
    show = f"{tmp_path}/env/bin/python -B -c 'import thing; print(thing.VALUE)'"
    assert subprocess.check_output(show, shell=True, text=True) == "old\n"
    project.configure(test=f'{show} >> "$STAGE/seen"')
    project.plan(a={"kind": "refactor"})
    project.script("author", "echo \"VALUE = 'newer'\" > src/thing/__init__.py")

    project.run()

    assert (project.stage / "seen").read_text().split() == ["old", "newer"]


def test_a_red_suite_is_said_before_any_token_is_spent(project):
    project.configure(test="test -e a.txt || { echo already broken; exit 1; }")
    project.plan(a="")

    output = project.run(code=1)

    assert "already red" in output and "\nalready broken" in output
    assert list((project.stage / "calls").iterdir()) == [] and project.git("branch", "--list", "tenet*") == ""
    project.tenet("run", "plan", "--allow-red")
    assert project.landed() == ["a"]


def test_a_project_with_no_tests_yet_is_not_red(project):
    project.configure(test=f"{sys.executable} -m pytest -q")
    project.plan(a="")
    project.run()
    assert project.landed() == ["a"]


def test_files_changed_after_the_verdict_stay_reachable_under_a_ref(project):
    project.plan(a="")
    project.script("author", 'work; mark worktree "$PWD"')
    project.script("code-critic", 'echo late > "$(cat $STAGE/worktree)/late.txt"; pass')

    project.run()

    assert "late.txt" not in project.files()
    kept = project.git("for-each-ref", "--format=%(refname)", "refs/tenet/saved/")
    assert project.git("show", f"{kept}:late.txt") == "late"


def test_spaces_accents_any_default_branch_and_no_identity(tmp_path):
    project = Project(tmp_path, "mon projet é").create(branch="tronc")
    project.git("config", "--remove-section", "user")
    project.env["XDG_STATE_HOME"] = str(tmp_path / "état local")
    project.plan("my plan", **{"café": ""})
    project.script("author", "echo x > 'le menu é.txt' && git add -A && git commit -qm menu")

    project.run("my plan")

    assert project.file("le menu é.txt", "my-plan") == "x"
    assert project.states() == {"café": ("done", 1)}


def test_a_linked_worktree_with_a_submodule(project, tmp_path):
    library = Project(tmp_path, "library").create().commit({"lib.txt": "lib\n"})
    allow = ("-c", "protocol.file.allow=always")
    project.git(*allow, "submodule", "add", "-q", str(library.root), "vendor/lib")
    project.git("commit", "-qm", "Add a submodule")
    project.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "linked"))
    project.root = tmp_path / "linked"
    project.git(*allow, "submodule", "update", "-q", "--init")
    library.root.rename(tmp_path / "out of reach")
    project.configure(test="test -e vendor/lib/lib.txt", max_attempts=1)
    project.plan(reads="", commits="")
    project.script("author.reads", "cat vendor/lib/lib.txt > copy.txt")
    project.script("author.commits", "cd vendor/lib; git commit -q --allow-empty -m local")

    assert "git repository of its own" in project.run(code=1)

    assert project.landed() == ["reads"] and project.file("copy.txt") == "lib"
    assert project.git("rev-parse", "tenet/plan:vendor/lib") == project.git("rev-parse", "side:vendor/lib")


def test_commits_are_signed_or_the_run_says_what_to_do(project, tmp_path):
    key = tmp_path / "key"
    for name, value in {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": str(key)}.items():
        project.git("config", name, value)
    project.plan(a="")
    project.script("author", "work && git add -A && git commit -qm mine")

    assert "commit.gpgsign false" in project.run(code=1)
    assert list((project.stage / "calls").iterdir()) == []

    subprocess.run([needs.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    project.run()
    for commit in project.git("rev-list", "main..tenet/plan").split():
        assert "BEGIN SSH SIGNATURE" in project.git("cat-file", "commit", commit)


def test_the_users_git_hooks_do_not_run_on_tenets_behalf(project):
    for name in ("post-checkout", "reference-transaction"):
        project.write({f".git/hooks/{name}": "#!/bin/sh\nexit 1\n"})
        (project.root / ".git/hooks" / name).chmod(0o755)
    project.plan(a="")
    project.run()
    assert project.landed() == ["a"]


def test_checks_run_with_the_users_own_git_settings(project):
    project.configure(test="! env | grep -E '^GIT_(AUTHOR|COMMITTER|CONFIG_COUNT|DIR)'")
    project.env["GIT_DIR"] = str(project.root / ".git")  # As when a git hook starts Tenet.
    project.plan(a="")
    project.run()
    assert project.landed() == ["a"]


def test_what_cannot_work_says_what_to_do(tmp_path):
    project = Project(tmp_path)
    project.plan(a="")
    assert "git init" in project.run(code=2)
    project.git("init", "-q")
    assert "tenet init" in project.run(code=2)
    project.configure()
    assert "no commits yet" in project.run(code=2)
    project.create()
    project.git("branch", "tenet")
    assert "git branch -m tenet" in project.run(code=2)
    project.git("branch", "-D", "tenet")
    Path(project.stage / "agent").unlink()
    assert "is not installed" in project.run(code=2)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_index_flags_hide_no_edit_in_this_job_or_a_later_one(project, flag):
    project.plan(a="", b="a", c="b")
    project.script("author", f"git update-index {flag} README.md; echo $TENET_JOB >> README.md; work")
    project.script("author.b", "sleep 0.5; work")

    project.run()

    assert project.file("README.md") == "A project.\na\nc"


def test_an_author_that_checks_the_run_branch_out_does_not_hold_up_landings(project):
    project.plan(a="")
    project.script("author", "git checkout -q tenet/plan && work")
    project.run()
    assert project.landed() == ["a"]


def test_a_file_that_git_would_renormalise_is_not_the_authors_work(project):
    project.commit({"windows.txt": b"one\r\n"}).commit({".gitattributes": "*.txt text\n"})
    project.configure(max_attempts=1)
    project.plan(a="")
    project.script("author", "touch windows.txt")
    assert "Nothing has changed" in project.run(code=1)


def test_ignored_files_that_an_author_made_are_named(project):
    project.commit({".gitignore": "build/\n"})
    project.plan(a="")
    project.script("author", "mkdir -p src/build __pycache__; touch src/build/k.txt src/k.txt __pycache__/x")
    project.run()
    assert "do not land: src/build/." in project.tenet("show", "a")


def test_a_link_into_the_authors_worktree_does_not_land(project):
    project.commit({".tenet/config.md": "", "plan/spec.md": ""})
    project.configure(parallel=2)
    project.plan(a="")
    project.script("author", '[ $CALL = 1 ] && ln -s "$PWD/README.md" link || ln -sf README.md link')

    output = project.run()

    assert "links into a temporary worktree" in output and project.file("link") == "README.md"
    assert "without your edits" not in output  # Those to the config and the plan do count.
