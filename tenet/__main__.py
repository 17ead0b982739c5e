"""The `tenet` command. Hooks and `status` skip click, since they are called all the time."""

import gc
import sys


def main() -> None:
    # Imports make little garbage and many objects. Collecting as they load took a fifth of start-up.
    gc.set_threshold(100_000)
    try:
        _main()
    finally:
        gc.freeze()  # Or the interpreter would go through them all again as it exits.


def _main() -> None:
    if sys.argv[1:2] == ["hook"] and len(sys.argv) > 2:
        from tenet.hooks.dispatch import run_hook

        caller = next((word[6:] for word in sys.argv if word.startswith("--cli=")), "")
        sys.exit(run_hook(sys.argv[2], own="--author" in sys.argv, cli=caller))
    if sys.argv[1:2] == ["status"]:
        from tenet.views.glance import show

        if show(sys.argv[2:]):
            return
    from tenet.cli.main import cli

    cli(prog_name="tenet")


if __name__ == "__main__":
    main()
