"""The command group. It turns errors into a message, a next step and an exit status."""

import importlib
import sys
from typing import Any

import click

from tenet import __version__
from tenet.errors import TenetError

# Name: its module, and its line in `tenet --help`, which thus imports no command.
COMMANDS = {
    "init": ("setup", "Install Tenet into this repository."),
    "doctor": ("setup", "Check git, agents, hooks and config."),
    "uninstall": ("setup", "Remove Tenet's hooks, and keep its records."),
    "sync": ("sync", "Write every agent CLI's settings from .tenet/."),
    "skill": ("skill", "Make, list, check and run skills."),
    "mcp": ("mcp", "Serve Tenet over MCP, or audit other MCP servers."),
    "ask": ("ask", "Hand a request to a squad, a worker or a planned run."),
    "squad": ("squad", "Add, list or talk to agents that each know one area."),
    "context": ("context", "Show what an agent loads, from where, and its size."),
    "state": ("context", "Show STATE.md, with the latest outcomes."),
    "demo": ("demo", "Build a small web app with a scripted model."),
    "new": ("new", "Turn a goal into an approved plan."),
    "check": ("check", "Validate a plan folder, and draw its jobs."),
    "run": ("run", "Start or resume a run."),
    "checkpoint": ("checkpoint", "Try a finished slice, then approve, redirect or end."),
    "review": ("review", "Put the current branch through the gate."),
    "status": ("look", "Show where a run stands."),
    "show": ("look", "Show a job and its reviews."),
    "logs": ("look", "Print a job's log."),
    "steer": ("intervene", "Tell a run something."),
    "pause": ("intervene", "Checkpoint and stop all work for now."),
    "resume": ("intervene", "Go on after a pause or an emergency."),
    "retry": ("intervene", "Give a blocked job new attempts."),
    "authorize": ("authorize", "Allow one action that the guard denied."),
    "merge": ("merge", "Merge a conversation's work into your branch."),
    "cancel": ("intervene", "Drop a job for good."),
    "recall": ("recall", "Search notes, the journal and past specs."),
    "remember": ("recall", "Save a fact or a decision as a note."),
    "worker": ("worker", "Run scripts by hand, on events or on a schedule."),
    "report": ("report", "Write a run's report, as one HTML file."),
    "pr": ("pr", "Push a run, and open or update its pull request."),
    "land": ("land", "Merge a run into your branch."),
    "clean": ("clean", "Remove merged branches and finished worktrees."),
    "notify": ("notify", "Send a test notification."),
}


def complain(error: TenetError) -> None:
    from tenet.text import plain

    click.echo(f"{click.style('Error:', fg='red', bold=True)} {plain(str(error))}", err=True)
    click.echo(f"{click.style('Next:', bold=True)} {plain(error.hint)}", err=True)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"tenet.cli.{COMMANDS[cmd_name][0]}"), cmd_name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TenetError as error:
            complain(error)
            sys.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            complain(TenetError(f"{where}{error.strerror or error}.", hint="Mend that, then try again."))
            sys.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tenet")
def cli() -> None:
    """Hand hours of work to coding agents, and come back to a branch worth merging."""
