"""Judging a synthetic table against real rows that its generator never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import pandas as pd

from evenhand.bench.running.recorders.training_table import table_record
from evenhand.bench.synthesis.rules.orders import find_orders
from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.datasets.splits import Split
from evenhand.methods import Classifier, Generator
from evenhand.metrics import METRICS
from evenhand.metrics.criteria import WITH_FRONTIERS
from evenhand.metrics.fidelity import LOST_BELOW, detect
from evenhand.metrics.intervals import LEVEL, Estimate, Intervals
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.privacy import Distance, guess_members, is_copy
from evenhand.reports.pages import quality as page
from evenhand.reports.pages.privacy import Statement
from evenhand.reports.pages.quality import Fairness, Judge, PassMarks, Privacy, Quality, Realism
from evenhand.reports.run_info import without_naming

HELD_OUT = 0.2
JUDGES = ("boosting", "logistic")
DECISION_METRICS = ("accuracy", "risk_difference", "equal_opportunity", "equalized_odds")
MOST_ROWS_FOR_A_JUDGE = 200_000
CHARTED_FEATURES, CHARTED_BINS = 6, 7


def measure_quality(
    model: Generator,
    synthetic: Dataset,
    data: Dataset,
    split: Split,
    command: str,
    *,
    constraint: str,
    statement: Statement | None = None,
) -> Quality:
    """Return what the report says about a generator and the rows that it made."""
    assert data.layout is not None
    real, held_out, seed = data.take(split.train), data.take(split.test), model.seed_
    synthetic = replace(synthetic, privileged=data.privileged)
    decisions = {
        (source, classifier): _decide(Classifier(classifier, seed), rows, held_out)
        for source, rows in {"synthetic": synthetic, "real": real}.items()
        for classifier in JUDGES
    }
    shown = {key: predictions.without_small_groups() for key, predictions in decisions.items()}
    judges = {key: _judge(*key, predictions) for key, predictions in shown.items()}
    groups = shown["real", "boosting"]

    values = {found.metric: (found.value, found.note) for found in table_record(model, data, split).measurements}
    for prefix, rows in {"": synthetic, "holdout_": real}.items():
        labels = _predictions(rows, rows.y.to_numpy()).without_small_groups()
        values[f"{prefix}dataset_risk_difference"] = METRICS["risk_difference"].measure(labels)

    # Copies, distances and what can be learned depend on a table's size, so these are as many as the real rows.
    like_real, like_held_out = model.sample(len(real)), model.sample(len(held_out), random_state=0)
    kept, what_is_lost = values["least_kept_share"]
    parts = {"synthetic": synthetic, "training": real, "held out": held_out}
    privacy = judge_privacy(_membership(real, held_out, like_real, seed), _extra_copies(real, held_out, like_real))
    return Quality(
        name=data.name,
        command=command,
        version=version("evenhand"),
        date=f"{datetime.now(UTC):%Y-%m-%d}",
        fairness=judge_fairness(
            judges["synthetic", "boosting"],
            judges["real", "boosting"],
            constraint=constraint,
            label=data.layout.label,
            protected=data.protected,
            too_few=list(groups.too_few),
        ),
        realism=judge_realism(
            _attack(detect(held_out.X, like_real.X, OrdinalEncoding, seed, people=held_out.person_codes)),
            _auc(_decide(Classifier("boosting", seed), like_real, like_held_out)),
            _auc(decisions["real", "boosting"]),
            lost_category=what_is_lost if kept < LOST_BELOW else "",
            broken_orders=_broken_orders(data, synthetic),
        ),
        privacy=replace(privacy, statement=statement, passes=privacy.passes is not False) if statement else privacy,
        rows={name: len(rows) for name, rows in parts.items()},
        favorable={name: float(rows.y.mean()) for name, rows in parts.items()},
        judges=list(judges.values()),
        groups=groups.group_names,
        privileged=groups.privileged,
        values=values,
        shares=_furthest_shares(real.X, like_real.X, data.layout.times),
        warnings=without_naming(data.warnings, {part.group for part in data.left_out} - set(data.group_names)),
    )


def judge_fairness(
    synthetic: Judge, real: Judge, *, constraint: str, label: str, protected: str, too_few: Sequence[str]
) -> Fairness:
    """Judge the gap that the generator aims at, which is demographic parity unless it names another."""
    aim = WITH_FRONTIERS.get(constraint, WITH_FRONTIERS["demographic-parity"])
    passes = _passes(synthetic.estimates[aim.metric.id].size, page.FAIR_GAP)
    widened = [
        other
        for other in WITH_FRONTIERS.values()
        if other != aim and synthetic.estimates[other.metric.id].size.low > real.estimates[other.metric.id].size.value
    ]
    return Fairness(
        passes=None if passes and synthetic.is_near_constant else passes,
        label=label,
        protected=protected,
        criterion=aim,
        synthetic=synthetic,
        real=real,
        widened=widened,
        too_few=too_few,
    )


def judge_realism(
    detection: Estimate, label: Estimate, real_label: Estimate, *, lost_category: str, broken_orders: Sequence[str]
) -> Realism:
    """Judge a detector's AUC, and the AUCs at which the synthetic and the real label can be predicted."""
    lead = label.minus(real_label)
    label_passes = _passes(lead.size, page.LABEL_AUC)
    return Realism(
        passes=_all_pass(_passes(detection, page.DETECTION), label_passes, not lost_category, not broken_orders),
        detection=detection,
        label_auc=label.value,
        real_label_auc=real_label.value,
        label_lead=lead,
        is_label_off=label_passes is False,
        lost_category=lost_category,
        broken_orders=broken_orders,
    )


