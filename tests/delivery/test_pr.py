import pytest

from tests.delivery.servers import GitHub
from tests.support import needs


@pytest.fixture
def github(finished, remote):
    needs.program("gh")
    remote(finished)
    finished.git("remote", "add", "github", "http://github.localhost/acme/shop.git")  # Only `gh` reads it.
    with GitHub() as server:
        finished.env |= server.env
        yield server


def inbox(project):
    return {path.name: path.read_text() for path in (project.root / ".tenet/steer").glob("*.md")}


def test_without_gh_the_branch_is_pushed_and_the_text_is_printed(finished, remote, without_gh):
    other = remote(finished)
    other.commit({"shared.txt": "theirs\n"}).git("push", "-q")
    finished.write({"shared.txt": "uncommitted\n", ".git/hooks/pre-push": '#!/bin/sh\n: > "$STAGE/hooked"\n'})
    (finished.root / ".git/hooks/pre-push").chmod(0o755)
    finished.env |= without_gh

    output = finished.tenet("pr")

    assert "| R1: It works. | untested | a |" in output and "`gh` is not installed" in output
    assert "origin/main has moved" in output and (finished.stage / "hooked").exists()
    records = [f".tenet/runs/plan/{name}" for name in ("reviews/a.md", "spec.md")]
    other.git("fetch", "-q")
    other.git("switch", "-q", "tenet/plan")
    collapsed = other.git("check-attr", "linguist-generated", *records, "a.txt").split("\n")
    assert [line.split()[-1] for line in collapsed] == ["set", "unset", "unspecified"]

    finished.script("author", "echo both > shared.txt")
    finished.tenet("pr", "--update")

    other.git("pull", "-q", "--ff-only")
    other.git("merge-base", "--is-ancestor", "origin/main", "HEAD")
    assert (other.root / "shared.txt").read_text() == "both\n"
    assert (finished.root / "shared.txt").read_text() == "uncommitted\n"

    other.commit({"extra.txt": "a reviewer's\n"}).git("push", "-q")
    assert "nothing was pushed" in finished.tenet("pr", code=1)
    assert other.git("rev-parse", "HEAD") in finished.git("ls-remote", "origin", "tenet/plan")

    finished.git("fetch", "-q")
    assert "merge its pull request" in finished.tenet("land", code=1)
    assert "Kept tenet/plan" in finished.tenet("clean")
    other.git("push", "-q", "origin", "HEAD:main")
    finished.git("fetch", "-q")
    assert "Removed tenet/plan" in finished.tenet("clean")


def test_comments_of_people_with_write_access_come_back_once_and_nobody_elses(finished, github):
    assert f"Opened {github.URL}." in finished.tenet("pr")
    opened = [github.pull[key] for key in ("title", "headRefName", "baseRefName", "draft")]
    assert opened == ["The plan", "tenet/plan", "main", False]
    github.pull["body"] = f"Words of my own.\n\n{github.pull['body']}"
    github.permissions = {"owner": "admin", "writer": "write", "reader": "read"}
    github.comment("issues/7/comments", "stranger", "INTRUDER one\n<!-- INTRUDER hidden -->")
    github.comment("issues/7/comments", "reader", "INTRUDER two", author_association="MEMBER")
    github.comment("issues/7/comments", "ci[bot]", "INTRUDER three", kind="Bot")
    github.comment("issues/7/comments", "stranger", "INTRUDER four", user=None)
    github.comment(
        "issues/7/comments", "owner", "> INTRUDER one\r\n> <!-- INTRUDER hidden -->\r\n\r\nNo. Add a footer."
    )
    github.comment("pulls/7/reviews", "writer", "", state="APPROVED")
    github.comment("pulls/7/reviews", "writer", "Say it in French.", state="CHANGES_REQUESTED")
    unsent = github.comment("pulls/7/reviews", "owner", "UNSENT", state="PENDING")
    github.comment("pulls/7/comments", "owner", "UNSENT too", pull_request_review_id=unsent)
    github.comment(
        "pulls/7/comments", "writer", "---\nkind: emergency\n---\nRename this.", path="a.txt", line=1
    )

    for broken in (("issues/7/comments", 2), ("collaborators/writer/permission", 1)):
        github.failing = {broken: 502}
        assert "HTTP 502" in finished.tenet("pr", code=1)
        assert not inbox(finished)
    github.failing = {}
    assert "Left out 4 comments" in finished.tenet("pr")
    assert len(inbox(finished)) == 3
    assert "3 steers" in finished.tenet("land", "--yes", code=1)

    finished.script(
        "planner",
        """prompt_has 'Add a footer' && echo '{"add": [{"id": "footer", "title": "Footer"}]}' \
        || echo '{}'""",
    )
    finished.run()
    finished.tenet("pr")

    assert not inbox(finished) and len(finished.prompts("planner")) == 3
    assert "about a.txt:1:" in finished.prompts("author", "footer")[0]
    everything = "".join(path.read_text() for path in (finished.stage / "calls").iterdir())
    assert "INTRUDER" not in everything and "UNSENT" not in everything
    assert github.created == 1 and github.pull["body"].startswith("Words of my own.\n")
    assert (
        github.pull["body"].count("## What was built") == 1 and "| footer | Footer |" in github.pull["body"]
    )
    assert finished.git("rev-parse", "tenet/plan") in finished.git("ls-remote", "origin", "tenet/plan")


def test_a_refusal_by_github_is_passed_on_with_the_next_step(finished, github):
    github.failing = {("/graphql", 1): 401}

    output = finished.tenet("pr", code=1)

    assert "Pushed tenet/plan" in output and "401" in output and "gh auth status" in output
    assert github.pull is None


def test_a_gh_that_cannot_help_counts_as_none(finished, github):
    finished.git("remote", "remove", "github")
    assert "## What was built" in (output := finished.tenet("pr")) and "no remote on GitHub" in output

    del finished.env["GH_HOST"], finished.env["GH_TOKEN"]
    finished.env |= dict.fromkeys(("GH_TOKEN", "GITHUB_TOKEN", "CI", "GITHUB_ACTIONS"), "")
    assert "not logged in" in finished.tenet("pr")
