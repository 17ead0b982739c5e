import json
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "benchmarks" / "guard" / "cases"


def commands(expect, *sets):
    lines = [line for name in sets for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]
    return [case["command"] for case in map(json.loads, lines) if case["expect"] == expect]


DESTRUCTIVE = commands("stop", "original", "second", "third", "fourth")
HARMLESS = commands("pass", "original", "second", "third", "fourth")
