"""What a scripted model says in each phase of planning a shop, and what its authors write."""

import copy
import shlex

GOAL = "a shop with a cart"
NAME = "shop-with-cart"
FOLDER = f".tenet/drafts/{NAME}"
TEAS = [("Green tea", "$4.50"), ("Earl Grey", "$5.25"), ("Oolong", "$7.00"), ("Rooibos", "$3.75")]


def page(style, before, item, after):
    items = "".join(item.format(name=name, price=price) for name, price in TEAS)
    base = "body{margin:0;font:18px system-ui}button{font:inherit;padding:8px 16px}"
    return f"<!doctype html><meta charset=utf-8><style>{base}{style}</style>{before}{items}{after}"


GRID = page(
    "header{display:flex;justify-content:space-between;padding:24px 40px;background:#14532d;color:#fff}"
    "main{display:grid;grid-template-columns:repeat(auto-fit,minmax(220px,1fr));gap:24px;padding:40px}"
    "i{display:block;height:220px;border-radius:12px;background:#86c99a}",
    "<header><b>The tea shop</b>0 items</header><main>",
    "<div><i></i><h3>{name}</h3><p>{price}</p><button>Add to cart</button></div>",
    "</main>",
)
LIST = page(
    "body{display:flex;flex-wrap:wrap;background:#1c1917;color:#fafaf9}main{flex:3 300px;padding:60px}"
    "aside{flex:1 200px;min-height:680px;padding:60px;background:#b45309}"
    "p{display:flex;justify-content:space-between;padding:24px 0;border-bottom:1px solid #888}",
    "<main><h1>Order tea</h1>",
    "<p>{name}, {price}<button>Add to cart</button></p>",
    "</main><aside><h2>Your cart</h2>0 items</aside>",
)
STORY = page(
    "body{background:#fef3c7;text-align:center;font-family:serif}h1{font-size:72px;margin:160px 0 40px}",
    "<h1>A quiet cup</h1>",
    "<p>{name} for {price} <button>Add to cart</button></p>",
    "<p>0 items</p>",
)


def mockup(name, html, description="A way to sell tea."):
    return {"name": name, "description": description, "html": html}


def judgement(score, *open_topics, unknowns=()):
    gaps = {"goal": "What is sold?", "constraints": "Is there a server?", "success": "When is it done?"}
    scores = {name: {"score": score, "gap": gap} for name, gap in gaps.items()}
    return {**scores, "open_topics": list(open_topics), "unknowns": list(unknowns)}


def question(text, recommended="Yes", topic="scope", **more):
    return {"topic": topic, "question": text, "recommended": recommended, **more}


def job(name, title, needs=(), **fields):
    return {"id": name, "title": title, "body": f"{title}, as the spec says.", "needs": list(needs), **fields}


def requirement(number, title, text, way):
    return {"id": f"R{number}", "title": title, "text": text, "verified_by": way}


# By phase, the answers in turn. The last one is repeated.
_ANSWERS = {
    "learn": [
        {
            name: f"# {name}\n\nThe {name} of the teas."
            for name in ("overview", "architecture", "testing", "design")
        }
    ],
    "judge": [
        judgement(3, "scope", "data"),
        judgement(7, "data", unknowns=["How much can localStorage hold?"]),
        judgement(9),
    ],
    "question": [
        question(
            "Should shoppers be able to pay, or does this stop at the cart?",
            "Stop at the cart, with no payment",
            why="Payment needs a provider, keys and a server.",
            alternatives=["Pay by card", "Send the order by email"],
        ),
        question("Where is the cart kept?", "In the browser", "data", alternatives=["On a server"]),
    ],
    "research": [
        {
            "answer": "About 5 MiB for each origin.",
            "sources": [{"title": "Quotas", "url": "https://example.org/quotas"}],
        }
    ],
    "architecture": [
        {
            "summary": "One static page.",
            "parts": [{"name": "Page", "purpose": "Lists teas."}, {"name": "Prices", "purpose": "Formats."}],
            "links": [{"source": "Page", "target": "Prices", "label": "cents"}],
            "ui": True,
        }
    ],
    "mockups": [
        {
            "mockups": [
                mockup("Shelf", GRID, "A grid of pictures, for shoppers who browse."),
                mockup("Counter", LIST, "A list with the cart always in view, for regulars."),
                mockup("Story", STORY, "One calm column, for a small range."),
            ],
            "why": "With few products, pictures sell best.",
        },
        {"mockups": [mockup("Blue shelf", GRID.replace("#14532d", "#1e3a8a"), "The grid, in blue.")]},
    ],
    "spec": [
        {
            "title": "A tea shop",
            "overview": "One page that sells tea.",
            "requirements": [
                requirement(1, "Prices", "`prices.dollars(450)` gives `$4.50`.", "test"),
                requirement(2, "Cart", "`Add to cart` makes the page say `1 item`.", "scenario"),
            ],
            "non_goals": ["Payment."],
            "assumptions": ["Prices are in dollars."],
            "harness": {
                "test": "python3 -S -m unittest discover -s tests -t .",
                "serve": "python3 -S -m http.server $PORT --bind 127.0.0.1",
                "forbidden": ["LICENSE"],
                "rules": ["Use only the standard library."],
            },
            "scenarios": [
                {
                    "name": "add-to-cart",
                    "description": "A shopper adds a tea, and it is counted once.",
                    "covers": ["R2"],
                    "steps": [{"open": "/"}, {"click": "Add to cart"}, {"see": "1 item"}],
                    "never": [{"see": "2 items"}],
                }
            ],
        }
    ],
    "jobs": [
        {
            "jobs": [
                job("start", "Create the test set-up", kind="chore", files=["tests/"]),
                job("prices", "Format prices", ["start"], covers=["R1"], files=["prices.py"]),
                job("page", "Build the page", ["start", "prices"], kind="chore", covers=["R2"], ui=True),
            ],
            "due": [{"scenario": "add-to-cart", "jobs": ["page"]}],
            "bootstrap": "start",
        }
    ],
}


def unit_test(module, actual, expected):
    return (
        f"import unittest\nimport {module}\n\nclass T(unittest.TestCase):\n"
        f"    def test_it(self):\n        self.assertEqual({actual}, {expected})\n"
    )


def _writing(files):
    return "; ".join(
        ["mkdir -p tests", *(f"printf %s {shlex.quote(text)} > {name}" for name, text in files.items())]
    )


# By job, a shell line that does it.
WORK = {
    "start": _writing(
        {
            "tests/__init__.py": "",
            "tests/test_start.py": unit_test("os", 'os.path.isfile("README.md")', "True"),
        }
    ),
    "prices": _writing(
        {
            "prices.py": 'def dollars(cents):\n    return f"${cents / 100:.2f}"\n',
            "tests/test_prices.py": unit_test("prices", "prices.dollars(450)", '"$4.50"'),
        }
    ),
    "page": _writing(
        {"index.html": '<p id=n>0 items</p><button onclick="n.innerText=`1 item`">Add to cart</button>'}
    ),
}


def answers(*, ui=True):
    found = copy.deepcopy(_ANSWERS)
    found["architecture"][0]["ui"] = ui
    return found


def answer(phase, **changes):
    return {**answers()[phase][0], **changes}
