from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import InputError
from evenhand.datasets.splits import assign_folds
from evenhand.methods import (
    Baseline,
    CausalMData,
    ExponentiatedGradient,
    PrejudiceRemover,
    RejectOption,
    Reweighing,
    Unsupported,
    check_method,
)


def test_a_post_processor_adjusts_the_method_that_is_its_classifier(make_loans, fit, gap):
    data = make_loans()
    model, folds = fit(RejectOption(classifier="reweighing", random_state=0), data), assign_folds(data, 3, seed=0)
    by_fold = [fit(Reweighing(), data.take(np.flatnonzero(folds != fold))).predict_proba(data.X) for fold in range(3)]
    np.testing.assert_allclose(model.predict_proba(data.X, sensitive_features=data.groups), np.mean(by_fold, axis=0))
    assert gap(model.predict(data.X, sensitive_features=data.groups), data.groups) <= 0.05


def test_a_pre_processor_trains_another_method_and_needs_the_group_if_that_does(make_loans, fit):
    data = make_loans()
    model = fit(Reweighing(classifier=PrejudiceRemover(eta=5)), data)
    expected = PrejudiceRemover(eta=5).fit_dataset(model.repaired_).predict(data.X, sensitive_features=data.groups)
    assert np.array_equal(model.predict(data.X, sensitive_features=data.groups), expected)
    with pytest.raises(InputError, match="Pass sensitive_features"):
        model.predict(data.X)


def test_a_stack_keeps_the_contract():
    assert {finding.status for finding in check_method("reweighing", classifier="threshold-optimizer")} == {"passed"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Reweighing(classifier=CausalMData()), "row weights"),
        (ExponentiatedGradient(classifier="aware"), "another method"),
    ],
)
def test_a_stack_that_cannot_work_is_declined(model, message, make_loans, fit):
    with pytest.raises(Unsupported, match=message):
        fit(model, make_loans(200))


def test_rows_to_stop_on_are_training_rows_of_other_people(make_loans):
    train = replace(make_loans(1000), people=pd.Series(np.arange(1000) // 5))
    kept, stopping = Baseline(random_state=0).fit_dataset(train).split_for_stopping(train, 0.2)
    assert (len(kept), len(stopping)) == (800, 200)
    assert set(kept.people).isdisjoint(stopping.people)
