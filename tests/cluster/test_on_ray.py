"""Runs on a real Ray cluster, whose nodes share no folder with the runner but the tests' stage."""

import re

import pytest

from tests.support.cluster import RayCluster
from tests.support.model import DONE, WRITE, bash, steps
from tests.support.waiting import gone, until

NODE_KEY = "k3y-that-only-nodes-have"
CHORE = {"kind": "chore"}


@pytest.fixture
def cluster(project):
    with RayCluster() as started:
        project.env |= started.env
        yield started


def all_objects(project):
    return project.git("log", "--all", "-p", "--format=%B")


def test_steers_findings_authorisations_and_secrets_work_as_they_do_locally(project, model, cluster):
    project.commit({".gitignore": ".env\nlisted.txt\n"})
    project.write(
        {".env": "A=b\n", "listed.txt": "sent\n", ".tenet/guard.md": "---\nprotected: [vault]\n---\n"}
    )
    for _ in range(2):
        cluster.add(2, STAGE=str(project.stage), NODE_KEY=NODE_KEY, **model.env)
    project.env = {k: v for k, v in project.env.items() if k not in model.env} | {
        "LISTED": "1",
        "UNLISTED": "2",
    }
    project.configure(
        roles={"default": "script"},
        test="test -n $NODE_KEY",
        copy=[".env", "listed.txt"],
        cluster={"send": "listed.txt", "env": "LISTED"},
        providers={"script": 1},
    )
    project.plan(
        real={**CHORE, "agent": "claude"}, parked=CHORE, leaky=CHORE, last={**CHORE, "needs": "leaky"}
    )
    wait = f"touch {project.stage}/working; until [ -e {project.stage}/go ]; do sleep 0.05; done"
    model.author = steps(bash(wait), WRITE, DONE, bash("echo mended >> real.txt"))
    alone = 'mkdir "$STAGE/seat" || mark crowded; sleep 0.05; rmdir "$STAGE/seat"'
    project.script("test-critic", f"{alone}; pass")
    project.script("code-critic", f"{alone}; pass")
    project.script("code-critic.real", '[ $CALL = 1 ] && reject "Mend it, says $NODE_KEY in $PWD" || pass')
    project.script(
        "author.leaky", "work; [ $CALL = 2 ] || echo $NODE_KEY >> leaky.txt; echo $NODE_KEY >$TENET_OUTBOX"
    )
    project.script(
        "author.last", "echo $(cat leaky.txt listed.txt .env) $LISTED $UNLISTED $RAY_AUTH_TOKEN >last.txt"
    )
    call = '{"cwd": "%s", "tool_name": "Bash", "tool_input": {"command": "touch vault"}}'
    denied = f"printf '{call}' \"$PWD\" | tenet hook PreToolUse --author"
    project.script(
        "author.parked", f'echo "$HOME" >> "$STAGE/homes"; [ -n "$({denied})" ] || touch vault; work'
    )

    run = project.start("run", "plan", "--cluster", cluster.address)
    project.marked("working")
    project.write(
        {".tenet/steer/cents.md": "---\nkind: context\njobs: real\n---\nKeep prices in whole cents."}
    )
    run.says("`cents`")
    project.mark("go")
    output = run.finish(code=1)
    project.tenet("authorize", re.search(r"tenet authorize (\w+)", output)[1])
    project.tenet("run", "plan", "--cluster", cluster.address)

    assert "2 nodes, 4 slots" in output and "These stay on this machine: .env." in output
    assert project.states() == {
        "real": ("done", 2),
        "parked": ("done", 1),
        "leaky": ("done", 2),
        "last": ("done", 1),
    }
    assert "whole cents" not in model.requests[0].text and "whole cents" in model.requests[1].text
    assert "Mend it, says [redacted NODE_KEY] in .\n" in model.requests[3].text
    assert project.job("real")["spend"]["author"]["tokens"] == 120 * 5
    assert "Bash echo mended" in project.tenet("logs", "real")
    assert project.file("last.txt") == "leaky 2 sent 1"
    assert "vault" in project.files() and len(set((project.stage / "homes").read_text().split())) == 1
    assert not (project.stage / "crowded").exists()
    assert NODE_KEY not in (kept := all_objects(project)) and str(cluster.folder) not in kept
    assert not [*cluster.folder.glob("home*/**/listed.txt"), *cluster.folder.glob("home*/**/leaky.txt")]


def test_every_job_lands_once_after_the_runner_is_killed_and_then_a_node(project, cluster):
    cluster.add(0)
    nodes = {str((node := cluster.add(1, STAGE=str(project.stage))).home): node for _ in range(2)}
    project.configure(test="true")
    project.plan(long=CHORE, judged=CHORE)
    project.script(
        "author.long",
        'echo $CALL >> long.txt; mark long-$CALL "$$ $HOME"; [ $CALL = 3 ] || await never',
    )
    project.script("code-critic.judged", "mark critic-$CALL $$; await judge; pass")

    diagnosis = project.tenet("doctor", "--cluster", cluster.address, code=1)  # The hooks are not installed.
    assert re.findall(r"ok +(node\d) \(\w+\), agent script", diagnosis) == ["node1", "node2"]

    run = project.start("run", "plan", "--cluster", cluster.address)
    pids = [int(project.marked(name).split()[0]) for name in ("long-1", "critic-1")]
    run.kill()
    until(lambda: all(map(gone, pids)))

    run = project.start("run", "plan", "--cluster", cluster.address)
    home = project.marked("long-2").split()[1]
    project.marked("critic-2")
    until(lambda: project.git("show", "tenet-job/plan/long:long.txt", check=False) == "1\n2")
    nodes[home].kill()
    project.mark("judge")

    assert "is lost" in run.finish()
    assert project.marked("long-3").split()[1] != home
    assert project.file("long.txt") == "1\n2\n3"
    assert sorted(project.landed()) == ["judged", "long"]
    assert project.states() == {"long": ("done", 1), "judged": ("done", 1)}
    assert len(project.prompts("author", "judged")) == 1
