"""The real `crontab` and cron daemon, in a mount namespace where they see only this test's spool."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys

import pytest

from tenet.errors import TenetError
from tenet.memory import crontab
from tests.support import needs
from tests.support.project import Project
from tests.support.waiting import until


def put_on_path(monkeypatch, folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.fixture
def apart(tmp_path, monkeypatch):
    """The start of a command line that runs a program with none of the machine's crontabs in sight."""
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("A cron daemon of our own needs root on Linux")
    real = needs.program("crontab")
    (spool := tmp_path / "spool").mkdir()
    mounts = f"mount --bind {spool} /var/spool/cron/crontabs; mount --bind /dev/null /etc/crontab"
    script = f'{mounts}; mount -t tmpfs none /etc/cron.d; mount -t tmpfs none /run; exec "$@"'
    prefix = ["unshare", "--mount", "sh", "-ec", script, "sh"]
    put_on_path(monkeypatch, tmp_path / "bin", "crontab", f'exec {shlex.join([*prefix, real])} "$@"')
    return prefix


@contextlib.contextmanager
def daemon(apart):
    """Its clock starts just before a minute. The jobs that it starts have the real one."""
    argv = [*apart, needs.program("faketime"), "-f", "@2030-01-01 02:29:58 x3", needs.program("cron"), "-f"]
    with subprocess.Popen(argv, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def test_a_real_cron_daemon_fires_an_installed_worker(apart, tmp_path, monkeypatch):
    project = Project(tmp_path, "it's 100% #mine").create()
    theirs = f'MAILTO=""\nHOME={os.environ["HOME"]}\n\n# Mine.\n0  4 1 1 *  true  50\\% \n'
    subprocess.run(["crontab", "-"], input=theirs, text=True, check=True)
    put_on_path(monkeypatch, tmp_path / "bin", "on-my-path", 'echo "fired by $TENET_EVENT"')
    project.tenet("worker", "new", "tick", "on-my-path", "--schedule", "30 2 * * *")
    project.tenet("worker", "install", "tick")
    crontab.write(project.root, {"tick": "30 2 * * *"})
    assert subprocess.getoutput("crontab -l").count("tenet-worker") == 1

    with daemon(apart):
        page = until(lambda: next(project.root.glob(".tenet/journal/[!.]*"), None))

    assert "ok: Worker tick ran" in page.read_text() and "fired by cron" in page.read_text()
    project.tenet("uninstall")
    assert subprocess.check_output(["crontab", "-l"], text=True) == theirs


def test_a_crontab_that_cannot_be_read_is_not_replaced(tmp_path, monkeypatch):
    script = f'[ "$1" = -l ] || touch {tmp_path}/written; echo "Permission denied" >&2; exit 1'
    put_on_path(monkeypatch, tmp_path / "bin", "crontab", script)
    with pytest.raises(TenetError, match="Permission denied"):
        crontab.write(tmp_path, {"tick": "* * * * *"})
    assert not (tmp_path / "written").exists()
