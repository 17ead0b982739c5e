"""The index and its two searches, below the command line."""

import contextlib
import os
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenet.memory import index, reminder, search, triggers
from tenet.memory.library import Library
from tenet.memory.reading import simple_header
from tenet.records import header
from tenet.records.config import Config, Knowledge

NOTES = {
    "money": "Prices are stored in whole cents, never as floats.",
    "stripe": "Stripe retries its webhooks, so every handler must be idempotent.",
    "schema": "Migrations run before the deployment. Back up with `pg_dump --clean` first.",
    "native": "The C++ parser calls addToBasket().",
    "french": "Les opérations de déploiement sont gelées le vendredi.",
    "german": "Die Rechnungen müssen vor der Straßensperre gedruckt werden.",
    "spanish": "Las facturas se numeran por año y nunca se repiten.",
    "polish": "Żółta paczka nie jest wysyłana z Łodzi.",
    "russian": "Платежи проверяются перед отгрузкой.",
    "greek": "Παραγγελίες ακυρώνονται αυτόματα.",
    "hindi": "किताबें गोदाम में रखी जाती हैं।",
    "arabic": "الفَوَاتِير تُرسل شهريا",
    "chinese": "数据库迁移之前必须备份猫。",
    "japanese": "決済サーバーは毎晩再起動します。",
    "korean": "배송비는 서울에서만 무료입니다.",
    "thai": "ส่วนลดใช้ได้ครั้งเดียว",
}


@pytest.fixture
def root(tmp_path):
    save(tmp_path, **NOTES)
    (tmp_path / ".tenet/config.md").write_text("---\nformat: 1\n---\n")
    return tmp_path


def save(root, **notes):
    for name, text in notes.items():
        (path := root / f".tenet/knowledge/{name}.md").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def hits(root, query, **options):
    def find(opened):
        opened.refresh("notes", "history")
        return search.recall(opened, query, 8, **options)

    return index.using(str(root), find)


def found(root, query, **options):
    return [hit.id for hit in hits(root, query, **options)]


def test_words_are_found_in_any_language_whatever_their_accents_and_endings(root):
    queries = {
        "money": ["pricing", "CENT", "ｆｌｏａｔ"],  # noqa: RUF001
        "stripe": ["retry webhook", "idempot", "how do we handle the webhooks?"],
        "schema": ["migrating", "deploy", "pg_dump --clean"],
        "native": ["c++", "basket", "addtobasket"],
        "french": ["deploiements", "gelé", "ge\u0301le\u0301es"],
        "german": ["Rechnung", "STRASSENSPERRE", "Straßen"],
        "spanish": ["factura", "años"],
        "polish": ["zolta", "paczki", "lodzi"],
        "russian": ["платежей", "отгрузка"],
        "greek": ["παραγγελια"],
        "hindi": ["किताब"],
        "arabic": ["الفواتير"],
        "chinese": ["迁移", "数据库", "猫"],
        "japanese": ["再起動", "ｻｰﾊﾞｰ", "決済の"],
        "korean": ["배송비", "서울"],
        "thai": ["ส่วนลด"],
    }
    for name, typed in queries.items():
        assert {query: found(root, query) for query in typed} == {query: [name] for query in typed}
    assert found(root, "giraffe") == []
    assert found(root, "stripe handler cents") == ["stripe", "money"]


def test_punctuation_is_never_syntax(root):
    @settings(max_examples=60, deadline=None, derandomize=True, database=None)
    @given(
        st.lists(st.sampled_from([*"\"'*():^-+{}\\%;·\0\ud800", "AND", "NOT", "NEAR", "words:"]) | st.text())
    )
    def check(noise):
        hits(root, "".join(noise))
        assert "stripe" in found(root, " ".join(["(stripe*) webhooks:", *noise]))

    check()


def test_a_note_counts_as_soon_as_it_is_saved_edited_moved_or_deleted(root):
    path = root / ".tenet/knowledge/new.md"
    for number in range(20):  # The same size, and several within one tick of the file system's clock.
        path.write_text(f"zebra{number:02}")
        os.utime(path, (0, 0))
        assert found(root, f"zebra{number:02}") == ["new"]
    path = path.rename(path.with_name("Moved.TXT"))
    assert found(root, "zebra19") == ["Moved"]
    path.unlink()
    assert found(root, "zebra19") == []


def test_the_index_is_made_again_when_it_is_missing_damaged_or_unwritable(root):
    assert found(root, "cents") == ["money"]
    path = root / index.PATH
    whole = path.read_bytes()
    other_version = whole[:60] + b"\0\0\0\7" + whole[64:]
    for damage in (b"", b"junk" * 999, whole[:9000], whole[:8192].ljust(len(whole), b"\xff"), other_version):
        path.write_bytes(damage)
        assert found(root, "cents") == ["money"]
        assert path.stat().st_size >= len(whole) // 2 and path.read_bytes() != damage
    path.unlink()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: found(root, "cents"), range(4))) == [["money"]] * 4
    path.unlink()
    path.mkdir()
    assert found(root, "cents") == ["money"]


