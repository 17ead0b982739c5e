"""Records as people really type and save them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenet.errors import TenetError
from tenet.records.config import Choice, parse_config
from tenet.records.document import parse, render
from tenet.records.job import Job
from tenet.records.redact import Redactor
from tenet.records.spec import Harness, Spec
from tenet.text import plain

CLEAN = "---\ntitle: Cart\nneeds: [base, '010', 'no']\nkind: chore\ncovers: [R2]\n---\nOne.\n\nTwo.\n"


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("---\n", "--- \n\n") + "\n\n",
        CLEAN.replace("kind: chore", "Kind: Chore").replace("[R2]", "R2"),
        CLEAN.replace("[base, '010', 'no']", "base, 010, no"),
        CLEAN.replace("[base, '010', 'no']", "\n- base\n- 010\n- no\n-"),
        CLEAN.replace("title:", "format: 1\nsquad:\ntitle:"),
    ],
)
def test_a_job_as_typed_means_the_same(typed):
    expected = Job(
        title="Cart", needs=("base", "010", "no"), kind="chore", covers=("R2",), body="One.\n\nTwo."
    )
    assert parse(Job, typed.encode(), "job.md") == expected


@pytest.mark.parametrize(
    ("typed", "problem", "hint"),
    [
        (b"---\nformat: 2\nnovel: x\n---\n", "job.md has format 2", "Upgrade"),
        (b"---\nneds: [a]\n---\n", "job.md: unknown key `neds`", "`needs`"),
        (b"---\nkind: feture\n---\n", "`kind` cannot be `feture`", "`feature`"),
        (b"---\nneeds: a\nNeeds: b\n---\n", "set twice", "Keep one"),
        (b"---\nneeds: a\nneeds: b\n---\n", "set twice", "Keep one"),
        (b"\n---\nkind: fix\ntitle: Cart: add\n---\n", "job.md:4: not valid YAML", "quotes"),
        (b"---\ntitle: x\nBody", "never closed", "---"),
        (b"---\nneeds:a\n---\n", "not a list of settings", "space after the colon"),
        (b"---\ntitle: [a]\n---\n", "`title` must be one piece of text", "quotes"),
        (b"---\nneeds: " + b"[" * 100 + b"]" * 100 + b"\n---\n", "nested more than", "Flatten"),
        (CLEAN.encode("utf-16"), "not UTF-8", "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_names_the_file_the_cause_and_the_next_step(typed, problem, hint):
    with pytest.raises(TenetError) as caught:
        parse(Job, typed, "job.md")
    assert problem in str(caught.value) and hint in caught.value.hint


@settings(derandomize=True, database=None, deadline=None)
@given(st.text().map(plain) | st.sampled_from(["null", "~", "no", "010", "a\n---\nb", " x\n", "*a", "1e3"]))
def test_any_text_survives_being_written_and_read(text):
    job = Job(title=text, needs=(text,), body="Body.\n---\nMore.")
    assert parse(Job, render(job), "job.md") == job


def config(text):
    return parse_config(f"---\n{text}\n---\n".encode())


def test_config_as_typed():
    found = config(
        "Max-Attempts: '5'\ntest: true\nsetup: npm ci\nagents: {mine: {command: bin/agent --say 'a b'}}\n"
        "roles: {Default: {model: big}, Code Critic: mine, author: {fallback: mine}}"
    )
    assert (found.max_attempts, found.test, found.setup) == (5, "true", ("npm ci",))
    assert found.agent("mine").command == ("bin/agent", "--say", "a b")
    assert (found.role("author").model, found.role("author").fallback) == ("big", (Choice(agent="mine"),))
    assert (found.role("code-critic").agent, found.role("code-critic").model) == ("mine", "")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("parallel: 0", "`parallel`"),
        ("parallel: many", "`parallel`"),
        ("roles: {autor: claude}", "no role `autor`"),
        ("roles: {author: clod}", "no agent `clod`"),
        ("budget: {job: {dolars: 1}}", "unknown key `budget.job.dolars`"),
        ("agents: {mine: {kind: command}}", "has no command"),
        ("copy: ../secrets", "not inside the project"),
    ],
)
def test_bad_config_is_refused(text, problem):
    with pytest.raises(TenetError, match=problem):
        config(text)


def test_a_harness_adds_to_the_projects_checks_and_takes_none_away():
    merged = Harness(test="true", checks=("lint",)).over(config("test: pytest\nchecks: [lint, types]"))
    assert (merged.test, merged.checks) == ("pytest", ("lint", "types", "true"))


@pytest.mark.parametrize(
    "requirements",
    [
        "- R1: ONE\n- R2: TWO\n  - MORE\n- R20: OTHER",
        "1. **R1** ONE\n2. **R2** TWO\n   MORE\n3. **R20** OTHER",
        "## R1 ONE\n## R2: TWO\n### Detail\n\nMORE\n## R20 OTHER",
        "R1. ONE\n\nR2. TWO\nMORE\n\nR20. OTHER",
        "| R1 | ONE |\n| R2 | TWO MORE |\n| R20 | OTHER |",
    ],
)
def test_the_parts_of_a_spec_that_a_job_covers(requirements):
    spec = Spec(body=f"# Shop\nINTRO\n\n{requirements}\n\n## Not in scope\nOUTRO")
    general, covered = spec.parts(["r2"])
    assert spec.requirements() == ["R1", "R2", "R20"]
    assert [word for word in ("ONE", "TWO", "MORE", "OTHER", "OUTRO") if word in covered] == ["TWO", "MORE"]
    assert [word for word in ("INTRO", "ONE", "OTHER", "OUTRO") if word in general] == ["INTRO", "OUTRO"]


def test_redaction_takes_secrets_and_leaves_ordinary_words(tmp_path):
    (tmp_path / ".env").write_text(
        "MODE=development\nexport DB='postgres://app:hunter2hunter2@db/x'\nPORT=8080\n"
    )
    redactor = Redactor(
        {"MY_TOKEN": "abc123def456", "LANG": "en_GB.UTF-8"}, [tmp_path / ".env"], {"/home/me": "~"}
    )
    text = "development 8080 en_GB.UTF-8 abc123def456 hunter2hunter2 /home/me/x /home/media"
    assert (
        redactor.text(text)
        == "development 8080 en_GB.UTF-8 [redacted MY_TOKEN] [redacted DB] ~/x /home/media"
    )
