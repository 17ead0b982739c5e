"""Routing a request that is clear enough to need no model. Any doubt is left to the router."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from tenet.globs import named_paths
from tenet.memory.words import split, stem
from tenet.planning.studio import Answer
from tenet.records.squad import Squad, lookup, owners
from tenet.records.worker import Worker
from tenet.text import one_line, slug

MAX_WORDS = 40  # A longer request may hold several tasks.
NAMED = "You named it."

_ASKING = r"(?i)\s*(what|which|who|why|how|when|where|is|are|does|did|explain|tell me)\b"
_POLITE = r"(?i)\s*(please|(can|could|would|will) (you|we))\b"
# Signs of a second task, of something not to do, or of a whole product.
_INVOLVED = (
    r"(?i)\b(then|afterwards|also|not|never|except|from scratch|whole|entire|rewrite|redesign)\b|n.t\b|;"
)
_JOINED = r"(?i)\b(?:and|plus)\b|\. |\n"
_DESK_WORK = (
    r"(?i)\s*(please |(can|could|would|will) you )*(write|draft|outline|summari[sz]e|plan|prepare|update|"
    r"list|analy[sz]e|review|edit|proofread|estimate|forecast|reconcile|qualify|prioriti[sz]e|reply|answer)\b"
)
_SOFTWARE = "screen form field button menu app code script server wizard dashboard test error"
_FILLER = {"run", "start", "the", "worker", "please", "now"}
_COMMON = "about after their these those which with what that this from into each other product project"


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
    addressed = re.fullmatch(r"(?s)\s*(?:@([\w-]+)[:,]?\s|([\w -]{1,40}):\s)\s*(\S.*)", request)
    if addressed and (squad := lookup(squads, addressed[1] or addressed[2])):
        return to_squad(squad, addressed[3], NAMED)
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
    # Each clause of some length must point the same way, or part of the request would go to the wrong squad.
    if any(len(_words(clause)) > 2 and not _signs(clause, squads) for clause in re.split(_JOINED, request)):
        return None
    if len(signs := _signs(request, squads)) != 1:
        return None
    ((name, found),) = signs.items()
    by_topic = not {name, *named_paths(request)} & set(found)
    if squads[name].kind == "chore" and by_topic and not _is_desk_work(request):
        return None
    said = ", ".join(f"`{one_line(sign, 60)}`" for sign in found[:4])
    return to_squad(squads[name], request, f"{said} {'point' if found[1:] else 'points'} to it alone.")


def _is_desk_work(request: str) -> bool:
    """A topic is not enough: "Invoices go out twice" is no work for finance."""
    software = set(_stems(_SOFTWARE).split()) & set(_stems(request).split())
    return not software and bool(re.match(_DESK_WORK, request) or re.match(_ASKING, request))


def _signs(text: str, squads: Mapping[str, Squad]) -> dict[str, list[str]]:
    """By squad: its name, keywords and paths in the text, or else two words that only its scope has."""
    stems, signs = _stems(text), dict[str, list[str]]()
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
        if found or len(hints) > 1:
            signs[name] = found or hints
    return signs
