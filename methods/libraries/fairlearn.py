"""fairlearn's own mitigations.

The library does the fitting. Of what it fitted, only the part that decides is kept, since the rest holds training
rows. Where it would draw lots, its chances are drawn here, so that a decision does not depend on the batch.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint, require_rates
from evenhand.methods.inprocessors.adversarial_debiasing import AdversarialDebiasing
from evenhand.methods.inprocessors.exponentiated_gradient import ExponentiatedGradient
from evenhand.methods.inprocessors.grid_search import GridSearch
from evenhand.methods.inputs import Unsupported, group_codes, require_both_labels
from evenhand.methods.kinds import Inprocessor, Postprocessor, Preprocessor
from evenhand.methods.parameters import Share, TwoOrMore
from evenhand.methods.postprocessors.threshold_optimizer import ThresholdOptimizer
from evenhand.methods.preprocessors.correlation_remover import MOST_CATEGORIES, CorrelationRemover

_CONSTRAINTS = {
    "demographic-parity": ("demographic_parity", "DemographicParity"),
    "equal-opportunity": ("true_positive_rate_parity", "TruePositiveRateParity"),
    "equalized-odds": ("equalized_odds", "EqualizedOdds"),
}
"""fairlearn's name for each, and its class in ``reductions``."""


@dataclass(kw_only=True, eq=False, repr=False)
class _Reduction(Inprocessor):
    constraint: Constraint = "demographic-parity"
    classifier: Any = "logistic"
    random_state: int | None = None

    def _reduce(self, name: str, train: Dataset, of_constraint: dict[str, Any], **settings: Any) -> Any:
        from fairlearn import reductions

        require_rates(self.constraint, train)
        self.classifier_ = Classifier.of(self)
        features = _dense(self.classifier_.learn_encoding(train.X))
        if not has_fit_parameter(self.classifier_.estimator, "sample_weight"):
            raise Unsupported("fairlearn weights the rows, and this classifier's fit takes no sample_weight.")
        moment = getattr(reductions, _CONSTRAINTS[self.constraint][1])(**of_constraint)
        reduction = getattr(reductions, name)(self.classifier_.estimator, moment, **settings)
        reduction.fit(features, train.y, sensitive_features=train.group_codes)
        return reduction


@dataclass(kw_only=True, eq=False, repr=False)
class FairlearnExponentiatedGradient(_Reduction):
    """fairlearn's ``ExponentiatedGradient``, with ``bound`` as its ``difference_bound``."""

    id, title = "fairlearn-exponentiated-gradient", "Exponentiated gradient (fairlearn)"
    strength = ExponentiatedGradient.strength
    quick_params: ClassVar = {"rounds": 2}

    bound: Share = 0.01
    rounds: PositiveInt = 50

    def learn(self, train: Dataset) -> None:
        game = self._reduce("ExponentiatedGradient", train, {"difference_bound": self.bound}, max_iter=self.rounds)
        self.mixture_ = [(share, game.predictors_[number]) for number, share in game.weights_.items() if share > 0]

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        features = _dense(self.classifier_.encode(X))
        return np.asarray(sum(share * model.predict(features) for share, model in self.mixture_)).clip(0, 1)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(scores)) < scores


@dataclass(kw_only=True, eq=False, repr=False)
class FairlearnGridSearch(_Reduction):
    """fairlearn's ``GridSearch``, on the grid that ``grid-search`` has."""

    id, title = "fairlearn-grid-search", "Grid search (fairlearn)"
    strength = GridSearch.strength
    max_groups = 2
    follows_objective = False
    solves_rule = True
    quick_params: ClassVar = {"grid_size": 5}

    constraint_weight: Share = 0.5
    grid_size: TwoOrMore = GridSearch.grid_size
    grid_limit: PositiveFloat = GridSearch.grid_limit

    def learn(self, train: Dataset) -> None:
        settings = {name: getattr(self, name) for name in ("constraint_weight", "grid_size", "grid_limit")}
        search = self._reduce("GridSearch", train, {}, **settings)
        self.classifier_.estimator = search.predictors_[search.best_idx_]

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.classifier_.scores(X)


