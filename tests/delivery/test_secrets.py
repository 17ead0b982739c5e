import io
import random
import subprocess

import pytest
from PIL import Image

from tenet.delivery.notify import Notifier
from tenet.guard import judge
from tenet.records import images
from tenet.records.redact import Redactor, notification_urls
from tenet.text import one_line, shorten
from tests.delivery.servers import Pager

PRINTED = "ghp" + "_" + "Zq81planted" * 4
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEA7" * 4 + "\n-----END RSA PRIVATE KEY-----"


def reachable(project):
    """The content of every object that a push of every ref would send."""
    names = project.git("rev-list", "--objects", "--no-object-names", "--glob=refs/*")
    dump = subprocess.run(
        ["git", "cat-file", "--batch"], cwd=project.root, input=names.encode(), capture_output=True
    )
    return dump.stdout.decode(errors="replace")


def test_planted_keys_reach_no_ref_report_description_or_notification(project, remote, without_gh):
    project.write({".env": "API_KEY=planted-in-dotenv-123\nHOST=shop.example.com\nSECRET=change-me-please\n"})
    project.commit({".env.example": "SECRET=change-me-please\n"})
    remote(project)
    project.configure(max_attempts=2)
    project.plan(spec="Use planted-in-dotenv-123.", mends={"kind": "chore"}, insists="", asks="")
    project.write({"plan/visuals/page.html": "<p>planted-in-environment-456</p>"})
    leak = f'"$(head -1 .env) $SERVICE_TOKEN {PRINTED} $TENET_NOTIFY"'
    project.script(
        "author.mends",
        f"""echo {leak}; echo {leak} > $TENET_OUTBOX
        echo shop.example.com change-me-please > settings.txt
        [ $CALL = 2 ] || echo {leak} >> settings.txt; git add -A; git commit -qm {leak}""",
    )
    project.script("author.insists", f"echo {leak} > keys.txt")
    project.script(
        "author.asks", f"echo {leak} > draft.txt; printf -- '---\\nquestion: %s\\n---' {leak} > $TENET_OUTBOX"
    )
    project.script(
        "code-critic",
        f"""echo '{{"passed": true, "findings": [{{"severity": "advisory", "detail": "'{leak}'"}}]}}'""",
    )
    with Pager() as pager:
        urls = f"json://{pager.address}/broken-planted json://{pager.address}/planted-in-url"
        project.env |= {"SERVICE_TOKEN": "planted-in-environment-456", "TENET_NOTIFY": urls}
        output = project.run(code=1)
    page = (project.root / project.tenet("report").strip()).read_text()
    project.env |= without_gh
    description, news = project.tenet("pr"), "\n".join(pager.messages)

    assert project.landed() == ["mends"]
    assert project.file("settings.txt") == "shop.example.com change-me-please"
    assert "settings.txt:2: This adds a credential (API_KEY)" in project.prompts("author", "mends")[1]
    for text in (reachable(project), page, description, news):
        assert "planted" not in text and "[redacted API" in text
    assert "insists is blocked" in news and "asks has a question" in news and "Tenet plan: needs you" in news
    assert output.count("URL 1 did not take the message") == 1 and "planted" not in output


def test_an_agent_cannot_type_the_confirmation(project):
    def denial(command):
        return judge("Bash", {"command": command}, str(project.root), str(project.root))

    assert denial("tenet land --yes --confirm plan-123abc").rule == "self-authorise"
    assert denial("tenet land --yes") is None


def test_review_blocks_a_branch_that_adds_a_private_key(project):
    project.git("switch", "-qc", "mine")
    project.commit({"deploy.pem": f"# ours\n{PEM}\n"})

    output = project.tenet("review", "--no-model", code=1)

    assert "deploy.pem:2: This adds a credential (a private key)" in output and "MIIE" not in output


@pytest.mark.parametrize(
    "code",
    [
        'if pem.startswith("-----BEGIN PRIVATE KEY-----"): load(pem)',
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "key = 'pk_anyone-may-see-123'; 100000000 my-own-realm task-runner-with-a-very-long-name-indeed",
    ],
)
def test_what_only_looks_like_a_credential_is_left_alone(code):
    settings = {"STRIPE_PUBLIC_KEY": "pk_anyone-may-see-123", "MAX_TOKENS": "100000000"}
    redactor = Redactor({**settings, "KEYCLOAK_REALM": "my-own-realm"}, [], {})
    assert redactor.file(code.encode()) == code.encode()


