"""The squads of a checkout."""

from collections.abc import Mapping
from pathlib import Path

from tenet.records.settings import read_settings
from tenet.records.squad import Squad, require


def load(root: Path) -> Mapping[str, Squad]:
    return read_settings(root).squads


def find(root: Path, typed: str) -> Squad:
    return require(load(root), typed)
