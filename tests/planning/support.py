"""Planning with a `command` agent whose answers the test gives."""

import json

from click.testing import CliRunner

from tenet.cli.main import cli
from tests.planning import shop

# Answers with the file for this call of the phase, or else the phase's last. `PHASE.N.sh` runs first.
_AGENT = """
cd "$STAGE/answers"; echo "$TENET_PHASE" >> ../asked
n=$(grep -cx "$TENET_PHASE" ../asked)
cp "../calls/$TENET_ROLE.$TENET_JOB.$CALL" "../prompt.$TENET_PHASE.$n"
ls -A "$TENET_WORKTREE" > "../saw.$TENET_PHASE"
[ ! -e "$TENET_PHASE.$n.sh" ] || . "./$TENET_PHASE.$n.sh"
cat "$TENET_PHASE.$n" 2>/dev/null || cat "$TENET_PHASE.last"
"""


class Planning:
    def __init__(self, project):
        self.project, self.folder = project, project.root / shop.FOLDER
        self._answers = project.stage / "answers"
        self._answers.mkdir()
        for role in ("interviewer", "designer", "planner"):
            project.script(role, _AGENT)
        self.says(**shop.answers(ui=False))

    def says(self, **phases):
        """Each phase's answers in turn, as data or as raw text."""
        for phase, answers in phases.items():
            for old in self._answers.glob(f"{phase}.*"):
                old.unlink()
            for name, answer in [*enumerate(answers, 1), ("last", answers[-1])]:
                text = answer if isinstance(answer, str) else json.dumps(answer)
                (self._answers / f"{phase}.{name}").write_text(text)

    def before(self, phase, number, script):
        (self._answers / f"{phase}.{number}.sh").write_text(script)

    @property
    def asked(self):
        log = self.project.stage / "asked"
        return log.read_text().split() if log.exists() else []

    def prompt(self, phase, number=1):
        return (self.project.stage / f"prompt.{phase}.{number}").read_text()

    def text(self, name):
        return (self.folder / name).read_text()

    def new(self, *args, code=0):
        """In this process, which saves starting Python."""
        result = CliRunner().invoke(
            cli, ["new", shop.GOAL, *args], env=self.project.env, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result.output

    def step(self, *answer, code=1):
        """As the skill drives it."""
        output = self.new("--json", *(["--answer", *answer] if answer else []), code=code)
        return json.loads(output.splitlines()[-1])
