"""aif360's own mitigations.

The library does the fitting, on labels and groups as numbers. It ignores a third group in silence, so most of these
take two. Its lots depend on the batch, so they are drawn here, at its chances.
"""

import runpy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.constraints import Constraint
from evenhand.methods.inprocessors.gerryfair import GerryFair
from evenhand.methods.inprocessors.prejudice_remover import PrejudiceRemover
from evenhand.methods.inputs import group_codes, require_both_labels
from evenhand.methods.kinds import Inprocessor, Postprocessor, Preprocessor
from evenhand.methods.parameters import Share, TwoOrMore
from evenhand.methods.postprocessors.calibrated_odds import AIF360_COSTS
from evenhand.methods.postprocessors.reject_option import RejectOption
from evenhand.methods.preprocessors.lfr import LFR
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.quiet_aif360 import quiet_aif360

_DIFFERENCES = {
    "demographic-parity": "Statistical parity difference",
    "equal-opportunity": "Equal opportunity difference",
    "equalized-odds": "Average odds difference",
}


class AIF360Reweighing(Preprocessor):
    """aif360's ``Reweighing``."""

    id, title = "aif360-reweighing", "Reweighing (aif360)"
    takes_weights = True

    @quiet_aif360()
    def repair(self, train: Dataset) -> Dataset:
        from aif360.sklearn.preprocessing import Reweighing

        require_both_labels(train, "no weights can balance it")
        labels = _by_group(train.y, train)
        _, weights = Reweighing().fit_transform(labels, labels[0], row_weights(train))
        return replace(train, weights=pd.Series(weights))


@dataclass(kw_only=True, eq=False, repr=False)
class AIF360LFR(Preprocessor):
    """aif360's ``LearnedFairRepresentations``, with the defaults of ``lfr``. At its own it predicts one class."""

    id, title = "aif360-lfr", "LFR (aif360)"
    strength = LFR.strength
    max_groups = 2
    quick_params: ClassVar = {"iterations": 5}

    fairness_weight: NonNegativeFloat = LFR.fairness_weight
    prototypes: TwoOrMore = LFR.prototypes
    iterations: PositiveInt = LFR.iterations

    @quiet_aif360()
    def repair(self, train: Dataset) -> Dataset:
        from aif360.sklearn.preprocessing import LearnedFairRepresentations

        from evenhand.methods.networks.training import one_thread

        self.encoding_ = OneHotEncoding(train.X)
        self.model_ = LearnedFairRepresentations(
            n_prototypes=self.prototypes,
            fairness_weight=self.fairness_weight,
            max_iter=self.iterations,
            random_state=self.seed_,
        )
        with one_thread():
            self.model_.fit(_by_group(self.encoding_.dense(train.X), train), _by_group(train.y, train)[0])
        return replace(train, X=self.transform_rows(train.X, None))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        return self.model_.transform(pd.DataFrame(self.encoding_.dense(X)))


@dataclass(kw_only=True, eq=False, repr=False)
class AIF360PrejudiceRemover(Inprocessor):
    """The model behind aif360's ``PrejudiceRemover``, without its subprocess and its files of rows."""

    id, title = "aif360-prejudice-remover", "Prejudice remover (aif360)"
    strength = PrejudiceRemover.strength
    own_model = "logistic"
    needs_group = True
    max_groups = 2
    quick_params: ClassVar = {"eta": 1}

    eta: NonNegativeFloat = PrejudiceRemover.eta

    @quiet_aif360()
    def learn(self, train: Dataset) -> None:
        import aif360

        require_both_labels(train, "its model cannot be started")
        source = Path(aif360.__file__).parent / "algorithms/inprocessing/kamfadm-2012ecmlpkdd/fadm/lr/pr.py"
        model = runpy.run_path(str(source))["LRwPRType4"](eta=self.eta)
        self.encoding_ = OneHotEncoding(train.X)
        model.fit(np.column_stack([self.encoding_.dense(train.X), train.group_codes]), train.y.to_numpy(), 1, itype=3)
        self.coef_ = model.coef_.reshape(2, -1)  # For each group, with the intercept last.

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        log_odds = self.encoding_.sparse(X) @ self.coef_[:, :-1].T + self.coef_[:, -1]
        return np.asarray(expit(log_odds[np.arange(len(X)), group_codes(groups)]))


class _ByLot:
    """For a method whose scores are its chances of the favorable decision."""

    follows_objective = False

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(scores)) < scores


