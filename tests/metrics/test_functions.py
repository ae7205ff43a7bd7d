import fairlearn.metrics as fairlearn
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import KFold, cross_val_score, cross_validate

from evenhand import metrics
from evenhand.bench.auditing.audit import audit
from evenhand.methods import Aware

FUNCTIONS = [name for name in metrics.__all__ if name in metrics.METRICS]
FUNCTIONS = [name for name in FUNCTIONS if metrics.METRICS[name].ranks_by_counts and name != "generalized_entropy"]
Y, DECIDED, GROUPS = [0, 1, 1, 1, 1, 0], [0, 1, 1, 0, 1, 1], list("HHHWWW")

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined:RuntimeWarning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25, phases=[Phase.generate])
rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(0, 2)), min_size=12, max_size=40)
codings = st.sampled_from([("no", "yes"), (2, 1), (1, 0), (-1, 1), (False, True), (">50K", "<=50K")])


def every_metric(y, decided, groups, **keywords):
    return [getattr(metrics, name)(y, decided, sensitive_features=groups, **keywords) for name in FUNCTIONS]


@seeded
@given(rows, codings, st.permutations(["NA", "é | x", "0"]), st.randoms(use_true_random=False))
def test_row_order_group_names_and_label_coding_change_nothing(rows, coding, names, random):
    y, decided, groups = np.array(rows).T
    assume(len(set(groups)) > 1 and len(set(y)) > 1)
    expected = pytest.approx(every_metric(y, decided, groups), nan_ok=True)
    random.shuffle(rows)
    table = pd.DataFrame([(coding[y], coding[decided], names[group]) for y, decided, group in rows], columns=[*"yds"])
    assert every_metric(table["y"], table["d"], table["s"], favorable=coding[1]) == expected
    assume(decided.any())
    five_of_each = pd.concat([table] * 5, ignore_index=True)  # An audit leaves out groups of under five people.
    roles = {"label": "y", "prediction": "d", "protected": "s", "missing": "", "person": "none"}
    found = audit(five_of_each, favorable=coding[1], selected=coding[1], **roles)
    assert [found.metrics[name].value for name in FUNCTIONS] == expected


@seeded
@given(rows, st.booleans())
def test_metrics_equal_fairlearns_wherever_both_are_defined(rows, is_weighted):
    y, decided, groups = np.array(rows).T
    assume(len(set(groups)) > 1)
    keywords = {"sensitive_features": groups, "sample_weight": np.arange(1, len(y) + 1) if is_weighted else None}
    labels = pd.crosstab(groups, y).reindex(columns=[0, 1], fill_value=0)
    for ours, theirs, is_defined in [
        (metrics.risk_difference, fairlearn.demographic_parity_difference, True),
        (metrics.disparate_impact, fairlearn.demographic_parity_ratio, decided.any()),
        (metrics.equal_opportunity, fairlearn.equal_opportunity_difference, labels[1].all()),
        (metrics.equalized_odds, fairlearn.equalized_odds_difference, labels.all(axis=None)),
    ]:
        expected = theirs(y, decided, **keywords) if is_defined else np.nan
        assert ours(y, decided, **keywords) == pytest.approx(expected, nan_ok=True)


def test_a_privileged_group_gives_the_sign_and_an_index_is_ignored():
    groups = pd.Series(GROUPS, index=[5, 4, 3, 2, 1, 1])
    gaps = [metrics.equal_opportunity(Y, DECIDED, sensitive_features=groups, privileged=name) for name in "HW"]
    assert gaps == [0.5, -0.5]


def test_several_columns_form_intersections():
    columns = pd.DataFrame({"race": GROUPS, "sex": [0, 1, 1, 0, 0, 1]})
    expected = mutual_info_score(DECIDED, ["H0", "H1", "H1", "W0", "W0", "W1"])
    assert metrics.prejudice_index(Y, DECIDED, sensitive_features=columns) == pytest.approx(expected)


