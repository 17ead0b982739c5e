"""STATE.md: what people wrote stays, Tenet's lines are true and few, and no merge conflicts over it."""

import pytest

from tenet.engine import standing
from tenet.git import checkout
from tenet.git.repo import Repo
from tenet.memory import folding, squads, state
from tenet.memory.state_page import MAX_LINES, Line, Page
from tests.everyday.talk import Talk
from tests.squads.support import install

STATE, BILLING = ".tenet/STATE.md", ".tenet/squads/billing/STATE.md"
PAGE = "# State\n\n## L1: Status now\n\nMine.\n\n## L2: In progress\n\n## L3: Backlog\n\n- Also mine.\n"
LINE = Line("2027-01-02", "shop/cart", "shop/cart landed")


def folded(text, *lines):
    return Page(text).add(lines).written()


def told(project):
    return Talk(project).hook("SessionStart")["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    "text",
    [
        PAGE,
        "\ufeff" + PAGE.replace("\n", "\r\n"),
        PAGE.lower().replace("## l1:", "### **Level 1**").rstrip(),
        "No headings at all.",
        "",
        PAGE.replace("Mine.", "```\n## L3\n```\n### Detail\nMore."),
        PAGE.replace("Mine.", "```\nnever closed"),
    ],
)
def test_folding_adds_one_line_keeps_every_other_and_can_be_repeated(text):
    once = folded(text, LINE)

    assert folded(once, LINE) == once and once.count("shop/cart landed") == 1
    assert Page(once).status()[-1] == "- shop/cart landed"
    rest = iter(once.splitlines())
    assert all(row in rest for row in text.splitlines() if row)
    assert ("\r\n" in once) == ("\r\n" in text) and "\n" not in once.replace("\r\n", "") * ("\r\n" in text)


def test_tenets_lines_are_bounded_and_one_that_a_person_edited_is_theirs():
    edited = folded(PAGE, LINE).replace("landed", "landed, but watch the rounding")
    many = [Line(f"2028-{n:04}", f"big/{n}", f"job {n} <!-- {'x' * 900}\n## L3") for n in range(1000)]

    text = folded(folded(edited, LINE), *many)

    assert text.count("shop/cart landed") == 1 and "watch the rounding" in text and "Also mine." in text
    assert sorted(Page(text).lines) == sorted(f"big/{n}" for n in range(1000 - MAX_LINES[1], 1000))
    shown = Page(text).shown(2000)
    assert len(shown) <= 2000 and all(w in shown for w in ("Mine.", "Also mine.", "rounding", "job 999"))
    assert len(Page("word " * 100_000).shown(2000)) < 2100


def test_parallel_jobs_a_crash_a_hand_edit_and_two_ways_of_merging(project):
    install(project)
    squads.add(Repo(project.root), "billing", None, "", ["pay.txt"])
    project.plan(a="", pay={"files": ["pay.txt"]}, late="a pay", stuck="late")
    project.plan("other", z="")
    project.git("add", ".")
    project.git("commit", "-qm", "Set up")
    project.script("author.late", '[ -e "$STAGE/again" ] || { mark hung; await never; }; work')
    project.script("author.stuck", 'printf -- "---\\nquestion: Which colour?\\n---\\n" > "$TENET_OUTBOX"')

    run = project.start("run", "plan")
    project.marked("hung")
    assert "plan/late is running" in told(project) and "plan/a is done, not merged yet" in told(project)
    assert "plan/pay landed: Job pay" in project.prompts("author", "late")[0]
    run.kill()
    assert "Run plan is stopped: 2 of 4" in told(project) and "is running" not in told(project)
    project.mark("again")
    project.run(code=1)
    project.run("other")
    assert project.git("status", "--porcelain") == ""

    by_hand = state.read(project.root).replace("Status now\n", "Status now\n\nBY-HAND\n")
    project.write({STATE: by_hand})
    project.tenet("land", "plan", "--partial")

    page = Page(state.read(project.root))
    assert {key: line.level for key, line in page.lines.items()} == {
        **dict.fromkeys(["plan/a", "plan/pay", "plan/late"], 1),
        "plan/stuck": 3,
    }
    assert "is blocked" in page.lines["plan/stuck"].text and page.status()[0] == "BY-HAND"
    assert list(Page(project.git("show", f"HEAD:{BILLING}")).lines) == ["plan/pay"]
    assert project.git("status", "--porcelain") == f"M {STATE}"
    assert [row for row in project.git("diff").split("\n")[4:] if row[:1] in "+-" and row[1:]] == ["+BY-HAND"]

    project.git("merge", "-q", "--no-edit", "tenet/other")
    assert "other/z landed" in told(project) and "not merged" not in told(project)
    project.write(
        {STATE: "".join(r for r in state.read(project.root).splitlines(True) if "plan/a " not in r)}
    )
    assert folding.fold(Repo(project.root)) == 1
    assert set(Page(state.read(project.root)).lines) == {"plan/pay", "plan/late", "plan/stuck", "other/z"}
    assert standing.news(project.root) == []


