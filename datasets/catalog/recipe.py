"""How a bundled dataset is made from the files that the package ships."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenhand.datasets.catalog.card import Card

FILES = Path(__file__).parent / "files"


@dataclass(frozen=True)
class Recipe:
    """A bundled table and the roles of its columns.

    ``privileged`` maps each usual protected attribute to its privileged group. The first is the default.
    ``never_features`` are columns that serve only as a protected attribute.
    """

    card: Card
    table: Callable[[], pd.DataFrame]
    label: str
    favorable: object
    privileged: Mapping[str, str]
    never_features: tuple[str, ...] = ()


def shipped(name: str) -> pd.DataFrame:
    """Read one of the package's data files."""
    return pd.read_csv(FILES / f"{name}.csv.gz", keep_default_na=False)
