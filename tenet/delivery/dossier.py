"""All that a run amounts to, read from its records. The report and the pull request are views of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tenet.delivery import risks
from tenet.delivery.base import merged_into
from tenet.engine import looking, store
from tenet.engine.branch import is_sealed
from tenet.engine.status import JobStatus, RunStatus
from tenet.gate.evidence import is_test_path
from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.records.job import Job
from tenet.records.plan import Plan
from tenet.records.review import Review, Round
from tenet.records.run import JournalEntry, run_folder
from tenet.records.verdict import Finding, Opinion
from tenet.text import one_line

_DECIDED = re.compile(
    r"(?ims)^(#{1,6})[ \t]+([^\n]*(?:assum|decision|decided)[^\n]*)\n(.*?)(?=^(?!\1#)#+\s|\Z)"
)


@dataclass(frozen=True)
class Story:
    """One job."""

    job: Job
    status: JobStatus
    review: Review
    journal: JournalEntry | None
    commit: str | None  # That landed it. After a squash merge there is none.
    trees: tuple[str, str] | None  # The code before and after its work, landed or not.
    tests: tuple[str, ...]

    @property
    def landed(self) -> bool:
        return self.job.state == "done"

    @property
    def accepted(self) -> tuple[Opinion, ...]:
        """What the gate said of the code that landed."""
        return self.review.rounds[-1].opinions if self.landed and self.review.rounds else ()

    @property
    def ran_tests(self) -> bool:
        return any(opinion.source == "checks" and not opinion.unmeasured for opinion in self.accepted)

    @property
    def rejections(self) -> list[Round]:
        return [round_ for round_ in self.review.rounds if not round_.passed]

    @property
    def advice(self) -> list[Finding]:
        return [finding for opinion in self.accepted for finding in opinion.findings]


@dataclass(frozen=True)
class Requirement:
    id: str
    text: str
    jobs: tuple[Story, ...]
    tests: tuple[str, ...]
    scenarios: Mapping[str, bool]  # Whether each has passed on the branch.

    @property
    def standing(self) -> str:
        landed = [story.landed for story in self.jobs]
        if not any(landed):
            return "not built" if landed else "no job"
        if not all(landed):
            return "partly built"
        ran = any(story.tests and story.ran_tests for story in self.jobs)
        return "tested" if ran or any(self.scenarios.values()) else "untested"


@dataclass(frozen=True)
class Dossier:
    stored: store.StoredRun
    status: RunStatus
    plan: Plan
    stories: Mapping[str, Story]  # In the order in which they landed, and then the rest.
    scenarios: Mapping[str, bool]
    requirements: list[Requirement]
    risks: list[risks.Risk]
    size: tuple[int, int, int]  # Files changed, lines added and lines removed.
    merged_into: str | None

    @property
    def title(self) -> str:
        heading = re.search(r"(?m)^#[ \t]+(.+)", self.plan.spec.body)
        return one_line(self.plan.spec.title or (heading[1] if heading else ""), 120) or self.stored.name

    @property
    def landed(self) -> list[Story]:
        return [story for story in self.stories.values() if story.landed]

    @property
    def decided(self) -> list[tuple[str, str, str]]:
        """The plan's sections on assumptions and decisions: the file, the heading and the text."""
        files = ((name, self.plan.files.get(name, b"")) for name in ("spec.md", "interview.md", "harness.md"))
        found = ((name, m) for name, data in files for m in _DECIDED.finditer(data.decode(errors="replace")))
        return [(name, match[2], match[3].strip()) for name, match in found if match[3].strip()]

    def unverified(self) -> dict[str, list[str]]:
        """Each thing that nothing has checked, with the jobs of which it is true."""
        gaps: dict[str, list[str]] = {text: [] for text in self._gaps()}
        for story in self.stories.values():
            if not story.landed:
                gaps.setdefault("Has not landed, so none of its work is on the branch.", []).append(
                    story.job.id
                )
            if story.review.flaky:
                gaps.setdefault("A check failed and then passed on the same code.", []).append(story.job.id)
            for opinion in story.accepted:
                for line in opinion.unmeasured:
                    # What follows differs from job to job, and is in each one's review.
                    gist = re.sub(
                        r"answer for .*", "answer for each requirement.", re.split(r"(?<=\.)\s", line)[0]
                    )
                    gaps.setdefault(f"{opinion.source}: {gist}", []).append(story.job.id)
        return {text: list(dict.fromkeys(jobs)) for text, jobs in gaps.items()}

    def _gaps(self) -> Iterator[str]:
        if self.status.final_review in (None, "no verdict"):
            yield "No final review has held the whole run against the spec."
        for standing, problem in (
            ("no job", "No job covers"),
            ("untested", "No test or scenario has run for"),
        ):
            if names := [
                requirement.id for requirement in self.requirements if requirement.standing == standing
            ]:
                yield f"{problem} {', '.join(names)}."
        if not any(
            opinion.source == "scenarios" for story in self.landed for opinion in story.accepted
        ) and not any(self.scenarios.values()):
            yield "No scenario has passed, so no fixed steps have tried the product as a user would."
        if waiting := [f"`{name}`" for name, passed in self.scenarios.items() if not passed]:
            yield f"These scenarios have not run on the branch: {', '.join(waiting)}."


