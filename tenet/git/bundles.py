"""Moving commits between repositories, as git bundles that hold only what the other side lacks."""

import tempfile
from collections.abc import Collection

from tenet.git.repo import Repo

UNPACK_LIMIT = 1000  # Objects. A pack for each checkpoint would soon slow every git command down.


def create(repo: Repo, head: str, known: Collection[str]) -> bytes:
    """What `git bundle create` makes, but for a commit that needs no ref."""
    header = ["# v2 git bundle", *(f"-{commit}" for commit in known), f"{head} HEAD", "", ""]
    revisions = "".join([f"{head}\n", *(f"^{commit}\n" for commit in known)]).encode()
    pack = repo.pipe(revisions, "pack-objects", "-q", "--revs", "--thin", "--delta-base-offset", "--stdout")
    return "\n".join(header).encode() + pack


def receive(repo: Repo, bundle: bytes) -> None:
    """Moves no ref."""
    start = bundle.index(b"\n\n") + 2
    if int.from_bytes(bundle[start + 8 : start + 12]) < UNPACK_LIMIT:
        repo.pipe(bundle[start:], "unpack-objects", "-q")
        return
    with tempfile.NamedTemporaryFile(dir=repo.common_dir, prefix="tmp_bundle_") as file:
        file.write(bundle)
        file.flush()
        repo.git("bundle", "unbundle", file.name)