@pytest.mark.parametrize(("frame", "column"), [(pl.DataFrame, pl.Series), (pa.table, pa.array)])
def test_polars_and_arrow_input_gives_the_same_value(frame, column):
    groups = frame({"race": GROUPS, "sex": [0, 1, 1, 0, 0, 1]})
    labels, decided = (column(["yes" if bit else "no" for bit in bits]) for bits in (Y, DECIDED))
    found = metrics.prejudice_index(labels, decided, sensitive_features=groups, favorable="yes")
    assert found == pytest.approx(mutual_info_score(DECIDED, ["H0", "H1", "H1", "W0", "W0", "W1"]))
    assert metrics.equal_opportunity(Y, DECIDED, sensitive_features=column(GROUPS), privileged="W") == -0.5


@pytest.mark.parametrize("groups", [[1, 1, 1, "1", "1", "1"], [(0, 1), (0, "1"), (0, 1), (1, 2), (1, 2), (1, 2)]])
def test_a_group_given_as_text_and_as_a_number_is_refused(groups):
    with pytest.raises(ValueError, match="holds '1' as text and as a number"):
        metrics.equal_opportunity(Y, DECIDED, sensitive_features=groups)


def test_an_undefined_metric_is_nan_and_warns_why():
    with pytest.warns(RuntimeWarning, match="group W has no rows with the favorable label"):
        assert np.isnan(metrics.equal_opportunity([1, 1, 1, 0, 0, 0], DECIDED, sensitive_features=GROUPS))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_pred": np.linspace(0.1, 0.9, 6)}, "not scores"),
        ({"y_pred": np.ones((6, 2))}, "one column"),
        ({"y_true": list("nyyyyn"), "y_pred": list("nyynyy")}, "favorable="),
        ({"y_true": np.add(Y, 1), "y_pred": np.add(DECIDED, 1)}, "favorable="),
        ({"favorable": "1"}, "never occurs"),
        ({"sensitive_features": [*"HHHWW", None]}, "missing values"),
        ({"sensitive_features": ["H"] * 6}, "only one group"),
        ({"sensitive_features": GROUPS[1:]}, "5 rows"),
        ({"privileged": "h"}, "one of exactly two groups"),
        ({"sample_weight": [-1] * 6}, "not negative"),
    ],
)
def test_input_that_would_give_a_wrong_number_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        metrics.risk_difference(**{"y_true": Y, "y_pred": DECIDED, "sensitive_features": GROUPS, **changes})


@pytest.mark.parametrize(
    ("metric", "theirs", "best"),
    [
        ("risk_difference", fairlearn.demographic_parity_difference, 0),
        ("disparate_impact", fairlearn.demographic_parity_ratio, 1),
    ],
)
def test_a_scorer_gets_each_folds_groups_and_higher_is_fairer(make_loans, metric, theirs, best):
    data = make_loans(rows=300)
    X, y, groups = data.X[["income", "skill"]].to_numpy(), data.y.to_numpy(), data.groups.to_numpy()
    with config_context(enable_metadata_routing=True):
        scorer = metrics.fairness_scorer(metric)
        scores = cross_val_score(
            LogisticRegression(), X, y, cv=KFold(2), scoring=scorer, params={"sensitive_features": groups}
        )
    for score, (train, test) in zip(scores, KFold(2).split(X), strict=True):
        decided = LogisticRegression().fit(X[train], y[train]).predict(X[test])
        assert score == pytest.approx(-abs(theirs(y[test], decided, sensitive_features=groups[test]) - best))


def test_a_scorer_hands_the_groups_to_a_method_that_decides_by_them(make_loans):
    data = make_loans(600)
    with config_context(enable_metadata_routing=True):
        scoring = {
            "parity": metrics.fairness_scorer("risk_difference"),
            "odds": metrics.fairness_scorer("equalized_odds"),
        }
        found = cross_validate(
            Aware(), data.X, data.y, cv=KFold(2), scoring=scoring, params={"sensitive_features": data.groups}
        )
    train, test = data.take(np.arange(300, 600)), data.take(np.arange(300))
    decisions = Aware().fit_dataset(train).predict(test.X, sensitive_features=test.groups)
    assert found["test_parity"][0] == pytest.approx(-np.ptp(pd.Series(decisions).groupby(test.groups).mean()))
