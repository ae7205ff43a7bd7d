"""The ways in which a study divides its rows. A package adds one through the entry-point group ``evenhand.splits``."""

from importlib.metadata import entry_points
from typing import Annotated, Any

from pydantic import BeforeValidator, InstanceOf, PlainSerializer

from evenhand.bench.study.splits.by_column import ByColumn
from evenhand.bench.study.splits.by_time import ByTime
from evenhand.bench.study.splits.folds import Folds
from evenhand.bench.study.splits.holdout import Holdout
from evenhand.bench.study.splits.splitter import Splitter
from evenhand.datasets.entry_points import load_entry_point
from evenhand.datasets.errors import unknown

__all__ = ["Holdout", "SplitEntry", "Splitter"]

_BUILT_IN: dict[str, type[Splitter]] = {"holdout": Holdout, "folds": Folds, "column": ByColumn, "time": ByTime}


def _make_splitter(keys: Any) -> Any:
    if not isinstance(keys, dict):
        return keys
    protocol = str(keys.get("protocol", "holdout"))
    if protocol in _BUILT_IN:
        return _BUILT_IN[protocol].model_validate(keys)
    installed = entry_points(group="evenhand.splits")
    if protocol not in installed.names:
        raise unknown("protocol", protocol, [*_BUILT_IN, *sorted(installed.names)])
    splitter, _ = load_entry_point("protocol", installed.select(name=protocol))
    return splitter.model_validate(keys)


SplitEntry = Annotated[
    InstanceOf[Splitter], BeforeValidator(_make_splitter), PlainSerializer(lambda splitter: splitter.model_dump())
]
"""The ``[split]`` of a study, whose ``protocol`` says which Splitter it is."""
