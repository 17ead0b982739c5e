import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenet.engine.graph import Schedule
from tenet.records.job import Job


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"jobs/a.md": "needs: c", "jobs/b.md": "needs: a", "jobs/c.md": "needs: b"},
            ["a.md", "a needs c needs b needs a"],
        ),
        ({"jobs/a.md": "needs: a"}, ["a.md", "needs itself"]),
        ({"jobs/a.md": "needs: bases"}, ["a.md", "unknown job", "Did you mean `base`"]),
        ({"jobs/Base.markdown": ""}, ["base.md", "duplicate"]),
        ({"jobs/a.md": "id: base"}, ["a.md", "duplicate"]),
        ({"jobs/a.md": "covers: R9"}, ["a.md", "`R9`", "spec.md"]),
        ({"jobs/a b.md": ""}, ["a b.md", "branch name"]),
        ({"jobs/a.txt": ""}, ["a.txt", "not a markdown file"]),
        ({"scenarios/s.md": "jobs: nope\nsteps: [open: /]"}, ["s.md", "`nope`"]),
    ],
)
def test_a_bad_plan_is_refused_before_anything_starts(project, files, words):
    project.plan(base="")
    project.write({f"plan/{path}": f"---\n{front}\n---\nText." for path, front in files.items()})

    output = project.tenet("check", "plan", code=2)

    assert [word for word in words if word not in output] == []


def test_run_refuses_what_check_does(project):
    project.plan(a="b", b="a", fine="")
    assert "a needs b needs a" in project.run(code=2)
    assert project.git("branch", "--list", "tenet*") == "" and list((project.stage / "calls").iterdir()) == []


def test_check_shows_the_longest_chain(project):
    project.plan(a="", b="A", c="b", d="")
    project.write({"plan/jobs/.a.md.swp": b"\0", "plan/jobs/a.md~": "old"})
    assert "a -> b -> c" in project.tenet("check", "plan")


@st.composite
def dags(draw):
    size = draw(st.integers(1, 12))
    needs = [draw(st.sets(st.integers(0, n - 1), max_size=3)) if n else set() for n in range(size)]
    return {str(n): Job(id=str(n), needs=tuple(map(str, needs[n]))) for n in range(size)}


@settings(derandomize=True, database=None, deadline=None)
@given(dags())
def test_each_job_comes_once_after_its_needs_and_the_longest_remaining_chain_first(jobs):
    def chain(name):
        return 1 + max((chain(job.id) for job in jobs.values() if name in job.needs), default=0)

    schedule, landed = Schedule(jobs, ()), []
    while (name := schedule.take()) is not None:
        ready = [job.id for job in jobs.values() if job.id not in landed and set(job.needs) <= set(landed)]
        assert name in ready and chain(name) == max(map(chain, ready))
        landed.append(name)
        schedule.landed(name)
    assert sorted(landed) == sorted(jobs)
