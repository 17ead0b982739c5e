"""What Tenet writes outside a run is committed with the next merge, and nothing of the user's is."""

from tenet.memory import worker_journal
from tests.support.inprocess import command


def test_a_merge_commits_tenets_own_records_and_none_of_the_users(project, talk):
    ours, edited, staged, ignored = (
        command(project, "remember", f"The {word} note.").split()[1]
        for word in ("plain", "edited", "staged", "ignored")
    )
    theirs = ".tenet/knowledge/mine.md"
    project.write({edited: "Mine now.", theirs: (project.root / ours).read_text(), "b.txt": "Mine.\n"})
    project.write({".git/info/exclude": f"/{ignored}\n"})
    project.git("add", staged, "b.txt")
    worker_journal.record(project.root, "w", "", worker_journal.Result(True, "First."))
    (page,) = project.root.glob(".tenet/journal/*")
    before = project.git("rev-parse", "HEAD")

    talk.write("a.txt", "New.\n")
    assert "Committed 2 records" in talk.stop()

    committed = set(project.git("diff", "--name-only", before, "HEAD").split())
    assert committed == {"a.txt", ".tenet/STATE.md", ours, f".tenet/journal/{page.name}"}
    worker_journal.record(project.root, "w", "", worker_journal.Result(True, "Second."))
    assert set(project.git("status", "--porcelain", "-uall").split("\n")) == {
        f"A  {staged}",
        "M  b.txt",
        f"?? {edited}",
        f"?? {theirs}",
        f"?? .tenet/journal/{page.stem}-2.md",
    }


def test_a_worker_that_reports_during_a_tool_call_is_not_the_conversation(project, talk):
    with talk.tool("Bash", command="make"):
        project.write({"a.txt": "New.\n"})
        worker_journal.record(project.root, "w", "", worker_journal.Result(True, "During."))
    worker_journal.record(project.root, "w", "", worker_journal.Result(True, "After."))

    assert "Merged 1 file" in talk.stop() and project.git("status", "--porcelain") == ""
