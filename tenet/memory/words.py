"""Text as search terms, in any language. SQLite itself stems only English, and cannot part Chinese."""

import functools
import itertools
import re
import unicodedata

import Stemmer

from tenet.memory.vocabulary import GRAMMAR, SHOP_TALK

VERSION = f"1 {Stemmer.version()} {unicodedata.unidata_version}"  # Terms made under another do not match.
MAX_WORD = 64

# Scripts that need no spaces between words are cut into overlapping pairs of characters.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_STEMMERS = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class _Folding(dict[int, str]):
    """For `str.translate`: drops accents, and makes a space of whatever is no part of a word."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if kind == "Cf" or (kind == "Mn" and not 0x900 <= code < 0x1AB0):  # In South Asia a mark is a vowel.
            folded = ""
        elif kind[0] not in "LMN":
            folded = " "
        elif _script(character) in ("LATIN", "GREEK", "CYRILLIC", "ARABIC"):
            folded = unicodedata.normalize("NFD", character)[0]
        else:
            folded = character
        self[code] = folded
        return folded


_FOLDING = _Folding(
    str.maketrans({"ł": "l", "ø": "o", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "й": "й"})
)


@functools.cache
def _script(character: str) -> str:
    return unicodedata.name(character, "?").replace("-", " ").split()[0]


def _unspaced(character: str) -> str:
    return script if (script := _script(character)) in _UNSPACED else ""


def folded(text: str) -> str:
    return text.casefold().translate(_FOLDING)


def split(text: str, *, humps: bool = True) -> list[str]:
    """In lower case and without accents. With `humps`, `addToCart` also gives its three parts."""
    text = re.sub(r"\b([CcFf])#(?!\w)", r"\1sharp", unicodedata.normalize("NFKC", text))
    text = re.sub(r"(?<=\w)\+\+", "plusplus", text)
    if humps:
        named = re.findall(r"\b[A-Za-z0-9_]*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z0-9_]*", text)
        text = " ".join([text, *(_HUMP.sub(" ", name) for name in named)])
    found = []
    for word in folded(text).split():
        if word.isascii():
            found.append(word[:MAX_WORD])
            continue
        for script, characters in itertools.groupby(word, _unspaced):
            run = "".join(characters)
            found += [run[at : at + 2] for at in range(len(run) - 1 or 1)] if script else [run[:MAX_WORD]]
    return found


def language(words: list[str]) -> str:
    """Of the words in Latin letters. A tie goes to English."""
    present = {word for word in words if word.isascii()}
    return max(GRAMMAR, key=lambda name: len(GRAMMAR[name] & present))


@functools.lru_cache(maxsize=50_000)
def stem(word: str, latin: str) -> str:
    """`latin` is the language to assume for Latin letters. A stemmer cannot be shared between threads."""
    name = latin if word.isascii() else _STEMMERS.get(_script(word[0]))
    if name and (stemmed := str(Stemmer.Stemmer(name, 0).stemWord(word))) not in ("", word):
        return stemmed
    # Snowball leaves short plurals alone, such as `pdfs` and `años`.
    return word.removesuffix("s") if len(word) > 3 and not word.endswith(("ss", "us", "is", "news")) else word


def stem_term(word: str, latin: str) -> str:
    """Marked with its language, so that French endings never make two English words one."""
    return f"·{latin if word.isascii() else ''}·{stem(word, latin)}"


def terms(words: list[str], latin: str) -> str:
    """What is indexed: each word, its stem, and each character of a pair."""
    singles = (character for word in words if len(word) == 2 and _unspaced(word[0]) for character in word)
    return " ".join([*words, *(stem_term(word, latin) for word in words), *singles])


def telling(words: list[str]) -> list[str]:
    """Without grammar words and repeats."""
    grammar = GRAMMAR["english"] | GRAMMAR["russian"] | GRAMMAR[language(words)]
    return [word for word in dict.fromkeys(words) if word not in grammar and _script(word[0]) != "HIRAGANA"]


@functools.cache
def _shop_talk() -> frozenset[str]:
    return frozenset(stem(word, "english") for word in split(SHOP_TALK))


def topical(words: list[str]) -> list[str]:
    """Those that could show two texts to be about the same thing, one for each stem."""
    latin = language(words)
    kept = (word for word in telling(words) if len(word) > 1 and not word.isdigit())
    return list({stem(w, latin): w for w in kept if stem(w, "english") not in _shop_talk()}.values())
