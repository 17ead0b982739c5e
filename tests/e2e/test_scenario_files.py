import pytest

from tenet.errors import TenetError
from tenet.gate.e2e import words
from tenet.records import document
from tenet.records.scenario import parse_scenario
from tests.e2e.support import scenario

CLEAN = """---
jobs: [cart]
steps:
  - open: /
  - click: Add to cart
  - not see: 0 items
  - reload
  - post: /orders
    body: {quantity: 2, zip: "12345", code: 010}
---
A shopper adds an item.
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("[cart]", "cart").replace("  - ", "- ").replace("    body", "  body"),
        CLEAN.replace("steps", "Steps").replace("click", "CLICK").replace("body", "Body"),
        CLEAN.replace("not see", "not_see").replace("reload", "reload:"),
        CLEAN.replace("not see", "Not-See").replace("reload", "Reload: yes").replace("/orders", "orders"),
        document.render(parse_scenario(CLEAN.encode(), "a.md")).decode(),
    ],
)
def test_a_file_means_the_same_however_it_was_typed(text):
    typed, clean = (parse_scenario(one.encode(), "a.md") for one in (text, CLEAN))
    assert (typed.jobs, typed.script) == (("cart",), clean.script)


def test_a_body_keeps_numbers_and_text_apart():
    body = parse_scenario(CLEAN.encode(), "a.md").script[-1].value
    assert body == '{"quantity": 2, "zip": "12345", "code": "010"}'


@pytest.mark.parametrize(
    ("steps", "needs"),
    [
        ("[see: Shop]", (True, True)),
        ("[get: /, see: Shop]", (False, True)),
        ("[run: ls, see: shop.py]", (False, False)),
        ("steps: [run: ls]\nnever: [url: /admin]", (True, True)),
    ],
)
def test_a_scenario_knows_what_it_needs(steps, needs):
    assert (scenario(steps).needs_browser, scenario(steps).needs_server) == needs


@pytest.mark.parametrize(
    ("header", "problem", "hint"),
    [
        ("jobs: cart", "has no steps", "steps:"),
        ("[open: /, clik: Add]", "step 2: unknown step `clik`", "Did you mean `click`?"),
        ("[open: /, click Add]", "step 2: unknown step", "colon"),
        ("[{open: /, click: Add}]", "step 1: a step needs one action", "- "),
        ("- click: #buy", "`click` needs a value", "quotes"),
        ("[see: {Total: 5}]", "one piece of text", "quotes"),
        ("[fill: Ada]", "names and values", "{Name: value}"),
        ("[open: 'http://shop.invalid/']", "not a path in the product", "/cart"),
        ("[get: //shop.invalid/]", "not a path in the product", "/cart"),
        ("[viewport: huge]", "cannot be `huge`", "375x667"),
        ("[{click: Add, stdin: x}]", "`stdin` does not go with `click`", "run"),
        ("[{post: /orders, json: {quantity: 1}}]", "checks the answer", "`body`"),
        ("[get: /, exit: 1]", "step 2: `exit` has nothing to read", "`run`"),
        ("[{open: /, status: 500}]", "expects a server error", "allow: server errors"),
        ("steps: [open: /]\nnever: [click: Pay]", "never 1: `click` is not a check", "steps:"),
        (f"[{'reload, ' * 501}]", "more than 500 steps", "Split"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_cure(header, problem, hint):
    with pytest.raises(TenetError, match=r"^scenarios/shop\.md") as caught:
        scenario(header)
    assert problem in str(caught.value)
    assert hint in caught.value.hint


@pytest.mark.parametrize("text", ["11 items", "1 items", "21 item", "0.1 item", "-1 item", "1 itemé"])
def test_words_match_whole(text):
    assert not words.says(text, "1 item")
    assert words.says(f"{text} (1\nITEM).", "1 item")


@pytest.mark.parametrize(
    ("address", "wanted", "matches"),
    [
        ("/cart/?a=1&b=2#top", "/cart?b=2", True),
        ("/index.html", "/", True),
        ("/cart", "/", False),
        ("/carts", "/cart", False),
        ("/cart?b=1", "/cart?b=2", False),
        ("/#/active", "/#/done", False),
        ("/orders/7/edit", "/orders/*", False),
    ],
)
def test_an_address_matches_as_far_as_it_is_given(address, wanted, matches):
    assert words.is_at(address, wanted) == matches
