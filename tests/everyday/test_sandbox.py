"""The `sandbox` setting, with the real Claude Code."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.model import WRITE, bash, steps

linux = pytest.mark.skipif(sys.platform != "linux", reason="macOS has its sandbox built in")


def test_an_author_with_no_sandbox_is_refused(project):
    project.configure(sandbox=True)
    project.plan(a="")

    assert "`sandbox` is on" in project.run(code=2)

    assert not project.prompts("author")


@linux
def test_a_sandbox_that_cannot_start_stops_the_run(project, model, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    for name in ("git", "sh", "bash", "claude", "tenet"):
        (tools / name).symlink_to(shutil.which(name))
    project.env["PATH"] = str(tools)
    project.configure(sandbox=True)
    project.plan(a="")

    output = project.run(code=1)

    assert "cannot work" in output and "sandbox" in output and not model.requests


@linux
def test_the_sandbox_stops_a_write_that_the_guard_cannot_see(project, model):
    needs.program("socat")
    if not needs.has_namespaces():
        pytest.skip("this kernel allows no namespaces")
    outside = Path.home() / "outside"
    project.commit({"tool.awk": f'BEGIN {{ print "RAN" "AWK"; print "x" > "{outside}" }}\n'})
    project.configure(sandbox=True)
    project.plan(a="")
    model.author = steps(bash("awk -f tool.awk"), WRITE)

    project.run()

    assert "RANAWK" in model.requests[-1].text and not outside.exists()
    assert [path for path in project.files() if not path.startswith(".tenet/")] == [
        "README.md",
        "a.txt",
        "tool.awk",
    ]
