from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import run
from evenhand.bench.running.recorders.training_table import table_record
from evenhand.datasets.splits import Split, three_way
from evenhand.methods import FairTeacher, ShuffledGroup


@pytest.fixture
def audit(german, fit):
    def measure(model, split):
        record = table_record(fit(model, german.take(split.train)), german, split)
        return {figure.metric: figure.value for figure in record.measurements}, record.arrays

    return measure


def test_shuffling_the_group_passes_the_fairness_figures_and_fails_the_privacy_ones(german, audit):
    figures, _ = audit(ShuffledGroup(random_state=0), three_way(german, test=0.3, validation=0, seed=0))
    assert figures["dataset_risk_difference"] == pytest.approx(0, abs=0.02)
    assert (figures["copy_rate"], figures["holdout_copy_rate"], figures["membership_auc"]) == (1, 0, 1)
    assert figures["closest_distance"] == 0 < figures["holdout_closest_distance"]


def test_fair_teacher_passes_the_privacy_figures_and_its_marginals_are_stored(german, audit):
    split = three_way(german, test=0.3, validation=0, seed=0)
    figures, arrays = audit(FairTeacher(random_state=0), split)
    assert figures["copy_rate"] == 0
    assert figures["membership_auc"] < 0.6
    assert figures["one_way_distance"] < figures["two_way_distance"] < 0.1
    bins = pd.DataFrame({name: arrays[f"marginals/{name}"] for name in ("columns", "real", "synthetic")})
    assert np.allclose(bins.groupby("columns")[["real", "synthetic"]].sum(), 1)
    purposes = sorted(bins.loc[bins["columns"] == "purpose", "real"])
    assert purposes == pytest.approx(sorted(german.take(split.train).X["purpose"].value_counts(normalize=True)))
    texts = {text for array in arrays.values() if array.dtype.kind == "U" for text in array}
    assert texts == set(german.X)  # The store has the features' names, and none of their values.


def test_figures_that_need_held_out_rows_are_undefined_without_them(audit):
    rows = np.arange(1000)
    figures, _ = audit(ShuffledGroup(random_state=0), Split(rows, rows[:0], rows))
    undefined = {metric for metric, value in figures.items() if np.isnan(value)}
    assert undefined == {"holdout_copy_rate", "holdout_closest_distance", "membership_auc", "detection_auc"}


class Forgetful(ShuffledGroup):
    """Gives everyone the most common kind of housing."""

    id = "forgetful"
    title = "Forgetful"
    control = False

    def generate(self, rows, rng):
        table = super().generate(rows, rng)
        housing, commonest = table.X["housing"], table.X["housing"].mode()[0]
        return replace(table, X=table.X.assign(housing=housing.where(housing == commonest, commonest)))


def test_the_fidelity_table_marks_a_generator_that_loses_a_category_and_names_only_the_column(
    german, tmp_path, no_charts
):
    methods = [Forgetful(), "shuffled-group"]
    results = run(datasets=[german], methods=methods, seeds=1, out=tmp_path, jobs=1, quiet=True)
    (table,) = (table.to_markdown() for name, table in results.tables.items() if name.startswith("fidelity"))
    rows = {
        line.split(" | ")[0].strip("| *"): line.split(" | ")[3] for line in table.splitlines() if " | " in line[2:-8]
    }
    assert rows["Forgetful"] == "0.000 <sup>a</sup>"
    assert float(rows["Shuffled group"]) > 0.9
    assert "<sup>a</sup> A category is lost in 'housing':" in table


def test_a_generator_that_follows_the_weights_is_judged_against_the_weighted_rows(make_loans):
    class Resampler(ShuffledGroup):
        def generate(self, rows, rng):
            fresh = make_loans(4 * rows, seed=1)
            chances = np.where(fresh.X["skill"] > 0, 9.0, 1.0)
            return fresh.take(np.flatnonzero(9 * rng.random(len(fresh)) < chances)[:rows])

    data = make_loans(6000)
    data = replace(data, weights=pd.Series(np.where(data.X["skill"] > 0, 9.0, 1.0)))
    split = three_way(data, test=0.5, validation=0, seed=0)
    record = table_record(Resampler(random_state=0).fit_dataset(data.take(split.train)), data, split)
    values = {found.metric: found.value for found in record.measurements}
    assert values["one_way_distance"] < 0.04  # Against the unweighted rows, skill alone would add 0.4 / 3.
    assert values["detection_auc"] == pytest.approx(0.5, abs=0.05)
