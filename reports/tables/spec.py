"""A table, as a study file declares it."""

from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from evenhand.metrics import METRICS


class Strict(BaseModel):
    """A part of a study file. It refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def _known_metric(name: str) -> str:
    if name not in METRICS:
        near = get_close_matches(name, METRICS, n=1)
        raise ValueError(f"there is no metric {name!r}. " + (f"Try {near[0]!r}" if near else "See 'evenhand list'"))
    return name


DIMENSIONS = ("dataset", "method", "classifier", "metric", "group", "feature", "setting", "source")
MetricId = Annotated[str, AfterValidator(_known_metric)]
Setting = Literal["real-to-real", "syn-to-real", "syn-to-syn"]


class TableSpec(Strict):
    """Which figures a table shows and how they are laid out.

    ``rows``, ``columns`` and ``each`` name dimensions: dataset, method, classifier, setting, metric, group, feature,
    or a method's parameter. ``each`` makes one table per value. A dimension that varies and is named nowhere joins
    the rows, so figures are never averaged by accident. ``datasets``, ``methods`` and ``classifiers`` keep only the
    ids listed. ``name`` may give each dataset's table its own name. ``compare`` adds a second table, with published
    figures, ours and their difference in its rows or its columns.
    """

    name: str | dict[str, str]
    title: str = ""
    caption: str = ""
    metrics: list[MetricId] = Field(min_length=1)
    rows: list[str] = Field(default=["method"], min_length=1)
    columns: list[str] = Field(default=["metric"], min_length=1)
    each: list[str] = ["dataset"]
    settings: list[Setting] = ["real-to-real", "syn-to-real"]
    datasets: list[str] | None = None
    methods: list[str] | None = None
    classifiers: list[str] | None = None
    digits: int | None = Field(default=None, ge=0, le=10)
    notes: list[str] = []
    compare: Literal["rows", "columns"] | None = None


class PlotSpec(Strict):
    """A figure of some metrics against one parameter of a method, for each dataset."""

    name: str
    caption: str = ""
    method: str
    parameter: str
    metrics: list[MetricId] = Field(min_length=1)
