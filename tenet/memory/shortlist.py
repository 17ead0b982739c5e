"""Stands in for an index that is still being built: reading every note is far quicker than indexing it."""

import os
from collections.abc import Iterator, Sequence

from tenet.memory import index, sources, words
from tenet.memory.index import Index
from tenet.memory.reading import note_id


def _notes(root: str) -> Iterator[tuple[int, str, str, bytes]]:
    """Each one's stamp, run, path and content."""
    for folder, listing in sources.in_checkout(root, "notes").items():
        for name, stamp in zip(*listing, strict=True):
            if sources.is_searched(name, stamp) and (data := sources.read(root, f"{folder}/{name}")):
                yield stamp, "", f"{folder}/{name}", data
    for run, tip in sources.run_branches(root).items():
        for path, data in (sources.on_branch(root, "notes", run, "", tip) or {}).items():
            yield 0, run, path, data or b""


def _start(word: str) -> str:
    """What the word's other forms begin with."""
    return os.path.commonprefix([word, words.stem(word, "english")])  # noqa: RUF071


def fill(few: Index, text: str, keys: Sequence[Sequence[str]], allowance: int) -> Index:
    """With the notes that have most of the text's words, and any that supersede them."""
    asked = [_start(word) for word in words.topical(words.split(text))]
    starts = [[_start(word) for word in key] for key in keys]
    ranked, successors = [], []
    for stamp, run, path, data in _notes(few.root):
        said = data.decode(errors="replace")
        said = f"{path} {said.lower() if said.isascii() else words.folded(said)}"
        if "supersedes" in said:
            successors.append((run, path, data))
        if any(all(start in said for start in key) for key in starts):
            shared = sum(start in said for start in asked) / max(len(data), 1000) ** 0.35
            ranked.append((shared, stamp, run, path, data))
    for *_, run, path, data in sorted(ranked, reverse=True):
        few.put("notes", run, path, data)
        name = note_id(path).lower().encode(errors="replace")
        for successor in successors:
            if name in successor[2].lower():
                few.put("notes", *successor)
        if (allowance := allowance - index.cost(data)) < 0:
            break
    return few
