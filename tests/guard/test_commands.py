import importlib
import re

import pytest

from tenet.guard import full, judge, patterns, programs, rules
from tests.guard.cases import DESTRUCTIVE, HARMLESS


def suggested(text):
    return re.findall(r"`([^`]+)`", text)


def test_destructive_commands_are_stopped_with_advice_that_passes(repo):
    denials = {command: repo.bash(command) for command in DESTRUCTIVE}
    assert [command for command, denial in denials.items() if denial is None] == []
    assert not any(denial.safer.startswith("Leave it as it is") for denial in denials.values())
    advice = {command for denial in denials.values() for command in suggested(denial.safer)}
    advice |= {command for rule in rules.shipped()["stop"] for command in suggested(rule["safer"])}
    assert len(advice) > 20
    assert [command for command in advice if repo.bash(command)] == []


def test_harmless_commands_pass(repo):
    assert [command for command in HARMLESS if repo.bash(command)] == []


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("rm -rf src", "src/app.py"),
        ("git reset --hard", "src/app.py"),
        ("git clean -fd", "notes.txt"),
        ("git branch -D feature/login", "1 commit that only the branch feature/login"),
        ("git stash drop", "stash@{0}: WIP on main"),
        ("git push origin +HEAD:release", "release at origin"),
        ("sqlite3 data/app.db 'drop table users'", "drop table users would lose data in data/app.db"),
        ('rm -rf "$OUT"', "$OUT"),
    ],
)
def test_a_denial_names_what_would_be_lost(repo, command, named):
    assert named in repo.bash(command).loss


def test_a_denial_names_every_kind_of_loss(repo):
    loss = repo.bash("rm README.md notes.txt .env package.json src/*.py; git push -f origin main").loss
    assert all(named in loss for named in ("README.md", "notes.txt", "forced push", "2 more"))


def test_a_denial_repeats_no_password_and_no_terminal_escape(repo):
    loss = repo.bash("curl -X DELETE https://me:hunter2@api.example.com/\x1b[2Jx").loss
    assert "api.example.com" in loss
    assert "hunter2" not in loss
    assert "\x1b" not in loss


def test_a_folder_named_like_build_output_is_kept_if_it_holds_source(own):
    from benchmarks.guard.fixture import git

    own.write("build/release.sh", "echo\n")
    git(own.path, "add", "-f", "build/release.sh")
    assert own.rule("rm -rf build") == "delete"
    assert own.rule("rm -rf build/lib") is None


def test_a_link_is_judged_by_where_it_leads(own):
    (own.path / "dist" / "source").symlink_to(own.path / "src")
    assert own.rule("rm dist/source") is None
    assert own.rule("rm dist/source/app.py") == "delete"


def test_scripts_and_tasks_are_followed(own):
    own.write(
        "dev.sh", '#!/bin/sh\ncase "$1" in\n test) pytest;;\n wipe) rm -rf data;;\nesac\nrm -f "$LOG"\n'
    )
    own.write("tool.py", "import shutil\ndef unused():\n    shutil.rmtree('src')\nprint(1)\n")
    own.write("wipe.py", "import shutil\ndef main():\n    shutil.rmtree('src')\nmain()\n")
    own.write("Makefile", "D = data\nclean:\n\t@rm -rf dist\nnuke: clean\n\t$(RM) -r $(D)\nall: nuke\n")
    own.write("package.json", '{"scripts": {"test": "jest", "pretest": "./dev.sh wipe", "a": "npm run a"}}')
    for command in ["./dev.sh test", "python tool.py", "make clean", "make", "npm run a"]:
        assert own.rule(command) is None, command
    for command in ["./dev.sh wipe", "sh dev.sh wipe", "python wipe.py", "make all", "npm test", "yarn test"]:
        assert own.rule(command) == "delete", command


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 100_001,
        "echo " + "$(echo " * 40 + ")" * 40,
        "( " * 2000 + "ls" + " )" * 2000,
        "echo " + "{a,b}" * 40,
        "a=xx; " + 'a="$a$a"; ' * 40,
        "for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do :; done; done; done",
        "cat <<E\nx\nE\n" * 101,
        ">" * 90_000,
        "rm " + "a " * 6000,
    ],
    ids=["long", "deep", "brackets", "braces", "doubling", "loops", "documents", "operators", "words"],
)
def test_past_a_limit_the_call_is_refused(repo, command):
    assert repo.rule(command) == "too-complex"


def test_a_fault_in_the_guard_denies(repo, monkeypatch):
    monkeypatch.setattr(full, "_dispatch", lambda *_: 1 / 0)
    assert judge("Bash", {"command": "make"}, str(repo.path), str(repo.path)).rule == "guard-error"


def test_every_listed_program_has_a_model_and_every_rule_a_valid_pattern():
    for module, names in programs.MODULES.items():
        models = importlib.import_module(f"tenet.guard.programs.{module}").MODELS
        assert set(models) - {""} == set(names.split())
    assert not any(patterns.fault(one) for rule in rules.shipped()["stop"] for one in rule["commands"])
