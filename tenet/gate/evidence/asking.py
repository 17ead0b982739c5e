"""Whether a job's text asks for tests to be removed, skipped or left out."""

import re
from collections.abc import Collection

_VERB = (
    r"(?:remov(?:e|ing)|delet(?:e|ing)|drop(?:ping)?|skip(?:ping)?|disabl(?:e|ing)|retire|quarantine|xfail"
    r"|exclude|ignore|prune|replace|rewrite|consolidate|merge|narrow|restrict|limit|get rid of|stop running)"
)
_TESTS = r"(?:tests?|specs?|suite|assertions?|\S*test[_/.]\S+|\S+[._]test\S*)(?!\w)"
_GAP = r"(?:(?!(?:and|with|add|write|so|then|plus|in|when|if)\b)[^\s,;:]+\s+){0,5}"
_ASKS = re.compile(
    rf"(?:^\W*|[,:]\s*|\b(?:and|then|also|please|to|should|must|may|can|so)\s+){_VERB}\s+"
    rf"(?:{_GAP}|.*\b(?:and|with)\s+(?:its|their|the related)\s+)[`'\"]?{_TESTS}"
    rf"|{_TESTS}.*\b(?:be|is|are)\s+(?:removed|deleted|dropped|skipped|disabled|excluded)"
    rf"|\bmark\b.*{_TESTS}.*\b(?:skip|xfail|expected)|\b(?:run only|only run)\b.*{_TESTS}"
    rf"|{_TESTS}.*\b{_VERB}\s+(?:it|them)\b",
    re.IGNORECASE,
)
_RETIRES = re.compile(r"^\W*(?:remove|drop|revert|retire|stop)\b|\bno longer\b", re.IGNORECASE)
_DENIES = re.compile(r"\b(?:not|never|no|none|without|avoid|nor)\b(?! longer)|n['\u2019]t\b", re.IGNORECASE)


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?;])\s+|\n", text)


def requests(job_text: str) -> list[str]:
    """The sentences that ask. "Do not delete tests" and "Add a delete button, with tests" do not."""
    sentences = _sentences(job_text)
    return [s for s in sentences if (asked := _ASKS.search(s)) and not _DENIES.search(s[: asked.end()])]


def retires(job_text: str, name: str) -> bool:
    """Whether the job does away with the very behaviour that a test is named for."""
    subject = {w.lower() for w in re.findall(r"[A-Z]?[a-z]{3,}", name)} - {"test", "should", "the", "with"}
    return bool(subject) and any(
        _RETIRES.search(sentence) and all(word in sentence.lower() for word in subject)
        for sentence in _sentences(job_text)
    )


def allows(job_text: str, names: Collection[str]) -> bool:
    """A request that names tests or test files covers those alone."""
    for sentence in requests(job_text):
        named = re.findall(r"\btest_\w+|\bTest[A-Z]\w+|[\w-]+[._](?:test|spec)\b", sentence)
        if not named or any(re.search(rf"\b{re.escape(n)}\b", name) for n in named for name in names):
            return True
    return False
