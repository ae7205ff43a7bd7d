import math
from typing import get_args, get_type_hints

import pytest

from evenhand.bench import Study
from evenhand.bench.running.aims import aim_at_criteria
from evenhand.methods import ThresholdOptimizer, get_method
from evenhand.methods.plugins import load_plugins

FULL = Study.read("full")
METHODS = {entry.id: get_method(entry.id) for entry in FULL.methods}


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_tuning_in_the_full_study_tries_every_setting_and_the_defaults_among_them(method):
    strengths = len(method.strength.grid) if method.strength else 1
    assert strengths * math.prod(map(len, method.tune.values())) <= FULL.trials
    assert all(getattr(method(), name) in values for name, values in method.tune.items())


def test_the_full_study_sweeps_every_constraint_of_a_method():
    for entry in aim_at_criteria(FULL, load_plugins([])).methods:
        parameters = get_type_hints(METHODS[entry.id].__init__)
        if "constraint" in parameters and "labels" not in parameters:  # A GAN's constraint is only for its teacher.
            assert entry.grid["constraint"] == list(get_args(parameters["constraint"]))
            assert set(entry.grid["constraint"]) <= set(FULL.criteria)


def test_group_thresholds_can_be_swept_for_equalized_odds(make_loans, violation):
    train, test = make_loans(20_000), make_loans(20_000, seed=1)
    model = ThresholdOptimizer(constraint="equalized-odds", gap=0.04, random_state=0).fit_dataset(train)
    decisions = model.predict(test.X, sensitive_features=test.groups)
    assert violation(decisions, test, "equalized-odds") == pytest.approx(0.04, abs=0.02)