def judge_privacy(membership: Estimate, extra_copies: Estimate) -> Privacy:
    """Judge an attack's AUC, and the share of copies beyond chance."""
    passes = _all_pass(_passes(membership, page.MEMBERSHIP), _passes(extra_copies, page.EXTRA_COPIES))
    return Privacy(passes=passes, membership=membership, extra_copies=extra_copies)


def _passes(estimate: Estimate, marks: PassMarks) -> bool | None:
    """Return whether an estimate passes a test, or None if its interval leaves that open."""
    if estimate.low > marks.bad:
        return False
    return True if estimate.high < marks.good else None


def _all_pass(*results: bool | None) -> bool | None:
    return False if False in results else all(results) or None


def _decide(classifier: Classifier, train: Dataset, test: Dataset) -> Predictions:
    if len(train) > MOST_ROWS_FOR_A_JUDGE:
        train = train.take(np.linspace(0, len(train) - 1, MOST_ROWS_FOR_A_JUDGE).astype(int))
    return _predictions(test, classifier.fit(train).scores(test.X))


def _predictions(rows: Dataset, scores: np.ndarray) -> Predictions:
    return Predictions(
        labels=rows.y.to_numpy(),
        decisions=(scores > 0.5).astype(np.int64),
        groups=rows.group_codes,
        group_names=rows.group_names,
        privileged=rows.privileged,
        scores=scores,
        people=None if rows.people is None else rows.person_codes,
    )


def _judge(source: str, classifier: str, predictions: Predictions) -> Judge:
    intervals = Intervals(predictions)
    estimates = {name: intervals.estimate(METRICS[name]) for name in DECISION_METRICS}
    return Judge(classifier, source, estimates, bool(predictions.counts.near_constant))


def _auc(predictions: Predictions, level: float = LEVEL) -> Estimate:
    return Intervals(predictions, level=level).estimate(METRICS["auc"])


def _attack(guesses: Predictions | None, level: float = LEVEL) -> Estimate:
    """Return an attack's AUC. A value below one half is luck, and does not lower the upper end."""
    if guesses is None:
        return Estimate.undefined("too few real people were held out")
    auc = _auc(guesses, level)
    return replace(auc, high=min(auc.high + max(0.5 - auc.value, 0), 1))


def _membership(real: Dataset, held_out: Dataset, synthetic: Dataset, seed: int) -> Estimate:
    people = real.person_codes, held_out.person_codes
    guesses = guess_members(Distance(real.X, seed), real.X, held_out.X, synthetic.X, people=people)
    return _attack(guesses, page.MEMBERSHIP_LEVEL)


def _extra_copies(real: Dataset, held_out: Dataset, synthetic: Dataset) -> Estimate:
    """Return the share of synthetic rows that equal a training row, less that share of the held-out rows."""
    copies = [is_copy(rows.X, real.X).astype(np.int64) for rows in (synthetic, held_out)]
    rates = [
        Intervals(_predictions(rows, copy)).pooled for rows, copy in zip((synthetic, held_out), copies, strict=True)
    ]
    made, by_chance = (rate.by_group(METRICS["selection_rate"])["all"] for rate in rates)
    return made.minus(by_chance)


def _broken_orders(data: Dataset, synthetic: Dataset) -> list[str]:
    """Return the orders among features that all real rows keep, held out or not, and some synthetic row breaks."""
    assert data.layout is not None
    one_each = data.X[~pd.Series(data.person_codes).duplicated()]
    orders = find_orders(data.X, one_each, data.layout)
    return [str(order) for order in orders if order.is_telling and not order.holds(synthetic.X).all()]


def _furthest_shares(real: pd.DataFrame, synthetic: pd.DataFrame, times: Sequence[str]) -> Mapping[str, pd.DataFrame]:
    """Return the real and the synthetic share of each bin, for the features in which those differ most."""
    shares = {}
    for name, column in synthetic.items():
        bins = _bins(pd.concat({"real": real[name], "synthetic": column}), is_time=name in times)
        shares[name] = pd.crosstab(bins, bins.index.get_level_values(0), normalize="columns")
    distances = pd.Series({name: (bins["real"] - bins["synthetic"]).abs().sum() for name, bins in shares.items()})
    return {name: shares[name] for name in distances.nlargest(CHARTED_FEATURES).index}


def _bins(cells: pd.Series, *, is_time: bool) -> pd.Series:
    """Return the label of each real and synthetic cell's bin. Only the synthetic cells give values to the labels."""
    made = cells["synthetic"].dropna()
    if cells.dtype == "category" or made.empty:
        named = made.value_counts().loc[lambda rows: rows > 0].index[:CHARTED_BINS]
        codes, labels = pd.Index(named.tolist()).get_indexer(cells), [*map(str, named), "(other)"]
        codes[codes < 0] = len(named)
    else:
        starts = np.unique(np.quantile(made, np.arange(CHARTED_BINS) / CHARTED_BINS, method="lower"))
        starts = np.union1d(starts, made[made > starts[-1]].nsmallest(int(len(starts) < CHARTED_BINS)))
        written = pd.to_datetime(starts, unit="D").strftime("%Y-%m-%d") if is_time else [f"{x:,.7g}" for x in starts]
        codes = np.searchsorted(starts[1:], cells, side="right")
        labels = [f"under {written[1]}" if len(starts) > 1 else "any", *(f"from {start}" for start in written[1:])]
    names = pd.Index([*labels, "(empty)"])
    bins = pd.Categorical(names[np.where(cells.isna(), -1, codes)], names.unique())
    return pd.Series(bins, index=cells.index)
