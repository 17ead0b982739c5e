"""Two ways to ask the index: `recall` for what a person types, and `related` for what bears on a text."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence

from tenet.memory import words
from tenet.memory.index import Index
from tenet.memory.vocabulary import GRAMMAR

MAX_QUERY_WORDS = 40
MAX_TEXT_WORDS = 200
MAX_SHARING = 400  # A word that more passages have says too little to be worth the time.
# What a shared word counts for in a title, and if the note has it only in its job's title, files or name.
IN_TITLE, IN_ABOUT = 1.5, 0.4

_TRUST = {
    "stated": "stated by a person",
    "tested": "backed by a test that passed",
    "observed": "an agent gave evidence, which nobody checked",
    "unverified": "an agent's word, unverified",
}


class Hit:
    """A file, by its best passage."""

    def __init__(self, row: Sequence[str]) -> None:
        self.id, self.path, self.kind, self.source, self.verified, self.at, run, self.text = row
        self.branch = run and f"tenet/{run}"
        self.superseded_by = ""

    @property
    def label(self) -> str:
        parts = (
            self.source and f"from {self.source}",
            self.at[:10],
            _TRUST.get(self.verified.lower(), self.verified and f"verified: {self.verified}"),
            self.branch and f"only on {self.branch} so far",
            self.superseded_by and f"superseded by {self.superseded_by}",
        )
        return "; ".join(filter(None, parts))

    def __str__(self) -> str:
        """For a prompt. The text is indented, so that no heading in it passes for one of Tenet's."""
        lines = [f"- `{self.id}`" + f" ({self.label})" * bool(self.label), *self.text.splitlines()]
        return "\n  > ".join(filter(None, lines))


def _is_merged(index: Index, run: str, proof: str) -> bool:
    """From then on the checkout's copy is the one that counts, even if the user deletes it."""
    return bool(run) and os.path.exists(f"{index.root}/{proof}")


def successor(index: Index, name: str, job: str) -> str:
    """Until the user has merged it, an author's note can replace only another author's."""
    query = "SELECT name, run, merged FROM replacements JOIN files ON file = id WHERE old = ? AND name != ?"
    for newer, run, proof in index.db.execute(query, (name.casefold(), name)).fetchall():
        if not run or (job and not _is_merged(index, run, proof)):
            return str(newer)
    return ""


def _hits(index: Index, passages: Iterable[int], *, superseded: bool = False) -> Iterator[Hit]:
    """Each file once, and each text once."""
    seen = set[str]()
    query = """SELECT name, path, kind, source, verified, at, run, text, job, retired, merged
        FROM passages JOIN files ON file = files.id WHERE passages.id = ?"""
    for passage in passages:
        for *row, job, retired, proof in index.db.execute(query, (passage,)).fetchall():
            hit = Hit(row)
            if seen & {hit.path, hit.text} or _is_merged(index, hit.branch, proof):
                continue
            hit.superseded_by = successor(index, hit.id, job) or ("a later note" if retired == 1 else retired)
            if superseded or not hit.superseded_by:
                seen |= {hit.path, hit.text}
                yield hit


def _forms(word: str, languages: Sequence[str]) -> set[str]:
    """A word holds only letters and digits, so quotes make it plain text to SQLite."""
    return {f'"{term}"' for term in (word, *(words.stem_term(word, name) for name in languages))}


def _any(forms: Iterable[str]) -> str:
    return f"({' OR '.join(sorted(forms))})"


def _loose(index: Index, word: str, languages: Sequence[str]) -> str:
    """Also as the start of a word. Failing that, by any stem: a short note may not show its language."""
    forms = _forms(word, languages)
    if len(word) >= 4 and word.isalpha():
        forms.add(f'"{word}"*')
        if not index.db.execute("SELECT 1 FROM terms WHERE terms MATCH ?", (_any(forms),)).fetchone():
            stems = {words.stem(word, name) for name in GRAMMAR}
            forms |= {f'"{stem}"*' for stem in stems if len(stem) >= max(5, len(word) - 3)}
    return _any(forms)


def recall(index: Index, query: str, limit: int, *, superseded: bool = False) -> list[Hit]:
    """Files with every word come first, and among equals a note comes before history."""
    typed = words.split(query[:4000], humps=False)
    languages = index.languages()
    groups = [_loose(index, word, languages) for word in (words.telling(typed) or typed)[:MAX_QUERY_WORDS]]

    def ranked() -> Iterator[int]:
        sql = """SELECT id FROM terms JOIN passages ON id = terms.rowid WHERE terms MATCH ?
            ORDER BY bm25(terms, 1, 0.5) * (1 + is_note), id DESC"""
        for match in dict.fromkeys([" AND ".join(groups), " OR ".join(groups)] if groups else []):
            yield from (passage for (passage,) in index.db.execute(sql, (match,)).fetchall())

    return [hit for _, hit in zip(range(limit), _hits(index, ranked(), superseded=superseded), strict=False)]


def _having(index: Index, match: str, limit: int) -> dict[int, int]:
    """The passages of notes that match, newest first, with their sizes."""
    sql = """SELECT id, size FROM terms JOIN passages ON id = terms.rowid WHERE terms MATCH ? AND is_note
        ORDER BY terms.rowid DESC LIMIT ?"""
    return dict(index.db.execute(sql, (match, limit)))


def related(index: Index, title: str, text: str, keys: Sequence[Sequence[str]] = ()) -> Iterator[Hit]:
    """The notes that share more with a text than chance would explain, best first.

    A word counts for more the fewer notes have it, and the bar rises with the length of both texts. A note
    with all the words of one of `keys` needs nothing else.
    """
    languages, titled = index.languages(), set(words.split(title))
    asked = words.topical(words.split(f"{title}\n{text[:20_000]}"))[:MAX_TEXT_WORDS]
    crowd = 20 + index.db.execute("SELECT count(*) FROM files WHERE shelf = 'notes'").fetchone()[0]
    scores, sizes = dict[int, float](), dict[int, int]()
    for word in asked:
        forms = _any(_forms(word, languages))
        if not (found := _having(index, forms, MAX_SHARING + 1)) or len(found) > MAX_SHARING:
            continue
        weight = max(1 - math.log(len(found)) / math.log(crowd), 0.1) * (IN_TITLE if word in titled else 1)
        said = _having(index, f"words: {forms}", MAX_SHARING)
        for passage in found:
            scores[passage] = scores.get(passage, 0) + weight * (1 if passage in said else IN_ABOUT)
        sizes |= found
    margins = {p: score / (0.8 * max(len(asked) * sizes[p] / 150, 1) ** 0.35) for p, score in scores.items()}
    chosen = {passage: margin for passage, margin in margins.items() if margin >= 1}
    for key in keys:
        for passage in _having(index, " AND ".join(_any(_forms(word, languages)) for word in key), 5000):
            chosen[passage] = margins.get(passage, 0) + 1
    return _hits(index, sorted(chosen, key=lambda passage: (-chosen[passage], -passage)))


def within(hits: Iterable[Hit], notes: int, characters: int, known: str = "") -> str:
    """As many as fit, whole, leaving out any that `known` already says."""
    chosen = list[str]()
    for _, hit in zip(range(notes * 4), hits, strict=False):
        fits = sum(map(len, chosen)) + len(chosen) + len(str(hit)) <= characters
        if fits and len(chosen) < notes and hit.text not in known:
            chosen.append(str(hit))
    return "\n".join(chosen)
