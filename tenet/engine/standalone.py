"""`tenet review`: the gate on a branch of the user's own, with no plan."""

from collections.abc import Callable

import msgspec

from tenet.agents.calls import Errand, NoAnswer
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.engine.budget import Account, OverBudget, Purse
from tenet.errors import RunStopped, TenetError
from tenet.files import ignored_folder
from tenet.gate import passing
from tenet.gate.bench import Bench
from tenet.gate.change import Change
from tenet.gate.credentials import make_redactor
from tenet.gate.gate import Gate
from tenet.gate.verdicts import Panel
from tenet.git.repo import Repo
from tenet.prompts import Prompts
from tenet.records.config import CONFIG_PATH, CRITICS, Config
from tenet.records.job import Job, Kind
from tenet.records.settings import FOLDERS, Settings, checkout_files, parse_settings
from tenet.records.spend import Spend, total
from tenet.records.squad import SQUADS
from tenet.records.verdict import Finding, Opinion

_USUAL_BASES = ("origin/HEAD", "main", "master", "trunk", "develop", "origin/main", "origin/master")


class Reviewed(msgspec.Struct, frozen=True, kw_only=True):
    passed: bool
    base: str
    head: str
    findings: tuple[Finding, ...]
    opinions: tuple[Opinion, ...]
    cost: str


def find_base(repo: Repo, named: str | None) -> tuple[str, str]:
    """The base's tip, and the commit at which this branch left it."""
    head = repo.head()
    others = [ref for ref in repo.refs("refs/heads/") if ref != f"refs/heads/{repo.current_branch()}"]
    for name in [named] if named else [*_USUAL_BASES, *(others if len(others) == 1 else ())]:
        if tip := repo.resolve(name):
            if fork := repo.merge_base(tip, head):
                return tip, fork
            raise TenetError(
                f"This branch shares no history with `{name}`.",
                hint="In a shallow clone, run `git fetch --unshallow`. Otherwise name another --base.",
            )
    problem = f"git does not know `{named}`." if named else "It is not clear what this branch is based on."
    raise TenetError(problem, hint="Name a branch or commit with --base.")


def settings_for(repo: Repo, base: str, detect: Callable[[], Config]) -> Settings:
    """The base's, so that a branch cannot loosen its own review. Failing that, the checkout's."""
    tree = repo.objects.commit(base).tree
    folders = (CONFIG_PATH, SQUADS, *FOLDERS)
    files = {path: data for folder in folders for path, data in repo.objects.files(tree, folder).items()}
    if CONFIG_PATH not in files:
        files = checkout_files(repo.root)
    if CONFIG_PATH in files:
        return parse_settings(files)
    return Settings(detect(), {}, {}, {})


def gate_for(
    bench: Bench,
    settings: Settings,
    scope: Scope,
    account: Account,
    log: Callable[[str, str], object],
    *,
    models: bool = True,
) -> tuple[Gate, Errand]:
    """The gate outside a run."""
    repo = bench.repo
    agents = Agents(settings.config, repo.root, lambda text: log("tenet", text))
    agents.require([*CRITICS, *settings.critics] if models else [])
    artifacts = (
        ignored_folder(repo.root / ".tenet/local") / "artifacts" / "review" if settings.scenarios else None
    )
    env = {"TENET_RUN": "", "TENET_JOB": "", "TENET_ATTEMPT": "1"}
    panel = Panel(agents, Prompts(settings.templates)) if models else None
    gate = Gate(settings, bench, panel, make_redactor(repo, settings.config.copy))
    gate.checks.require_means(settings.scenarios)
    return gate, Errand(scope, account, artifacts or bench.folder / "artifacts", env, log)


def review(
    repo: Repo, settings: Settings, fork: str, kind: Kind, *, models: bool, log: Callable[[str, str], object]
) -> Reviewed:
    head, config = repo.head(), settings.config
    # Commit messages are the only statement of intent. They are the job, so they can ask to drop a test.
    intent = repo.git("log", "--reverse", "--no-merges", "--max-count=200", "--format=%B", f"{fork}..{head}")
    job = Job(id="review", title=repo.current_branch() or head[:10], kind=kind, body=intent.strip())
    change = Change(base=fork, code=repo.objects.code(head), job=job, scenarios=settings.scenarios)
    spent: list[Spend] = []
    scope = Scope()
    account = Account(
        Purse(config, Spend(), lambda _: None), lambda _, s, __: spent.append(s), lambda: total(spent)
    )
    with passing.bench(repo, config) as bench:
        gate, errand = gate_for(bench, settings, scope, account, log, models=models)
        try:
            opinions = gate.judge(change, errand)
        except (NoAnswer, OverBudget) as error:
            raise RunStopped(str(error), hint="Without a verdict there is no pass. Run it again.") from None
    opinions = tuple(map(gate.redactor.record, opinions))
    return Reviewed(
        passed=all(opinion.passed for opinion in opinions),
        base=fork,
        head=head,
        findings=tuple(finding for opinion in opinions for finding in opinion.findings),
        opinions=opinions,
        cost=total(spent).cost,
    )
