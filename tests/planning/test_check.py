"""`tenet check`, in this process."""

import json

import pytest
from click.testing import CliRunner

from tenet.cli.main import cli
from tenet.planning.diagrams import flowchart
from tenet.records.plan import read_plan
from tests.support.project import document

SPEC = "- R1: One.\n- R2: Two.\n"


@pytest.fixture
def check(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.configure(test="true")

    def run(*options, code=0, plan="plan"):
        result = CliRunner().invoke(cli, ["check", plan, *options], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.output) if "--json" in options else result.output

    return run


def scenario(**fields):
    return document({"steps": [{"run": "true"}], **fields})


def test_it_draws_the_graph_and_shows_what_verifies_each_requirement(project, check):
    project.plan(spec=SPEC, base="", left={"needs": "base", "covers": "R1"}, right="base")
    project.plan(spec=SPEC, top={"needs": "left", "covers": "R2", "kind": "chore"})
    project.write({"plan/scenarios/use.md": scenario(jobs="top", covers="r2")})

    assert check("--strict").splitlines()[3:] == [
        "   1 ── base*   Job base",
        "   2 ─┬ left*   Job left  ← base",
        "      └ right   Job right  ← base",
        "   3 ── top*    Job top  ← left",
        "Longest chain (3): base -> left -> top",
        "",
        "Requirements, the jobs that build them, and what verifies them:",
        "  R1  left  tests",
        "  R2  top   scenario use",
    ]
    assert "n0 --> n1" in check("--mermaid") and "class n0,n1,n3 marked" in check("--mermaid")


@pytest.mark.parametrize(
    ("jobs", "files", "warning"),
    [
        ({"b": {}}, {}, "No job covers: R2"),
        ({"b": {"covers": "R2", "kind": "chore"}}, {}, "Nothing verifies: R2"),
        ({}, {"scenarios/s.md": scenario()}, "`s` names no jobs"),
        ({}, {"scenarios/s.md": scenario(jobs="a", covers="R2")}, "due before any job that builds R2"),
        ({}, {"scenarios/s.md": scenario(jobs="a", covers="R9")}, "`R9`, which is not in spec.md"),
        ({}, {"harness.md": document({"bootstrap": "A"})}, "must need it: b"),
        ({"c": {"files": "lib/x.py"}}, {"harness.md": document({"forbidden": "lib"})}, "harness.md forbids"),
        ({"c": {"slice": 2}, "d": {"slice": 1, "needs": "c"}}, {}, "needs a job of slice 2"),
        ({"c": {"files": "x.py"}, "d": {"files": "./x.py"}}, {}, "`c` and `d` can run at once"),
        ({"c": {"files": "lib/"}, "d": {"files": "lib/x.py"}}, {}, "both change lib/x.py"),
        ({"c": {"files": "lib/*.py"}, "d": {"files": "lib/x.py"}}, {}, "both change lib/x.py"),
        ({"c": {"files": "x.py"}, "d": {"needs": "c"}, "e": {"needs": "d", "files": "x.py"}}, {}, None),
        ({"c": {"files": "x.py", "slice": 1}, "d": {"files": "x.py", "slice": 2}}, {}, None),
        ({"c": {"files": "lib"}, "d": {"files": "library.py"}}, {}, None),
        ({"b": {"covers": "R2", "kind": "chore"}}, {"spec.md": SPEC + "  Verified by review."}, None),
        ({"b": {"covers": "R2.1"}}, {"spec.md": SPEC + "- R2.1: A part."}, None),
    ],
)
def test_a_gap_in_a_written_plan_is_a_warning(project, check, jobs, files, warning):
    project.plan(spec=SPEC, **{"a": {"covers": "R1"}, "b": {"covers": "R2"}, **jobs})
    project.write({f"plan/{name}": text for name, text in files.items()})

    assert [warning in found for found in check("--json")["warnings"]] == [True] * bool(warning)
    check("--strict", code=int(bool(warning)))


def test_a_plan_as_people_type_it_reads_as_the_clean_one(project, check):
    clean = {
        "spec.md": SPEC,
        "harness.md": '---\nbootstrap: "no"\ntools: [git, sh]\n---\n',
        "jobs/no.md": "---\nkind: chore\nslice: 1\n---\nStart.\n",
        "jobs/010.md": '---\nneeds: ["no"]\ncovers: [R1, R2]\nui: true\nfiles: [a.py, b.py]\n'
        "slice: 2\n---\nGo.\n",
        "scenarios/s.md": '---\njobs: ["010"]\nsteps:\n  - run: "true"\n---\n',
        "visuals/design.md": "---\nmockup: a.html\n---\nCalm.\n",
        "visuals/a.html": "<p>A\n",
    }
    typed = {
        **clean,
        "harness.md": "---\nBootstrap: No\ntools: git, sh\n---\n",
        "jobs/no.md": "\n---\nkind: Chore\nSlice: 01\n---\n\nStart.",
        "jobs/010.md": "---\nneeds: no\ncovers: R1, R2\nUI: Yes\nfiles: a.py b.py\nslice: '2'\n---\nGo.\n",
        "scenarios/s.md": "---\njobs: 010\nsteps:\n  - run: true\n---\n",
        "visuals/design.md": "---\nMockup: ./a.html\n---\nCalm.\n",
    }
    project.write({f"clean/{name}": text for name, text in clean.items()})
    project.write({f"plan/{name}": "\ufeff" + text.replace("\n", "\r\n") for name, text in typed.items()})

    one, other = (read_plan(project.root / name) for name in ("clean", "plan"))
    for part in ("jobs", "spec", "harness", "scenarios", "design"):
        assert getattr(one, part) == getattr(other, part)
    assert check("--json", "--ready", "--strict")["waves"] == [["no"], ["010"]]


def test_ready_names_what_is_missing(project, check):
    project.plan(a="")
    project.write({"plan/harness.md": document({"checks": "true && no-such-linter ."})})
    project.write({"plan/scenarios/s.md": scenario(steps=[{"get": "/"}])})

    missing = check("--ready", "--json", code=1)["missing"]
    assert len(missing) == 2 and "`no-such-linter`" in missing[0] and "how to start it" in missing[1]


def test_a_label_cannot_break_a_diagram():
    assert flowchart({"end": 'a"] --> <b>\n`'}, [("end", "end", "x|y")], []).splitlines()[1:] == [
        '    n0["a#34;#93; --#62; #60;b#62; #96;"]',
        '    n0 -->|"x#124;y"| n0',
    ]
