"""From the words in a step to the thing on the page that a person would take them for."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from playwright.sync_api import Error, Locator

from tenet.gate.e2e import words
from tenet.gate.e2e.player import StepFailed
from tenet.gate.e2e.tab import Tab
from tenet.records.scenario import Step

RESTLESS_SECONDS = 3  # A page with a clock or a poll never comes to rest, so it is judged after this.

Way = Callable[[Locator, re.Pattern[str]], Locator]

_FACTS = """elements => elements.map(one => ({
  name: (one.ariaLabel || one.labels?.[0]?.innerText || one.innerText || one.placeholder || one.name || '')
    .replace(/\\s+/g, ' ').trim().slice(0, 80).toWellFormed(),
  rank: 2 * !one.closest('dialog[open], [role=dialog], [role=alertdialog]') + one.matches(':disabled'),
}))"""


def _roles(*roles: Any) -> Way:
    return lambda area, name: functools.reduce(Locator.or_, (area.get_by_role(r, name=name) for r in roles))


def _text(area: Locator, name: re.Pattern[str]) -> Locator:
    return area.get_by_text(name)


def _labelled(area: Locator, name: re.Pattern[str]) -> Locator:
    ways = area.get_by_label, area.get_by_placeholder, area.get_by_alt_text, area.get_by_title
    return functools.reduce(Locator.or_, (way(name) for way in ways))


def _field(area: Locator, name: re.Pattern[str]) -> Locator:
    # By role too: a label's text includes the options of a list that it wraps, but the list's name does not.
    named = _roles("textbox", "combobox", "listbox", "searchbox", "spinbutton")(area, name)
    named = named.or_(area.get_by_label(name)).or_(area.get_by_placeholder(name))
    return named.and_(area.locator("input, textarea, select, [contenteditable], [role=combobox]"))


def _field_after(area: Locator, name: re.Pattern[str]) -> Locator:
    """A label that is only placed beside its field."""
    field = "*[1][self::input or self::textarea or self::select]"
    return area.get_by_text(name).locator(f"xpath=following-sibling::{field}")


def _box_beside(area: Locator, name: re.Pattern[str]) -> Locator:
    return area.get_by_text(name).locator("around=").locator("input[type=checkbox], input[type=radio]")


def _box_label(area: Locator, name: re.Pattern[str]) -> Locator:
    """A styled box often hides its input, and shows only the label."""
    return area.locator("label").filter(has_text=name)


_BOXES = _roles("checkbox", "radio", "switch", "menuitemcheckbox")
_CONTROLS = _roles("button", "link", "tab", "menuitem", "option", "checkbox", "radio", "switch")
_WAYS: dict[str, tuple[str, list[Way]]] = {
    **dict.fromkeys(
        ("click", "double_click", "hover"), ("button, link or text", [_CONTROLS, _labelled, _text])
    ),
    **dict.fromkeys(("fill", "select", "value", "upload"), ("field", [_field, _field_after])),
    **dict.fromkeys(("check", "uncheck", "checked"), ("checkbox", [_BOXES, _box_label, _box_beside])),
    "enabled": ("button or field", [_CONTROLS, _field]),
}


def areas(tab: Tab, within: str) -> list[Locator]:
    """The whole of each frame, or the parts of it that `within` names."""
    roots = [frame.locator(":root") for frame in tab.frames]
    if not within:
        return roots
    for name in words.exactly(within), words.containing(within):
        anchors = (root.get_by_text(name).or_(root.get_by_label(name)) for root in roots)
        if parts := [part for one in anchors if (part := one.locator("visible=true >> around=")).count()]:
            return parts
    raise StepFailed(f"No part of the page says “{within}”.")


def _candidates(tab: Tab, step: Step) -> Iterator[tuple[Locator, bool]]:
    """Best first, each with whether it is so good that no better one is worth waiting for."""
    parts, ways = areas(tab, step.within), _WAYS[step.verb][1]
    exact, loose = words.exactly(step.target), words.containing(step.target)
    # A button that says more, such as "Cart (2)", comes before a heading that says just "Cart".
    tries = [
        (ways[0], exact),
        (ways[0], loose),
        *((way, name) for name in (exact, loose) for way in ways[1:]),
    ]
    for number, (way, name) in enumerate(tries):
        for area in parts:
            found = way(area, name)
            yield found if step.verb == "upload" else found.locator("visible=true"), number == 0


def look_for(tab: Tab, step: Step, settled: bool = True) -> tuple[Locator, str]:
    """The one thing that the step means, and a note if that took a choice."""
    for found, best in _candidates(tab, step):
        if not (best or settled):
            break
        if not (facts := found.evaluate_all(_FACTS)):
            continue
        top = min(fact["rank"] for fact in facts)
        if step.nth:
            if step.nth > len(facts):
                raise StepFailed(f"Only {len(facts)} match “{step.target}”.")
            return found.nth(step.nth - 1), ""
        chosen = [index for index, fact in enumerate(facts) if fact["rank"] == top]
        names = list(dict.fromkeys(f"“{facts[index]['name']}”" for index in chosen))
        if len(names) > 1 and not best:
            raise StepFailed(
                f"“{step.target}” could mean {' or '.join(names[:6])}. "
                "One of them must have exactly these words, or the step needs `in` or `nth`."
            )
        note = f"took the first of {len(chosen)} named “{step.target}”" if len(chosen) > 1 else ""
        return found.nth(chosen[0]), note
    where = f" beside “{step.within}”" if step.within else ""
    raise StepFailed(f"No visible {_WAYS[step.verb][0]} is named “{step.target}”{where}.")


def find(tab: Tab, step: Step, seconds: float) -> tuple[Locator, str]:
    failure = StepFailed("The page does not respond.")
    for spent in tab.polling(seconds):
        with contextlib.suppress(Error):
            try:
                settled = spent >= min(RESTLESS_SECONDS, seconds) or not (tab.loading(seconds) or tab.busy())
                return look_for(tab, step, settled)
            except StepFailed as missing:
                failure = missing
    raise StepFailed(f"{failure} Waited {seconds:g} s.")
