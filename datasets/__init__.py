"""The Dataset type, the named datasets, users' own tables, splits and encodings."""

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.census.acs_codes import name_acs_columns
from evenhand.datasets.catalog.downloads.files import RemoteFile
from evenhand.datasets.catalog.loading import fetch, load
from evenhand.datasets.catalog.recipe import Recipe
from evenhand.datasets.catalog.registry import BUNDLED, dataset_ids
from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.frame import from_file, from_frame

__all__ = [
    "BUNDLED",
    "Card",
    "Dataset",
    "InputError",
    "Recipe",
    "RemoteFile",
    "dataset_ids",
    "fetch",
    "from_file",
    "from_frame",
    "load",
    "name_acs_columns",
]
