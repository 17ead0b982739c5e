"""Whether a person who starts at the product's entry point can get to a page."""

import contextlib
import time

from playwright.sync_api import Error

from tenet.gate.e2e import looking, words
from tenet.gate.e2e.player import StepFailed
from tenet.gate.e2e.tab import Tab

MAX_PAGES = 30
MAX_BUTTONS = 12
MAX_SECONDS = 60

# Hidden links count: a folded menu has them.
_LINKS = "a[href], area[href], form[action], iframe[src]"
_ADDRESSES = "all => all.map(one => String(one.href ?? one.src ?? one.action))"


def reach(tab: Tab, target: str) -> str:
    """Raises StepFailed for an orphan. Returns a note if the search could not tell."""
    goal, deadline = words.page_of(target), time.monotonic() + MAX_SECONDS
    waiting, visited = {"/": "/"}, set[str]()
    while waiting:
        if len(visited) >= MAX_PAGES or time.monotonic() > deadline:
            return f"no link to {target} was found in the first {len(visited)} pages, and there are more"
        # Pages whose address is most like the goal's are the likeliest to link to it.
        name = max(waiting, key=lambda page: len(set(page.split("/")) & set(goal.split("/"))))
        visited.add(name)
        found = _links(tab, waiting.pop(name))
        if name == "/" and tab.status == 404:
            return f"links to {target} were not checked, as the product has no page at /"
        if goal in found:
            return ""
        visited.add(words.page_of(tab.page.url))
        waiting |= {page: address for page, address in found.items() if page not in visited}
    _links(tab, target)
    redirected = words.page_of(tab.page.url) in visited  # To a sign-in page, say.
    if redirected or _by_button(tab, goal):
        return ""
    raise StepFailed(
        f"{target} works, but nothing leads to it from the entry point, so no user would find it. "
        f"Links from / reach only: {', '.join(sorted(visited))}. Add a link to it. "
        "(A page that people are given the address of needs `direct: yes` on this step.)"
    )


def _links(tab: Tab, address: str) -> dict[str, str]:
    """The page that `address` ends at and those it links to. Their faults are for other scenarios."""
    with contextlib.suppress(Error):
        tab.page.goto(tab.visit.url + address)
    return _offered(tab)


def _offered(tab: Tab) -> dict[str, str]:
    found = []
    for _ in range(3):  # Each fault cuts a wait short.
        with contextlib.suppress(StepFailed):
            looking.watch(tab, [])
            break
    with contextlib.suppress(Error):
        found = [tab.page.url, *tab.page.locator(_LINKS).evaluate_all(_ADDRESSES)]
    ours = [one for one in found if words.in_product(one, tab.visit.url)]
    return {words.page_of(one): words.short(one, tab.visit.url) for one in ours}


def _by_button(tab: Tab, goal: str) -> bool:
    """Scripts navigate too, and draw menus on demand, so try the entry page's buttons."""
    entry = _links(tab, "/")
    for index in range(MAX_BUTTONS):
        buttons = tab.page.locator("button:enabled, [role=button], [role=link], [onclick] >> visible=true")
        if index >= buttons.count():
            break
        try:
            buttons.nth(index).click(timeout=3000)
        except Error:  # Perhaps covered by what the last button opened.
            _links(tab, "/")
            with contextlib.suppress(Error):
                buttons.nth(index).click(timeout=1000)
        if goal in (offered := _offered(tab)):
            return True
        if list(offered) != list(entry):
            _links(tab, "/")
    return False
