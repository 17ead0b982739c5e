"""Review comments become steers: each once, and only from people who could push the change themselves."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from tenet.delivery.github import Comment, GitHub, PullRequest
from tenet.engine.inbox import save
from tenet.engine.store import StoredRun
from tenet.records import document
from tenet.records.steer import INBOX, SteerFile
from tenet.text import one_line, plain


@dataclass(frozen=True)
class Taken:
    steers: dict[str, str]  # The text of each, by its file's name.
    strangers: list[str]  # One login for each comment that was left out.


def take(github: GitHub, pull: PullRequest, stored: StoredRun, root: Path) -> Taken:
    """Saves nothing unless every comment and permission could be read."""
    listed = github.comments(pull)
    unsent = {review.id for review in listed["review"] if review.state == "PENDING"}
    may_write = functools.cache(functools.partial(github.may_write, pull))
    trusted, others = {}, []
    for kind, comments in listed.items():
        for comment in comments:
            review = comment.id if kind == "review" else comment.pull_request_review_id
            if not (comment.body or "").strip() or review in unsent or comment.state == "DISMISSED":
                continue
            if comment.user and comment.user.type == "User" and may_write(comment.user.login):
                trusted[f"pr-{pull.number}-{kind}-{comment.id}"] = comment
            else:
                others.append(comment)
    foreign, steers = "\n".join(comment.body or "" for comment in others), {}
    for name, comment in trusted.items():
        known = name in stored.steers or (root / INBOX / f"{name}.md").exists()
        if not known and (text := _own_words(comment, foreign)):
            body = f"{_place(comment)}:\n\n{text}"
            save(root, name, SteerFile(run=stored.name, body=body))
            steers[f"{name}.md"] = body
    return Taken(steers, [comment.user.login if comment.user else "ghost" for comment in others])


def waiting(stored: StoredRun, root: Path) -> list[str]:
    """Comments in the inbox that the run has yet to take up."""
    paths = [path for path in (root / INBOX).glob("pr-*-*.md") if path.stem not in stored.steers]
    steers = {path.name: document.read(SteerFile, path) for path in paths}
    return [name for name, steer in steers.items() if steer.run == stored.name and not steer.retired]


def _own_words(comment: Comment, foreign: str) -> str:
    """A reply can quote a stranger, and with that what the stranger hid in an HTML comment."""

    def is_foreign(line: str) -> bool:
        return line.lstrip().startswith(">") and line.lstrip("> \t").rstrip() in foreign

    return "\n".join(line for line in plain(comment.body or "").split("\n") if not is_foreign(line)).strip()


def _place(comment: Comment) -> str:
    login = re.sub(r"[^\w-]", "", comment.user.login if comment.user else "")
    line = comment.line or comment.original_line
    where = f", about {one_line(comment.path, 300)}{f':{line}' if line else ''}" if comment.path else ""
    return f"From {login}'s review of the pull request{where}"
