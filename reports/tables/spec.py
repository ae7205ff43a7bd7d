"""A table, as a study file declares it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from evenhand.reports.formats.markup import Wording


class Strict(BaseModel):
    """A part of a study file. It refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def id_of(method: Any) -> Any:
    """Return the id of a method's class, and anything else as it is."""
    return getattr(method, "id", method) if isinstance(method, type) else method


OR_CLASS = BeforeValidator(id_of)
"""Marks a method's id for which Python may give the class."""
VARIANTS = ("tested_on", "bias_rate")
DIMENSIONS = ("dataset", *VARIANTS, "method", "classifier", "metric", "group", "feature", "setting", "source")
Scenario = Literal["real-to-real", "syn-to-real", "syn-to-syn"]


class TableSpec(Strict):
    """Which values a table shows and how they are laid out.

    ``rows``, ``columns`` and ``each`` name dimensions: dataset, method, classifier, setting, metric, group, feature,
    tested_on, bias_rate, or a method's parameter. ``each`` makes one table per value. A dimension that varies and is
    named nowhere joins the rows, so values are never averaged by accident. ``datasets``, ``methods`` and
    ``classifiers`` keep only the ids or titles listed. ``name`` may give each dataset's table its own name.
    ``compare`` adds a second table, with published values, ours and their difference in its rows or its columns.
    ``chosen`` shows each method once, at the setting that validation rows choose. ``bare`` makes its LaTeX file a
    ``tabular`` alone.
    """

    name: str | dict[str, str]
    title: Wording = ""
    caption: Wording = ""
    metrics: list[str] = Field(min_length=1)
    rows: list[str] = Field(default=["method"], min_length=1)
    columns: list[str] = Field(default=["metric"], min_length=1)
    each: list[str] = ["dataset"]
    settings: list[Scenario] = ["real-to-real", "syn-to-real"]
    datasets: list[str] | None = None
    methods: list[Annotated[Wording, OR_CLASS]] | None = None
    classifiers: list[Wording] | None = None
    digits: int | None = Field(default=None, ge=0, le=10)
    notes: list[Wording] = []
    compare: Literal["rows", "columns"] | None = None
    chosen: bool = False
    bare: bool = False

    @model_validator(mode="after")
    def _leaves_the_choice_open(self) -> Self:
        splits_settings = "classifier" in [*self.columns, *self.each] or not set(self.placed) <= set(DIMENSIONS)
        if self.chosen and (splits_settings or self.classifiers is not None or self.compare):
            raise ValueError(
                "with chosen = true, validation rows pick the parameters and the classifier, so the table cannot be "
                "divided by those, keep only some classifiers, or compare"
            )
        return self

    @property
    def is_by_task(self) -> bool:
        """Whether each of its tables is about one dataset, with one test set and one rate of bias."""
        return "dataset" in self.each and {"dataset", *VARIANTS}.isdisjoint([*self.rows, *self.columns])

    @property
    def placed(self) -> list[str]:
        """The dimensions that it names."""
        return [*self.rows, *self.columns, *self.each]


class PlotSpec(Strict):
    """A figure of some metrics against one parameter of a method, or against ``bias_rate``, for each dataset."""

    name: str
    caption: Wording = ""
    method: Annotated[str, OR_CLASS] | None = None
    parameter: str
    metrics: list[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_a_method(self) -> Self:
        if self.method is None and self.parameter != "bias_rate":
            raise ValueError(f"a plot against {self.parameter} needs the method whose parameter that is")
        return self
