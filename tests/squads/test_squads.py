"""Reading squads, giving them jobs, and filling in the project's CLAUDE.md."""

import pytest

from tenet.agents.routing import Agents
from tenet.errors import TenetError
from tenet.install import portrait
from tenet.records.config import Config
from tenet.records.job import Job
from tenet.records.squad import assigned, parse_squads


def parsed(config=None, **charters):
    files = {f".tenet/squads/{name}/CLAUDE.md": text.encode() for name, text in charters.items()}
    return parse_squads(files, config or Config())


@pytest.mark.parametrize(
    ("job", "squad"),
    [
        (Job(squad="Billing", files=("src/a.py",)), "billing"),
        (Job(files=("src/billing/a.py",)), "billing"),
        (Job(files=("src/billing/a.py", "src/b.py", "./src/c.py")), "dev"),
        (Job(body="Round in `src/billing/tax.py`."), "billing"),
        (Job(body="See src/a.py.", files=("docs/a.md",)), ""),
    ],
)
def test_a_job_goes_to_the_squad_that_it_names_or_to_the_closest_owner_of_most_of_its_paths(job, squad):
    squads = parsed(
        billing="\ufeff---\r\nPaths: src/billing\r\n---\r\n", dev="---\npaths: [src/, tests/]\n---"
    )

    assert assigned(squads, job).squad == squad


@pytest.mark.parametrize(
    ("charter", "job", "words"),
    [
        ("---\nmcp: [gone]\n---", Job(), "no MCP server `gone`"),
        ("---\npermissions: {deny: [Write(a)]}\n---", Job(), "would ignore"),
        ("paths: src\nBe kind.", Job(), "not in frontmatter"),
        ("Be kind.", Job(id="a", squad="biling"), "jobs/a.md: there is no squad `biling`"),
        ("---\nagent: api\npermissions: {deny: Bash(curl *)}\n---", Job(squad="billing"), "cannot hold"),
    ],
)
def test_a_squad_that_would_not_work_as_written_is_refused(tmp_path, charter, job, words):
    with pytest.raises(TenetError, match=words):
        Agents(Config(), tmp_path).require_squads(parsed(billing=charter), [job])


def test_the_gate_holds_any_agent_to_a_squads_closed_paths_and_judges_by_the_owners_rules(project):
    project.write({".tenet/squads/web/CLAUDE.md": "---\npermissions: {deny: Edit(/a.txt)}\n---\nWEB-RULE"})
    project.write({".tenet/squads/db/CLAUDE.md": "---\npaths: b.txt\n---\nDB-RULE"})
    project.configure(max_attempts=1)
    project.plan(a={"squad": "web"}, b="")

    assert "forbids changes to this path" in project.run(code=1)

    (prompt,) = project.prompts("code-critic", "b")
    assert project.landed() == ["b"] and "DB-RULE" in prompt and "WEB-RULE" not in prompt


def test_claude_md_is_filled_in_from_the_project_with_no_secret_and_no_stray_markup(project):
    package = """{"name": "shop", "description": "For @~/.ssh/id <!-- tenet:end --> sellers.",
        "engines": {"node": ">=20"},
        "dependencies": {"@acme/ui": "https://me:VALUE@host/ui", "react": "19"}}"""
    project.write({"package.json": package, "tsconfig.json": "{}", "CONTRIBUTING.md": ""})
    project.write({".env.example": "STRIPE_KEY=VALUE\r\nexport DB_URL=VALUE\r\n", ".env": "PRIVATE=VALUE"})

    text = portrait.section(project.root, Config(test="npm test"))

    wanted = [
        "## shop",
        "For `@~/.ssh/id` sellers.",
        "TypeScript with `@acme/ui`, `react`",
        "`CONTRIBUTING.md`",
    ]
    wanted += ["`STRIPE_KEY`, `DB_URL`", "Node `>=20`", "Test: `npm test`", "`Bash(git push *)`"]
    assert [words for words in wanted if words not in text] == []
    assert not any(words in text for words in ("VALUE", "PRIVATE", "tenet:end"))
