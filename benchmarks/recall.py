"""Times recall, the prompt hook and a job's briefing among many notes: python -m benchmarks.recall [NOTES]"""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scratch import TENET, Scratch
from tenet.memory import index
from tenet.memory.library import Library
from tenet.records.config import Config

REPEATS = 15
_SUBJECTS = [
    "invoice",
    "refund",
    "cart",
    "checkout",
    "webhook",
    "session",
    "token",
    "cache",
    "queue",
    "index",
    "report",
    "export",
    "upload",
    "image",
    "search",
    "login",
    "password",
    "email",
    "tenant",
    "price",
    "currency",
    "tax",
    "coupon",
    "shipment",
    "warehouse",
    "order",
    "payment",
    "ledger",
    "backup",
    "deploy",
    "migration",
    "schema",
    "replica",
    "timeout",
    "retry",
    "locale",
    "timezone",
    "feed",
    "sitemap",
    "dashboard",
]
_SENTENCES = (
    "The {0} service must see {1} before {2}, or {3} is counted twice.",
    "We chose {1} over {2} for {0}s, because {3} fails under load.",
    "Never run {1} while a {0} is open: {2} then loses {3}.",
    "When {1} times out, the {0} is retried with {2} and {3}.",
    "Le déploiement de {1} doit précéder les opérations sur {2} et {3} ({0}).",
    "Die Rechnungen für {1} müssen vor {2} und {3} geprüft werden ({0}).",
    "{1} 的数据库迁移必须先备份 {2} 和 {3}。{0}",
    "Платежи через {1} нужно проверять перед {2} и {3} ({0}).",
)


def fill(root: Path, notes: int, seed: int = 1) -> None:
    """Half are plain files in one folder, and half are lessons of past runs. A few are long."""
    dice = random.Random(seed)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    names = ["".join(dice.choices(syllables, k=3)) for _ in range(20_000)]

    def sentence() -> str:
        # A few words are in very many notes and most are rare, as in real text.
        rare = [names[int(len(names) ** dice.random()) - 1] for _ in range(3)]
        return dice.choices(_SENTENCES, (6, 6, 6, 6, 1, 1, 1, 1))[0].format(dice.choice(_SUBJECTS), *rare)

    for number in range(notes):
        text = " ".join(sentence() for _ in range(40 if number % 100 == 0 else dice.randint(1, 4)))
        path = root / f".tenet/knowledge/note-{number}.md"
        if number % 2:
            run, job = f"past-{number % 50}", f"job-{number}"
            path = path.parent / run / path.name
            front = f"kind: lesson\nsource: job {job} of run {run}\nverified: observed\njob: {job}"
            text = f"---\nformat: 1\n{front}\ntopic: Mend the {dice.choice(_SUBJECTS)}\n---\n{text}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n", encoding="utf-8")


def _timed(root: Path, args: list[str], expect: str, given: str = "") -> tuple[float, float]:
    began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    out = subprocess.run(
        [TENET, *args], cwd=root, input=given, capture_output=True, text=True, check=True
    ).stdout
    took = time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    assert expect in out if expect else not out, out
    return took


def _say(what: str, samples: list[tuple[float, float]]) -> None:
    wall, cpu = (statistics.median(column) * 1000 for column in zip(*samples, strict=True))
    print(f"{what}: {wall:.1f} ms, {cpu:.1f} ms on the CPU")


def _briefing(root: Path, what: str) -> None:
    library, samples = Library(root, Config()), []
    for _ in range(REPEATS):
        began, before = time.perf_counter(), time.process_time()
        library.notes(
            "Refund a coupon", "A refund of an order must credit the ledger, and retry the webhook."
        )
        samples.append((time.perf_counter() - began, time.process_time() - before))
    _say(what, samples)


def main(notes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Scratch(Path(folder), "").root
        _briefing(root, "notes for a job, with none in the project")
        fill(root, notes)
        _say(f"first recall, which indexes {notes:,} notes", [_timed(root, ["recall", "refund"], "refund")])

        def recall(query: str, expect: str) -> tuple[float, float]:
            return _timed(root, ["recall", query], expect)

        def hook(prompt: str, expect: str) -> tuple[float, float]:
            payload = json.dumps({"prompt": prompt, "session_id": "bench"})
            return _timed(root, ["hook", "UserPromptSubmit"], expect, payload)

        def edited(ask, front: str = "") -> tuple[float, float]:
            word = f"zebra{time.time_ns()}"
            (root / ".tenet/knowledge/note-2.md").write_text(f"{front}Deploy {word} last.\n")
            return ask(f"deploy {word}", word)

        paste = "".join(path.read_text() for path in sorted(root.glob(".tenet/knowledge/*00.md"))[:9])
        cases = {
            "recall, two words": lambda: recall("refunds webhook", "webhook"),
            "recall, a question": lambda: recall("why does the invoice service fail under load?", "invoice"),
            "recall, punctuation": lambda: recall('"cart" AND (tax* OR -x:y) NEAR/2 ^{ledger}\'', "ledger"),
            "recall, Chinese": lambda: recall("数据库迁移", "数据库"),
            "recall, a note edited just now": lambda: edited(recall),
            "hook, no sensitive word": lambda: hook("Rename the cart's total.", ""),
            "hook, a sensitive word": lambda: hook("Deploy the new checkout and its webhook.", "deploy"),
            "hook, a sensitive word and a long paste": lambda: hook(f"Deploy this: {paste}", "`"),
            "hook, a note edited just now": lambda: edited(hook),
            "hook, a note with frontmatter edited just now": lambda: edited(hook, "---\nsource: me\n---\n"),
        }
        for what, case in cases.items():
            _say(what, [case() for _ in range(REPEATS)])
        _briefing(root, "notes for a job")
        (root / index.PATH).unlink()
        _say("hook, with no index", [hook("Deploy the new checkout and its webhook.", "deploy")])
        recall("refund", "refund")  # Waits for the index that the hook began.


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
