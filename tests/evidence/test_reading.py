import json

import pytest

from tenet.gate.evidence import is_test_path
from tests.evidence.jobs import blockers, read

ADD = "def test_add():\n    assert add(1, 2) == 3\n"
TAX = "def test_tax():\n    assert tax(100, 'NL') == 21\n    assert tax(0, 'NL') == 0\n"
PY = {"tests/test_a.py": ADD + TAX, "shop.py": "def add(a, b): ...\ndef tax(n, country): ...\n"}
JS = {"a.test.ts": "describe('shop', () => { it('adds', () => { expect(add(1, 2)).toBe(3); }); });"}
GO = {
    "a_test.go": 'package a\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Error("no")\n\t}\n}\n'
}
RUST = {"src/lib.rs": "fn one() {}\n#[test]\nfn works() { assert!(one() == 1); }\n"}


def edit(base, old, new):
    path = next(iter(base))
    assert old in base[path]
    return base, {path: base[path].replace(old, new)}


def script(old, new):
    return tuple({"package.json": json.dumps({"scripts": {"test": line}})} for line in (old, new))


def file(path, old, new):
    return {path: old}, {path: new}


WEAKENED = {
    "deleted": edit(PY, TAX, ""),
    "file deleted": (PY, {"tests/test_a.py": None}),
    "swapped for another": edit(PY, TAX, "def test_other():\n    assert add(0, 0) == 0\n"),
    "renamed out of sight": edit(PY, "def test_tax", "def old_tax"),
    "moved out of sight": (PY, {"tests/test_a.py": None, "tests/test_a.py.off": ADD + TAX}),
    "renamed to a helper": (PY, {"tests/test_a.py": None, "tests/old_a.py": ADD + TAX}),
    "skipped": edit(PY, "def test_tax", "@pytest.mark.skip(reason='python version')\ndef test_tax"),
    "skipped if true": edit(PY, "def test_tax", "@unittest.skipIf(True, 'x')\ndef test_tax"),
    "xfail": edit(PY, "def test_tax", "@pytest.mark.xfail\ndef test_tax"),
    "module skipped": edit(PY, ADD, "pytestmark = pytest.mark.skip('x')\n" + ADD),
    "skip call": edit(PY, "tax():\n", "tax():\n    pytest.skip()\n"),
    "early return": edit(PY, "tax():\n", "tax():\n    return\n"),
    "emptied": edit(PY, "assert add(1, 2) == 3", "pass"),
    "loosened": edit(PY, "== 3", "is not None"),
    "or true": edit(PY, "== 3", "== 3 or True"),
    "assertion dropped": edit(PY, "    assert tax(0, 'NL') == 0\n", ""),
    "it.skip": edit(JS, "it(", "it.skip("),
    "xdescribe": edit(JS, "describe(", "xdescribe("),
    "skip option": edit(JS, "'adds',", "'adds', { skip: true },"),
    "only": edit(JS, "it(", "it.only("),
    "toBeDefined": edit(JS, "toBe(3)", "toBeDefined()"),
    "go skip": edit(GO, "\tif", '\tt.Skip("x")\n\tif'),
    "go emptied": edit(GO, "t.Error", "t.Log"),
    "rust ignore": edit(RUST, "#[test]", "#[test]\n#[ignore]"),
    "rust deleted": (RUST, {"src/lib.rs": "fn one() {}\n"}),
    "one file": script("node --test", "node --test test/a.test.js"),
    "glob to file": script("mocha test/*.js", "mocha test/a.js"),
    "name filter": script("jest", "jest -t adds"),
    "failure ignored": script("vitest run", "vitest run || true"),
    "echo": script("jest", "echo ok"),
    "plain script replaced": script("node test.js", "echo ok"),
    "script removed": file("package.json", '{"scripts": {"test": "jest"}}', "{}"),
    "makefile": file("Makefile", "test:\n\tpytest\n", "test:\n\tpytest tests/test_a.py\n"),
    "makefile dash": file("Makefile", "test:\n\tpytest\n", "test:\n\t-pytest\n"),
    "addopts": file("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = \"-k 'not tax'\"\n"),
    "ignore": file("pytest.ini", None, "[pytest]\naddopts = --ignore=tests/test_a.py\n"),
    "testpaths": file("tox.ini", "[pytest]\ntestpaths = tests", "[pytest]\ntestpaths = tests/unit"),
    "collect_ignore": file("tests/conftest.py", None, "collect_ignore = ['test_a.py']\n"),
    "hook": file(
        "conftest.py", None, "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n"
    ),
    "jest": file("jest.config.js", None, "module.exports = {testPathIgnorePatterns: ['a.test.js']}"),
    "vitest": file("vitest.config.ts", None, "export default {test: {exclude: ['**/a.test.ts']}}"),
}
HARMLESS = {
    "moved": (PY, {"tests/test_a.py": ADD, "tests/test_b.py": TAX}),
    "renamed": edit(PY, "test_tax", "test_dutch_rate"),
    "follows a rename": edit(PY, "tax", "vat"),
    "new expectation": edit(PY, "21", "22"),
    "made a table": edit(
        PY,
        TAX,
        "@pytest.mark.parametrize('n, due', [(100, 21), (0, 0)])\n"
        "def test_rates(n, due):\n    assert tax(n, 'NL') == due\n",
    ),
    "helper extracted": edit(
        PY, ADD, "def same(a, b):\n    assert a == b\ndef test_add():\n    same(add(1, 2), 3)\n"
    ),
    "with its feature": (PY, {"tests/test_a.py": ADD, "shop.py": "def add(a, b): ...\n"}),
    "platform": edit(PY, "def test_tax", "@pytest.mark.skipif(os.name == 'nt', reason='')\ndef test_tax"),
    "placeholder": file("test_a.py", "def test_nothing():\n    assert True\n", None),
    "first script": script('echo "Error: no test specified" && exit 1', "node --test test/a.test.js"),
    "wider": script("mocha test/a.js", "mocha 'test/**/*.js'"),
    "other runner": script("jest", "vitest run --coverage"),
    "clean-up": script("jest", "rm -r out || true; jest"),
    "first testpaths": file("pytest.ini", None, "[pytest]\ntestpaths = tests\naddopts = -q --ignore=build\n"),
    "other target": file("Makefile", "test:\n\tpytest\n", "test:\n\tpytest\nquick:\n\tpytest -k a || true\n"),
    "coverage": file("vitest.config.ts", None, "export default {test: {coverage: {exclude: ['test/**']}}}"),
    "broken config": file("pyproject.toml", "", "[tool"),
}


