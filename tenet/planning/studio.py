"""Asking the planning roles. Every answer is saved as it arrives, so none is paid for twice."""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from tenet.agents.adapter import Request
from tenet.agents.calls import Errand, NoAnswer
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.engine.bootstrap import is_empty
from tenet.engine.budget import Account, Purse
from tenet.engine.logs import Logs
from tenet.errors import RunStopped, TenetError
from tenet.files import save_file
from tenet.gate.bench import Bench
from tenet.gate.verdicts import schema
from tenet.git.repo import Repo
from tenet.memory.library import Library
from tenet.planning.draft import markdown_in
from tenet.planning.user import User
from tenet.prompts import Prompts
from tenet.records import document, header
from tenet.records.config import CONFIG_PATH
from tenet.records.settings import Settings
from tenet.records.spend import Spend
from tenet.text import one_line, shorten

MAX_PROBLEMS = 30

A = TypeVar("A", bound="Answer")
T = TypeVar("T")


class Answer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a model says, or part of it."""


@dataclass(frozen=True)
class Task:
    phase: str  # Names its prompt, and is given to the agent as $TENET_PHASE.
    role: str
    doing: str  # For the user.
    web: bool = False


class Unanswered(RunStopped):
    """An agent never gave an answer that passed its checks."""


def refuse(problems: list[str]) -> None:
    """Send a model's answer back, with all that is wrong with it."""
    if problems:
        more = [f"And {len(problems) - MAX_PROBLEMS} more."] * (len(problems) > MAX_PROBLEMS)
        raise ValueError("".join(f"\n- {problem}" for problem in [*problems[:MAX_PROBLEMS], *more]))


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(item, clean) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, clean) for item in value]
    return clean(value) if isinstance(value, str) else value


def decode(text: str, kind: type[A], clean: Callable[[str], str]) -> A:
    """As forgiving as a record's header is of letter case, nulls and one value for a list."""
    given = header.conform(_cleaned(json.loads(text), clean), msgspec.inspect.type_info(kind), "JSON")
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


class Studio:
    def __init__(self, repo: Repo, settings: Settings, bench: Bench, user: User, scope: Scope) -> None:
        self.repo, self.user, self.scope, self._bench = repo, user, scope, bench
        self.settings, self.config, self.draft, self.screen = (
            settings,
            settings.config,
            user.draft,
            user.screen,
        )
        self.prompts, self.head = Prompts(settings.templates), repo.head()
        self.empty = is_empty(repo, self.head)
        self._agents = Agents(self.config, repo.root, lambda text: self.screen.say("waiting", text))
        self._library = Library(repo.root, self.config)
        self._logs = Logs(repo.root, self.draft.name)
        self._meter = Account(Purse(self.config, self.draft.progress.spend, lambda _: None), self._charge)

    def _charge(self, _role: str, spend: Spend, _final: bool) -> None:
        self.draft.save(spend=self.draft.progress.spend + spend)

    def notes(self) -> dict[str, str]:
        """The project's own, or else those learned for this draft."""
        paths = markdown_in(self.repo.root / ".tenet/project")
        own = {path.name: document.decode(document.read_bytes(path), str(path)).strip() for path in paths}
        return own or self.draft.texts("project")

    def _knowledge(self) -> str:
        progress = self.draft.progress
        text = "\n".join([*(turn.answer for turn in progress.turns), progress.brief])
        return self._library.notes(progress.goal, text, known=" ".join(a for _, a in progress.researched))

    def _prompt(self, task: Task, facts: dict[str, object]) -> str:
        notes, budget = self.notes(), self.config.limits.prompt_characters // 4
        return self.prompts.render(
            f"prompts/planning/{task.phase}.md",
            progress=self.draft.progress,
            empty=self.empty,
            config=self.config,
            project_notes={name: shorten(text, budget // len(notes)) for name, text in notes.items()},
            knowledge="" if task.web else self._knowledge(),
            **facts,
        )

    def ask(self, task: Task, key: str, kind: type[A], check: Callable[[A], T], **facts: object) -> T:
        """`key` names this one call. `check` raises ValueError or TenetError, in words for the model."""
        saved = self.draft.private / "answers" / f"{key}.json"

        def read(text: str) -> T:
            save_file(saved, text.encode(errors="replace"))  # First, since a check can take seconds.
            try:
                return check(decode(text, kind, self.draft.clean))
            except RunStopped:
                raise
            except TenetError as error:
                raise ValueError(f"{error} {error.hint}") from None

        def again(problem: str) -> str:
            self.screen.say("repair", f"The {task.role}'s answer was not usable: {one_line(problem, 240)}")
            earlier = saved.read_text(encoding="utf-8") if saved.exists() else ""
            earlier = shorten(earlier, self.config.limits.prompt_characters)
            return self.prompts.render("prompts/planning/again.md", problem=problem, earlier=earlier)

        with self.screen.working(task.doing):
            rejected = ""
            if saved.exists():
                try:
                    return read(saved.read_text(encoding="utf-8"))
                except (ValueError, RecursionError) as error:
                    rejected = f"\n\n{again(str(error))}"
            return self._call(task, self._prompt(task, facts) + rejected, kind, read, again)

    def _call(
        self, task: Task, prompt: str, kind: type, read: Callable[[str], T], again: Callable[[str], str]
    ) -> T:
        self._agents.require([task.role])
        env = {"TENET_RUN": self.draft.name, "TENET_JOB": "", "TENET_ATTEMPT": "1", "TENET_PHASE": task.phase}
        errand = Errand(
            self.scope,
            self._meter,
            self.draft.private,
            env,
            lambda who, text: self._logs.write("", who, text),
        )
        # An agent that reads the web gets none of the project's files, so a page cannot talk it out of them.
        commit = (
            self.repo.commit(self.repo.objects.write("tree", b""), [], "Empty") if task.web else self.head
        )
        system = self.prompts.render("prompts/planning/system.md")
        try:
            with self._bench.copy(commit, errand, task.role, set_up=False) as workspace:
                request = Request(task.role, prompt, workspace, system, schema(kind), web=task.web)
                return self._agents.ask(request, errand, read, again)
        except NoAnswer as error:
            raise Unanswered(
                shorten(str(error), 3000),
                hint="Everything before this step is saved. Give the same command to ask again, or set a "
                f"stronger model for `{task.role}` in {CONFIG_PATH}.",
            ) from None


@contextlib.contextmanager
def opened(repo: Repo, settings: Settings, user: User) -> Iterator[Studio]:
    bench = Bench(repo, settings.config, f"new {user.draft.folder}")
    with contextlib.closing(bench), Scope().child() as scope:
        bench.remove_all_but(lambda _: False)  # Left by a crash.
        yield Studio(repo, settings, bench, user, scope)
