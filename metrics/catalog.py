"""The built-in metrics, with the title and the meaning that reports give each."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from evenhand.metrics import formulas, numeric_formulas, row_formulas
from evenhand.metrics.counts import Counts
from evenhand.metrics.declaration import Direction, Metric, Reads, Traits, metric, why_no_rate
from evenhand.metrics.objective import Objective

_ANY_OUTCOME = Traits(any_outcome=True)
_SPREADS = "standard deviations of the label"
_ONE_LABEL = "every row has the same label"
_NOT_CHANCES = "the scores are not all between 0 and 1"
_IN_WORDS = {
    "accuracy": "The share of decisions that match the label.",
    "balanced_accuracy": "The mean of the accuracies on rows with the favorable and with the unfavorable label.",
    "precision": "The share of favorable decisions that go to rows with the favorable label.",
    "recall": "The share of rows with the favorable label that get the favorable decision.",
    "worst_group_accuracy": "The lowest accuracy of any group.",
    "nmi": "Normalized mutual information: how much decisions say about the label, from 0 (nothing) to 1 (all).",
    "dataset_risk_difference": "The gap between groups' shares of favorable labels in a table, before any classifier.",
    "risk_difference": "The gap between groups' shares of favorable decisions. Papers also call it risk difference.",
    "joint_risk_difference": (
        "The gap between groups' shares of rows with both the favorable decision and the favorable label. It is "
        "ImpartialGAN's risk difference."
    ),
    "disparate_impact": (
        "The other group's share of favorable decisions over the privileged group's. With no privileged group, it is "
        "the lowest share over the highest."
    ),
    "equal_opportunity": "The gap between groups' shares of favorable decisions, among rows with the favorable label.",
    "equalized_odds": "The larger of two gaps between groups: in true positive rates and in false positive rates.",
    "precision_gap": "The gap between groups in how often a favorable decision is right: predictive parity.",
    "prejudice_index": "How much decisions say about the group: their mutual information, in nats.",
    "npi": "Normalized prejudice index: how much decisions say about the group, from 0 (nothing) to 1 (all).",
    "pi_over_mi": "What decisions say about the group (prejudice index) over what they say about the label.",
    "score_distance": (
        "The Kolmogorov–Smirnov distance between groups' scores or predicted numbers: the largest demographic parity "
        "gap that any cut-off gives."
    ),
    "generalized_entropy": "How unequally errors benefit and harm single rows, whatever their group. 0 is equal.",
}
"""The meaning of each metric whose docstring is a formula. The others take theirs from the docstring."""


def _always(reason: str) -> Callable[[Counts], str]:
    return partial(_give, reason)  # Unlike a lambda, it can be pickled with an audit.


def _give(reason: str, counts: Counts) -> str:
    return reason


def _why_no_ratio(counts: Counts) -> str:
    compared_with = "" if counts.privileged is None else f" in group {counts.names[counts.privileged]}"
    return f"nobody{compared_with} gets the favorable decision"


def _why_no_prejudice(counts: Counts) -> str:
    return "every row is in the same group" if (counts.sizes > 0).sum() < 2 else "everyone gets the same decision"


def _why_no_information(counts: Counts) -> str:
    if not counts.confusion.sum(axis=-1).all():
        return _ONE_LABEL
    if not counts.confusion.sum(axis=-2).all():
        return "everyone gets the same decision"
    return "the decisions say nothing about the label" if (counts.sizes > 0).sum() > 1 else _why_no_prejudice(counts)


def _why_no_group_auc(counts: Counts) -> str:
    group, label = divmod(int(counts.table.sum(axis=-1).argmin()), 2)
    return why_no_rate("tpr" if label else "fpr", counts.names[group])


def _of_counts(formula: Callable[..., Any], title: str, better: Direction | None, **declared: Any) -> Metric:
    declared |= {"meaning": _IN_WORDS[formula.__name__]} if formula.__name__ in _IN_WORDS else {}
    declared |= {"at_most": 1} if better == "higher" else {}
    return metric(title=title, better=better, vectorized=True, **declared)(formula)


def _rate_gap(formula: Callable[..., Any], title: str, *rates: str, better: Direction = "zero", **more: Any) -> Metric:
    return _of_counts(formula, title, better, gap=True, interval="rates", rates=rates, **more)


def _information(formula: Callable[..., Any], title: str, **declared: Any) -> Metric:
    return _of_counts(formula, title, "lower", gap=True, interval="information", **declared)


def _group_rate(rate: str, title: str, meaning: str) -> Metric:
    traits, uses_labels = Traits("share", (rate,), vectorized=True), rate != "selection_rate"
    return Metric(
        rate, title, None, meaning, function=attrgetter(rate), by_group=True, uses_labels=uses_labels, traits=traits
    )


def _of_scores(formula: Callable[..., Any], title: str, better: Direction, why: Any, **declared: Any) -> Metric:
    declared = {"on_request": True, "why_undefined": why, "at_most": 1} | declared
    return metric(title=title, better=better, reads="scores", vectorized=True, **declared)(formula)


def _of_numbers(formula: Callable[..., Any], title: str, better: Direction | None, **declared: Any) -> Metric:
    declared |= {"influence": getattr(numeric_formulas, f"{formula.__name__}_influence")}
    return metric(title=title, better=better, reads="numbers", why_undefined=_always(_ONE_LABEL), **declared)(formula)


def _of_table(
    name: str, title: str, better: Direction | None, meaning: str, reads: Reads = "synthetic table"
) -> Metric:
    return Metric(name, title, better, meaning, reads, traits=_ANY_OUTCOME)


_QUALITY = [
    _of_counts(formulas.accuracy, "Accuracy", "higher", interval="share", rates=("accuracy",)),
    _of_counts(
        formulas.balanced_accuracy, "Balanced accuracy", "higher", interval="pooled", why_undefined=_always(_ONE_LABEL)
    ),
    _of_counts(formulas.precision, "Precision", "higher", interval="share", rates=("precision",)),
    _of_counts(formulas.recall, "Recall", "higher", interval="share", rates=("tpr",)),
    _of_counts(formulas.f1, "F1", "higher", interval="pooled", why_undefined=_always("nothing is favorable")),
    _of_counts(
        formulas.worst_group_accuracy, "Worst-group accuracy", "higher", interval="lowest rate", rates=("accuracy",)
    ),
    _of_counts(formulas.nmi, "NMI", "higher", interval="pooled", why_undefined=_why_no_information),
]
_FAIRNESS = [
    _rate_gap(formulas.dataset_risk_difference, "Label gap", "base_rate"),
    _rate_gap(formulas.risk_difference, "Demographic parity gap", "selection_rate", uses_labels=False),
    _rate_gap(formulas.joint_risk_difference, "Joint rate gap", "joint_rate"),
    _rate_gap(
        formulas.disparate_impact,
        "Disparate impact",
        "selection_rate",
        better="one",
        uses_labels=False,
        why_undefined=_why_no_ratio,
    ),
    _rate_gap(formulas.equal_opportunity, "Equal opportunity gap", "tpr", shuffle_within="labels"),
    _rate_gap(formulas.equalized_odds, "Equalized odds gap", "tpr", "fpr", better="lower", shuffle_within="labels"),
    _rate_gap(formulas.fpr_gap, "FPR gap", "fpr", shuffle_within="labels"),
    _rate_gap(formulas.precision_gap, "Precision gap", "precision", shuffle_within="decisions"),
    _information(
        formulas.prejudice_index, "Prejudice index", digits=4, uses_labels=False, why_undefined=_why_no_prejudice
    ),
    _information(formulas.npi, "NPI", digits=4, uses_labels=False, why_undefined=_why_no_prejudice),
    _information(formulas.pi_over_mi, "PI/MI", why_undefined=_why_no_information),
    _of_counts(
        formulas.generalized_entropy,
        "Generalized entropy",
        "lower",
        interval="pooled",
        why_undefined=_always("every row is wrongly refused"),
    ),
]
_BY_GROUP = [
    _group_rate("selection_rate", "Selection rate", "Each group's share of favorable decisions."),
    _group_rate("tpr", "TPR", "True positive rate: the share selected among rows with the favorable label."),
    _group_rate("fpr", "FPR", "False positive rate: the share selected among rows with the unfavorable label."),
]
RATES = {
    rate.id: rate
    for rate in [
        *_BY_GROUP,
        *(_group_rate(name, name, "") for name in ("base_rate", "joint_rate", "precision", "accuracy")),
    ]
}
"""Each rate of ``Counts`` as a metric with a value for each group. Results hold only the first three."""
_OF_ROWS = [
    _of_scores(
        row_formulas.auc,
        "AUC",
        "higher",
        _always(_ONE_LABEL),
        interval="pooled",
        on_request=False,
        influence=row_formulas.auc_influence,
    ),
    _of_scores(row_formulas.group_auc, "Group AUC", "higher", _why_no_group_auc, by_group=True),
    _of_scores(row_formulas.auc_gap, "AUC gap", "zero", _why_no_group_auc, gap=True, shuffle_within="labels"),
    _of_scores(
        row_formulas.calibration_error, "Calibration error", "lower", _always(_NOT_CHANCES), interval="distance"
    ),
    _of_scores(
        row_formulas.group_calibration_error,
        "Group calibration error",
        "lower",
        _always(_NOT_CHANCES),
        by_group=True,
        interval="distance",
    ),
    _of_scores(row_formulas.calibration_gap, "Calibration gap", "zero", _always(_NOT_CHANCES), gap=True),
    _of_scores(
        row_formulas.score_distance,
        "Score distance",
        "lower",
        None,
        meaning=_IN_WORDS["score_distance"],
        gap=True,
        uses_labels=False,
        any_outcome=True,
    ),
    metric(better="higher", reads="neighbors", uses_labels=False, on_request=True)(row_formulas.consistency),
]
_OF_NUMBERS = [
    _of_numbers(numeric_formulas.r2, "R²", "higher", at_most=1),
    _of_numbers(numeric_formulas.rmse, "RMSE", "lower", interval="size"),
    _of_numbers(numeric_formulas.mae, "MAE", "lower", interval="size"),
    _of_numbers(numeric_formulas.mean_gap, "Standardized mean gap", "zero", gap=True, unit=_SPREADS),
    _of_numbers(numeric_formulas.error_gap, "Standardized error gap", "zero", gap=True, unit=_SPREADS),
    _of_numbers(numeric_formulas.group_mean, "Mean prediction", None, by_group=True, uses_labels=False),
    _of_numbers(numeric_formulas.group_error, "Group RMSE", "lower", by_group=True, interval="size"),
    _of_numbers(numeric_formulas.group_bias, "Bias", "zero", by_group=True),
]

_OF_CHANGES = [
    Metric(
        "gained_share",
        "Gained",
        None,
        "The share of a group that a method accepts and the baseline, or the incumbent, refuses.",
        "baseline",
        by_group=True,
    ),
    Metric(
        "lost_share",
        "Lost",
        None,
        "The share of a group that a method refuses and the baseline, or the incumbent, accepts.",
        "baseline",
        by_group=True,
    ),
    Metric(
        "arbitrariness",
        "Arbitrariness",
        "lower",
        "The share of people who get another decision from a second run of the method, with another seed.",
        "seeds",
    ),
]
_OF_RULES = [
    Metric(
        "profit_share",
        "Share of maximum profit",
        "higher",
        "A rule's profit over that of the most profitable rule.",
        "rules",
        digits=4,
    ),
    Metric("threshold", "Threshold", None, "The lowest score that a rule may accept.", "rules", digits=1),
    Metric(
        "threshold_sure",
        "Always accepted from",
        None,
        "The score from which a rule accepts everyone.",
        "rules",
        digits=1,
    ),
]
_OF_TABLES = [
    _of_table(
        "attacker_ber",
        "Attacker error",
        "higher",
        "The balanced error rate of a model that guesses the group from the features. With two groups, 0.5 is chance.",
        "training table",
    ),
    _of_table("distinct_ratio", "Distinct rows", "one", "Distinct synthetic rows for each distinct real row."),
    _of_table("one_way_distance", "1-way distance", "lower", "How far each feature's shares are from the real ones."),
    _of_table(
        "two_way_distance",
        "2-way distance",
        "lower",
        "How far the shares of each pair of features are from the real ones.",
    ),
    _of_table("least_kept_share", "Least kept share", "one", "The least that a common category keeps of its share."),
    _of_table(
        "detection_auc",
        "Detection AUC",
        "lower",
        "How well boosting tells synthetic rows from real ones. At 0.5 it cannot.",
    ),
    _of_table("copy_rate", "Copy rate", "lower", "The share of synthetic rows that equal a training row."),
    _of_table("holdout_copy_rate", "Copy rate, real", None, "The copy rate of real held-out rows."),
    _of_table("closest_distance", "Closest record", None, "The mean distance to the nearest training row."),
    _of_table(
        "holdout_closest_distance",
        "Closest record, real",
        None,
        "The mean distance from a real held-out row to the nearest training row.",
    ),
    _of_table(
        "membership_auc",
        "Membership AUC",
        "lower",
        "How well an attack tells who was in the training rows. At 0.5 it cannot.",
    ),
    _of_table("pearson", "Correlation with the group", None, "A feature's correlation with the group.", "correlations"),
]


def objective_metrics(objective: Objective) -> list[Metric]:
    """Return the metrics that only a study with this objective has, since it sets their terms."""
    if objective.share:
        meaning = f"The share of rows that get the favorable decision. The study asks for {objective.share:g}."
        traits = Traits("share", ("selection_rate",), vectorized=True)
        accepted = formulas.accepted_share
        return [
            Metric("accepted_share", "Accepted", None, meaning, function=accepted, uses_labels=False, traits=traits)
        ]
    if objective.kind != "profit":
        return []
    meaning = f"The mean gain per row, at {objective.gain:g} for a good accepted row and −{objective.loss:g} for a bad."
    traits = Traits("pooled", vectorized=True)
    return [Metric(objective.id, "Profit", "higher", meaning, function=objective.value, traits=traits)]


NEAR_CONSTANT = Metric(
    "near_constant", "Near-constant", "lower", "1 if nearly everyone gets the same decision.", traits=_ANY_OUTCOME
)
"""A flag and no estimate. What counts as nearly everyone depends on the study's objective."""

TIMES = [
    Metric(
        "fit_seconds",
        "Fit (s)",
        "lower",
        "Wall-clock seconds to train one setting. Work that it shares with others counts in full.",
        "clock",
        digits=2,
        traits=_ANY_OUTCOME,
    ),
    Metric(
        "predict_seconds",
        "Predict (s)",
        "lower",
        "Wall-clock seconds to decide on all test rows.",
        "clock",
        traits=_ANY_OUTCOME,
    ),
]
"""Each id is an attribute of a stored record. Times differ from run to run, so only tables and plots have them."""

BUILT_IN = [
    *_QUALITY,
    *_FAIRNESS,
    *_BY_GROUP,
    *_OF_ROWS,
    *_OF_NUMBERS,
    NEAR_CONSTANT,
    *_OF_CHANGES,
    *_OF_RULES,
    *_OF_TABLES,
    *TIMES,
]
