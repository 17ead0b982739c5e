"""Mermaid diagrams. Code writes their syntax, so whatever a model or a user calls a thing, they render."""

import re
from collections.abc import Iterable, Mapping

from tenet.text import one_line


def _label(text: str) -> str:
    return '"' + re.sub(r"[^\w .,/+-]", lambda found: f"#{ord(found[0])};", one_line(text, 120) or "-") + '"'


def flowchart(nodes: Mapping[str, str], edges: Iterable[tuple[str, str, str]], marked: Iterable[str]) -> str:
    """`nodes` are labels by id, and an edge is its two ends and a label."""
    names = {node: f"n{index}" for index, node in enumerate(nodes)}
    lines = [f"{names[node]}[{_label(label)}]" for node, label in nodes.items()]
    lines += [
        f"{names[a]} -->{f'|{_label(text)}|' if text.strip() else ''} {names[b]}" for a, b, text in edges
    ]
    if bold := ",".join(names[node] for node in marked):
        lines += ["classDef marked stroke-width:4px", f"class {bold} marked"]
    return "\n    ".join(["flowchart LR", *lines])
