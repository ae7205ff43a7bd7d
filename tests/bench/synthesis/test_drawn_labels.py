import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from evenhand.bench import generate
from evenhand.bench.synthesis.drawn_labels import DrawnLabels
from evenhand.datasets import from_frame
from evenhand.methods.solvers.teacher import Teacher


@pytest.fixture(scope="module")
def patients():
    """Three groups, of which the later have a higher pressure and mostly live in their own district."""
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=9000)
    pressure = (120 + 6 * group + rng.normal(0, 15, 9000)).round()
    district = np.where(rng.random(9000) < 0.8, group, rng.integers(3, size=9000))
    table = pd.DataFrame({"group": group, "pressure": pressure, "district": np.array(list("ABC"))[district]})
    table["well"] = rng.random(9000) < expit((128 - pressure) / 10)
    return from_frame(table, label="well", favorable=True, protected="group")


@pytest.fixture(scope="module")
def rules(patients):
    teacher = Teacher(patients, seed=0)
    return [teacher.rule(name, 0.01) for name in ("demographic-parity", "equal-opportunity", "equalized-odds")]


def test_drawn_labels_are_as_noisy_as_real_ones_and_still_teach_parity(patients):
    made = generate(patients)
    high = made.table["pressure"] > 150
    assert 0.02 < made.table.loc[high, "well"].mean() < 0.15  # The model above gives 0.05.
    assert made.table["well"].mean() == pytest.approx(patients.y.mean(), abs=0.002)
    assert made.quality.realism.label_auc == pytest.approx(made.quality.realism.real_label_auc, abs=0.05)
    fairness = made.quality.fairness
    assert fairness.synthetic.estimates["risk_difference"].value < 0.08
    assert fairness.real.estimates["risk_difference"].value > 0.2


def test_exact_labels_are_too_easy_to_be_realistic(patients):
    realism = generate(patients, labels="exact").quality.realism
    assert realism.word == "no"
    assert "much easier to predict" in realism.evidence


@settings(max_examples=15, deadline=None)
@given(criterion=st.integers(0, 2), row=st.integers(0, 8999), seed=st.integers(0, 99))
def test_most_draws_for_a_row_agree_with_the_teacher(patients, rules, criterion, row, seed):
    rule, X = rules[criterion], patients.X.iloc[[row] * 2000]
    drawn = DrawnLabels(rule, X, share=None).draw(X, np.zeros(2000), np.random.default_rng(seed))
    assert (drawn == rule.labels(X)).mean() >= 0.499


@settings(max_examples=10, deadline=None)
@given(share=st.floats(0.01, 0.99))
def test_the_labels_reach_any_share(patients, rules, share):
    drawn = DrawnLabels(rules[0], patients.X, share).draw(patients.X, patients.group_codes, np.random.default_rng(0))
    assert drawn.mean() == pytest.approx(share, abs=1 / 8000)


def test_a_label_that_no_feature_predicts_is_drawn_by_lot():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sex": rng.choice(["f", "m"], 1500), "age": rng.choice([25, 55], 1500)})
    table["won"] = rng.random(1500) < 0.3
    made = generate(table, label="won", favorable=True, protected="sex", rows=6000)
    assert "drawn by lot" in made.quality.notes[-1]
    by_age = made.table["won"].groupby(made.table["age"]).mean()
    assert by_age.tolist() == pytest.approx([table["won"].mean()] * 2, abs=0.05)
