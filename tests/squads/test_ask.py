"""`tenet ask` decides and delegates."""

import json

import pytest
from msgspec.structs import replace

from tenet.errors import TenetError
from tenet.memory import squads
from tenet.planning.matching import clear_match
from tenet.records.worker import Worker
from tests.squads.support import all_of, fill, marks

STARTERS = {name: replace(squads.starter(name), name=name) for name in squads.STARTERS}


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Draft the March newsletters", ("jobs", "marketing")),
        ("Could you tidy up sales/deals.md?", ("jobs", "sales")),
        ("what is our runway", ("question", "finance")),
        ("Customer success: fix the bug in the invoice", ("jobs", "customer-success")),
        ("@dev why?", ("question", "dev")),
        ("please run the nightly backup", ("worker", "nightly-backup")),
        ("Don't run the nightly backup", None),
        ("Is the nightly backup worth the budget?", None),
        ("Fix the invoice bug", None),
        ("Add a dark theme and write a blog post", None),
        ("The invoice page shows the wrong date", None),
        ("Update the invoice template", None),
        ("Outline the requirements for a public API", None),
        ("Fix the bug and announce it", None),
        ("Write unit tests for the parser", ("jobs", "dev")),
        ("Make the product better", None),
        ("?!", None),
    ],
)
def test_only_a_clear_request_is_routed_without_a_model(request_, expected):
    route = clear_match(request_, STARTERS, [Worker(name="nightly-backup", run="true")])

    assert (route and (route.route, route.name or route.jobs[0].squad)) == expected


@pytest.mark.parametrize(("request_", "said"), [("@sails call them", "no squad"), ("@sales", "Say what")])
def test_a_mistyped_address_starts_nothing(request_, said):
    with pytest.raises(TenetError, match=said):
        clear_match(request_, STARTERS, [])


def test_a_request_that_spans_squads_becomes_a_small_dag_and_is_reported(project):
    fill(project)
    jobs = [
        {"id": "price", "squad": "Finance", "title": "Price the plan", "task": "Work it out."},
        {"id": "post", "squad": "marketing", "title": "Announce it", "task": "Write it.", "needs": ["price"]},
    ]
    good = {"route": "jobs", "why": "It needs a price first.", "jobs": jobs}
    cyclic = good | {"jobs": [jobs[0] | {"needs": ["post"]}, jobs[1]]}
    answers = f"if [ $CALL = 1 ]; then echo '{json.dumps(cyclic)}'; else echo '{json.dumps(good)}'; fi"
    project.script("router", f'ls > "$STAGE/seen"; {answers}')
    project.script("author", 'work; echo "NOTES-$TENET_JOB" > "$TENET_OUTBOX"')
    before = project.git("status", "--porcelain")

    output = project.tenet("ask", "Price the team plan, then announce it")

    first, second = project.prompts("router")
    assert marks(first) == {f"STATE-{name}" for name in STARTERS} and "We decided" not in first
    assert "cycle" in second and project.marked("seen") == ""
    assert all(words in output for words in ("It needs a price first.", "(after price)", "NOTES-post"))
    assert marks(project.prompts("author", "price")[0]) == all_of("finance")
    (post,) = project.prompts("author", "post")
    assert marks(post) == all_of("marketing") and "NOTES-price" in post and "Price the team plan" in post
    assert project.git("status", "--porcelain") == before


def test_a_question_and_a_worker_need_no_router_and_start_no_run(project):
    fill(project)
    project.write({".tenet/workers/backup.md": "---\nrun: echo COPIED; exit 3\n---\nCopies the data."})
    answer = """[ "$TENET_PHASE" = answer ] && echo '{"answer": "Nine months."}'"""
    project.script("router", f"if [ $CALL = 1 ]; then pass; else {answer}; fi")

    assert "Nine months." in project.tenet("ask", "What is our runway?")
    assert "COPIED" in project.tenet("ask", "run", "backup", code=1)

    prompt, again = project.prompts("router")
    assert "unknown key `passed`" in again
    assert marks(prompt) == all_of("finance") and project.git("branch", "--list", "tenet/*") == ""
