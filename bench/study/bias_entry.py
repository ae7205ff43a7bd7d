"""The ``bias`` of a study's dataset."""

from typing import Annotated

from pydantic import Field

from evenhand.bench.study.parsing import ONE_OR_MORE
from evenhand.datasets.bias import BiasKind
from evenhand.reports.tables.spec import Strict

_WHAT_HAPPENS = {
    "labels": "favorable labels are made unfavorable",
    "selection": "favorable rows are left out",
    "groups": "rows are recorded in another group",
}


class BiasEntry(Strict):
    """How one group's training and validation rows are spoiled. Each ``rate`` makes a dataset of its own."""

    kind: BiasKind
    group: str | bool | int | float
    rate: Annotated[list[Annotated[float, Field(ge=0, le=1)]], ONE_OR_MORE, Field(min_length=1)]

    def describe(self) -> str:
        """Return the sentence that captions carry."""
        return (
            f"In training and validation rows of “{self.group}”, {_WHAT_HAPPENS[self.kind]} at the bias rate. "
            "Test rows are clean."
        )
