import pytest

from tenet.gate.evidence import commands, mutants, probes, runs, syntax
from tests.evidence.jobs import changes

SOURCES = {
    "a.py": '"""A."""\nfrom __future__ import annotations\ndef f(n):\n  if n>1: return n\n  yield n\n',
    "a.ts": "#!/usr/bin/env node\nfunction f(n: number): string { if (n > 1) return `${n}`; }",
    "a.jsx": "export const A = ({ n }) => <p>{n > 1 ? 'many' : 'one'}</p>;",
    "a.go": "package a\n\nfunc F(n int) (int, error) {\n\tif n > 1 {\n\t\tn++\n\t}\n\treturn n + 1, nil\n}\n",
    "a.js": "exports.f = (n) => n > 1 ? n : require('./b').least;",
}


@pytest.mark.parametrize("path", SOURCES)
def test_every_wrong_version_parses(tmp_path, path):
    survey = mutants.survey(changes({}, {path: SOURCES[path]})[0], 0)
    assert {"result", "condition", "operator"} <= {mutant.kind for mutant in survey.mutants}
    for edits in (survey.tracing, *(mutant.edits for mutant in survey.mutants)):
        for name, data in probes.edited(path, survey.data, edits, tmp_path, "0").items():
            assert not syntax.parse(name, data).has_error, data.decode()


@pytest.mark.parametrize(
    ("line", "file", "expected"),
    [
        (
            "cd x && .venv/bin/pytest -q t",
            "x/t/test_a.py",
            "cd x && .venv/bin/pytest -q --tb=short --color=no t/test_a.py",
        ),
        (
            "ruff check && uv run pytest -n 2 --cov=a",
            "test_a.py",
            "uv run pytest -n 2 --tb=short --color=no test_a.py",
        ),
        ("npx mocha -r ./setup.js 'test/*.js'", "test/a b.js", "npx mocha -r ./setup.js 'test/a b.js'"),
        ("go test -race ./...", "p/a_test.go", "go test -race -vet=off -count=1 ./p"),
        ("mocha test/a.js", "test/b.js", None),
        ("pytest --ignore=slow", "slow/test_a.py", None),
        ("make test", "a.py", None),
    ],
)
def test_a_command_is_aimed_at_a_file(tmp_path, line, file, expected):
    assert commands.narrow(line, tmp_path, [file], []) == expected


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("    assert f() == 1\nE   TypeError: no", "crashed"),
        ("    expect(received).toBe(expected) // Object.is equality", "caught"),
        ("    TypeError: no\n    > 3 |   expect(f()).toBe(1);", "crashed"),
        ("--- FAIL: TestF (0.00s)\n    a_test.go:5: Error: got 2", "caught"),
        ("--- FAIL: TestF (0.00s)\npanic: runtime error", "crashed"),
        ("FAIL\ta [build failed]", "missing"),
    ],
)
def test_an_assertion_is_told_from_a_crash(output, outcome):
    assert runs.classify(output) == outcome
