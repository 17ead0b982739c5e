"""`tenet ask`: choosing who handles a request, and putting it to them. No work is done here."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from tenet.agents.adapter import Request
from tenet.agents.calls import Errand, NoAnswer
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.engine import graph, standing, store
from tenet.engine.budget import Account, OverBudget, Purse
from tenet.engine.logs import Logs
from tenet.errors import RunStopped, TenetError
from tenet.files import ignored_folder, save_file
from tenet.gate import passing
from tenet.gate.verdicts import schema
from tenet.git.repo import Repo
from tenet.memory import state, workers
from tenet.memory.briefs import Briefs
from tenet.planning import matching
from tenet.planning.draft import DRAFTS
from tenet.planning.matching import Route, Share
from tenet.planning.studio import Answer, decode
from tenet.prompts import Prompts
from tenet.records import document
from tenet.records.config import Role
from tenet.records.job import Job, require_id
from tenet.records.permissions import Permissions
from tenet.records.plan import assemble
from tenet.records.run import run_folder
from tenet.records.settings import Settings
from tenet.records.spend import Spend
from tenet.records.squad import Squad, require
from tenet.text import digest, one_line, plain, shorten, slug

MAX_JOBS = 8
STATUS_CHARACTERS = 800

T = TypeVar("T")


class Reply(Answer, frozen=True):
    answer: str


class Orchestrator:
    def __init__(self, repo: Repo, settings: Settings, request: str, say: Callable[[str], object]) -> None:
        self._say = say
        self._repo, self._settings, self._request = repo, settings, request
        self._squads, self._prompts = settings.squads, Prompts(settings.templates)
        self._workers = workers.listed(repo.root)
        self.spend = Spend()

    def clear_match(self) -> Route | None:
        return matching.clear_match(self._request, self._squads, self._workers)

    def ask_router(self) -> Route:
        """It sees each squad's scope and L1, and works in an empty folder."""
        repo, news = self._repo, standing.news(self._repo.root)
        squads = [
            (squad, shorten("\n".join(state.page(repo.root, name, news).status()), STATUS_CHARACTERS))
            for name, squad in self._squads.items()
        ]
        prompt = self._prompts.render(
            "prompts/ask/route.md", squads=squads, workers=self._workers, request=self._request, most=MAX_JOBS
        )
        empty = repo.commit(repo.objects.write("tree", b""), [], "Empty")
        return self._call("route", prompt, empty, None, Route, self._checked)

    def _checked(self, text: str) -> Route:
        route, workers_ = decode(text, Route, plain), [worker.name for worker in self._workers]
        try:
            if route.route == "question":
                return replace(route, name=require(self._squads, route.name).name)
            if route.route == "worker" and route.name not in workers_:
                raise ValueError(f"`name` must be a worker: {', '.join(workers_) or 'there is none'}")
            if route.route == "jobs":
                jobs = {share.id.lower(): self._job(share) for share in route.jobs}
                if not 0 < len(jobs) == len(route.jobs) <= MAX_JOBS:
                    raise ValueError(f"`jobs` must hold from 1 to {MAX_JOBS} jobs, each with its own id")
                graph.validate(assemble({"spec.md": b""}, {job.id: job for job in jobs.values()}, "answer"))
        except TenetError as error:
            raise ValueError(f"{error} The squads are: {', '.join(self._squads) or 'none'}") from None
        return route

    def _job(self, share: Share) -> Job:
        squad = require(self._squads, share.squad)
        return Job(
            id=require_id(share.id, "A job's id"),
            title=one_line(share.title, 100),
            needs=share.needs,
            kind=squad.kind,
            squad=squad.name,
            body=share.task or f"The user asks:\n\n{self._request}",
        )

    def run_name(self) -> tuple[str, bool]:
        """And whether it is there to be resumed: the same words go on with their run until it is merged."""
        repo, stem = self._repo, f"ask-{slug(self._request, 24)}-{digest(self._request)[:4]}"
        runs, tree = store.branches(repo, "tenet"), repo.objects.commit(repo.head()).tree
        names = (stem + f"-{number}" * (number > 1) for number in range(1, 100_000))
        name = next(name for name in names if not repo.objects.entry(tree, run_folder(name)))
        return name, name in runs

    def write_plan(self, name: str, shares: Sequence[Share]) -> Path:
        folder = ignored_folder(self._repo.root / DRAFTS) / name
        for stale in folder.glob("jobs/*.md"):  # Of a start that was refused.
            stale.unlink()
        spec = (
            f"# {one_line(self._request, 72)}\n\nThe user's request, in their own words:\n\n{self._request}\n"
        )
        save_file(folder / "spec.md", spec.encode())
        for job in map(self._job, shares):
            save_file(folder / "jobs" / f"{job.id}.md", document.render(job))
        return folder

    def answer(self, name: str) -> str:
        """From the squad's own agent, which may only read."""
        repo, squad = self._repo, self._squads[name]
        budget = self._settings.config.limits.prompt_characters // 8
        brief = Briefs(repo.root, {name: squad}, [name]).of(squad, standing.news(repo.root), budget)
        prompt = self._prompts.render("prompts/ask/answer.md", context=brief, request=self._request)
        return self._call(
            "answer", prompt, repo.head(), squad, Reply, lambda t: decode(t, Reply, plain).answer
        )

    def _role(self, squad: Squad) -> Role:
        author = self._settings.config.role("author")
        usual = author.model if squad.agent in ("", author.agent) else ""
        return Role(agent=squad.agent or author.agent, model=squad.model or usual, mcp=squad.mcp)

    def _charge(self, _role: str, spend: Spend, _final: bool) -> None:
        self.spend += spend

    def _call(
        self, phase: str, prompt: str, commit: str, squad: Squad | None, kind: type, read: Callable[[str], T]
    ) -> T:
        repo, config, logs = self._repo, self._settings.config, Logs(self._repo.root, "ask")
        if squad:
            config = replace(config, roles={"router": self._role(squad)})
        (agents := Agents(config, repo.root, self._say)).require(["router"])
        env = {"TENET_RUN": "", "TENET_JOB": "", "TENET_ATTEMPT": "1", "TENET_PHASE": phase}
        meter = Account(Purse(config, Spend(), lambda _: None), self._charge, lambda: self.spend)
        system = self._prompts.render("prompts/ask/system.md")
        permissions = squad.permissions if squad else Permissions()

        def checked(text: str) -> T:
            try:
                return read(text)
            except TenetError as error:
                raise ValueError(f"{error} {error.hint}") from None

        def again(problem: str) -> str:
            return self._prompts.render("prompts/ask-again.md", problem=problem)

        with passing.bench(repo, config) as bench, Scope().child() as scope:
            errand = Errand(scope, meter, bench.folder, env, lambda who, text: logs.write("", who, text))
            try:
                with bench.copy(commit, errand, "router", set_up=False) as workspace:
                    request = Request(
                        "router", prompt, workspace, system, schema(kind), permissions=permissions
                    )
                    return agents.ask(request, errand, checked, again)
            except (NoAnswer, OverBudget) as error:
                hint = "Ask again." if squad else "Ask again, or name the squad: `tenet ask @SQUAD TEXT`."
                raise RunStopped(shorten(str(error), 2000), hint=hint) from None
