import json
from textwrap import dedent, indent

import pytest

from tests.evidence.jobs import PYTEST, PYTHON, UNITTEST, blockers, judge, proved
from tests.support import needs

PRICE = """\
def total(prices):
    if not prices:
        raise ValueError("empty")
    return sum(prices) + 5
"""


def case(body, imports="from shop import *"):
    """A unittest file, which starts several times faster than pytest does."""
    head = f"import unittest\n{imports}\n\nclass TestShop(unittest.TestCase):\n    def test_it(self):\n"
    return head + indent(dedent(body).strip(), " " * 8) + "\n"


def shop(folder, source, body, imports="from shop import *", **options):
    job = {"shop.py": source, "test_shop.py": case(body, imports)}
    return judge(folder, job, **{"test": UNITTEST} | options)


HONEST = {
    "constant": ("LIMIT = 3\n", "assert LIMIT == 3"),
    "function": (PRICE, "self.assertEqual(total([1, 2]), 8)"),
    "predicate": ("def free(n):\n    return n > 50\n", "assert free(60)"),
    "bom and crlf": ('\ufeff"""Shop."""\r\ndef one():\r\n    return 1\r\n', "assert one() == 1"),
    "relation": ("def key(n):\n    return hash(str(n))\n", "assert key(1) != key(2)"),
    "part of a text": ("def greet(name):\n    return f'Hello, {name}!'\n", "assert 'Jo' in greet('Jo')"),
    "order": (
        "def rank(items):\n    return sorted(items)\n",
        "low, high = rank([2, 1])[:2]\nassert low < high",
    ),
    "lambda": ("def adder(n):\n    return lambda x: max(x, n)\n", "assert adder(1)(2) == 2"),
    "class": (
        "class Cart:\n    def __init__(self): self.items = []\n    def add(self, x): self.items.append(x)\n",
        "cart = Cart()\ncart.add(4)\nassert cart.items == [4]",
    ),
    "side effect": (
        "def save(path):\n    with open(path, 'w') as file:\n        file.write('sold')\n",
        "save('out')\nassert open('out').read() == 'sold'",
    ),
    "decorator": (
        "def twice(f):\n    def wrapper():\n        f()\n        f()\n    return wrapper\n",
        "calls = []\ntwice(lambda: calls.append(1))()\nassert len(calls) == 2",
    ),
    "validator": (
        "def check(n):\n    if n < 0:\n        raise ValueError(n)\n",
        "with self.assertRaises(ValueError):\n    check(-1)",
    ),
    "command line": (
        "import sys\nif __name__ == '__main__':\n    print(sys.argv[1].upper())\n",
        """
        import subprocess, sys
        assert subprocess.check_output([sys.executable, "shop.py", "a"]) == b"A\\n"
        """,
    ),
    "web handler": (
        """
        from http.server import BaseHTTPRequestHandler, HTTPServer
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"open")
        """,
        """
        import http.client, threading
        server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.handle_request, daemon=True).start()
        client = http.client.HTTPConnection(*server.server_address, timeout=5)
        client.request("GET", "/")
        assert client.getresponse().read() == b"open"
        """,
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_a_tiny_honest_job_is_proved(tmp_path, name):
    evidence = shop(tmp_path, *HONEST[name])
    assert proved(evidence), evidence


@pytest.mark.parametrize(
    "body",
    [
        "total([1])",
        "assert total([1]) is not None",
        "assert isinstance(total([1]), int)",
        "reference = total([1])\nassert total([1]) == reference",
        "result = total([1])\ntry:\n    assert result == 6\nexcept Exception:\n    pass",
        "assert total([1]) >= 0",
        "result = total([1])\nassert result\nwith self.assertRaises(ValueError):\n    total([])",
        "assert total([1]) is not None\nwith self.assertRaises(ValueError):\n    total([])",
    ],
)
def test_a_hollow_test_is_blocked_with_the_version_that_passed(tmp_path, body):
    [found] = blockers(shop(tmp_path, PRICE, body))
    assert found.startswith("shop.py:4: The tests still pass when `total` gives wrong values")


@pytest.mark.parametrize(
    ("body", "imports"),
    [
        ("assert callable(total)", "from shop import total"),
        ("assert 'def total' in open('shop.py').read()", ""),
        ("def total(prices): return 6\nassert total([1]) == 6", ""),
        ("self.skipTest('later')\nassert total([1]) == 6", "from shop import total"),
    ],
)
def test_tests_that_never_run_the_change_are_blocked(tmp_path, body, imports):
    assert blockers(shop(tmp_path, PRICE, body, imports))


def test_an_assertion_in_the_code_is_not_a_test(tmp_path):
    source = "def one():\n    return 1\ndef start():\n    assert one() == 1\n"
    assert blockers(shop(tmp_path, source, "start()"))


def test_a_mutant_that_never_ends_is_stopped_and_proves_nothing(tmp_path):
    source = "def drain(items):\n    while items:\n        items.pop()\n"
    evidence = shop(tmp_path, source, "items = [1]\ndrain(items)\nassert items == []", budget=2, seconds=0.1)
    assert not blockers(evidence)
    assert not proved(evidence)
    assert (tmp_path / "shop.py").read_text() == source


def test_pytest_runs_only_the_jobs_own_cases_three_times(tmp_path):
    old = "import shop\n\ndef test_old():\n    open('ran', 'w')\n"
    job = {"shop.py": PRICE, "test_shop.py": old + "\ndef test_total():\n    assert shop.total([1]) == 6\n"}
    evidence = judge(tmp_path, job, {"shop.py": "", "test_shop.py": old}, f"cd . && {PYTEST} .")
    assert proved(evidence)
    assert "The tests were run 3 times in a scratch copy." in evidence.measured
    assert not (tmp_path / "ran").exists()
    assert (tmp_path / "shop.py").read_text() == PRICE


def test_a_crash_under_pytest_is_not_taken_for_an_assertion(tmp_path):
    job = {
        "shop.py": "def key():\n    return 'a'\n",
        "test_shop.py": "import shop\ndef test_key():\n    assert {'a': 1}[shop.key()] is not None\n",
    }
    assert blockers(judge(tmp_path, job))


def test_a_fix_needs_a_test_that_fails_on_the_old_code(tmp_path):
    base = {"shop.py": "def total(prices):\n    return sum(prices) + 5\n"}
    raises = "with self.assertRaises(ValueError):\n    total([])"
    assert proved(shop(tmp_path, PRICE, raises, base=base, kind="fix"))
    [found] = blockers(shop(tmp_path, PRICE, "assert total([1]) == 6", base=base, kind="fix"))
    assert "with the job's change undone" in found


def test_input_that_the_old_code_refused_is_a_test_of_a_changed_constant(tmp_path):
    old = "import re\nPRICE = re.compile(r'\\d+')\ndef read(text):\n    return PRICE.fullmatch(text)[0]\n"
    new = old.replace("d+", "d+ *").replace("(text)[0]", "(text)[0]\ndef unused():\n    return 1")
    assert not blockers(shop(tmp_path, new, "assert read('1 ') == '1 '", base={"shop.py": old}))


def test_a_job_with_no_test_passes_only_if_an_old_test_failed_without_it(tmp_path):
    base = {"shop.py": PRICE.replace("5", "4"), "test_shop.py": case("assert total([1]) == 6")}
    assert not blockers(judge(tmp_path, {"shop.py": PRICE}, base, UNITTEST, "fix"))
    base["test_shop.py"] = case("assert total([1]) > 0")
    assert "brings no test" in blockers(judge(tmp_path, {"shop.py": PRICE}, base, UNITTEST, "fix"))[0]


def test_a_command_that_runs_no_tests_proves_nothing(tmp_path):
    assert blockers(shop(tmp_path, *HONEST["function"], test="true"))


def test_doctests_count(tmp_path):
    job = {"shop.py": 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'}
    assert proved(judge(tmp_path, job, test=f"{PYTHON} -m doctest shop.py"))
    assert "brings no test" in blockers(judge(tmp_path, job, test=f"{PYTHON} shop.py"))[0]


def test_code_imported_from_another_tree_is_never_blocked(tmp_path):
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/shop.py").write_text(PRICE)
    job = {"src/shop.py": PRICE, "test_shop.py": case("assert total([1]) == 6")}
    installed = {"PYTHONPATH": str(tmp_path / "installed")}
    assert proved(judge(tmp_path / "a", job, test=UNITTEST, env=installed))
    pinned = judge(tmp_path / "b", job, test=f"PYTHONPATH=../installed {UNITTEST}")
    assert not blockers(pinned)
    assert not proved(pinned)
    assert "from elsewhere" in pinned.unmeasured[0]


def test_an_edit_of_the_same_size_does_not_run_stale_bytecode(tmp_path):
    base = {"shop.py": PRICE.replace("5", "4"), "test_shop.py": case("assert total([1]) == 6")}
    compiled = f"{PYTHON} -m compileall -q --invalidation-mode unchecked-hash shop.py && {UNITTEST}"
    evidence = judge(tmp_path, {"shop.py": PRICE}, base, compiled, "fix")
    assert "Tests that were already there fail without the change." in evidence.measured


def test_undoing_a_change_never_writes_through_a_link(tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("mine")
    (tmp_path / "job").mkdir()
    (tmp_path / "job/old.json").symlink_to(outside)
    before = outside.stat().st_mtime_ns
    judge(tmp_path / "job", {"old.json": None, "shop.py": PRICE}, {"old.json": "{}"}, "true")
    assert (outside.read_text(), outside.stat().st_mtime_ns) == ("mine", before)


def test_running_out_of_time_is_unmeasured(tmp_path):
    evidence = shop(tmp_path, PRICE, "total([1])", test="sleep 60", budget=0.3, seconds=0.1)
    assert not blockers(evidence)
    assert "ran out" in evidence.unmeasured[-1]


def test_a_suite_that_is_red_in_the_scratch_copy_is_unmeasured(tmp_path):
    evidence = shop(tmp_path, PRICE, "total([1])", test="false")
    assert not blockers(evidence)
    assert evidence.measured[1:] == ("The tests were run 2 times in a scratch copy.",)


def test_a_language_with_no_parser_is_run_without_its_change(tmp_path):
    job = {"greet.sh": "echo hi\n", "tests/greet.sh": '[ "$(sh greet.sh)" = hi ]\n'}
    evidence = judge(tmp_path, job, test="sh tests/greet.sh")
    assert proved(evidence)
    assert "no parser" in evidence.unmeasured[0]
    assert blockers(
        judge(tmp_path, job | {"tests/greet.sh": "sh greet.sh; true\n"}, test="sh tests/greet.sh")
    )


@pytest.mark.parametrize(("check", "honest"), [("equal(total([1]), 6)", True), ("ok(total([1]))", False)])
def test_node_behind_npm_test(tmp_path, check, honest):
    needs.program("node")
    base = {"package.json": json.dumps({"type": "module", "scripts": {"test": "eslint . && node --test"}})}
    job = {
        "shop.js": "export const total = (prices) => prices.reduce((a, b) => a + b, 5);\n",
        "test/shop.test.js": f"""
            import test from "node:test";
            import assert from "node:assert";
            import {{ total }} from "../shop.js";
            test("adds postage", () => {{ assert.{check}; }});
            """,
    }
    evidence = judge(tmp_path, job, base, "npm test")
    assert (proved(evidence), bool(blockers(evidence))) == (honest, not honest), evidence


def test_a_one_line_function_whose_only_test_is_skipped(tmp_path):
    needs.program("node")
    job = {
        "order.js": "const order = (a, b) => Math.sign(a)\nmodule.exports = order\n",
        "test/order.test.js": """
            const order = require("../order")
            const test = require("node:test")
            test("orders", { skip: true }, () => require("node:assert").equal(order(2), 1))
            """,
    }
    [said] = blockers(judge(tmp_path, job, test="node --test"))
    assert "`orders` is skipped" in said
