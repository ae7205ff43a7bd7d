"""Measurements about the table that a generator or a pre-processor gives its classifier."""

import numpy as np
import pandas as pd

from evenhand.bench.running.recorders.shown_rows import only_groups, shown_groups, too_few_to_compare
from evenhand.bench.store.record import Measurement, Record
from evenhand.datasets import Dataset
from evenhand.datasets.binning import Binning, even_draws
from evenhand.datasets.encoding import OneHotEncoding, OrdinalEncoding, for_training
from evenhand.datasets.sharing import shared
from evenhand.datasets.splits import Split, hold_out
from evenhand.methods import Generator, Method, Preprocessor
from evenhand.methods.rows.weights import row_weights
from evenhand.metrics import Counts
from evenhand.metrics.attacker import attacker_ber
from evenhand.metrics.fidelity import COMMON, LOST_BELOW, detection_auc, least_kept_shares, marginal_distance, shares
from evenhand.metrics.privacy import Distance, is_copy, membership_auc

SAMPLED_ROWS = 50_000
"""At least this many synthetic rows are measured. On 700, sampling alone moves a risk difference by 0.04."""
AUDIT_BINS = 10


def table_record(model: Method, data: Dataset, split: Split) -> Record:
    """Return the measurements of a prepared method's training table. A generator adds its audit and its curves.

    The array ``groups`` marks those whose labels and membership are in the values. The audit looks at features alone,
    and counts everyone: a copy of a person from a small group must not be missed.
    """
    shown = shown_groups(data, split.train, split.validation, split.test)
    groups = {"groups": np.isin(data.group_names, shown)}
    if isinstance(model, Preprocessor):
        path = _path(model.path_) if hasattr(model, "path_") and groups["groups"].all() else {}
        return Record(groups | path, _fairness(model.repaired_, data, shown, model.seed_))
    assert isinstance(model, Generator)
    train, held_out = data.take(split.train), data.take(np.setdiff1d(split.test, split.train))
    # Copies and distances depend on a table's size, so they are measured on as many rows as the classifier gets.
    synthetic = model.sample(len(train))
    many = synthetic if len(train) >= SAMPLED_ROWS else model.sample(SAMPLED_ROWS)
    made = _repeat_by_weight(many, model.seed_).X
    marginals = _marginals(_repeat_by_weight(train, model.seed_).X, made)
    measurements = [
        *_fairness(many, data, shown, model.seed_),
        *marginals.measurements,
        _least_kept_share(train, made),
        Measurement("distinct_ratio", _distinct_rows(synthetic.X) / _distinct_rows(train.X)),
        *_against_real_rows(train, held_out, synthetic.X[list(train.X)], model.seed_),
        _detection(held_out, synthetic, model.seed_),
    ]
    if model.is_useless is not None:
        measurements.append(Measurement("near_constant", float(model.is_useless)))
    curves = {f"curves/{name}": curve for name, curve in getattr(model, "history_", {}).items()}
    return Record(groups | curves | marginals.arrays, measurements)


def _path(path: object) -> dict[str, np.ndarray]:
    """Return the steps of a search that drops features. Its gaps are between all groups, however few they are."""
    if not isinstance(path, pd.DataFrame) or not {"feature", "gap", "objective"} <= set(path) or len(path) < 2:
        return {}
    arrays = {f"path/{name}": path[name].to_numpy(float) for name in ("gap", "objective")}
    return arrays | {"path/feature": np.array(path["feature"].iloc[1:].tolist(), dtype=str)}


def _fairness(table: Dataset, data: Dataset, shown: list[str], seed: int) -> list[Measurement]:
    wanted = ["attacker_ber"] if data.outcome.kind == "number" else ["dataset_risk_difference", "attacker_ber"]
    if len(shown) < 2:
        return too_few_to_compare(wanted, data, shown)
    table = only_groups(table, shown)
    y = table.sides.to_numpy()
    weights = None if table.weights is None else table.weights.to_numpy()
    privileged = data.privileged if len(data.group_names) == 2 else None
    counts = Counts.of(y, y, table.group_codes, table.group_names, privileged=privileged, weights=weights)
    error = _attacker_error(table.X, table.groups, table.people, seed)
    found = [
        _measurement("dataset_risk_difference", float(counts.gap(counts.base_rate)), "a group has no rows"),
        _measurement("attacker_ber", error, "a group is too small to be in both halves"),
    ]
    return [measurement for measurement in found if measurement.metric in wanted]


