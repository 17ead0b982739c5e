"""Pushing a run's branch."""

from tenet.errors import RunStopped, TenetError, suggest
from tenet.git import user
from tenet.git.repo import Repo
from tenet.records.run import run_ref


def choose(repo: Repo, base: str, named: str | None) -> str:
    remotes = repo.git("remote").split()
    if not remotes:
        raise TenetError(
            "This repository has no remote.",
            hint="Add one with `git remote add origin URL`, or merge locally with `tenet land`.",
        )
    if named and named not in remotes:
        raise TenetError(f"There is no remote `{named}`.", hint=suggest(named, remotes))
    usual = (named, repo.config.get("remote.pushdefault"), repo.config.get(f"branch.{base}.remote"), "origin")
    if found := next((name for name in usual if name in remotes), remotes[0] * (len(remotes) == 1)):
        return found
    raise TenetError("It is not clear which remote to push to.", hint="Name one with --remote.")


def fetch(repo: Repo, remote: str, base: str) -> str | None:
    """The ref that now holds the remote's `base`, or None if it has no such branch."""
    ref, theirs = f"refs/remotes/{remote}/{base}", f"refs/heads/{base}"
    result = user.git(repo.root, "fetch", "-q", "--no-tags", "--", remote, f"+{theirs}:{ref}")
    if not result.code:
        return ref
    if user.git(repo.root, "ls-remote", "--exit-code", "--", remote, theirs).code == 2:
        return None
    raise RunStopped(
        f"git could not fetch {base} from {remote}: {result.error}", hint="Mend that, then try again."
    )


def push(repo: Repo, remote: str, run: str, tip: str) -> None:
    """Never with force, and nothing but this commit's history."""
    flags = ("--porcelain", "--no-follow-tags")
    result = user.git(repo.root, "push", *flags, "--", remote, f"{tip}:{run_ref(run)}")
    if "[rejected]" in result.out:
        raise RunStopped(
            f"tenet/{run} on {remote} has commits that this one lacks, so nothing was pushed.",
            hint=f"If the run went on elsewhere, `git fetch {remote}`. If someone else added them, keep "
            f"them under another name, put the branch back where Tenet left it, and try again.",
        )
    if result.code:
        raise RunStopped(
            f"git could not push to {remote}: {result.error}\n{result.out}".strip(),
            hint="Mend that, then run `tenet pr` again.",
        )