@dataclass(kw_only=True, eq=False, repr=False)
class FairlearnThresholdOptimizer(Postprocessor):
    """fairlearn's ``ThresholdOptimizer``, with ``gap`` as its ``tol``. Under equalized odds it allows no gap."""

    id, title = "fairlearn-threshold-optimizer", "Threshold optimizer (fairlearn)"
    strength = ThresholdOptimizer.strength

    constraint: Constraint = "demographic-parity"
    gap: Share = 0

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        from fairlearn import postprocessing

        require_both_labels(train, "its threshold cannot be set")
        optimizer = postprocessing.ThresholdOptimizer(
            estimator=_GivenScores(),
            constraints=_CONSTRAINTS[self.constraint][0],
            predict_method="predict",
            tol=self.gap if self.gap and self.constraint != "equalized-odds" else None,
        )
        optimizer.fit(scores[:, np.newaxis], train.y, sensitive_features=train.group_codes)
        self.thresholder_ = optimizer.interpolated_thresholder_

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        # No public function gives the chances.
        chances = self.thresholder_._pmf_predict(scores[:, np.newaxis], sensitive_features=group_codes(groups))
        return np.asarray(rng.random(len(scores)) < chances[:, 1])


@dataclass(kw_only=True, eq=False, repr=False)
class FairlearnCorrelationRemover(Preprocessor):
    """fairlearn's ``CorrelationRemover``, on one-hot features and groups."""

    id, title = "fairlearn-correlation-remover", "Correlation remover (fairlearn)"
    strength = CorrelationRemover.strength
    needs_group = True

    alpha: Share = 1

    def repair(self, train: Dataset) -> Dataset:
        from fairlearn import preprocessing

        self.encoding_ = OneHotEncoding(train.X, most_categories=MOST_CATEGORIES)
        group_columns = list(range(len(self.groups_) - 1))
        self.remover_ = preprocessing.CorrelationRemover(sensitive_feature_ids=group_columns, alpha=self.alpha)
        self.remover_.fit(self._beside_groups(train.X, train.groups))
        return replace(train, X=self.transform_rows(train.X, train.groups))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        return pd.DataFrame(self.remover_.transform(self._beside_groups(X, groups)))

    def _beside_groups(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.column_stack([pd.get_dummies(groups, drop_first=True), self.encoding_.dense(X)])


@dataclass(kw_only=True, eq=False, repr=False)
class FairlearnAdversarialDebiasing(Inprocessor):
    """fairlearn's ``AdversarialFairnessClassifier``, with logistic regression as the predictor."""

    id, title = "fairlearn-adversarial-debiasing", "Adversarial debiasing (fairlearn)"
    strength = AdversarialDebiasing.strength
    own_model = "logistic"
    quick_params: ClassVar = {"steps": 10}

    constraint: Literal["demographic-parity", "equalized-odds"] = "demographic-parity"
    alpha: NonNegativeFloat = 1
    steps: PositiveInt = 300
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.03  # The library's one epoch at 0.001 leaves a small table's model untrained.
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        import torch
        from fairlearn.adversarial import AdversarialFairnessClassifier

        from evenhand.methods.networks.training import one_thread

        self.encoding_ = OneHotEncoding(train.X)
        rows = train.take(np.random.default_rng(self.seed_).permutation(len(train)))
        with one_thread(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed_)  # The library seeds torch with 0, whatever its random_state.
            line = torch.nn.Linear(len(self.encoding_.names), 1)
            AdversarialFairnessClassifier(
                backend="torch",
                predictor_model=torch.nn.Sequential(line, torch.nn.Sigmoid()),
                adversary_model=[],
                constraints=_CONSTRAINTS[self.constraint][0],
                alpha=self.alpha,
                epochs=int(np.ceil(self.steps / np.ceil(len(rows) / self.batch_size))),
                batch_size=self.batch_size,
                learning_rate=self.learning_rate,
                random_state=self.seed_,
            ).fit(self.encoding_.dense(rows.X), rows.y.to_numpy(), sensitive_features=rows.group_codes)
        self.coef_, self.intercept_ = line.weight.detach().numpy()[0], line.bias.item()

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(expit(self.encoding_.sparse(X) @ self.coef_ + self.intercept_))


class _GivenScores(BaseEstimator):
    """An estimator whose one feature is its score."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.n_features_in_ = 1

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]


def _dense(features: Any) -> Any:
    return features.toarray() if issparse(features) else features
