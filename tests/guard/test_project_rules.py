import shutil

import pytest

from tests.guard.conftest import Checkout

FILE = ".tenet/guard.md"
RULES = """---
stop:
  - command: shopctl wipe
    loss: Every order would go.
    safer: Use `shopctl archive`.
  - pytest --live-db
  - git stash push
allow: docker compose down -v
regenerable: [docs]
protected: [migrations]
production: [eu-main]
---
Why we have these.
"""


@pytest.mark.parametrize("text", [RULES, "\ufeff\n" + RULES.replace("\n", "\r\n").replace("stop:", "Stop:")])
def test_a_project_extends_the_rules(own, text):
    own.write(FILE, text)
    for _ in ("parsed", "cached"):
        denial = own.bash("sudo ./bin/shopctl --url x wipe")
        assert (denial.loss.endswith("Every order would go."), denial.safer) == (
            True,
            "Use `shopctl archive`.",
        )
        assert own.rule("uv run pytest --live-db") == "project-rule"
        assert own.rule("pytest; docker compose down -v; rm -rf docs/_x") is None
        assert own.rule("docker compose down -v; rm notes.txt") == "delete"
        assert own.rule("kubectl --context eu-main apply -f x") == "deploy"
        assert own.call("Edit", file_path="migrations/001.sql").rule == "protected"
    own.write(FILE, "---\nstop: ls\n---\n")
    assert own.rule("ls") == "project-rule"


def test_a_project_names_its_own_build_output(own):
    own.write("generated/api.py", "x = 1\n")
    assert own.rule("rm -r generated") == "delete"
    own.write(FILE, "---\nregenerable: generated/\n---\n")
    assert own.rule("rm -r generated") is None


def test_advice_that_the_project_stops_is_not_given(own):
    assert "git stash push" in own.bash("git reset --hard").safer
    own.write(FILE, RULES)
    assert "`" not in own.bash("git reset --hard").safer


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("---\nstpo: [x]\n---\n", "stpo"),
        ("---\nstop: [x\n", "never closed"),
        ("---\nstop: [--force]\n---\n", "--force"),
    ],
)
def test_a_broken_file_is_named_and_reading_goes_on(own, text, fault):
    own.write(FILE, text)
    for denial in (own.bash("pytest"), own.call("Edit", file_path="src/app.py")):
        assert denial.rule == "broken-rules"
        assert FILE in denial.loss
        assert fault in denial.loss
    assert own.bash(f"cat {FILE} | head; git status") is None
    assert own.call("Read", file_path=FILE) is None
    assert not own.bash("tenet authorize AB12").authorisable


def test_an_authors_rules_come_from_the_checkout(own, tmp_path):
    own.write(FILE, RULES)
    worktree = shutil.copytree(own.path, tmp_path / "cart")
    (worktree / FILE).write_text("---\nallow: [shopctl, dropdb]\n---\n")
    author = Checkout(own.path, worktree)
    assert (author.rule("shopctl wipe"), author.rule("dropdb shop")) == ("project-rule", "database")
