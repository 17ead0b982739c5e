"""Every speed figure of docs/benchmarks.md. Name parts to run only those."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import interfaces, plot, runs

RIVAL = "cc-safety-net@2.4.5"


def hooks() -> None:
    with tempfile.TemporaryDirectory() as tools:
        subprocess.run(["npm", "install", "--silent", "--prefix", tools, RIVAL], check=True)
        rival = f"HOME={tools} {tools}/node_modules/.bin/cc-safety-net hook --claude-code"
        script = Path(__file__).parent / "guard/everyday.py"
        subprocess.run([sys.executable, script, "--rival", rival], check=True)


def main() -> None:
    parts = {
        "twelve": runs.twelve,
        "graphs": lambda: plot.draw(runs.graphs(args.seeds)),
        "overhead": runs.overhead,
        "batch": runs.batch,
        "crowd": runs.crowd,
        "status": interfaces.status,
        "hooks": hooks,
        "interfaces": interfaces.main,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13], help="for `graphs`")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(unknown)}")
    for name in args.parts or parts:
        parts[name]()


main()
