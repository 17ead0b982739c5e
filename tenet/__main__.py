"""The `tenet` command. A hook call skips click, since it is made around every tool call of an agent."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and len(sys.argv) > 2:
        from tenet.hooks.dispatch import run_hook

        sys.exit(run_hook(sys.argv[2], own="--author" in sys.argv))
    from tenet.cli.main import cli

    cli(prog_name="tenet")


if __name__ == "__main__":
    main()
