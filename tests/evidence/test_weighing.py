import sys

import pytest

from tenet.gate.evidence import runs
from tests.evidence.jobs import UNITTEST, blockers, judge, proved
from tests.evidence.test_trials import PRICE, case, shop

RAISES = "with self.assertRaises(ValueError):\n    total([])"


def test_comparing_code_with_itself_counts_only_in_a_test_named_for_sameness(tmp_path):
    source = "class Bad: pass\ndef valid(n):\n    return True if n == 1 else Bad()\n"
    body = "assert valid(1) == valid(1)"
    assert blockers(shop(tmp_path, source, body))
    named = case(body).replace("test_it", "test_is_repeatable")
    assert proved(judge(tmp_path, {"shop.py": source, "test_shop.py": named}, test=UNITTEST))


def test_a_must_raise_check_does_not_cover_a_computed_result(tmp_path):
    assert "`total` gives wrong values" in blockers(shop(tmp_path, PRICE, RAISES))[0]
    assert proved(shop(tmp_path, PRICE.replace("sum(prices) + 5", "prices"), f"total([1])\n{RAISES}"))


def test_a_feature_may_end_a_crash_but_not_leave_a_new_result_unchecked(tmp_path):
    base = {"shop.py": "def show(rows):\n    print(1 / len(rows))\n"}
    guarded = "def show(rows):\n    if rows:\n        print(1 / len(rows))\n"
    assert not blockers(shop(tmp_path, guarded, "show([])", base=base))
    assert blockers(shop(tmp_path, "def show(rows):\n    return len(rows)\n", "show([])", base=base))


def test_a_tested_helper_does_not_pass_the_function_that_is_most_of_the_job(tmp_path):
    source = PRICE + "def unit():\n    return str()\n"
    [found] = blockers(shop(tmp_path, source, "assert unit() == ''"))
    assert "never run the changed lines of `total`" in found


def test_json_is_bent_inside_its_text(tmp_path):
    source = "import json\ndef show(n):\n    return json.dumps({'n': n}).encode()\n"
    assert proved(shop(tmp_path, source, "assert json.loads(show(1))['n'] == 1"))
    assert blockers(shop(tmp_path, source, "assert 'n' in json.loads(show(1))"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_wrong_version_gets_no_more_memory_than_the_cap(tmp_path, monkeypatch):
    source = "def extra():\n    return 0\n"
    body = "import mmap\nmmap.mmap(-1, 1 + (extra() << 29), mmap.MAP_PRIVATE)\nassert extra() == 0"
    assert proved(shop(tmp_path, source, body))
    monkeypatch.setattr(runs, "MEMORY_KILOBYTES", 256 * 1024)
    capped = shop(tmp_path, source, body)
    assert capped.unmeasured == ("Every wrong version crashed, which proves nothing.",)
