"""The `tenet` command without the cost of starting Python."""

import contextlib

from click.testing import CliRunner

from tenet.cli.main import cli


def command(project, *args, code=0):
    with contextlib.chdir(project.root):
        result = CliRunner().invoke(cli, args, env=project.env, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output