@pytest.mark.parametrize(
    "step", [(checkout, "stage"), (folding, "save_file"), (Repo, "swap_ref"), (state, "read_outcome")]
)
def test_a_fold_that_is_cut_short_is_finished_by_the_next(project, monkeypatch, step):
    outcome = ".tenet/runs/shop/outcomes/cart.md"
    project.commit({STATE: PAGE, outcome: "---\nkey: shop/cart\nat: 2027-01-02\n---\nCart landed"})
    repo, pending = Repo(project.root), state.pending(project.root)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(state, "pending", lambda _: pending)
        patch.setattr(*step, lambda *_: 1 / 0)
        folding.fold(repo)

    folding.fold(repo)

    assert project.git("status", "--porcelain") == "?? .tenet/config.md"
    assert (
        project.git("show", f"HEAD:{STATE}").count("Cart landed") == 1
        and not (project.root / outcome).exists()
    )


def test_a_squads_conversation_is_judged_by_its_rules_and_folds_what_is_pending(project, monkeypatch):
    install(project)
    project.git("add", ".")
    project.commit({".tenet/squads/billing/CLAUDE.md": "Use whole cents."})
    state.record(project.root, "worker/backup", "Backup failed")
    state.record(project.root, "worker/backup", "Backup ran")
    assert project.git("status", "--porcelain") == ""
    monkeypatch.setenv("STAGE", str(project.stage))
    monkeypatch.setenv("TENET_SQUAD", "billing")
    talk = Talk(project)

    talk.say("Add the price list")
    talk.write("prices.txt", "100\n")

    assert "Folded 2 outcomes" in talk.stop() and project.git("status", "--porcelain") == ""
    assert "Use whole cents." in project.prompts("code-critic")[0]
    assert "Add the price list" in project.git("show", f"HEAD:{BILLING}")
    assert "Backup ran" in state.read(project.root) and "Backup failed" not in state.read(project.root)


def test_a_page_with_no_levels_still_has_a_status():
    assert Page("---\nformat: 1\n---\n# Sales\n\nTwo deals are open.\n").status() == ["Two deals are open."]


def test_a_link_out_of_the_project_is_neither_read_nor_written(project):
    (outside := project.stage / "private.md").write_text("PRIVATE\n")
    (project.root / STATE).symlink_to(outside)
    state.record(project.root, "worker/a", "It ran.")

    assert "It ran." in told(project) and "PRIVATE" not in told(project)
    assert "links to" in folding.attempt(Repo(project.root)) and outside.read_text() == "PRIVATE\n"


def test_a_resting_run_is_read_once_until_it_changes_or_is_merged(project, monkeypatch):
    project.plan(a="")
    project.run()
    assert "plan/a is done, not merged yet" in told(project)
    with monkeypatch.context() as patch:
        patch.setattr(standing, "_open_runs", None)
        project.commit({"other.txt": "Unrelated."})
        assert "plan/a is done, not merged yet" in told(project)
    project.git("merge", "--no-edit", "tenet/plan")
    assert "plan/a landed" in told(project) and "not merged" not in told(project)
