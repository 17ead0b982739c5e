"""Routing a request that is clear enough to need no model. Any doubt is left to the router."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Literal

from tenet.errors import TenetError
from tenet.globs import named_paths
from tenet.memory.words import split, stem
from tenet.planning.studio import Answer
from tenet.records.squad import Squad, lookup, owners, require
from tenet.records.worker import Worker
from tenet.text import one_line, slug

MAX_WORDS = 40  # A longer request may hold several tasks.
NAMED = "You named it."

_ASKING = r"(?i)\s*(what|which|who|why|how|when|where|is|are|does|did|explain|tell me)\b"
_POLITE = r"(?i)^\s*(please|(can|could|would|will) (you|we))\b"
# Signs of a second task, of something not to do, or of a whole product.
_INVOLVED = (
    r"(?i)\b(then|afterwards|also|not|never|dont|except|from scratch|whole|entire|rewrite|redesign|system|"
    r"platform)\b|n\Wt\b|;"
)
_JOINED = r"(?i)\b(?:and|plus)\b|[.!?] +(?=\S)|[\n&]|, "
_DESK_WORK = (
    "write draft outline summarise summarize plan prepare update list analyse analyze review edit proofread "
    "estimate forecast reconcile qualify prioritise prioritize answer"
)
_CODE_WORK = "fix debug refactor implement upgrade"
_LOOKING_UP = r"(what|which|how (much|many))( (is|are|was|were|s))?"
# These end the thing that is asked for: "a help article" in "Write a help article about exports".
_LINKS = (
    "about after against as at before between by for from if in into of on over so that to when where which "
    "who with without is are was were do does did has have announcing explaining describing introducing"
)
_WRITING = "post article email plan copy draft summary report calendar checklist guide thread reminder brief"
_SOFTWARE = "screen form field button menu app code script server wizard dashboard test error template job"
_FILLER = {"run", "start", "the", "worker", "please", "now"}
_COMMON = "about after their these those which with what that this from into each other product project look"


class Share(Answer, frozen=True):
    id: str
    squad: str
    title: str
    task: str
    needs: tuple[str, ...] = ()


class Route(Answer, frozen=True):
    route: Literal["worker", "question", "jobs", "plan"]
    why: str
    name: str = ""
    jobs: tuple[Share, ...] = ()


def _words(text: str) -> list[str]:
    return split(text, humps=False)


def _stems(text: str) -> str:
    """Between spaces, so that `in` finds whole words and phrases."""
    return f" {' '.join(stem(word, 'english') for word in _words(text))} "


def to_squad(squad: Squad, request: str, why: str) -> Route:
    asks = request.rstrip().endswith(("?", "\uff1f")) or re.match(_ASKING, request)
    if asks and not re.match(_POLITE, request):
        return Route("question", why, squad.name)
    title = one_line(request.strip().partition("\n")[0], 72)
    return Route("jobs", why, jobs=(Share(slug(request), squad.name, title[0].upper() + title[1:], ""),))


def clear_match(request: str, squads: Mapping[str, Squad], workers: Sequence[Worker]) -> Route | None:
    if at := re.fullmatch(r"(?s)\s*@([\w-]+)[:,]?(?:\s+(.*))?", request):
        squad = require(squads, at[1])
        if not at[2]:
            hint = f"To talk to it, run `tenet squad open {squad.name}`."
            raise TenetError(f"Say what {squad.name} is to do.", hint=hint)
        return to_squad(squad, at[2], NAMED)
    addressed = re.fullmatch(r"(?s)\s*([\w -]{1,40}):\s+(\S.*)", request)
    if addressed and (named := lookup(squads, addressed[1])):
        return to_squad(named, addressed[2], NAMED)
    words, stems = _words(request), _stems(request)
    for worker in workers:
        if (
            [w for w in words if w not in _FILLER]
            == [w for w in _words(worker.name) if w not in _FILLER]
            != []
        ):
            return None if "?" in request else Route("worker", NAMED, worker.name)
    if not squads and not workers:
        return Route("plan", "The project has no squads or workers.")
    if (
        len(words) > MAX_WORDS
        or re.search(_INVOLVED, request)
        or any(_stems(w.name) in stems for w in workers)
    ):
        return None
    # One word of another squad's scope is doubt enough.
    if len(signs := _signs(request, squads)) != 1:
        return None
    ((name, (strong, weak)),) = signs.items()
    found, (first, *others) = strong or weak * (len(weak) > 1), re.split(_JOINED, request)
    if not found or not _is_asked_for(first, found, squads, name):
        return None
    # Each further clause must point the same way, or part of the request would go to the wrong squad.
    if not all(any(_stems(sign) in _stems(clause) for sign in found) for clause in others):
        return None
    said = ", ".join(f"`{one_line(sign, 60)}`" for sign in found[:4])
    return to_squad(squads[name], request, f"{said} {'point' if found[1:] else 'points'} to it alone.")


def _is_asked_for(request: str, signs: Sequence[str], squads: Mapping[str, Squad], name: str) -> bool:
    """A topic is not enough: "Update the invoice template" is no work for finance."""
    if set(signs) & set(named_paths(request)):
        return True
    text, is_desk = " ".join(_words(re.sub(_POLITE, "", request))), squads[name].kind == "chore"
    verbs = _DESK_WORK.split() + [*_CODE_WORK.split(), "add", "remove"] * (not is_desk)
    if not (opening := re.match(rf"(?:please )?({_LOOKING_UP}|{'|'.join(verbs)}) ", text)):
        return False
    if is_desk and set(_stems(_SOFTWARE).split()) & set(_stems(request).split()):
        return False
    verb, rest = opening[1], text[opening.end() :].split()
    if verb not in _DESK_WORK.split() and all(squad.kind != "chore" for squad in squads.values()):
        return True  # Only the area is in question.
    thing = _stems(" ".join(takewhile(lambda word: word not in _LINKS.split(), rest)))
    anywhere = signs if verb in _CODE_WORK.split() else [name] * (verb in ("write", "draft"))
    endings = ["", *(_stems(word)[1:] for word in _WRITING.split() * is_desk)]
    return (
        verb in signs
        or any(_stems(sign) in thing for sign in anywhere)
        or any(thing.endswith(_stems(sign) + ending) for sign in signs for ending in endings)
    )


def _signs(text: str, squads: Mapping[str, Squad]) -> dict[str, tuple[list[str], list[str]]]:
    """By squad: its name, keywords and paths in the text, and the words that only its scope has."""
    stems, signs = _stems(text), dict[str, tuple[list[str], list[str]]]()
    scopes = {
        name: {
            _stems(word): word
            for word in _words(squad.about)
            if len(word) > 3 and word not in _COMMON.split()
        }
        for name, squad in squads.items()
    }
    shared = Counter(root for scope in scopes.values() for root in scope)
    paths = {path: owners(squads, [path]) for path in named_paths(text)}
    for name, squad in squads.items():
        names = [name] * (name not in _COMMON.split())
        found = [word for word in (*names, *squad.keywords) if _words(word) and _stems(word) in stems]
        found += [path for path, owner in paths.items() if owner == [squad]]
        hints = [word for root, word in scopes[name].items() if shared[root] == 1 and root in stems]
        if found or hints:
            signs[name] = found, hints
    return signs
