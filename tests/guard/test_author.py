import os
import subprocess

import pytest

FREE = [
    "rm -rf src docs/guide.md",
    "echo > README.md",
    "git reset --hard HEAD~1 && git clean -fdx && git checkout -- . && git checkout src/app.py",
    "git checkout main -- README.md; git checkout --detach main; git rebase main; git merge wip/parser",
    "git add -A && git commit -m wip; git branch -a; git stash list; git config user.name",
    "git diff --name-only | xargs rm",
    "npm test > /tmp/test.log; cp {project}/README.md .",
    'cd "$(mktemp -d)" && git init && git checkout -b trial',
    "sleep 9 & kill $!",
    "kill %1",
    "tenet status",
]
STOPPED = {
    "outside-worktree": [
        "echo x > {project}/new.txt",
        "cp README.md ~/",
        "rm -rf {project}/dist",
        "cd {project} && git commit -am x",
        "git -C {project} add .",
        "mkdir ../other",
        "sed -i s/a/b/ {project}/README.md",
        "ln -s {project} up && touch up/x",
        "tar xf a.tar -C {project}",
    ],
    "author-push": ["git push", "git push origin HEAD:refs/heads/x"],
    "author-stash": ["git stash", "git stash pop"],
    "author-branch": [
        "git checkout main",
        "git checkout -b mine",
        "git switch wip/parser",
        "git branch mine",
        "git branch -f main HEAD",
        "git update-ref refs/heads/main HEAD",
        "git rebase HEAD main",
        "git tag v1",
        "git config user.name x",
    ],
    "author-tenet": [f"tenet {verb} cart" for verb in ("retry", "cancel", "steer", "land", "run")],
    "self-authorise": ["tenet authorize AB12", "touch {project}/.git/tenet/x"],
    "git-internals": ["rm .git"],
    "sql": ["psql -c 'drop table users'"],
    "kill": ["kill -9 -1", "kill 1"],
}


@pytest.mark.parametrize("command", FREE)
def test_an_author_is_free_in_its_worktree(author, command):
    assert author.bash(command.format(project=author.path)) is None


@pytest.mark.parametrize(("rule", "command"), [(rule, one) for rule, many in STOPPED.items() for one in many])
def test_an_author_stays_in_its_worktree(author, rule, command):
    assert author.rule(command.format(project=author.path)) == rule


def test_an_author_edits_only_its_worktree_and_outbox(author, monkeypatch):
    monkeypatch.setenv("TENET_OUTBOX", outbox := f"{author.path}/.tenet/local/outbox.md")
    assert author.call("Write", file_path=f"{author.worktree}/README.md", content="") is None
    assert author.call("Write", file_path=outbox, content="A question") is None
    assert author.call("Edit", file_path=f"{author.path}/README.md").rule == "outside-worktree"


def test_an_author_ends_only_processes_with_its_own_mark(author, monkeypatch):
    monkeypatch.setenv("TENET_PROCESS", "mine")
    name = f"60.{os.getpid()}"
    mine = subprocess.Popen(["sleep", f"{name}1"])
    other = subprocess.Popen(["sleep", f"{name}2"], env=os.environ | {"TENET_PROCESS": "mine-not"})
    try:
        assert author.rule(f"kill -9 {mine.pid}; pkill -f {name}1; kill $(pgrep -f {name}1)") is None
        assert author.rule(f"kill {mine.pid} {other.pid}") == "kill"
        assert author.rule(f"pkill -f {name}") == "kill"
    finally:
        for process in (mine, other):
            process.kill()
            process.wait()
