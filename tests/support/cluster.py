"""A real Ray cluster on loopback. Each node has a home folder, and an environment, of its own."""

import contextlib
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.support.waiting import until

ON_THIS_MACHINE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system: use 127.0.0.1, and look for no other address.
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # The head would still report that reports are off.
}
SMALL = {
    "RAY_worker_niceness": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}
# A node counts as dead after 3 s, where Ray's defaults take about 20.
IMPATIENT = {
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_failure_threshold": "3",
}


class Node:
    def __init__(self, home, process):
        self.home, self.process = home, process

    def family(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            top = psutil.Process(self.process.pid)
            return [top, *top.children(recursive=True)]
        return []

    def kill(self):
        """As a power cut would: nothing gets to clean up."""
        if self.process.poll() is None:
            family = self.family()
            for signal in (psutil.Process.suspend, psutil.Process.kill):
                for process in family:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        signal(process)
            self.process.wait()


class RayCluster:
    def __init__(self, tuning=IMPATIENT):
        self.folder = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))  # Socket paths must be short.
        self.address, self.nodes = "", []
        self.env = {**ON_THIS_MACHINE, **SMALL, **tuning, "RAY_AUTH_TOKEN": secrets.token_hex(32)}

    def add(self, cpus, **env):
        """The first is the head."""
        home = self.folder / f"home{len(self.nodes)}"
        home.mkdir()
        # Without this file the head asks cloud metadata services where it is, statistics or no.
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        given = {"num_cpus": cpus, "node_ip_address": "127.0.0.1", "node_name": f"node{len(self.nodes)}"}
        given |= {"gcs_address": self.address} if self.nodes else {"temp_dir": str(self.folder)}
        argv = [sys.executable, "-P", Path(__file__).with_name("ray_node.py"), json.dumps(given)]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        with (output := home / "output").open("w") as file:
            process = subprocess.Popen(
                argv,
                cwd=home,
                env={**inherited, **self.env, "HOME": str(home), **env},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self.nodes.append(node := Node(home, process))
        said = until(lambda: re.search(r"^started (\S+)\n", output.read_text(), re.M) or process.poll(), 120)
        assert process.poll() is None, output.read_text()
        self.address = said[1]
        return node

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in reversed(self.nodes):
            node.kill()
        shutil.rmtree(self.folder, ignore_errors=True)
