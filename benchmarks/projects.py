"""A project with a past: source files, notes, merged runs, and one run that waits to be landed."""

from pathlib import Path

from msgspec.structs import replace

from benchmarks import recall
from benchmarks.scratch import PASS, Scratch
from tenet.agents.scope import Scope
from tenet.engine import opening, store
from tenet.engine.branch import Update
from tenet.git.repo import Repo
from tenet.records import document
from tenet.records.run import JournalEntry

AGENT = f"""case $TENET_ROLE.$TENET_JOB in
author.slow) touch $STAGE/began; sleep 600 ;;
author.*) echo done > $TENET_JOB.txt ;;
planner.*) echo '{{}}' ;;
*) {PASS} ;;
esac"""


def build(folder: Path, *, files: int, runs: int, jobs: int, notes: int) -> Scratch:
    """The last run is `latest`. Each has `jobs` jobs, whose records are copies of a real one's."""
    scratch = Scratch(folder, AGENT, test="true")
    for number in range(files):
        path = scratch.root / f"src/p{number // 2500}/m{number // 50 % 50}/f{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def value_{number}():\n    return {number}\n")
    (scratch.root / "package.json").write_text('{"scripts": {"test": "jest"}}\n')
    scratch.tenet("init", "--yes")
    scratch.plan("seed", {"first": []})
    scratch.commit("The project")
    scratch.tenet("run", "seed")
    scratch.tenet("land", "--yes")
    for number in range(1, runs):
        _copy_run(scratch, f"past-{number}", jobs)
        scratch.tenet("land", f"past-{number}", "--yes")
    recall.fill(scratch.root, notes)
    scratch.commit("Notes")
    _copy_run(scratch, "latest", jobs)
    return scratch


def _copy_run(scratch: Scratch, name: str, jobs: int) -> None:
    repo = Repo(scratch.root)
    head = repo.head()
    job = store.require_run(repo, "seed", head).jobs["first"]
    review = document.render(store.read_review(repo, "seed", "first", head))
    code, updates = repo.objects.code(head), [Update("Add the plan", files={"spec.md": b"Build it.\n"})]
    for number in range(jobs):
        named, path = f"{name}-{number}", f"made/{name}/{number // 50}/{number}.txt"
        code = repo.objects.edit(code, {path: named.encode()})
        entry = document.render(JournalEntry(job=named, outcome="Landed after 1 attempt.", files=(path,)))
        needs = (f"{name}-{number - 10}",) * (number >= 10)
        copy = replace(job, id=named, title=f"Write {path}", needs=needs)
        records = {f"reviews/{named}.md": review, f"journal/{named}.md": entry}
        updates.append(Update(copy.title, code=code, lands=named, jobs=[copy], files=records))
    with opening.holding(repo, name, (), lambda *_: None) as held:
        held.branch.commit(lambda: updates, Scope())
