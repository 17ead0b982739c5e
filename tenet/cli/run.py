"""`tenet run`."""

import gc
import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from tenet.agents.supervisor import keepers
from tenet.cli.main import complain
from tenet.errors import TenetError
from tenet.records.plan import Plan, read_plan, run_name

CLUSTER = "TENET_CLUSTER"  # Holds for every command that starts or resumes a run.


@click.command()
@click.argument("plan_or_run")
@click.option("--detach", is_flag=True, help="Go on in the background, once the run has safely started.")
@click.option("--allow-red", is_flag=True, help="Start although the project's checks fail.")
@click.option("--cluster", metavar="ADDRESS", help="Do the work on the Ray cluster at HOST:PORT, or `auto`.")
@click.option("--ready-fd", type=int, hidden=True)
def run(plan_or_run: str, detach: bool, allow_red: bool, cluster: str | None, ready_fd: int | None) -> None:
    """Run a plan folder, or resume a run by name. After any stop or crash, give the same command again."""
    if cluster is not None:
        if not cluster.strip():
            raise click.BadParameter("It is empty.", param_hint="--cluster")
        os.environ[CLUSTER] = cluster
    if detach:
        sys.exit(run_detached(plan_or_run, allow_red))
    sys.exit(execute(plan_or_run, allow_red=allow_red, ready_fd=ready_fd))


def _target(typed: str) -> tuple[str, Plan | None]:
    from tenet.engine import store
    from tenet.git.repo import Repo
    from tenet.planning.draft import DRAFTS

    path = Path(typed)
    if not (path / "jobs").is_dir():
        runs = store.branches(repo := Repo(Path.cwd()), "tenet")
        if typed not in runs and (draft := repo.root / DRAFTS / typed / "jobs").is_dir():
            return run_name(draft.parent), read_plan(draft.parent)
        # A run is often named after a folder of the project's own code.
        if (name := typed.removeprefix("tenet/")) in runs or (runs and not path.exists() and "/" not in name):
            return store.find_run(runs, name)[0], None
    return run_name(path), read_plan(path)


def execute(
    typed: str,
    *,
    allow_red: bool = False,
    resume: bool = False,
    ready_fd: int | None = None,
    brief: bool = False,
) -> int:
    keepers.start()  # It loads on another core while we import.
    from tenet.delivery.notify import Notifier
    from tenet.engine.service import Options, Service
    from tenet.gate.credentials import make_redactor
    from tenet.git.repo import Repo
    from tenet.planning.draft import require_approved
    from tenet.planning.readiness import require_declared
    from tenet.records.settings import read_settings
    from tenet.views import terminal
    from tenet.views.progress import Progress

    repo = Repo(Path.cwd())
    repo.require_version()
    name, plan = _target(typed)
    settings = read_settings(repo.root)
    if plan:
        require_approved(plan)
    elsewhere = None
    if address := os.environ.get(CLUSTER):
        from tenet.cluster.site import opened

        elsewhere = partial(opened, address)
    elif plan:
        require_declared(plan, settings.config, repo.root)
    progress = Progress(max(map(len, plan.jobs)) if plan else 12)
    notifier = Notifier(name, make_redactor(repo, settings.config.copy).text, progress.report)
    service = Service(repo, name, notifier.report, terminal.status_page)
    _prepare_process(service.interrupt)

    def on_ready() -> None:
        if ready_fd is not None:
            os.write(ready_fd, b"ready")
            os.close(ready_fd)

    options = Options(allow_red, resume, ready_fd is not None or sys.stdout.isatty(), elsewhere)
    with notifier, progress.live(service.status):
        status, error = service.serve(settings, plan, options, on_ready)
        notifier.ended(status, terminal.headline(status), error)
    click.echo(f"\n{terminal.headline(status)}")
    for item in terminal.needs_you(status):
        click.echo(f"\n{item}")
    if isinstance(error, TenetError):
        complain(error)
        return error.exit_code
    if error:
        raise error
    if status.state != "finished" or status.final_review == "failed":
        return 1
    if not brief:
        click.echo(
            "Read it with `tenet report --open`. Take it with `tenet land`, or `tenet pr` for a review."
        )
    return 0


def _prepare_process(interrupt: Callable[[], object]) -> None:
    def on_signal(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends it at once, which is safe too.
        threading.Thread(target=interrupt).start()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, on_signal)
    gc.freeze()  # Everything is loaded, and this process lives long enough to make garbage.
    gc.set_threshold(2000)
    # macOS allows 256 open files by default, and each agent takes a few.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 8192:
        resource.setrlimit(resource.RLIMIT_NOFILE, (8192 if hard < 0 else min(hard, 8192), hard))


def run_detached(typed: str, allow_red: bool) -> int:
    """Waits until nothing can be refused any more, so that the user may then safely leave."""
    from tenet.engine.logs import Logs
    from tenet.git.repo import Repo

    name, _ = _target(typed)
    output = Logs(Repo(Path.cwd()).root, name).console()
    ready, theirs = os.pipe()
    argv = [sys.executable, "-P", "-m", "tenet", "run", f"--ready-fd={theirs}", *["--allow-red"] * allow_red]
    with output.open("ab") as log:
        start = log.tell()
        child = subprocess.Popen(
            [*argv, "--", typed],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[theirs],
            start_new_session=True,
        )
    os.close(theirs)
    if not os.read(ready, 5):
        code = child.wait()
        click.echo(output.read_bytes()[start:], err=True, nl=False)
        return code or 1
    click.echo(
        f"The run `{name}` goes on as process {child.pid}. Watch it with `tenet status` or `tenet logs -f`."
    )
    return 0
