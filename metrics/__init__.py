"""Fairness and quality metrics: as functions, in a registry that others can add to, and with intervals."""

from evenhand.metrics.counts import Counts
from evenhand.metrics.declaration import Metric, metric
from evenhand.metrics.functions import (
    auc_gap,
    calibration_gap,
    consistency,
    dataset_risk_difference,
    disparate_impact,
    equal_opportunity,
    equalized_odds,
    error_gap,
    fairness_scorer,
    fpr_gap,
    generalized_entropy,
    joint_risk_difference,
    mean_gap,
    nmi,
    npi,
    pi_over_mi,
    precision_gap,
    prejudice_index,
    risk_difference,
    score_distance,
    worst_group_accuracy,
)
from evenhand.metrics.registry import METRICS
from evenhand.metrics.rows import Rows

__all__ = [
    "METRICS",
    "Counts",
    "Metric",
    "Rows",
    "auc_gap",
    "calibration_gap",
    "consistency",
    "dataset_risk_difference",
    "disparate_impact",
    "equal_opportunity",
    "equalized_odds",
    "error_gap",
    "fairness_scorer",
    "fpr_gap",
    "generalized_entropy",
    "joint_risk_difference",
    "mean_gap",
    "metric",
    "nmi",
    "npi",
    "pi_over_mi",
    "precision_gap",
    "prejudice_index",
    "risk_difference",
    "score_distance",
    "worst_group_accuracy",
]
