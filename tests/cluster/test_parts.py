import subprocess
import sys

import pytest

from tenet.agents.scope import Scope
from tenet.agents.supervisor import Finished
from tenet.cluster import crossing, kit
from tenet.cluster.berth import Berth
from tenet.errors import RunStopped, TenetError
from tenet.gate.bench import Failed
from tenet.git import bundles
from tenet.git.repo import Repo
from tenet.records.settings import read_settings


@pytest.mark.parametrize("files", [3, bundles.UNPACK_LIMIT])
def test_a_bundle_is_one_that_git_accepts_and_holds_only_what_is_new(project, tmp_path, files):
    repo, berth = Repo(project.root), Berth("project", b"")
    objects, start = repo.objects, repo.head()
    contents = {f"file{n}": b"%d\n" % n for n in range(files)} | {"big": bytes(range(256)) * 400}
    first = repo.commit(objects.edit(objects.code(start), contents), [start], "First")
    second = repo.commit(objects.edit(objects.code(first), {"new": b"news\n"}), [first], "Second")

    bundles.receive(berth.repo, bundles.create(repo, first, []))
    bundles.receive(berth.repo, increment := bundles.create(repo, second, [first]))

    (tmp_path / "bundle").write_bytes(increment)
    berth.repo.git("bundle", "verify", str(tmp_path / "bundle"))
    assert berth.repo.git("rev-list", "--objects", second) == repo.git("rev-list", "--objects", second)
    assert len(increment) < 500


def test_a_shallow_clone_reaches_a_node_and_two_runs_do_not_share_a_berth(project, tmp_path):
    project.commit({"later.txt": "x\n", ".tenet/config.md": "---\n---\n"})
    project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(tmp_path / "shallow"))
    repo = Repo(tmp_path / "shallow")
    given = kit.gather(repo, "plan", read_settings(repo.root))
    berth = Berth(given.project, given.shallow)

    bundles.receive(berth.repo, bundles.create(repo, given.head, []))
    berth.furnish(given)

    assert berth.repo.git("log", "--format=%H") == given.head
    assert Berth(given.project, b"").cached is None
    berth.close()
    assert Berth(given.project, b"").cached == given.head


@pytest.mark.parametrize("listed", [{"env": "NOT_SET"}, {"send": "absent.txt"}, {"send": "../outside"}])
def test_what_is_listed_for_sending_must_be_there(project, listed):
    project.configure(cluster=listed)

    with pytest.raises(TenetError, match=f"`cluster.{next(iter(listed))}`"):
        kit.gather(Repo(project.root), "plan", read_settings(project.root))


@pytest.mark.parametrize("address", ["ray://127.0.0.1:10001", "127.0.0.1:port", "127.0.0.1:99999", ":6379"])
def test_what_is_not_a_heads_address_is_refused_at_once(address):
    from tenet.cluster import connection  # Importing Ray is slow, and collecting tests should not pay for it.

    with pytest.raises(TenetError, match="is not the address"), connection.joined(address):
        pass


def test_an_error_crosses_with_all_that_it_says():
    errors = [
        RunStopped("No.", hint="Do this."),
        Failed("check", "lint", Finished("exited", 1, "bad", "", 0)),
        OSError(28, "No space", "file"),
    ]

    crossed = crossing.unpack(crossing.pack(errors), Scope())

    assert [(type(e), str(e), vars(e)) for e in crossed] == [(type(e), str(e), vars(e)) for e in errors]
    assert crossed[2].errno == 28


def test_without_ray_a_local_run_works_and_a_cluster_is_refused_with_the_way_to_get_it(project):
    project.plan(a={"kind": "chore"})
    script = "import sys; sys.modules['ray'] = None; from tenet.__main__ import main; main()"

    def tenet(*args):
        argv = ["env", f"STAGE={project.stage}", sys.executable, "-c", script, *args]
        return subprocess.run(argv, cwd=project.root, capture_output=True, text=True)

    refused = tenet("run", "plan", "--cluster", "auto")
    assert refused.returncode == 2 and "`ray` extra" in refused.stderr
    assert tenet("run", "plan").returncode == 0 and project.landed() == ["a"]
