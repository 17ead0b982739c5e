"""`visuals/design.md`: the look that the user chose."""

from collections.abc import Mapping

from msgspec.structs import replace

from tenet.errors import TenetError, suggest
from tenet.records import document
from tenet.records.document import Record

DESIGN_PATH = "visuals/design.md"


class Design(Record, frozen=True, kw_only=True):
    """The body describes it."""

    mockup: str = ""  # A page, by its path in `visuals/`.
    html: str = ""  # That page's source, which Tenet fills in.


def parse_design(files: Mapping[str, bytes], folder: str) -> Design | None:
    if (found := next((path for path in files if path.lower() == DESIGN_PATH), None)) is None:
        return None
    design = document.parse(Design, files[found], f"{folder}/{found}")
    if not design.mockup:
        return design
    mockup = design.mockup.replace("\\", "/").removeprefix("./").removeprefix("visuals/")
    if (path := f"visuals/{mockup}") not in files:
        pages = [name.removeprefix("visuals/") for name in files if name.endswith(".html")]
        raise TenetError(f"{folder}/{found}: there is no {path}.", hint=suggest(mockup, pages))
    return replace(design, mockup=mockup, html=document.decode(files[path], f"{folder}/{path}"))