@dataclass(kw_only=True, eq=False, repr=False)
class AIF360GerryFair(_ByLot, Inprocessor):
    """aif360's ``GerryFairClassifier``, as the mixture of its rounds."""

    id, title = "aif360-gerryfair", "GerryFair (aif360)"
    strength = GerryFair.strength
    own_model = "linear"
    needs_group = True
    max_groups = 2
    quick_params: ClassVar = {"rounds": 2}

    gamma: Share = GerryFair.gamma
    error: Literal["false-positive", "false-negative"] = "false-positive"
    penalty: PositiveFloat = 10
    rounds: PositiveInt = 9  # The library's default. Each takes about a second for 2,000 rows.
    random_state: int | None = None

    @quiet_aif360()
    def learn(self, train: Dataset) -> None:
        from aif360.algorithms.inprocessing import GerryFairClassifier

        require_both_labels(train, "its error rates cannot be matched")
        self.encoding_ = OneHotEncoding(train.X)
        error = "FP" if self.error == "false-positive" else "FN"
        self.model_ = GerryFairClassifier(self.penalty, max_iters=self.rounds + 1, gamma=self.gamma, fairness_def=error)
        self.model_.fit(_dataset(train.y, train.groups, self.encoding_.dense(train.X)))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        rows = _dataset(np.zeros(len(X)), groups, self.encoding_.dense(X))
        return np.asarray(self.model_.predict(rows, threshold=False).labels.ravel().clip(0, 1))


@dataclass(kw_only=True, eq=False, repr=False)
class AIF360RejectOption(Postprocessor):
    """aif360's ``RejectOptionClassification``. For equalized odds it bounds the mean of the two signed gaps."""

    id, title = "aif360-reject-option", "Reject option (aif360)"
    strength = RejectOption.strength
    max_groups = 2
    quick_params: ClassVar = {"thresholds": 5, "margins": 5}

    constraint: Constraint = "demographic-parity"
    gap: Share = RejectOption.gap
    thresholds: PositiveInt = 100
    margins: PositiveInt = 50

    @quiet_aif360()
    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        from aif360.algorithms.postprocessing import RejectOptionClassification

        require_both_labels(train, "its margin cannot be set")
        worse_off = int(train.y.groupby(train.group_codes).mean().argmin())
        self.model_ = RejectOptionClassification(
            unprivileged_groups=[{"group": worse_off}],
            privileged_groups=[{"group": 1 - worse_off}],
            num_class_thresh=self.thresholds,
            num_ROC_margin=self.margins,
            metric_name=_DIFFERENCES[self.constraint],
            metric_ub=self.gap,
            metric_lb=-self.gap,
        ).fit(_dataset(train.y, train.groups), _dataset(train.y, train.groups, scores=scores))

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self.model_.predict(_dataset(np.zeros(len(scores)), groups, scores=scores)).labels.ravel())


@dataclass(kw_only=True, eq=False, repr=False)
class AIF360CalibratedOdds(Postprocessor):
    """aif360's ``CalibratedEqualizedOdds``."""

    id, title = "aif360-calibrated-odds", "Calibrated odds (aif360)"
    max_groups = 2

    error: Literal["false-negative", "false-positive", "weighted"] = "false-negative"

    @quiet_aif360()
    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        from aif360.sklearn.postprocessing import CalibratedEqualizedOdds

        require_both_labels(train, "its errors cannot be measured")
        model = CalibratedEqualizedOdds(cost_constraint=AIF360_COSTS[self.error])
        model.fit(_by_group(np.column_stack([1 - scores, scores]), train), _by_group(train.y, train)[0])
        self.shares_, self.base_rates_ = np.array(model.mix_rates_), np.array(model.base_rates_)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        is_replaced = rng.random(len(scores)) < self.shares_[group_codes(groups)]
        return np.where(is_replaced, self.base_rates_[group_codes(groups)], scores) > 0.5


class AIF360EqualizedOdds(_ByLot, Postprocessor):
    """aif360's ``EqOddsPostprocessing``: ``threshold-optimizer`` for equalized odds, from decisions and not scores."""

    id, title = "aif360-equalized-odds", "Equalized odds (aif360)"
    max_groups = 2

    @quiet_aif360()
    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        from aif360.algorithms.postprocessing import EqOddsPostprocessing

        require_both_labels(train, "its error rates cannot be matched")
        model = EqOddsPostprocessing(privileged_groups=[{"group": 0}], unprivileged_groups=[{"group": 1}])
        model.fit(_dataset(train.y, train.groups), _dataset(scores > 0.5, train.groups))
        self.chances_ = model.model_params.x.reshape(2, 2).clip(0, 1)  # For each group: if accepted, and if not.

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(self.chances_[group_codes(groups), (scores <= 0.5).astype(int)])


def _by_group(values: Any, train: Dataset) -> pd.DataFrame:
    """Return a table as the scikit-learn API takes it, with the group in the index."""
    return pd.DataFrame(np.asarray(values), index=pd.Index(train.group_codes, name="group"))


@quiet_aif360()
def _dataset(y: Any, groups: pd.Series | None, features: Any = None, *, scores: np.ndarray | None = None) -> Any:
    """Return rows as the classic API takes them."""
    from aif360.datasets import BinaryLabelDataset

    table = pd.DataFrame(features).assign(group=group_codes(groups), y=np.asarray(y, dtype=float))
    rows = BinaryLabelDataset(df=table, label_names=["y"], protected_attribute_names=["group"])
    if scores is not None:
        rows.scores = scores[:, np.newaxis]
    return rows
