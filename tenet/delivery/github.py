"""Pull requests, through the `gh` command and so with the user's own login."""

import os
import subprocess
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from tenet.errors import RunStopped
from tenet.text import one_line

TIMEOUT_SECONDS = 120
NEEDS_LOGIN = 4  # An exit status of `gh`.


class GhFailed(RunStopped):
    pass


class GhUnavailable(Exception):
    """It is missing, has no login, or the remote is not on GitHub. The text says which."""


class PullRequest(msgspec.Struct, frozen=True, rename="camel"):
    url: str
    body: str = ""
    is_cross_repository: bool = False
    is_draft: bool = False

    @property
    def number(self) -> str:
        return self.url.rpartition("/")[2]


class User(msgspec.Struct, frozen=True):
    login: str
    type: str = "User"


class Comment(msgspec.Struct, frozen=True):
    """A review's summary, a comment on a line, or one in the conversation."""

    id: int
    user: User | None = None  # None once the account is deleted.
    body: str | None = None
    state: str = ""
    path: str = ""
    line: int | None = None
    original_line: int | None = None
    pull_request_review_id: int | None = None


class GitHub:
    def __init__(self, root: Path) -> None:
        self._root = root

    def _gh(self, *args: str, stdin: str = "") -> str:
        env = {**os.environ, "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
        for forcing in ("CLICOLOR_FORCE", "GH_FORCE_TTY"):
            env.pop(forcing, None)
        try:
            done = subprocess.run(
                ["gh", *args],
                cwd=self._root,
                env=env,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise _failed(f"no answer within {TIMEOUT_SECONDS} s") from None
        except FileNotFoundError:
            raise GhUnavailable("`gh` is not installed") from None
        if done.returncode == NEEDS_LOGIN:
            raise GhUnavailable("`gh` is not logged in")
        if done.returncode and "none of the git remotes" in done.stderr:
            raise GhUnavailable("`gh` finds no remote on GitHub")
        if done.returncode:
            raise _failed(done.stderr or f"exit status {done.returncode}")
        return done.stdout

    def _api(self, pull: PullRequest, path: str, *args: str, stdin: str = "") -> str:
        url = urlsplit(pull.url)
        repository = "/".join(url.path.split("/")[1:3])
        return self._gh("api", "--hostname", url.netloc, f"repos/{repository}/{path}", *args, stdin=stdin)

    def find(self, branch: str) -> PullRequest | None:
        """Anyone can open one from a branch of the same name in a fork."""
        listing = self._gh("pr", "list", "--head", branch, "--json", "url,body,isCrossRepository,isDraft")
        try:
            found = msgspec.json.decode(listing.strip() or "[]", type=list[PullRequest])
        except msgspec.DecodeError as error:
            raise _failed(f"its list of pull requests could not be read: {error}") from None
        return next((pull for pull in found if not pull.is_cross_repository), None)

    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest:
        options = (f"--head={branch}", f"--base={base}", f"--title={title}", *["--draft"] * draft)
        return PullRequest(self._gh("pr", "create", *options, "--body-file=-", stdin=body).strip(), body)

    def describe(self, pull: PullRequest, body: str) -> None:
        self._api(pull, f"pulls/{pull.number}", "--method=PATCH", "--field=body=@-", stdin=body)

    def comments(self, pull: PullRequest) -> dict[str, list[Comment]]:
        number, decoder = pull.number, msgspec.json.Decoder(Comment)
        paths = {
            "review": f"pulls/{number}/reviews",
            "line": f"pulls/{number}/comments",
            "comment": f"issues/{number}/comments",
        }
        try:
            return {
                kind: decoder.decode_lines(self._api(pull, path, "--paginate", "--jq=.[]"))
                for kind, path in paths.items()
            }
        except msgspec.DecodeError as error:
            raise _failed(f"its comments could not be read: {error}") from None

    def may_write(self, pull: PullRequest, login: str) -> bool:
        """A comment's own `author_association` will not do: members and collaborators may be read-only."""
        try:
            path = f"collaborators/{quote(login, safe='')}/permission"
            return self._api(pull, path, "--jq=.permission").strip() in ("admin", "maintain", "write")
        except GhFailed as error:
            if "HTTP 404" in str(error):
                return False
            raise


def _failed(problem: str) -> GhFailed:
    return GhFailed(
        f"`gh` failed: {one_line(problem, 600)}", hint="Check `gh auth status`, then run `tenet pr` again."
    )
