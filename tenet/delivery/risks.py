"""What in a run needs the user's typed word before it leaves the run branch."""

from dataclasses import dataclass
from typing import Literal

from tenet.engine.branch import is_sealed
from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.globs import matches
from tenet.text import digest, one_line

# These run with a project's secrets as soon as they are pushed.
CI_PATHS = (
    *("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/"),
    *(".gitlab-ci.yml", "*.gitlab-ci.yml", "/.gitlab/ci/", "/.circleci/", "/.buildkite/", "/.ci/"),
    *("/.travis.yml", "/.drone.yml", "/.cirrus.yml", "/.woodpecker*", "/.semaphore/", "/.teamcity/"),
    *("Jenkinsfile*", "azure-pipelines*", "/.azure-pipelines/", "/bitbucket-pipelines.yml"),
    *("/appveyor.yml", "/.appveyor.yml", "cloudbuild.y*ml", "buildspec.yml"),
)


@dataclass(frozen=True)
class Risk:
    kind: Literal["deletes", "changes CI", "brings back"]
    path: str
    content: str  # So that a word typed for one version of a CI file does not cover the next.


def between(repo: Repo, other: str, tip: str) -> list[Risk]:
    """What `tip` has done since it parted from `other`. A file that was only moved is not deleted."""
    fork = repo.merge_base(other, tip) or other
    listing = repo.git("diff-tree", "-r", "-z", "-M", "--diff-filter=D", "--name-only", fork, tip)
    deleted, objects = set(listing.split("\0")), repo.objects
    return [
        Risk("deletes" if path in deleted else "changes CI", path, new.oid if new else "")
        for path, _, new in objects.differences(objects.code(fork), objects.code(tip))
        if (path in deleted or matches(path, CI_PATHS)) and not path.startswith(f"{RECORDS}/")
    ]


def of_delivery(repo: Repo, other: str, tip: str) -> list[Risk]:
    """Also the commits under the run that the user has since amended or dropped, perhaps for a secret."""
    tenets = ("tenet/*", "tenet-job/*", "tenet-session/*")
    kept = [
        *(f"--exclude={n}" for n in tenets),
        "--branches",
        *(f"--exclude=*/{n}" for n in tenets),
        "--remotes",
    ]
    orphans = [oid for oid in repo.git("rev-list", tip, "--not", *kept).split() if not is_sealed(repo, oid)]
    # A rebase leaves the same change under another id.
    unmatched = ("rev-list", "--cherry-pick", "--right-only", "--no-merges", f"{other}...{tip}")
    gone = set(repo.git(*unmatched).split()) if orphans else set()
    subjects = {oid: repo.objects.commit(oid).message.partition("\n")[0] for oid in orphans if oid in gone}
    back = [
        Risk("brings back", f"commit {oid[:10]}, {one_line(text, 72)}", oid) for oid, text in subjects.items()
    ]
    return [*back, *between(repo, other, tip)]


def word(run: str, risks: list[Risk]) -> str:
    return f"{run}-{digest(risks)[:6]}"