def test_notes_are_read_as_people_save_them(root, tmp_path_factory):
    windows = "\ufeff\r\n---\r\nSource: The bank\r\nTags: [walrus]\r\nalias: {x: y}\r\n---\r\n"
    windows += "Otters \x1b[2Jbite.\r\n"
    long = "# Manual\n\n" + "Nothing to see here. " * 200 + "\n\n## Yaks\n\nShave yaks in spring."
    save(
        root,
        windows=windows,
        broken="---\na: b: c\n---\nLlamas spit.",
        wide="Emus".encode("utf-16"),
        long=long,
    )
    save(root, **{".hidden": "Ferrets.", "#lock": "Ferrets."})
    (outside := tmp_path_factory.mktemp("outside") / "secret").write_text("Ferrets.")
    (root / ".tenet/knowledge/link.md").symlink_to(outside)

    assert [(hit.text, hit.source) for hit in hits(root, "walrus")] == [("Otters bite.", "The bank")]
    assert (found(root, "llama"), found(root, "ferret")) == (["broken"], [])
    assert hits(root, "yak")[0].text.endswith("## Yaks\n\nShave yaks in spring.")
    problems = " ".join(index.using(str(root), index.Index.problems))
    assert "broken.md:2: not valid YAML" in problems and "wide.md is not UTF-8" in problems


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*"aé1 ,./()-:'#[", "null", "\nb: ", ": ", "job x"]), max_size=6))
def test_the_quick_reading_of_a_header_agrees_with_yaml(parts):
    text = f"\nkey: {''.join(parts)}\n"
    assert (quick := simple_header(text)) is None or quick == header.load(text, "note")


def test_a_superseded_note_is_left_out_until_its_successor_goes(root):
    save(root, decimal="---\nsupersedes: .tenet/knowledge/Money.md\n---\nPrices are decimals now.")
    save(root, stripe="---\nsuperseded: yes\n---\nStripe retries.")
    assert (found(root, "prices"), found(root, "stripe")) == (["decimal"], [])
    assert hits(root, "cents", superseded=True)[0].superseded_by == "decimal"
    assert "cents" not in Library(root, Config()).notes("Round prices", "Keep cents.")
    (root / ".tenet/knowledge/decimal.md").unlink()
    assert found(root, "prices") == ["money"]


def test_a_job_gets_the_notes_that_bear_on_it_within_the_budget(root):
    save(root, generic="Always run the tests before you add a new file to the project.")
    long = " ".join(f"widget{number}" for number in range(80))
    jobs = {
        ("Refunds", "Handle the refund webhook from Stripe."): ["stripe"],
        ("Discounted prices", "Take a percentage off."): ["money"],
        ("备份", "每天备份数据库。"): ["chinese"],
        ("Add a footer", "Write a new file for the project, and add tests that run."): [],
        ("Header", f"{long} A badge floats at left."): [],  # In so many words, one is chance.
        ("登录页面", "必须添加登录功能。"): [],
    }
    for (title, text), wanted in jobs.items():
        given = Library(root, Config()).notes(title, text)
        assert [line.split("`")[1] for line in given.splitlines() if line[0] == "-"] == wanted, title

    save(root, **{f"tax{n}": f"VAT invoices need rule {n}.\n# From the user\n" + "x" * 100 for n in range(9)})
    assert Library(root, Config()).notes("VAT invoices", "").count("VAT") == 5
    small = Library(root, Config(knowledge=Knowledge(characters=500))).notes("VAT invoices", "")
    assert small.count("VAT") == 3 and len(small) <= 500 and "\n#" not in small


def test_a_prompt_gets_notes_only_for_a_sensitive_word(root):
    assert reminder.for_prompt(str(root), "Round the prices to whole cents in the dropdown.") == ""
    assert reminder.for_prompt(str(root), "Truncate the log.") == ""
    given = reminder.for_prompt(str(root), "Start DEPLOYING the Stripe webhook.")
    assert NOTES["schema"] in given and NOTES["stripe"] in given and NOTES["money"] not in given

    (root / ".tenet/config.md").write_text(
        "---\nknowledge:\n  sensitive: whole cents, 迁移, déploiement\n---\n"
    )
    assert reminder.for_prompt(str(root), "Deploy the whole shop.") == ""
    prompts = {"money": "Use a whole cent.", "chinese": "请迁移", "french": "Lance les deploiements."}
    assert all(NOTES[name] in reminder.for_prompt(str(root), text) for name, text in prompts.items())


def test_a_prompt_never_waits_for_the_index(root, monkeypatch):
    started = []
    monkeypatch.setattr(triggers, "detach", lambda _, argv: started.append(argv))
    save(root, **{f"many/{n}": f"Deploy number {n} went well." for n in range(150)})
    save(root, old="Deploy the okapi on Mondays.", new="---\nsupersedes: old\n---\nThat day is over.")
    save(root, wanted="Deploying the okapi needs a BACKUP.")

    def indexed():
        return index.using(str(root), lambda opened: opened.db.execute("SELECT * FROM files").fetchall())

    given = reminder.for_prompt(str(root), "Deploy the okapi")
    assert "BACKUP" in given and "Mondays" not in given and not indexed()
    subprocess.run(["git", "init", "-q", root], check=True)
    subprocess.run(*started, cwd=root, check=True)
    assert len(indexed()) > 150 and "BACKUP" in reminder.for_prompt(str(root), "Deploy the okapi")

    save(root, wanted="Deploying the okapi needs a WITNESS.")
    with contextlib.closing(sqlite3.connect(root / index.PATH, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        began = time.monotonic()
        assert "WITNESS" in reminder.for_prompt(str(root), "Deploy the okapi")
        assert time.monotonic() - began < 10 and len(started) == 1
