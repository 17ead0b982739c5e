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
_DENIES = re.compile(r"\b(?:not|never|no|none|without|avoid|nor)\b(?! longer)|n['\u2019]t\b", re.IGNORECASE)


def requests(job_text: str) -> list[str]:
    """The sentences that ask. "Do not delete tests" and "Add a delete button, with tests" do not."""
    sentences = re.split(r"(?<=[.!?;])\s+|\n", job_text)
    return [s for s in sentences if (asked := _ASKS.search(s)) and not _DENIES.search(s[: asked.end()])]


def allows(job_text: str, names: Collection[str]) -> bool:
    """A request that names tests or test files covers those alone."""
    for sentence in requests(job_text):
        named = re.findall(r"\btest_\w+|\bTest[A-Z]\w+|[\w-]+[._](?:test|spec)\b", sentence)
        if not named or any(re.search(rf"\b{re.escape(n)}\b", name) for n in named for name in names):
            return True
    return False
