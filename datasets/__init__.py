"""The Dataset type, the bundled data, users' own tables, splits and encodings."""

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.registry import BUNDLED, load
from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.frame import from_file, from_frame

__all__ = ["BUNDLED", "Card", "Dataset", "InputError", "from_file", "from_frame", "load"]
