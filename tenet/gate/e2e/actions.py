"""What a person does in a browser."""

import contextlib
import re
from pathlib import Path

from playwright.sync_api import Error, Locator

from tenet.gate.e2e import finding, links, words
from tenet.gate.e2e.player import Reply, StepFailed
from tenet.gate.e2e.tab import Tab
from tenet.records.scenario import Step
from tenet.text import one_line

LOAD_SECONDS = 30  # A development server compiles a page when it is first asked for.
SETTLE_SECONDS = 3

_NAMED = "Enter Tab Escape Space Backspace Delete Home End PageUp PageDown Shift Control Alt Meta"
_KEYS = {
    **{key.lower(): key for key in [*_NAMED.split(), *(f"F{number}" for number in range(1, 13))]},
    **{
        f"{arrow}{way.lower()}": f"Arrow{way}"
        for way in ("Up", "Down", "Left", "Right")
        for arrow in ("", "arrow")
    },
    **{"esc": "Escape", "return": "Enter", "ctrl": "Control", "cmd": "Meta", "del": "Delete"},
}
_OBSTACLE = re.compile(r"element is not \w+|element is outside of the viewport|<.* intercepts pointer events")


def act(tab: Tab, step: Step) -> Reply:
    seconds = step.timeout or tab.visit.timeout
    tab.complain()
    tab.status = 0
    tab.dialogs.clear()
    try:
        if step.verb == "reach":
            return Reply(note=links.reach(tab, step.target))
        note = _do(tab, step, seconds)
    except Error as error:
        tab.complain()
        obstacles = _OBSTACLE.findall(error.message)
        reason = obstacles[-1] if obstacles else error.message.partition("\n")[0].partition(": ")[2]
        reason = re.sub(r"Timeout \d+ms exceeded", "the page did not respond in time", reason)
        raise StepFailed(f"It could not be done: {one_line(reason, 400).rstrip('.')}.") from None
    tab.settle(min(SETTLE_SECONDS, seconds))
    return Reply(code=tab.status, note=note)


def _do(tab: Tab, step: Step, seconds: float) -> str:
    page, loading = tab.page, max(seconds, LOAD_SECONDS) * 1000
    match step.verb:
        case "open":
            try:
                page.goto(tab.visit.url + step.target, timeout=loading)
            except Error:
                if tab.status < 400:  # Chromium calls an error status with no body a failed navigation.
                    raise
        case "reload":
            page.reload(timeout=loading)
        case "back":
            page.go_back(timeout=loading)
        case "viewport":
            width, height = map(int, step.target.split("x"))
            page.set_viewport_size({"width": width, "height": height})
        case "dialogs":
            tab.accepts_dialogs = step.target == "accept"
        case "press":
            keys = re.split(r"\+(?=.)", step.target.replace(" ", ""))
            page.keyboard.press("+".join(_KEYS.get(key.lower(), key) for key in keys))
        case "type":
            page.keyboard.type(step.target)
        case _:
            element, note = finding.find(tab, step, seconds)
            _use(tab, element, step, seconds)
            return note
    return ""


def _use(tab: Tab, element: Locator, step: Step, seconds: float) -> None:
    timeout = max(seconds, SETTLE_SECONDS) * 1000
    match step.verb:
        case "click":
            element.click(timeout=timeout)
        case "double_click":
            element.dblclick(timeout=timeout)
        case "hover":
            element.hover(timeout=timeout)
        case "fill":
            element.fill(step.value, timeout=timeout)
        case "check" | "uncheck":
            # Not `set_checked`, which fails when ticking a row removes it, or a request sets the box later.
            if element.is_checked() != (step.verb == "check"):
                element.click(timeout=timeout)
        case "upload":
            element.set_input_files(_file(tab.visit.files, step.value), timeout=timeout)
        case "select" if element.evaluate("one => one.tagName") != "SELECT":
            element.click(timeout=timeout)
            tab.page.get_by_role("option", name=words.exactly(step.value)).first.click(timeout=timeout)
        case "select":
            element.select_option(index=_option(tab, element, step, seconds), timeout=timeout)


def _option(tab: Tab, element: Locator, step: Step, seconds: float) -> int:
    options: list[list[str]] = []
    wanted = words.exactly(step.value)
    for _ in tab.polling(seconds):
        with contextlib.suppress(Error):
            options = element.evaluate("one => [...one.options].map(option => [option.label, option.value])")
        for column in 0, 1:
            for index, option in enumerate(options):
                if wanted.match(option[column]):
                    return index
    offered = one_line(", ".join(label for label, _ in options), 400) or "nothing"
    raise StepFailed(f"“{step.target}” has no option “{step.value}”. It offers: {offered}.")


def _file(folder: str, name: str) -> Path:
    path = Path(folder, name).resolve()
    if not folder or not path.is_relative_to(folder) or not path.is_file():
        raise StepFailed(f"`{name}` is not a file in the project.")
    return path
