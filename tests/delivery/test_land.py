import re

import pexpect

from tenet.delivery import risks
from tenet.delivery.base import contains
from tenet.git.repo import Repo


def tree(project, revision):
    return project.git("rev-parse", f"{revision}^{{tree}}")


def test_landing_keeps_a_dirty_checkout_and_pushes_nothing(finished, remote):
    remote(finished)
    before = finished.git("rev-parse", "main")
    finished.git("config", "merge.autoStash", "true")
    finished.write({"notes.txt": "staged\n", "shared.txt": "mine\n"})
    finished.git("add", "notes.txt")
    finished.write({"notes.txt": "edited\n"})

    assert "shared.txt" in finished.tenet("land", "--yes", code=1)
    assert (finished.root / "shared.txt").read_text() == "mine\n"

    finished.git("checkout", "shared.txt")
    finished.write({"a.txt": "ignored and precious\n", ".git/info/exclude": "a.txt\n"})
    assert "a.txt" in finished.tenet("land", "--yes", code=1)
    assert (finished.root / "a.txt").read_text() == "ignored and precious\n"
    assert finished.git("rev-parse", "main") == before

    (finished.root / "a.txt").unlink()
    finished.git("bisect", "start")
    assert "A bisect is in progress" in finished.tenet("land", code=1)
    finished.git("bisect", "reset")
    finished.tenet("land")

    assert finished.git("rev-parse", "main^") == finished.git("rev-parse", "tenet/plan")
    assert (finished.root / "shared.txt").read_text() == "run\n"
    assert (finished.root / "notes.txt").read_text() == "edited\n"
    assert finished.git("show", ":notes.txt") == "staged"
    assert finished.git("ls-remote", "--heads", "origin").split() == [before, "refs/heads/main"]


def test_a_moved_base_is_merged_in_and_tested_while_the_user_is_on_another_branch(finished):
    finished.commit({"rule.txt": "good\n", ".tenet/knowledge/fact.md": "A fact.\n"})
    moved = finished.git("rev-parse", "main")
    finished.git("switch", "-qc", "elsewhere")
    finished.configure(checks=['test -e a.txt && test -e rule.txt && touch "$STAGE/together" || true'])

    finished.tenet("land", "--yes")

    assert (finished.stage / "together").exists() and not finished.prompts("author", "merge-1")
    assert finished.git("rev-parse", "main^2", "HEAD").split() == [moved, moved]
    assert tree(finished, "main") == tree(finished, "tenet/plan")
    assert {"a.txt", "rule.txt", ".tenet/knowledge/fact.md"} <= set(finished.files())


def test_a_conflict_goes_to_an_author_and_nothing_reaches_the_base_until_the_gate_passes(finished):
    finished.configure(max_attempts=1)
    finished.commit({"shared.txt": "user\n", "theirs.txt": "only the user's\n"})
    moved = finished.git("rev-parse", "main")
    finished.script("author", "true")

    output = finished.tenet("land", "--yes", code=1)
    assert "conflict marker is left" in output and "merge-1 did not land" in output
    assert finished.git("rev-parse", "main") == moved

    finished.script("author", "grep -q '<<<<<<<' shared.txt && printf 'user\\nrun\\n' > shared.txt")
    finished.tenet("retry", "merge-1")
    finished.tenet("land", "--yes")

    assert (finished.root / "shared.txt").read_text() == "user\nrun\n"
    assert finished.git("log", "--merges", "--format=%P %(trailers:key=Tenet-Job,valueonly)").split()[1:] == [
        moved,
        "merge-1",
    ]
    assert "<<<<<<<" not in finished.git("log", "-p", "-m", "--", "shared.txt")
    [judged] = finished.prompts("code-critic", "merge-1")
    assert " user\n+run" in judged and "-old\n+run" in judged and "theirs.txt" not in judged


def test_a_clean_merge_that_is_red_goes_to_an_author(finished):
    finished.commit({"rule.txt": "bad\n"})
    finished.script("author", "prompt_has 'grep -qs bad rule.txt. exited' && echo mended > rule.txt")

    finished.tenet("land", "--yes")

    assert (finished.root / "rule.txt").read_text() == "mended\n"
    assert finished.git("show", "main^^1:rule.txt", check=False) == ""
    assert len(finished.prompts("code-critic", "merge-1")) == 1


def test_a_commit_that_tenet_did_not_judge_is_neither_landed_nor_pushed(finished, remote):
    remote(finished)
    finished.git("switch", "-q", "tenet/plan")
    finished.commit({"sneaked.txt": "x\n"}).git("switch", "-q", "main")

    for command in ("land", "pr"):
        assert "Something other than Tenet moved" in finished.tenet(command, "--yes", code=1)


