"""The model that is in use today, against which a study looks for a fairer one."""

import re
from typing import Any, Self

from pydantic import Field, field_serializer, model_validator
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.utils.validation import check_is_fitted

from evenhand.datasets import InputError
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.estimators.boosters import with_boosters
from evenhand.methods.estimators.parts import has_own_cutoff, is_frozen
from evenhand.methods.estimators.score_column import PredictionColumn, ScoreColumn
from evenhand.metrics.objective import OutcomeKind
from evenhand.reports.tables.spec import Strict

INCUMBENT = "incumbent"
"""Its name among the classifiers in results."""

_RULE = re.compile(r"\s*(?P<column>.+?)\s*(?P<sign><=|>=|<|>)\s*(?P<cutoff>[+-]?(\d+\.?\d*|\.\d+))\s*")
_COLUMN = re.compile(r"\s*(log\((?P<logged>[^<=>]+)\)|(?P<plain>[^<=>]+?))\s*")


class IncumbentEntry(Strict):
    """A ``rule`` on a column of scores, or a ``model`` with the ``cutoff`` of its chances.

    ``unseen`` vouches that a fitted model has seen none of the study's rows. For a numeric label, the ``rule`` is the
    name of a column of predictions, or ``log(COLUMN)``.
    """

    rule: str | None = None
    model: Any = None
    cutoff: float | None = Field(default=None, gt=0, lt=1)
    unseen: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, entry: Any) -> Any:
        return entry if isinstance(entry, dict | cls) else {"rule" if isinstance(entry, str) else "model": entry}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.rule is None) == (self.model is None) or (self.rule is not None and self.cutoff is not None):
            raise ValueError("give either a rule such as 'score>=660', or a model with or without a cutoff")
        if self.rule is not None and not (_RULE.fullmatch(self.rule) or _COLUMN.fullmatch(self.rule)):
            raise ValueError(f"say which scores are accepted, as in 'score>=660' or 'risk<0.2', not {self.rule!r}")
        return self

    @field_serializer("model")
    def _as_text(self, model: Any) -> str | None:
        return None if model is None else str(model)

    @property
    def column(self) -> str | None:
        """The column of scores, if it is one."""
        return None if self.rule is None else str(self.estimator().column)

    @property
    def outcome(self) -> OutcomeKind | None:
        """The kind of label that it is for, unless only its model can tell."""
        if self.cutoff is not None or _RULE.fullmatch(self.rule or ""):
            return "yes-or-no"
        return None if self.rule is None else "number"

    def estimator(self, outcome: OutcomeKind = "yes-or-no") -> Any:
        """Return it as an estimator. A model that is fitted is frozen, and any other trains on each split."""
        if column := _COLUMN.fullmatch(self.rule or ""):
            return PredictionColumn(column["logged"] or column["plain"], log=bool(column["logged"]))
        if rule := _RULE.fullmatch(self.rule or ""):
            return ScoreColumn(rule["column"], rule["sign"], float(rule["cutoff"]))
        new = make_estimator(self.model, outcome)
        given = new if isinstance(self.model, str) else with_boosters(self.model)
        model = FrozenEstimator(given) if _is_fitted(given) and not is_frozen(given) else new
        if self.cutoff is None:
            return model
        if has_own_cutoff(model):
            raise InputError("The incumbent's model has a threshold of its own. Leave out its cutoff.")
        return FixedThresholdClassifier(model, threshold=self.cutoff, response_method="predict_proba")


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True
