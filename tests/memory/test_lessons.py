"""Notes through the `tenet` command: from one run to the next, and to a conversation."""

import json
import os
import subprocess

from tenet.engine.lessons import gathered
from tenet.records.review import Outbox
from tests.support.model import steps

OUTBOX = """work; mkdir -p tests; echo "assert True" > tests/test_hooks.py; cat > $TENET_OUTBOX <<END
---
lessons:
  - text: Stripe retries webhooks, so handlers must be idempotent. Its key is $SHOP_TOKEN.
    test: tests/test_hooks.py::test_twice
    supersedes: by-hand
  - {text: Warehouse exports are in Latin-1., test: tests/test_absent.py}
decisions:
  - Coupons never stack: one wins.
---
Call receive() for each kumquat.
END"""


def recall(project, query):
    return json.loads(project.tenet("recall", "--json", query))


def test_a_lesson_reaches_the_related_job_of_a_later_run_and_no_other(project):
    project.env["SHOP_TOKEN"] = "s3cret-value-123"
    project.configure(test="true", final_reviews=0, parallel=1)
    project.write({".tenet/knowledge/by-hand.md": "Stripe sends each webhook once."})
    chore = {"kind": "chore"}
    sales = {**chore, "title": "Sale coupons", "needs": ["gap"]}
    project.plan("first", "A shop for narwhals.", pay=chore, gap={**chore, "needs": ["pay"]}, sales=sales)
    project.script("author.pay", OUTBOX)
    project.run("first")
    assert "Coupons never stack: one wins." in project.prompts("author", "sales")[0]

    # The first run is not merged yet.
    project.plan("second", refund={**chore, "body": "Act on Stripe's refund webhook."}, footer=chore)
    project.write({".tenet/steer/say.md": "---\nkind: context\n---\n" + "STEER " * 3000})
    project.run("second")
    (related,), (unrelated,) = project.prompts("author", "refund"), project.prompts("author", "footer")
    assert "handlers must be idempotent. Its key is [redacted SHOP_TOKEN]" in related
    assert "from job pay of run first" in related and "backed by a test that passed" in related
    assert "sends each webhook once" in related and related.count("STEER") == 3000
    assert "Coupons" not in related and "learnt before" not in unrelated
    assert not any("idempotent" in prompt for prompt in project.prompts("code-critic", "refund"))
    hits = {hit["kind"]: hit for hit in recall(project, "narwhal kumquat warehouse")}
    assert {kind: hit["branch"] for kind, hit in hits.items()} == dict.fromkeys(
        ("note", "journal", "spec"), "tenet/first"
    )
    assert hits["note"]["verified"] == "unverified"
    assert "Tenet-Job: pay" in project.git("log", "-1", "tenet/first", "--", hits["note"]["path"])

    # From then on the checkout's copies are the ones that count.
    project.git("merge", "-q", "tenet/first")
    (project.root / hits["note"]["path"]).unlink()
    (hit,) = recall(project, "stripe warehouse")
    assert (hit["branch"], hit["verified"]) == ("", "tested")


def test_what_the_user_remembers_reaches_a_real_conversation(project, model):
    project.tenet("init", "--yes")
    project.write({".env": "DB_PASSWORD=hunter2-hunter2\n"})
    old = project.tenet("remember", "Deploy on Fridays.").split()[-1]
    said = project.tenet(
        "remember", "Deploy on Mondays, with hunter2-hunter2", "--force", "--supersedes", old
    )
    assert "secret" in said and not list(project.root.glob(".tenet/knowledge/*hunter*"))
    assert "no note `nothing`" in project.tenet("remember", "x", "--supersedes=nothing", code=2)

    model.author = steps()
    subprocess.run(
        ["claude", "-p"],
        input=b"We are deploying.",
        cwd=project.root,
        env=os.environ | project.env,
        check=True,
    )

    sent = "".join(request.text for request in model.requests)
    assert "Deploy on Mondays, with [redacted DB_PASSWORD] --force" in sent and "stated by a person" in sent
    assert "Fridays" not in sent


def test_a_line_of_plain_text_can_be_a_lesson():
    outbox = Outbox(body="The lesson: none.\nLesson: Use UTC.\n- **Decision:** Coupons never stack.")
    found = [(lesson.kind, lesson.text) for lesson in gathered((), outbox)]
    assert found == [("lesson", "Use UTC."), ("decision", "Coupons never stack.")]
