"""`tenet recall` and `tenet remember`."""

import json
import os
import sys
from pathlib import Path

import click

from tenet.errors import TenetError
from tenet.memory import index, search, sources, words
from tenet.text import one_line, plain

MAX_NOTE = 20_000
# Words such as `--force` and `-rf` are what people search for.
_ANY_WORDS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _root() -> str:
    """Found without git, whose library takes longer to load than a search takes."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / ".git").exists():
            return str(folder)
    raise TenetError(f"{Path.cwd()} is not in a git checkout.", hint="Go to your project.")


@click.command(context_settings=_ANY_WORDS)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=8, show_default=True, help="How many to show.")
@click.option("--all", "superseded", is_flag=True, help="Include superseded notes.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def recall(query: tuple[str, ...], limit: int, superseded: bool, as_json: bool) -> None:
    """Search the project's notes, journal and past specs. QUERY is plain words, in any language."""
    typed = " ".join(query)

    def find(opened: index.Index) -> tuple[list[search.Hit], list[str]]:
        opened.refresh("notes", "history")
        return search.recall(opened, typed, limit, superseded=superseded), opened.problems()

    hits, problems = index.using(_root(), find)
    for problem in problems:
        click.echo(f"Warning: {plain(problem)}", err=True)
    if as_json:
        click.echo(json.dumps([vars(hit) for hit in hits], indent=2))
    elif hits:
        click.echo("\n\n".join(_shown(hit, typed) for hit in hits))
    else:
        click.echo("Nothing was found.")


def _shown(hit: search.Hit, typed: str) -> str:
    lines = [line for line in hit.text.splitlines() if line.strip()]
    if len(lines) > 6:
        starts = tuple(words.stem(word, "english")[:5] for word in words.telling(words.split(typed)))
        shared = [sum(word.startswith(starts) for word in set(words.split(line))) for line in lines]
        first = min(max(shared.index(max(shared)) - 1, 0), len(lines) - 5)
        lines = ["…"] * (first > 0) + lines[first : first + 5] + ["…"] * (first + 5 < len(lines))
    label = [click.style(hit.label, dim=True)] * bool(hit.label)
    return "\n  ".join([click.style(one_line(hit.path, 500), bold=True), *lines, *label])


@click.command(context_settings=_ANY_WORDS)
@click.argument("text", nargs=-1, required=True)
@click.option("--decision", is_flag=True, help="It records a choice that was made, and why.")
@click.option("--evidence", default="", help="How it is known to be true.")
@click.option("--source", default="", help="Where it comes from, such as a person or a page.")
@click.option("--supersedes", multiple=True, metavar="NOTE", help="An older note's path or id, to retire it.")
@click.option("--by-agent", is_flag=True, hidden=True)
def remember(
    text: tuple[str, ...],
    decision: bool,
    evidence: str,
    source: str,
    supersedes: tuple[str, ...],
    by_agent: bool,
) -> None:
    """Save TEXT as a note in .tenet/knowledge/, for later work. `-` reads standard input."""
    from tenet.gate.credentials import checkout_redactor
    from tenet.git.repo import Repo
    from tenet.memory import loose
    from tenet.records import document
    from tenet.records.note import Note
    from tenet.text import timestamp

    if os.environ.get("TENET_ROLE"):
        raise TenetError(
            "A note that is saved in a job's worktree is dropped.",
            hint="Put it under `lessons` in the file that $TENET_OUTBOX names.",
        )
    body = document.decode(sys.stdin.buffer.read(), "The input") if text == ("-",) else " ".join(text)
    if not 0 < len(body := plain(body).strip()) <= MAX_NOTE:
        raise TenetError(
            f"A note takes 1 to {MAX_NOTE:,} characters, and this has {len(body):,}.",
            hint=f"State one fact or decision. Save a long document as a file in {sources.KNOWLEDGE}/.",
        )
    repo = Repo(Path.cwd())
    by_agent = by_agent or bool({"CLAUDECODE", "CODEX_THREAD_ID", "OPENCODE"} & os.environ.keys())
    redactor, worker = checkout_redactor(repo), os.environ.get("TENET_WORKER")
    usual = f"worker {worker}" if worker else "a conversation" if by_agent else "the command line"
    note = Note(
        kind="decision" if decision else "fact",
        source=one_line(redactor.text(source)) or usual,
        at=timestamp(),
        verified=("observed" if evidence else "unverified") if by_agent or worker else "stated",
        evidence=one_line(evidence, 1000),
        supersedes=tuple(_known(str(repo.root), name) for name in supersedes),
        body=body,
    )
    safe = redactor.record(note)
    if (path := repo.root / sources.KNOWLEDGE / safe.file_name).exists():
        # The same words again. If that note was superseded, saying them must bring them back.
        name = _known(str(repo.root), path.name)
        if not index.using(str(repo.root), lambda opened: search.successor(opened, name, "")):
            click.echo(f"{sources.KNOWLEDGE}/{path.name} was already saved with these words.")
            return
        path = path.with_stem(f"{path.stem}-{os.urandom(2).hex()}")
    loose.save(repo.root, f"{sources.KNOWLEDGE}/{path.name}", document.render(safe))
    click.echo(f"Saved {sources.KNOWLEDGE}/{path.name}")
    if safe.body != body:
        click.echo("A secret or a path of this machine was taken out, since notes are committed.")
    for name in note.supersedes:
        click.echo(f"It supersedes {plain(name)}")


def _known(root: str, typed: str) -> str:
    """A note's id, given that, its path, or its file's name."""
    from tenet.errors import suggest
    from tenet.memory.reading import note_id

    def ids(opened: index.Index) -> set[str]:
        opened.refresh("notes")
        return {name for (name,) in opened.db.execute("SELECT name FROM files WHERE shelf = 'notes'")}

    known, wanted = index.using(root, ids), note_id(typed).casefold()
    found = [name for name in known if name.casefold() == wanted]
    found = found or [name for name in known if name.casefold().endswith(f"/{wanted}")]
    if len(found) != 1:
        hint = suggest(wanted, found or known) if known else "Leave `--supersedes` out."
        raise TenetError(
            f"There is {'more than one' if found else 'no'} note `{one_line(typed)}`.", hint=hint
        )
    return found[0]