def test_a_secret_that_was_cut_in_two_is_still_redacted():
    secret = "0123456789abcdefghijklmnopqrstuvwxyz"
    redactor = Redactor({"A_TOKEN": secret}, [], {})

    assert redactor.text(one_line(f"It is {secret}", 30)) == "It is [redacted A_TOKEN]…"
    assert redactor.text(shorten(secret * 2, 44)).split("\n")[::2] == ["[redacted A_TOKEN]"] * 2


def test_a_budget_and_the_finish_are_notified_from_the_users_own_file(project, monkeypatch, tmp_path):
    monkeypatch.setattr("tenet.records.redact.notify_file", lambda: tmp_path / "saved")
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbf# Phone\r\nntfy://a\r\n\r\nmailto://b?to=c,d\r\n")
    assert notification_urls({"TENET_NOTIFY": "x://1,y://2, x://1"}) == [
        "x://1",
        "y://2",
        "ntfy://a",
        "mailto://b?to=c,d",
    ]
    project.plan(a="")
    project.configure(budget={"run": {"tokens": 1}})

    with Pager() as pager:
        project.env["TENET_NOTIFY"] = f"nonsense://x json://{pager.address}/"
        project.run(code=1)
        project.configure(budget={})
        assert "URL 1 is not one that apprise knows" in project.run()

    assert "Tenet plan: stopped\nThe run reached its budget of 1 tokens" in pager.messages[0]
    assert pager.messages[-1].startswith("Tenet plan: finished\n1 of 1 job landed")


def test_an_authorisation_is_notified_and_mentions_nobody(monkeypatch):
    with Pager() as pager:
        monkeypatch.setenv("TENET_NOTIFY", f"json://{pager.address}/")
        with Notifier("shop", str, lambda *_: None) as notifier:
            notifier.report("cart", "running", "attempt 1")
            notifier.report("cart", "asks", "\x1b[31m@everyone <!here> Allow this with `tenet authorize K7`?")

    [message] = pager.messages
    assert message.startswith("Tenet shop: cart needs your authorisation\n@\u200beveryone <\u200b!here>")


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_large_image_is_made_small_in_its_own_format(kind):
    noise = Image.frombytes("RGB", (1000, 600), random.Random(1).randbytes(1_800_000))
    noise.save(large := io.BytesIO(), kind)

    small = images.small(large.getvalue())

    opened = Image.open(io.BytesIO(small))
    assert len(small) <= images.MAX_BYTES < large.tell()
    assert (opened.format, round(opened.width / opened.height, 1)) == (kind, 1.7)
    assert images.small(b"<html>" * 50_000) == b"<html>" * 50_000


def test_a_plan_may_name_a_setting_that_an_agent_may_not_echo(project):
    project.write({".env": 'APP_NAME="Tea Shop Two"\nSALT=9f8e7d6c5b4a39281706\nMAX_TOKENS=20000000\n'})
    project.plan(
        spec="It is called Tea Shop Two.",
        a={"body": "Title it Tea Shop Two, salted by 9f8e7d6c5b4a39281706."},
    )
    project.script(
        "author", "echo a > a.txt; echo Tea Shop Two 20000000 $STAGE/bin/tool /app/orders/7 > $TENET_OUTBOX"
    )

    project.run()

    [prompt] = project.prompts("author", "a")
    assert (
        "It is called Tea Shop Two." in prompt
        and "Title it Tea Shop Two, salted by [redacted SALT]." in prompt
    )
    journal = project.file(".tenet/runs/plan/journal/a.md")
    assert "[redacted APP_NAME] 20000000 .../bin/tool /app/orders/7" in journal


def test_a_scenario_that_holds_a_credential_is_refused(project):
    project.write({".env": "ADMIN_PASSWORD=planted-admin-1\n"})
    project.plan(a="")
    project.write({"plan/scenarios/login.md": "---\njobs: a\nsteps:\n  - run: echo planted-admin-1\n---\n"})

    assert "scenarios/login.md holds a credential (ADMIN_PASSWORD)" in project.run(code=2)
