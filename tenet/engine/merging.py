"""A run's tip merged with the branch that it will land on."""

from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.records.run import run_folder


def merged(repo: Repo, run: str, tip: str, other: str) -> tuple[str, list[str]]:
    """The tree, and the code that conflicts. Of the records, the run's own win, and else the other side's."""
    objects, folder = repo.objects, run_folder(run)
    tree, conflicts = repo.merge(tip, other)
    records = [path for path in conflicts if path.startswith(f"{RECORDS}/")]
    tree = objects.edit(tree, {path: objects.entry(objects.commit(other).tree, path) for path in records})
    tree = objects.edit(tree, {folder: objects.entry(objects.commit(tip).tree, folder)})
    return tree, [path for path in conflicts if path not in records]
