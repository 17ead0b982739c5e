"""Tenet's own evidence blocks even when every model critic approves."""

import json
import sys

from tests.support import needs
from tests.support.model import tool, verdict
from tests.support.project import document

SERVER = """
import http.server, os
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.send_error(500) if os.path.exists("broken") else super().do_GET()
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PAGE = "<button onclick=\"out.textContent = '1 item'\">Add to cart</button><p id=out></p>"
STEPS = [{"open": "/"}, {"click": "Add to cart"}, {"see": "1 item"}]
CODE = "def area(w, h):\n    return w * h\n"
TEST = """import unittest
from shape import area

class T(unittest.TestCase):
    def test_area(self):
        {}
"""


def shop(project):
    needs.browser()
    project.commit({"server.py": SERVER})
    project.configure(serve=f"{sys.executable} server.py")
    (project.stage / "page").write_text(PAGE)


def test_the_browser_blocks_a_dead_button_a_throw_a_500_and_breaking_an_earlier_scenario(project):
    shop(project)
    project.configure(max_attempts=4)
    project.plan(cart={"kind": "chore"}, later={"needs": "cart", "kind": "chore"})
    project.write({"plan/scenarios/add.md": document({"jobs": "cart", "timeout": 2, "steps": STEPS})})
    project.script(
        "author.cart",
        """rm -f broken; cp $STAGE/page index.html; case $CALL in
        1) echo '<button>Add to cart</button>' > index.html ;;
        2) echo '<script>throw Error("Boom")</script>' >> index.html ;;
        3) touch broken ;;
        esac""",
    )
    project.script(
        "author.later", "work; [ $CALL = 1 ] && echo Gone > index.html || cp $STAGE/page index.html"
    )
    project.script(
        "e2e-critic", 'python -c "import sys, urllib.request as u; u.urlopen(sys.argv[1])" $TENET_URL && pass'
    )

    project.run()

    assert project.states() == {"cart": ("done", 4), "later": ("done", 2)}
    findings = [prompt.partition("# Findings")[2] for prompt in project.prompts("author", "cart")]
    assert "click: Add to cart" in project.prompts("author", "cart")[0]
    assert "see: 1 item" in findings[1] and "Boom" in findings[2] and "500" in findings[3]
    assert "Scenario `add` failed" in project.prompts("author", "later")[1]
    assert "$TENET_CHECKOUT/.tenet/local/artifacts/plan/cart/" in findings[1]
    assert "The product is running at http://127.0.0.1:" in project.prompts("e2e-critic", "cart")[0]


def test_a_product_that_used_to_start_must_still_start_even_with_no_scenario(project):
    project.configure(serve=f"{sys.executable} server.py")
    project.plan(early="", server={"needs": "early", "kind": "chore"}, breaks="server")
    (project.stage / "server.py").write_text(SERVER)
    project.script("author.server", "cp $STAGE/server.py .")
    project.script("author.breaks", "work; [ $CALL = 1 ] && rm server.py || cp $STAGE/server.py .")

    project.run()

    assert project.states() == {"early": ("done", 1), "server": ("done", 1), "breaks": ("done", 2)}
    assert "not verified: The product did not start" in project.tenet("show", "early")


def test_a_scenario_that_two_jobs_make_due_together_runs_in_the_merge_queue(project):
    project.plan(a="", b="")
    project.write(
        {"plan/scenarios/both.md": document({"jobs": ["a", "b"], "steps": [{"run": "test -e glue.txt"}]})}
    )
    project.script("author.b", "[ $CALL = 1 ] && work || echo x > glue.txt")
    project.script("code-critic.b", "until git log tenet/plan | grep -q 'Job: a'; do sleep 0.05; done; pass")

    project.run()

    assert "Scenario `both` failed" in project.prompts("author", "b")[1] and "glue.txt" in project.files()


def test_a_plan_whose_scenarios_cannot_run_is_refused_at_the_start(project):
    project.plan(a="")
    project.write({"plan/scenarios/add.md": document({"jobs": "a", "steps": STEPS})})
    assert "Set `serve`" in project.run(code=2)
    project.configure(serve="true", browser="/nowhere/chrome")
    assert "`browser` setting" in project.run(code=2)
    if sys.platform == "linux":  # On macOS a browser is also looked for outside PATH.
        project.configure(browser="")
        (project.stage / "git").symlink_to(needs.program("git"))
        project.env |= {
            "PATH": f"{sys.prefix}/bin:{project.stage}",
            "PLAYWRIGHT_BROWSERS_PATH": str(project.stage),
        }
        assert "needs a browser, and none is installed" in project.run(code=2)
    assert list((project.stage / "calls").iterdir()) == []


def test_the_real_e2e_critic_uses_the_product_through_a_browser(project, model):
    shop(project)
    project.commit({"CLAUDE.md": "PROJECT-NOTES"}, "SUBJECT-LINE")
    project.configure(roles={"default": "script", "e2e-critic": "claude"})
    project.plan(cart={"kind": "chore"})
    project.script("author", "cp $STAGE/page index.html")
    use = tool("mcp__browser__perform", steps=STEPS[:2])
    script = [use, tool("mcp__browser__read_page"), verdict(scenarios=["PROPOSED"])]
    model.judge = lambda request: script[request.turn]

    project.run()

    last = model.requests[-1].text
    assert "paragraph: 1 item" in last and "PROJECT-NOTES" not in last and "SUBJECT-LINE" not in last
    assert "PROPOSED" in project.tenet("show", "cart")


def test_review_judges_a_branch_with_the_bases_config_and_no_model(project):
    project.configure(
        test=f"{sys.executable} -m unittest discover -p 'test_*.py'", roles={"default": "claude"}
    )
    project.git("add", ".tenet/config.md")
    project.commit(
        {"test_none.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): assert 1\n"}
    )
    project.git("switch", "-q", "-c", "feature")
    project.configure(test="true")
    project.git("add", ".tenet/config.md")
    project.commit({"shape.py": CODE, "test_shape.py": TEST.format("self.assertIsNotNone(area(2, 3))")})

    hollow = json.loads(project.tenet("review", "--no-model", "--json", code=1))

    assert not hollow["passed"] and hollow["findings"][0]["file"] == "shape.py"
    assert "gate passed" in project.tenet("review", "--no-model", "--kind", "Refactor")
    project.commit({"test_shape.py": TEST.format("self.assertEqual(area(2, 3), 6)")})
    assert "gate passed" in project.tenet("review", "--no-model", "--base", "main")
    assert project.git("status", "--porcelain") == "" and "\n" not in project.git("worktree", "list")
    assert "--base" in project.tenet("review", "--base", "nope", code=2)


def test_review_asks_all_three_critics(project):
    project.git("switch", "-q", "-c", "feature")
    project.commit({"notes.txt": "Words.\n"}, "Explain the thing")
    project.script("e2e-critic", "reject Unclear.")

    assert "Unclear." in project.tenet("review", code=1)

    for role in ("code-critic", "test-critic", "e2e-critic"):
        assert "Explain the thing" in project.prompts(role)[0] and "+Words." in project.prompts(role)[0]


def test_a_harness_forbids_paths_and_its_rules_reach_authors_and_critics(project):
    project.plan(a="")
    project.write({"plan/harness.md": document({"forbidden": "README.md"}, "RULE-TEXT")})
    project.script("author", "work; [ $CALL = 1 ] && echo x >> README.md || git checkout -q HEAD README.md")

    project.run()

    assert (
        "README.md: The plan's harness.md, or the job's squad, forbids" in project.prompts("author", "a")[1]
    )
    assert (
        "RULE-TEXT" in project.prompts("author", "a")[0]
        and "RULE-TEXT" in project.prompts("code-critic", "a")[0]
    )


def test_the_demo_catches_and_fixes_a_hollow_test_a_finding_and_a_dead_button(project, tmp_path):
    needs.browser()

    output = project.tenet("demo", str(tmp_path / "demo"))

    assert "The model is scripted" in output
    for words in ("rejected   test-evidence", "rejected   code-critic", "rejected   scenarios"):
        assert words in output
    project.root = tmp_path / "demo"
    assert sorted(project.landed("shop")) == ["cart", "prices", "search", "storefront"]


def test_a_killed_reviews_worktrees_go_with_the_next_review_or_clean(project):
    project.git("switch", "-qc", "topic")
    project.commit({"notes.txt": "Notes.\n"})
    project.script("code-critic", "[ $CALL = 2 ] || { mark asked$CALL; sleep 600; }; pass")
    for call, tidy in ((1, ["review", "--kind", "chore"]), (3, ["clean"])):
        review = project.start("review", "--kind", "chore")
        project.marked(f"asked{call}")
        review.kill()
        assert "\n" in project.git("worktree", "list")

        project.tenet(*tidy)

        assert "\n" not in project.git("worktree", "list")