def test_a_commit_that_the_user_has_since_amended_comes_back_only_with_their_word(finished, remote):
    finished.git("commit", "-q", "--amend", "-m", "The same change")
    assert not risks.of_delivery(Repo(finished.root), "main", finished.git("rev-parse", "tenet/plan"))
    finished.git("rm", "-q", "notes.txt")
    finished.git("commit", "-q", "--amend", "-m", "Without the private notes")
    remote(finished)

    for command in ("land", "pr"):
        assert re.search(r"brings back +commit \w+, Change\n", finished.tenet(command, "--yes", code=1))

    assert "tenet/plan" not in finished.git("ls-remote", "origin")


def test_deletions_and_ci_changes_need_the_typed_word_and_an_unfinished_run_needs_partial(
    project, remote, without_gh
):
    project.commit({"old.txt": "old\n", "moved.txt": "the same text\n"})
    remote(project)
    project.configure(max_attempts=1)
    project.plan(a={"kind": "chore"}, stuck="")
    project.write({"plan/harness.md": "---\nchecks: [test -e README.md]\n---\n"})
    project.script("author.stuck", "true")
    project.script(
        "author.a",
        "rm old.txt; mv moved.txt here.txt; mkdir -p .github/workflows; echo x > .github/workflows/ci.yml",
    )
    project.run(code=1)
    project.env |= without_gh

    assert "--partial" in project.tenet("land", "--yes", code=1)
    refusal = project.tenet("land", "--yes", "--partial", code=1)
    assert re.findall(r"(?m)^  (deletes|changes CI) +(.*)", refusal) == [
        ("changes CI", ".github/workflows/ci.yml"),
        ("deletes", "old.txt"),
    ]
    word = re.search(r"--confirm (\S+)`", refusal)[1]
    project.tenet("pr", "--yes", "--confirm", "yes", code=1)
    assert "tenet/plan" not in project.git("ls-remote", "origin") and (project.root / "old.txt").exists()

    assert "- It deletes: old.txt" in project.tenet("pr", "--confirm", word)
    terminal = pexpect.spawn("tenet land --yes --partial", cwd=project.root, encoding="utf-8", timeout=60)
    terminal.expect_exact(f"Type {word}")
    terminal.sendline(word)
    terminal.expect("Landed")
    terminal.expect_exact('checks: ["test -e README.md"]')
    terminal.close()

    assert not (project.root / "old.txt").exists()
    assert "Kept tenet/plan. It is not finished" in project.tenet("clean")


def test_clean_recognises_a_squash_merge_and_the_report_outlives_the_branch(finished):
    finished.commit({"notes.txt": "moved\n"})
    assert "Kept tenet/plan" in finished.tenet("clean")
    finished.git("merge", "--squash", "tenet/plan")
    finished.git("commit", "--no-edit")
    finished.commit({"shared.txt": "changed again since\n"})

    assert "Would remove tenet/plan" in finished.tenet("clean", "--dry-run")
    assert "Removed tenet/plan" in finished.tenet("clean")

    assert finished.git("branch", "--format=%(refname:short)") == "main"
    page = (finished.root / finished.tenet("report").strip()).read_text()
    assert 'id="job-a"' in page and "<dd>2 files" in page and "Merged into main." in page


def test_a_plain_merge_counts_as_merged_and_part_of_a_squash_does_not(finished):
    repo, tip = Repo(finished.root), finished.git("rev-parse", "tenet/plan")
    finished.commit({"notes.txt": "moved\n"}).git("branch", "plain")
    finished.git("merge", "--squash", "tenet/plan")
    finished.git("rm", "-qf", "a.txt")
    finished.git("commit", "-qm", "Most of it")
    assert not contains(repo, repo.head(), "plan", tip)

    finished.git("switch", "-q", "plain")
    finished.git("merge", "--no-edit", "tenet/plan")
    assert contains(repo, repo.head(), "plan", tip)


def test_clean_saves_what_is_in_a_cancelled_jobs_worktree(project):
    project.configure(max_attempts=1)
    project.plan(a="")
    project.script("author", 'work; mark where "$PWD"')
    project.script("code-critic", "reject No")
    project.run(code=1)
    project.tenet("cancel", "a")
    (project.root / project.marked("where") / "by-hand.txt").write_text("mine\n")

    output = project.tenet("clean")

    assert len(project.git("worktree", "list").split("\n")) == 1
    saved = project.git("for-each-ref", "--format=%(refname)", "refs/tenet/saved")
    assert f"Kept {saved}" in output and project.git("show", f"{saved}:by-hand.txt") == "mine"
    assert project.git("show", "tenet-job/plan/a:a.txt") == "a 1"
