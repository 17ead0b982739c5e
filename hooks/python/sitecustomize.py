"""Makes Python import the worktree that it runs in, and not the checkout that an editable install names.

Tenet puts this folder on PYTHONPATH for the commands that it runs. It has to work on any Python 3.
"""

import os
import sys


def _redirect(worktree, checkout):
    siblings = os.path.dirname(worktree) + os.sep

    def move(path):
        real = os.path.realpath(path) if os.path.isabs(path) else path
        if (real + os.sep).startswith(worktree + os.sep) or "-packages" in real:
            return path
        if real.startswith(siblings):
            inside = real[len(siblings) :].partition(os.sep)[2]
        elif (real + os.sep).startswith(checkout + os.sep):
            inside = real[len(checkout) + 1 :]
        else:
            return path
        # A Python that is itself installed inside the checkout keeps its standard library.
        if os.path.realpath(sys.base_prefix).startswith(checkout + os.sep) and "lib/python" in inside:
            return path
        return os.path.join(worktree, inside).rstrip(os.sep)

    sys.path[:] = map(move, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):  # setuptools
            module.MAPPING.update({key: move(path) for key, path in module.MAPPING.items()})
    for finder in sys.meta_path:
        redirections = getattr(finder, "_redirections", {})  # hatch and pdm
        redirections.update({key: move(path) for key, path in redirections.items()})


def _run_the_one_we_shadow():
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


# Tenet's own hooks must not be redirected, even when the project being worked on is Tenet.
if os.environ.get("TENET_WORKTREE") and os.environ.get("TENET_CHECKOUT") and "TENET_HOOK" not in os.environ:
    _redirect(os.environ["TENET_WORKTREE"], os.environ["TENET_CHECKOUT"])
_run_the_one_we_shadow()
