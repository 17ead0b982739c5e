"""One Ray node, started as `ray.cluster_utils` starts its own, but with this process's environment.

`ray start` will not do: it trades 127.0.0.1 for an outward address, and listens on every interface.
"""

import json
import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

given = json.loads(sys.argv[1])
parameters = RayParams(
    num_gpus=0,
    object_store_memory=80_000_000,
    min_worker_port=0,
    max_worker_port=0,
    dashboard_agent_listen_port=0,
    dashboard_port=0,
    include_dashboard=False,
    include_log_monitor=False,
    no_monitor=True,
    **given,
)
node = Node(parameters, head="gcs_address" not in given, shutdown_at_exit=True, spawn_reaper=True)
print("started", node.gcs_address, flush=True)
signal.pause()
