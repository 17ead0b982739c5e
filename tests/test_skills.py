"""Skills. That Codex and OpenCode load them too is shown in adapters/test_sync.py."""

import json
import re
import shutil

import pytest

from tenet.cli.main import cli
from tenet.install import skills
from tenet.install.changes import signed
from tenet.memory.skills import Skill
from tenet.places import shipped
from tests.support.inprocess import command
from tests.support.model import bash, steps

GOOD = "---\nname: ship\ndescription: Ship it.\nlicense: MIT\n---\nShip $ARGUMENTS.\n"


def test_a_slash_command_reaches_the_model_with_its_arguments_and_allowed_tools(project, model):
    command(project, "init")
    project.configure(sessions={"enabled": False})
    project.commit({"sub/x": ""})
    model.author = steps(bash("tenet steer -- 'Use cents.'"))
    root, project.root = project.root, project.root / "sub"

    assert "Done." in project.tenet("skill", "run", "tenet-steer", "--use", "$(whole) cents")

    first = model.requests[0].text
    assert "<command-name>/tenet-steer" in first and "The user's words: --use '$(whole) cents'" in first
    assert "Say where a Tenet run stands" in first and "# Where a run stands" not in first
    assert ["Use cents." in path.read_text() for path in root.glob(".tenet/steer/*.md")] == [True]


def test_the_shipped_skills_pass_the_check_and_name_only_real_commands(project):
    command(project, "init")
    assert command(project, "skill", "check") == "7 skills checked: 0 errors, 0 warnings.\n"
    texts = "\n".join(path.read_text() for path in shipped("templates/skills").glob("*/SKILL.md"))
    for line in re.findall(r"(?:`|Bash\(|    )tenet ([^`)\n]+)", texts):
        found, words = cli, line.split()
        while words and hasattr(found, "get_command"):
            found = found.get_command(None, words.pop(0))
        assert found, line
        options = {name for param in found.params for name in param.opts} | {"--", "--help"}
        assert {word for word in words if word.startswith("--")} <= options, line


def test_a_shipped_skill_is_updated_until_it_is_edited_and_stays_deleted_until_init(project):
    command(project, "init")
    old, edited, deleted = (
        project.root / ".tenet/skills" / f"tenet-{n}" for n in ("status", "steer", "squad")
    )
    current = (old / "SKILL.md").read_bytes()
    (old / "SKILL.md").write_bytes(signed(b"An older text.\n", skills._SIGNATURE).replace(b"\n", b"\r\n"))
    (edited / "SKILL.md").write_text(mine := (edited / "SKILL.md").read_text().replace("Steering", "Mine"))
    shutil.rmtree(deleted)

    command(project, "sync")

    assert (old / "SKILL.md").read_bytes() == current and (edited / "SKILL.md").read_text() == mine
    assert not list(project.root.glob(".*/skills/tenet-squad*"))
    command(project, "init")
    assert (project.root / ".claude/skills/tenet-squad/SKILL.md").exists()
    command(project, "uninstall")
    assert project.git("status", "--porcelain") == "?? .tenet/" and (edited / "SKILL.md").exists()


def test_two_clis_may_share_one_folder_of_skills(project):
    project.write({".agents/skills/own/SKILL.md": GOOD, ".claude/settings.json": "{}"})
    (project.root / ".claude/skills").symlink_to("../.agents/skills")
    command(project, "sync")
    assert (project.root / ".claude/skills/tenet/SKILL.md").exists()
    command(project, "uninstall")
    assert [path.name for path in (project.root / ".claude/skills").iterdir()] == ["own"]


def test_a_new_skill_is_linked_listed_checked_and_run(project):
    project.write({".tenet/squads/ops/CLAUDE.md": "Ops."})
    command(project, "skill", "new", "ship", "-d", 'Ship: "it"\n---\nnow')
    command(project, "skill", "new", "page", "--squad", "ops")

    assert [path.name for path in project.root.glob(".claude/skills/*")] == ["ship"]
    listed = json.loads(command(project, "skill", "list", "--json"))
    assert [(row["name"], row["squad"]) for row in listed] == [("ship", ""), ("page", "ops")]
    assert listed[0]["description"] == 'Ship: "it" --- now'
    assert "`TODO:` is left in it, on 6" in command(project, "skill", "check", "/ship")
    assert "The user gave: v2" in command(project, "skill", "run", "--dry-run", "--squad=ops", "page", "v2")
    project.configure(agents={"script": {"command": ["cat"]}})
    assert "The user gave: v1" in project.tenet("skill", "run", "ship", "v1")
    for words, said in {
        "new ship": "exists",
        "new review": "Claude Code's own",
        "new ../x": "small letters",
        "new x --squad op": "Did you mean `ops`?",
        "run shp": "Did you mean `ship`?",
        "run page": "--squad ops",
        "run --agent api ship": "only on jobs",
        "check shp": "Did you mean `ship`?",
    }.items():
        assert said in command(project, "skill", *words.split(), code=2)


@pytest.mark.parametrize(
    ("path", "text", "said", "code"),
    [
        ("ship/SKILL.md", GOOD.replace("\n", "\r\n"), "no section for: When to use, Arg", 0),
        ("ship/SKILL.md", GOOD + "## RELATED SKILLS\n/shp, a/b and /init", "no related skill `/shp`", 0),
        ("ship/SKILL.md", "\ufeff" + GOOD, "byte-order mark", 2),
        ("ship/SKILL.md", "\n" + GOOD, "blank line", 2),
        ("ship/SKILL.md", GOOD.replace("desc", "Desc"), "Write `description`", 2),
        ("ship/SKILL.md", GOOD.replace("Ship it.", "Use: when"), "SKILL.md:3: not valid YAML", 2),
        ("ship/SKILL.md", "Only steps.", "needs a `description`", 2),
        ("send/SKILL.md", GOOD, "needs `name: send`", 2),
        ("status/SKILL.md", GOOD, "Claude Code's own", 2),
        ("ship/README.md", GOOD, "holds no SKILL.md", 2),
        ("ship.md", GOOD, "Move this to ship/SKILL.md", 2),
    ],
)
def test_check_names_the_cause_and_so_does_sync(project, path, text, said, code):
    project.write({f".tenet/skills/{path}": text})
    assert (said in command(project, "sync")) == bool(code)
    output = command(project, "skill", "check", code=code)
    assert said in output and str(project.root) not in output


def test_arguments_are_filled_in_once(tmp_path):
    skill = Skill(tmp_path, {}, "$ARGUMENTS|$1|$ARGUMENTS[0]|$5")
    assert skill.prompt("$1 'b c'") == "$1 'b c'|b c|$1|$5"
    assert Skill(tmp_path, {}, "Do it.").prompt("it's") == "Do it.\n\nARGUMENTS: it's"
