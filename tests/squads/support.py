"""Six squads as a team would have them after some weeks, each marked so that a leak shows."""

from tenet.git.repo import Repo
from tenet.install import changes
from tenet.install import project as installing
from tenet.memory import squads, state
from tenet.memory.state_page import Line, Page
from tenet.records.config import Config

PARTS = ("RULE", "STATE", "SKILL")
RULES = "".join(f"- House rule {n}: compare it with last month's, and say what changed.\n" for n in range(10))


def install(project):
    changes.apply(project.root, installing.installation(project.root, Config()))


def fill(project, settings=None):
    repo = Repo(project.root)
    for name in squads.STARTERS:
        folder = squads.add(repo, name, None, "", ()).folder
        text = (project.root / folder / "CLAUDE.md").read_text()
        text = text.replace("format: 1\n", f"format: 1\n{(settings or {}).get(name, '')}\n")
        page = state.read(project.root, name).replace(
            "Status now\n", f"Status now\n\nSTATE-{name} is on track.\n"
        )
        page += "".join(
            f"\n- We decided on option {n}, since the last quarter's figures spoke for it." for n in range(8)
        )
        landed = (
            Line(f"{n:02}", f"run/{n}", f"2027-01-04 run/job-{n} landed: Finish part {n} of the plan")
            for n in range(30)
        )
        project.write(
            {
                f"{folder}/CLAUDE.md": f"{text}{RULES}- RULE-{name}\n",
                state.path_of(name): Page(page).add(landed).written(),
            }
        )
        for skill in ("weekly", "review", "draft"):
            about = f"SKILL-{name} does this squad's {skill} work. Use it when the user asks for that."
            steps = f"---\nname: {skill}\ndescription: {about}\n---\nSTEPS-{name}-{skill} $ARGUMENTS\n"
            project.write({f"{folder}/skills/{skill}/SKILL.md": steps})


def marks(text):
    return {f"{part}-{name}" for part in PARTS for name in squads.STARTERS if f"{part}-{name}" in text}


def all_of(name):
    return {f"{part}-{name}" for part in PARTS}
