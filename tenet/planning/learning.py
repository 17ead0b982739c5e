"""Learning a project once, from the code that is there."""

import collections

import msgspec

from tenet.planning.draft import DRAFTS, drafts, markdown_in
from tenet.planning.studio import Answer, Studio, Task, refuse
from tenet.records import document
from tenet.text import count

LEARN = Task("learn", "planner", "Reading the project")
MAX_LISTED = 400


class Notes(Answer, frozen=True):
    overview: str
    architecture: str
    testing: str
    design: str


def learn(studio: Studio) -> None:
    draft, root = studio.draft, studio.repo.root
    if studio.empty:
        studio.screen.say("project", "It has no code yet, so the plan starts from nothing.")
    elif markdown_in(root / ".tenet/project"):
        studio.screen.say("project", "Known from the notes in .tenet/project/.")
    elif other := next(
        (
            n
            for n, p in drafts(root).items()
            if "learn" in p.done and markdown_in(root / DRAFTS / n / "project")
        ),
        None,
    ):
        # The same bytes, so that the two runs' branches do not conflict.
        paths = markdown_in(root / DRAFTS / other / "project")
        draft.write({f"project/{path.name}": document.read_bytes(path) for path in paths})
        studio.screen.say("project", f"Known from the notes in the draft `{other}`.")
    else:
        draft.write(studio.ask(LEARN, "learn", Notes, _files, listing=_listing(studio)))
        studio.screen.say("project", f"Learned. The notes are in {draft.shown}/project/.")
    draft.finish("learn")


def _files(notes: Notes) -> dict[str, str]:
    texts = msgspec.structs.asdict(notes)
    refuse([f"`{name}` is empty." for name, text in texts.items() if not text.strip()])
    return {f"project/{name}.md": f"{text.strip()}\n" for name, text in texts.items()}


def _listing(studio: Studio) -> list[str]:
    """Every file, or for a large project its folders."""
    objects = studio.repo.objects
    paths = [path for path, _ in objects.walk(objects.code(studio.head))]
    if len(paths) <= MAX_LISTED:
        return paths
    folders = collections.Counter("/".join(path.split("/")[:-1][:2]) for path in paths if "/" in path)
    top = [path for path in paths if "/" not in path][: MAX_LISTED // 2]
    return top + sorted(f"{name}/ ({count(n, 'file')})" for name, n in folders.most_common(MAX_LISTED // 2))
