"""The metrics of predicted numbers. Undefined is NaN.

A metric's influence is each row's part in its error. For a metric by group, that is the part in the row's own group's.
"""

import numpy as np

from evenhand.metrics.counts import ratio
from evenhand.metrics.rows import Rows


def r2(rows: Rows) -> float:
    """The share of the label's variance that the predictions explain. Predicting the mean for everyone gives 0."""
    return float(1 - ratio(rows.mean(rows.errors**2), rows.variance(rows.labels)))


def rmse(rows: Rows) -> float:
    """The root of the mean squared error, in the label's unit."""
    return float(np.sqrt(rows.mean(rows.errors**2)))


def mae(rows: Rows) -> float:
    """The mean absolute error, in the label's unit."""
    return float(rows.mean(np.abs(rows.errors)))


def group_mean(rows: Rows) -> np.ndarray:
    """Each group's mean prediction."""
    return rows.group_means(rows.predictions)


def group_error(rows: Rows) -> np.ndarray:
    """The root of each group's mean squared error."""
    return np.asarray(np.sqrt(rows.group_means(rows.errors**2)))


def group_bias(rows: Rows) -> np.ndarray:
    """Each group's mean prediction minus its mean label. Above 0, the group's predictions are too high."""
    return rows.group_means(rows.errors)


def mean_gap(rows: Rows) -> float:
    """The gap between the groups' mean predictions, in standard deviations of the label."""
    return _standardized_gap(rows, group_mean(rows))


def error_gap(rows: Rows) -> float:
    """The gap between the groups' root mean squared errors, in standard deviations of the label."""
    return _standardized_gap(rows, group_error(rows))


def r2_influence(rows: Rows) -> np.ndarray:
    unexplained = 1 - r2(rows)
    return ratio(unexplained * _of_label_variance(rows) - _of_mean(rows, rows.errors**2), rows.variance(rows.labels))


def rmse_influence(rows: Rows) -> np.ndarray:
    return ratio(_of_mean(rows, rows.errors**2), np.asarray(2 * rmse(rows)))


def mae_influence(rows: Rows) -> np.ndarray:
    return _of_mean(rows, np.abs(rows.errors))


def group_mean_influence(rows: Rows) -> np.ndarray:
    return _of_group_means(rows, rows.predictions)


def group_error_influence(rows: Rows) -> np.ndarray:
    return np.asarray(np.nan_to_num(ratio(_of_group_means(rows, rows.errors**2), 2 * group_error(rows)[rows.groups])))


def group_bias_influence(rows: Rows) -> np.ndarray:
    return _of_group_means(rows, rows.errors)


def mean_gap_influence(rows: Rows) -> np.ndarray:
    return _of_standardized_gap(rows, group_mean(rows), group_mean_influence(rows))


def error_gap_influence(rows: Rows) -> np.ndarray:
    return _of_standardized_gap(rows, group_error(rows), group_error_influence(rows))


def _standardized_gap(rows: Rows, values: np.ndarray) -> float:
    return float(ratio(np.asarray(rows.gap(values)), np.sqrt(rows.variance(rows.labels))))


def _of_mean(rows: Rows, values: np.ndarray) -> np.ndarray:
    return ratio(rows.weights * (values - rows.mean(values)), rows.weights.sum())


def _of_label_variance(rows: Rows) -> np.ndarray:
    return _of_mean(rows, (rows.labels - rows.mean(rows.labels)) ** 2)


def _of_group_means(rows: Rows, values: np.ndarray) -> np.ndarray:
    deviations = values - rows.group_means(values)[rows.groups]
    return ratio(rows.weights * deviations, np.bincount(rows.groups, rows.weights)[rows.groups])


def _of_standardized_gap(rows: Rows, values: np.ndarray, influence: np.ndarray) -> np.ndarray:
    first, second = (values.argmax(), values.argmin())
    if rows.privileged is not None:
        first, second = np.intp(rows.privileged), np.intp(1 - rows.privileged)
    of_gap = influence * (rows.groups == first) - influence * (rows.groups == second)
    variance = rows.variance(rows.labels)
    return ratio(of_gap - rows.gap(values) * ratio(_of_label_variance(rows), 2 * variance), np.sqrt(variance))