def read(repo: Repo, typed: str | None) -> Dossier:
    runs, stored = looking.runs(repo), looking.find(repo, typed)
    status = looking.status(repo, stored.name)
    plan, commits = store.read_stored_plan(repo, stored), _landings(repo, stored)
    rows = {row.id: row for row in status.jobs}
    checkpoints = store.branches(repo, f"tenet-job/{stored.name}")
    stories = {
        name: _story(repo, stored, rows[name], commits.get(name), checkpoints.get(name))
        for name in dict.fromkeys([*commits, *rows])
        if name in stored.jobs and name in rows
    }
    last = next(reversed(commits.values()), stored.tip)
    scenarios = {name: _has_passed(repo, stored, plan, name, last) for name in plan.scenarios}
    start, end = stored.record.base, stored.tip
    if stored.name not in runs:
        end = repo.git("rev-list", "--max-count=1", last, "--", run_folder(stored.name))
        start = start if commits else (*repo.objects.commit(end).parents, end)[0]
    return Dossier(
        stored,
        status,
        plan,
        stories,
        scenarios,
        list(_requirements(plan, stories, scenarios)),
        risks.between(repo, start, end),
        _size(repo, start, end),
        merged_into(repo, stored) if stored.name in runs else repo.current_branch() or "HEAD",
    )


def _landings(repo: Repo, stored: store.StoredRun) -> dict[str, str]:
    """A squash commit quotes the trailers, but only a landing is sealed."""
    shape = "--format=%H %(trailers:key=Tenet-Job,valueonly,separator=%x20)"
    enough = ("--grep=Tenet-Job: ", f"--max-count={sum(job.state == 'done' for job in stored.jobs.values())}")
    listing = repo.git(
        "log", "--reverse", *enough, shape, stored.tip, "--", f"{run_folder(stored.name)}/reviews"
    )
    pairs = (line.partition(" ") for line in listing.split("\n"))
    return {job: commit for commit, _, job in pairs if job and is_sealed(repo, commit)}


def _story(
    repo: Repo, stored: store.StoredRun, row: JobStatus, commit: str | None, checkpoint: str | None
) -> Story:
    objects, job = repo.objects, stored.jobs[row.id]
    review = store.read_review(repo, stored.name, job.id, stored.tip)
    if checkpoint and not review:
        review = store.read_checkpoint(repo, stored.name, checkpoint)
    journal = store.read_record(
        repo, JournalEntry, stored.tip, f"{run_folder(stored.name)}/journal/{job.id}.md"
    )
    trees = None
    if commit:
        parents = objects.commit(commit).parents
        # Of a merge, only what its author did to git's own result is the job's work.
        before = repo.merge(*parents)[0] if len(parents) == 2 else objects.commit(parents[0]).tree
        trees = objects.edit(before, {RECORDS: None}), objects.code(commit)
    elif review and checkpoint and job.state != "done":
        trees = objects.code(review.base), objects.code(checkpoint)
    paths = (
        [path for path, _, new in objects.differences(*trees) if new] if trees else journal and journal.files
    )
    tests = tuple(path for path in paths or () if is_test_path(path))
    return Story(job, row, review or Review(base=""), journal, commit, trees, tests)


def _has_passed(repo: Repo, stored: store.StoredRun, plan: Plan, name: str, last_landing: str) -> bool:
    """A landing needs every due scenario to pass. One that was written since has not been tried."""
    path, landed = f"scenarios/{name}.md", {job.id for job in stored.jobs.values() if job.state == "done"}
    then = repo.objects.file(repo.objects.commit(last_landing).tree, f"{run_folder(stored.name)}/{path}")
    return bool(landed) and landed.issuperset(plan.scenarios[name].jobs) and then == plan.files[path]


def _requirements(
    plan: Plan, stories: Mapping[str, Story], passed: Mapping[str, bool]
) -> Iterator[Requirement]:
    def covers(names: tuple[str, ...], name: str) -> bool:
        return any(
            name == c or name.startswith(f"{c}.") or c.startswith(f"{name}.") for c in map(str.upper, names)
        )

    lines: dict[str, list[str]] = {}
    for names, line in plan.spec.lines():
        if names:
            lines.setdefault(names[-1], []).append(line)
    for story in stories.values():
        for name in story.job.covers:
            lines.setdefault(name.upper(), [])
    for name, own in lines.items():
        jobs = tuple(story for story in stories.values() if covers(story.job.covers, name))
        ids = {story.job.id for story in jobs}
        text = re.sub(rf"(?i)^.*?{re.escape(name)}[:.*_`\])]*[\s:|–—-]*", "", " ".join(own), count=1)  # noqa: RUF001
        yield Requirement(
            name,
            one_line(text, 400),
            jobs,
            tuple(dict.fromkeys(path for story in jobs if story.landed for path in story.tests)),
            {
                title: passed[title]
                for title, scenario in plan.scenarios.items()
                if (covers(scenario.covers, name) if scenario.covers else ids & set(scenario.jobs))
            },
        )


def _size(repo: Repo, base: str, tip: str) -> tuple[int, int, int]:
    listing = repo.git("diff-tree", "-r", "-M", "--numstat", repo.objects.code(base), repo.objects.code(tip))
    rows = [line.replace("-", "0").split("\t") for line in listing.split("\n") if line]
    return len(rows), sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows)