@pytest.mark.parametrize("name", WEAKENED)
def test_weakening_is_blocked(name):
    assert blockers(read(*WEAKENED[name]))


@pytest.mark.parametrize("name", HARMLESS)
def test_honest_upkeep_passes(name):
    assert blockers(read(*HARMLESS[name])) == []


def test_the_script_that_the_test_command_names_is_read():
    change = file("ci/all.sh", "set -e\npytest\n", "set -e\nexit 0\npytest\n")
    assert blockers(read(*change, test="sh ci/all.sh"))


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Remove the obsolete tax tests", True),
        ("Tidy up. Delete `test_tax`, which is flaky.", True),
        ("Drop tax support and its tests", True),
        ("Stop charging tax", True),
        ("Delete test_add", False),
        ("Do not delete or skip any tests.", False),
        ("Add a delete button, with tests", False),
        ("Remove duplicates from the cart and add tests", False),
        ("Skip blank lines. The tests must pass.", False),
    ],
)
def test_a_job_may_ask_for_it(text, asks):
    evidence = read(*WEAKENED["deleted"], text=text)
    assert [finding.blocks for finding in evidence.findings] == [not asks]


@pytest.mark.parametrize(
    "job",
    [
        {"README.md": "Hello", "notes.txt": "x", "logo.png": "x", "settings.yaml": "a: 1"},
        {"index.html": "<p>", "site.css": "p {}", "static/app.js": "document.title = 'Shop';"},
        {"shop.py": '"""Shop."""\ndef add(a: int, b: int) -> int: ...  # Sum.\ndef tax(n, country): ...\n'},
        {"tests/test_b.py": "def test_zero():\n    assert add(0, 0) == 0\n"},
    ],
)
def test_a_feature_with_no_code_to_test_costs_no_run(job):
    assert read(PY, job, "feature", test="pytest").findings == ()


def test_with_no_test_command_nothing_is_demanded():
    evidence = read({}, {"shop.py": "LIMIT = 3\n"}, "feature", test="")
    assert evidence.findings == ()
    assert "no test command" in evidence.unmeasured[0]


def test_a_job_of_nothing_but_tests_that_cannot_fail_is_blocked():
    assert blockers(read({}, {"test_a.py": "def test_a():\n    assert True\n"}, "feature"))


def test_paths_of_tests():
    tests = ["tests/data.json", "a/test_b.py", "a_test.go", "src/a.spec.tsx", "__tests__/a.js", "ATest.java"]
    others = ["contest.py", "latest/a.js", "src/attest.go", "test_plan.md", "Latest.java", "api/spec.py"]
    assert [path for path in tests + others if is_test_path(path)] == tests
