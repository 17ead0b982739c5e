"""Every scenario here runs once, in one real Chromium; the tests read the results."""

import re
import zipfile
from pathlib import Path

import pytest

from tests.e2e import support


def at(page, *steps):
    return f"[{{open: {page}, direct: yes}}, {', '.join(steps)}]"


PASSING = {
    "contract": "- open: /\n- click: Add to cart\n- see: 1 item",
    "navigation": """
        - open: /index.html
        - click: help
        - url: /help
        - title: Help desk
        - back
        - not url: /help
        - click: Add to cart
        - reload
        - see: 0 items
        - click: Help
        - click: Returns
        - see: Returns policy
        - url: /help/*
        - open: /storage
        - see: First
        - reload
        - see: Again
        """,
    "form": """
        - {open: /form, direct: yes}
        - not enabled: Send
        - fill: {Name: Ada, Email: ada@example.org}
        - {fill: Town, with: Ba}
        - type: th
        - select: {Size: large}
        - check: Gift wrap
        - uncheck: Newsletter
        - upload: {Photo: shop.py}
        - {checked: Gift wrap, not checked: Newsletter, enabled: Send, value: {Size: Large, Town: Bath}}
        - click: Email
        - press: enter
        - see: Ada ada@example.org Bath l gift shop.py
        - double click: Note
        - see: Note edited
        - hover: Info
        - see: A hint
        - dialogs: dismiss
        - click: Erase
        - see: ["Really erase?", Kept]
        - not see: Menu
        - viewport: phone
        - see: Menu
        """,
    "text": """
        - {open: /text, direct: yes}
        - see: [11 items, $5.99, Milk 2 bottles, "it's here...", 完了, In shadow, Your account, Chosen]
        - not see: [1 item, $5, ghost]
        - open: /storage
        - see: First
        - {post: /login, form: {user: ada}}
        - {open: /admin, see: All customers}
        """,
    "rows": """
        - {open: /rows, direct: yes}
        - check: Eggs
        - {click: Delete, in: Eggs}
        - {click: Delete, nth: 3}
        - click: Delete
        - see: Jam
        - not see: [Milk, Eggs, Tea]
        - {click: Buy, in: Cap}
        - {see: Cap sold, in: Cap}
        - {not see: sold, in: Hat}
        """,
    "linked": "allow: page errors\nsteps: [open: /help/returns, open: /throws, click: Add to cart]",
    "behind a button": "[open: /account, see: Your account]",
    "kept out": "steps: [{open: /admin, status: 403}]\nnever: [see: All customers]",
}
QUICK = "timeout: 0.3"
FAILING = {
    "dead button": (
        at("/dead", "click: Add to cart", f"{{see: 1 item, {QUICK}}}"),
        ["step 3 (`see: 1 item`)", "nearest is “0 items”", 'button "Add to cart"', "cart is not wired"],
    ),
    "throws": (at("/throws", "click: Add to cart", "see: 1 item"), ["basket is not defined", "/throws:1"]),
    "500 behind the page": (
        at("/calls", "click: Add to cart", "see: 1 item"),
        ["step 2", "GET /crash answered 500", "KeyError: 'price'"],
    ),
    "orphan": ("[open: /orphan, see: Nobody links here]", ["nothing leads to it", "/help/returns"]),
    "not rendered yet": (f"steps: {at('/late')}\nnever: [see: Secret plans]", ["shows “Secret plans”"]),
    "shown briefly": (
        f"steps: {at('/flash', 'click: Pay')}\nnever: [see: Declined, see: Card 4242]",
        ["never 2", "must never happen"],
    ),
    "set-up impossible": (
        f"steps: [{{click: Pay, {QUICK}}}]\nnever: [see: Card 4242]",
        ["step 1", "named “Pay”", "not put to the test"],
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    headers = PASSING | {name: header for name, (header, _) in FAILING.items()}
    folder = tmp_path_factory.mktemp("browser")
    with support.shop(folder) as workspace:
        return support.run(workspace, headers, browser=support.chromium()), folder / "artifacts"


@pytest.mark.parametrize("name", PASSING)
def test_a_working_product_passes(results, name):
    text = support.outcome(results[0], name)
    assert text.startswith(f"Scenario `{name}` passed"), text


@pytest.mark.parametrize("name", FAILING)
def test_a_fault_blocks_and_is_explained(results, name):
    text = support.outcome(results[0], name)
    assert text.startswith(f"Scenario `{name}` failed")
    for part in FAILING[name][1]:
        assert part in text


def test_each_scenario_is_one_sentence_which_owns_up_to_choices(results):
    assert len(results[0].measured) == len(PASSING) + len(FAILING)
    assert "step 5: took the first of 2 named “Delete”" in support.outcome(results[0], "rows")


def test_pictures_and_traces_are_kept(results):
    evidence, artifacts = results
    text = support.outcome(evidence, "dead button")
    picture, trace = (Path(path) for path in re.findall(r"(?m)^(?:Screenshot|Trace).*?: (/.*)$", text))
    assert picture.is_relative_to(artifacts)
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert any(name.endswith(".trace") for name in zipfile.ZipFile(trace).namelist())
    assert len(list(artifacts.glob("*/passed.png"))) == len(PASSING)
