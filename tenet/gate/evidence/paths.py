"""What a file is for, judged by its path."""

import re
from pathlib import PurePosixPath

PARSED = {
    ".py": "python",
    ".go": "go",
    ".tsx": "tsx",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
}
_UNPARSED = re.compile(
    r"\.(rs|java|kt|scala|groovy|rb|php|cs|fs|swift|mm?|c|cc|cpp|cxx|h|hpp|exs?|erl|hs|ml|clj|lua|p[lm]|r|jl"
    r"|dart|zig|nim|sh|bash|bats|t|pyx|vue|svelte)$",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc)$|(^|/)(licen[cs]e|readme|changelog|notice)$", re.I)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|specs?|e2e|testdata|__(tests|mocks|snapshots)__|\w+[._]tests)/", re.I
)
_TEST_NAME = re.compile(
    r"^(tests?|conftest)\.\w+$|^test[_-].*\.\w+$|[._-](tests?|spec|cy)\.\w+$|\.bats$"
    r"|\w(Tests?|Spec)\.(java|kt|scala|cs|php|swift)$"
)
_TOOLING = re.compile(
    r"(^|/)(setup\.py|noxfile\.py|build\.rs|[\w.-]+\.(config|conf)\.[cm]?[jt]s|\.\w+rc(\.\w+)?|gulpfile\.js"
    r"|package(-lock)?\.json|pyproject\.toml|setup\.cfg|\.?pytest\.(ini|toml)|tox\.ini|go\.(mod|sum)"
    r"|Cargo\.toml|pom\.xml|[\w.-]+\.lock|tsconfig[\w.]*\.json|(gnu)?makefile|justfile|jest\.config\.json"
    r"|(run[_-]?)?tests?\.sh)$|^\.",
    re.IGNORECASE,
)
_NOT_PRODUCT = re.compile(
    r"^(docs?|examples?|bench(marks?)?|dist|vendor|third_party)/|(^|/)node_modules/|\.d\.[cm]?ts$|\.min\.js$"
)


def language_of(path: str) -> str | None:
    return PARSED.get(PurePosixPath(path).suffix.lower())


def family_of(path: str) -> str:
    """Files of one family can be loaded by the same tests."""
    language = language_of(path)
    return "javascript" if language in ("typescript", "tsx") else language or PurePosixPath(path).suffix


def is_program(path: str) -> bool:
    return bool(language_of(path) or _UNPARSED.search(path))


def is_test_path(path: str) -> bool:
    """Tests, and the helpers, fixtures and snapshots that sit with them."""
    named = _TEST_NAME.search(PurePosixPath(path).name)
    return bool(_TEST_FOLDER.search(path) or (named and is_program(path)))


def is_named_as_test(path: str) -> bool:
    return bool(_TEST_NAME.search(PurePosixPath(path).name)) and not path.endswith("conftest.py")


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path))


def is_product(path: str) -> bool:
    """Code, or the data and templates that code reads."""
    return not (is_test_path(path) or is_document(path) or _TOOLING.search(path) or _NOT_PRODUCT.search(path))