@shared
def _attacker_error(X: pd.DataFrame, groups: pd.Series, people: pd.Series | None, seed: int) -> float:
    """The labels play no part, not even in the halves, so tables that differ only in those get one answer."""
    table = Dataset(X, pd.Series(0, index=X.index), groups, people=people)
    known, new = (table.take(half) for half in hold_out(table, 0.5, seed))
    encoding = OneHotEncoding(known.X)
    matrix = for_training(encoding.sparse(known.X))
    return attacker_ber(matrix, known.group_codes, encoding.sparse(new.X), new.group_codes)


@shared
def _marginals(train: pd.DataFrame, synthetic: pd.DataFrame) -> Record:
    binning = Binning(train, bins=AUDIT_BINS)
    sizes = [size + 1 for size in binning.sizes]  # The last is for values that no training row has.
    real, made = (binning.encode(rows) % sizes for rows in (train, synthetic))
    one_way, two_way = (marginal_distance(real, made, sizes, ways=ways) for ways in (1, 2))
    arrays = {
        "real": np.concatenate([shares(real, sizes, [column]) for column in range(len(sizes))]),
        "synthetic": np.concatenate([shares(made, sizes, [column]) for column in range(len(sizes))]),
        "columns": np.repeat([str(name) for name in train], sizes),
    }
    occurs = arrays["real"] + arrays["synthetic"] > 0
    return Record(
        {f"marginals/{name}": array[occurs] for name, array in arrays.items()},
        [
            Measurement("one_way_distance", one_way),
            _measurement("two_way_distance", two_way, "there is only one feature"),
        ],
    )


def _least_kept_share(train: Dataset, synthetic: pd.DataFrame) -> Measurement:
    """If a category is lost, the note names its column. It names no category, since few people may hold one."""
    kept = least_kept_shares(train.X, synthetic, row_weights(train))
    if kept.empty:
        return Measurement("least_kept_share", np.nan, f"no feature has a category with {COMMON:.0%} of the rows")
    columns = ", ".join(repr(name) for name in kept.index[kept < LOST_BELOW])
    lost = f"a category is lost in {columns}: it has {COMMON:.0%} of the real rows or more, and under half that share"
    return Measurement("least_kept_share", float(kept.min()), f"{lost} of the synthetic ones" if columns else "")


@shared
def _against_real_rows(train: Dataset, held_out: Dataset, synthetic: pd.DataFrame, seed: int) -> list[Measurement]:
    copy_rate, closest = _closeness(synthetic, train.X, seed)
    found = [Measurement("copy_rate", copy_rate), Measurement("closest_distance", closest)]
    metrics = ("holdout_copy_rate", "holdout_closest_distance", "membership_auc")
    if not len(held_out):
        return found + [Measurement(metric, np.nan, "no real rows were held out") for metric in metrics]
    people = train.person_codes, held_out.person_codes
    membership = membership_auc(Distance(train.X, seed), train.X, held_out.X, synthetic, people=people)
    return found + list(map(Measurement, metrics, [*_closeness(held_out.X, train.X, seed), membership]))


@shared
def _closeness(rows: pd.DataFrame, train: pd.DataFrame, seed: int) -> tuple[float, float]:
    """Return the share of rows that are copies of training rows, and their mean distance to the closest."""
    return is_copy(rows, train).mean(), Distance(train, seed).to_closest(rows, train).mean()


def _detection(held_out: Dataset, synthetic: Dataset, seed: int) -> Measurement:
    if not len(held_out):
        return Measurement("detection_auc", np.nan, "no real rows were held out")
    real, made = _thin_by_weight(held_out, seed), _thin_by_weight(synthetic, seed)
    detection = shared(detection_auc)(real.X, made.X[list(real.X)], OrdinalEncoding, seed, people=real.person_codes)
    return _measurement("detection_auc", detection, "too few real people were held out")


def _repeat_by_weight(rows: Dataset, seed: int) -> Dataset:
    """Return rows whose plain shares are the weighted shares of these."""
    if rows.weights is None:
        return rows
    return rows.take(even_draws(rows.weights.to_numpy(), max(len(rows), SAMPLED_ROWS), np.random.default_rng(seed)))


def _thin_by_weight(rows: Dataset, seed: int) -> Dataset:
    """Return a sample in which heavier rows are likelier, and none is twice: a detector would know it again."""
    if rows.weights is None:
        return rows
    heavy = rows.weights.quantile(0.99)  # Not the heaviest, for one outlier would leave next to nothing.
    return rows.take(np.flatnonzero(np.random.default_rng(seed).random(len(rows)) * heavy < rows.weights))


def _measurement(metric: str, value: float, why_undefined: str) -> Measurement:
    return Measurement(metric, value, why_undefined if np.isnan(value) else "")


def _distinct_rows(X: pd.DataFrame) -> int:
    return len(X) - int(X.duplicated().sum())
