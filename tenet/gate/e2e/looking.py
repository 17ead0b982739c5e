"""Checks on a page."""

import difflib
import re
from collections.abc import Sequence

from playwright.sync_api import Error

from tenet.gate.e2e import browser, finding, words
from tenet.gate.e2e.player import StepFailed
from tenet.gate.e2e.tab import Tab
from tenet.records.scenario import Step
from tenet.text import one_line

_PLACEHOLDER = re.compile(r"(?im)^\s*(loading|please wait)(\b.{0,30}(\.\.\.|…))?\s*$")
_VALUE = "one => one.selectedOptions?.[0]?.label ?? one.value ?? one.innerText"


def watch(tab: Tab, checks: Sequence[Step]) -> None:
    """Wait for `checks` to hold. An absence only counts on a page that has rendered and is at rest.

    With no checks, waits for rest alone, so that a late error is still heard.
    """
    seconds = max((check.timeout for check in checks), default=0) or tab.visit.timeout
    needs_rest = not checks or any(check.negated for check in checks)
    failure = None
    for spent in tab.polling(seconds):
        try:
            # Asked first: a page that was at rest before the look has nothing more to show.
            unready = _unready(tab, checks, seconds, spent) if needs_rest else None
            failure = next(filter(None, (_failure(tab, check) for check in checks)), None)
        except Error:  # In the middle of a navigation, or frozen.
            failure = StepFailed("The page does not respond.")
            continue
        if failure and failure.step and failure.step.never and failure.step.negated:
            raise failure
        if not failure and not unready:
            tab.complain()
            return
        failure = failure or StepFailed(f"The page {unready}, so what it lacks proves nothing.")
    if failure:
        raise StepFailed(f"{failure} Waited {seconds:g} s.", failure.step)


def _unready(tab: Tab, checks: Sequence[Step], seconds: float, spent: float) -> str | None:
    restless = spent < min(finding.RESTLESS_SECONDS, seconds) and tab.busy()
    if restless or (spent < seconds and tab.loading(seconds)):
        return "is still changing"
    if not any(check.verb == "see" for check in checks):
        return None
    text = _read(tab, "")
    if not text.strip():
        return "is blank"
    waiting = _PLACEHOLDER.search(text) or tab.page.locator("[aria-busy=true] >> visible=true").count()
    return "is still loading" if waiting else None


def _read(tab: Tab, within: str) -> str:
    reader = f"elements => elements.map({browser.script('text')}\n).join('\\n')"
    parts = [area.evaluate_all(reader) for area in finding.areas(tab, within)]
    return "\n".join(parts if within else [*parts, *tab.dialogs])


def _failure(tab: Tab, check: Step) -> StepFailed | None:
    try:
        holds, found = _observe(tab, check)
    except StepFailed as missing:  # Neither true nor false: what it is about is not there.
        return StepFailed(str(missing))
    return StepFailed(found, check) if holds == check.negated else None


def _observe(tab: Tab, check: Step) -> tuple[bool, str]:
    if check.verb == "see":
        text = _read(tab, check.within)
        holds = words.says(text, check.target)
        where = f"The part with “{check.within}”" if check.within else "The page"
        if holds:
            return True, f"{where} shows “{check.target}”."
        return False, f"{where} does not show “{check.target}”.{_nearest(text, check.target)}"
    if check.verb == "url":
        return words.is_at(tab.page.url, check.target), f"The address is {tab.address}."
    if check.verb == "title":
        title = tab.page.title()
        return words.says(title, check.target), f"The title is “{one_line(title)}”."
    element, _ = finding.look_for(tab, check)
    if check.verb == "value":
        value = element.evaluate(_VALUE)
        return value.strip() == check.value.strip(), f"“{check.target}” holds “{one_line(value)}”."
    holds = element.is_checked() if check.verb == "checked" else element.is_enabled()
    return holds, f"“{check.target}” is {'' if holds else 'not '}{check.verb}."


def _nearest(text: str, wanted: str) -> str:
    lines = {one_line(line).lower(): one_line(line) for line in text.splitlines()[:500]}
    near = difflib.get_close_matches(wanted.lower(), lines, n=1, cutoff=0.5)
    return f" The nearest is “{lines[near[0]]}”." if near else ""
