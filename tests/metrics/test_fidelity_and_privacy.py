import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata

from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.metrics.fidelity import detection_auc, least_kept_shares, marginal_distance
from evenhand.metrics.privacy import Distance, is_copy, membership_auc


def test_only_pairs_show_a_reversed_dependence():
    real, synthetic = np.array([[0, 0, 0], [1, 1, 0]]), np.array([[0, 1, 0], [1, 0, 0]])
    assert marginal_distance(real, synthetic, [2, 2, 1], ways=1) == 0
    assert marginal_distance(real, synthetic, [2, 2, 1], ways=2) == pytest.approx(1 / 3)
    assert np.isnan(marginal_distance(real[:, :1], synthetic[:, :1], [2], ways=2))


def test_the_least_kept_share_is_of_common_categories_flags_and_missing_values():
    real = pd.DataFrame(
        {
            "role": pd.Categorical(["single"] * 189 + ["wife"] * 10 + ["rare"]),
            "job": pd.Categorical(["cook"] * 198 + [None] * 2),
            "flag": [0] * 160 + [1] * 40,
            "age": np.arange(200) % 50,
        }
    )
    synthetic = pd.DataFrame(
        {"role": ["single"] * 99 + ["wife"], "job": ["cook"] * 100, "flag": [0.0] * 85 + [1.0] * 15, "age": 30}
    )
    kept = least_kept_shares(real, synthetic, np.ones(200))
    assert kept.to_dict() == pytest.approx({"role": 0.01 / 0.05, "job": 0, "flag": 0.15 / 0.2})
    weights = np.where(real["role"] == "rare", 50.0, 1.0)
    assert least_kept_shares(real, synthetic, weights)["role"] == 0


@pytest.mark.parametrize("shift", [0, 1])
def test_the_detector_nears_the_auc_of_two_normal_distributions(shift):
    real, synthetic = map(pd.DataFrame, np.random.default_rng(0).normal(size=(2, 4000, 1)))
    found = detection_auc(real, synthetic + shift, OrdinalEncoding, seed=0)
    assert found == pytest.approx(norm.cdf(shift / np.sqrt(2)), abs=0.03)


def test_too_few_rows_give_no_detection_auc_instead_of_a_perfect_one():
    assert np.isnan(
        detection_auc(pd.DataFrame({"n": [0] * 20}), pd.DataFrame({"n": [1] * 20}), OrdinalEncoding, seed=0)
    )


def test_a_copy_is_found_whatever_the_types():
    table = pd.DataFrame({"n": [1.0, np.nan, 0.0], "c": pd.Categorical(["a", None, "b"])})
    rows = pd.DataFrame({"n": [1, np.nan, -0.0, 1], "c": pd.Categorical(["a", None, "b", "b"], ["z", "b", "a"])})
    assert is_copy(rows, table).tolist() == [True, True, True, False]
    assert is_copy(rows.tail(1).astype({"n": int}), rows.tail(1)).all()


def test_closest_distances_match_scipy():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"n": rng.lognormal(size=1300), "c": pd.Categorical(rng.integers(200, size=1300))})
    ranks, codes = rankdata(rows[["n"]], axis=0) / 1300, rows[["c"]].to_numpy()
    squares = cdist(ranks[:100], ranks[100:], "sqeuclidean") + cdist(codes[:100], codes[100:], "hamming")
    found = Distance(rows, seed=0).to_closest(rows[:100], rows[100:])
    assert np.sort(found) == pytest.approx(np.sort(np.sqrt(squares.min(axis=1) / 2)), abs=1e-3)


def test_a_missing_number_is_far_from_any_number():
    rows = pd.DataFrame({"n": [1.0, 2.0, 3.0, np.nan]})
    assert Distance(rows, seed=0).to_closest(rows[3:], rows[:3]) == pytest.approx([0.75**0.5])


def test_the_membership_attack_sees_through_a_little_noise_and_not_through_new_rows():
    train, held_out, new = map(pd.DataFrame, np.random.default_rng(0).normal(size=(3, 1500, 5)))
    distance = Distance(train, seed=0)
    assert membership_auc(distance, train, held_out, train + 0.01 * new) > 0.99
    assert membership_auc(distance, train, held_out, new) == pytest.approx(0.5, abs=0.03)


def test_the_membership_attack_counts_each_person_once():
    synthetic = pd.DataFrame({"n": [0.0]})
    train, held_out = pd.DataFrame({"n": [0.0] * 9 + [2.0]}), pd.DataFrame({"n": [1.0]})
    distance = Distance(train, seed=0)
    assert membership_auc(distance, train, held_out, synthetic) == pytest.approx(0.9)
    people = np.array([0] * 9 + [1]), np.array([2])
    assert membership_auc(distance, train, held_out, synthetic, people=people) == 0.5


def test_the_detector_cannot_win_by_knowing_a_person_again_or_trip_on_an_empty_column():
    rng, people = np.random.default_rng(0), np.arange(200).repeat(10)
    real, synthetic = pd.DataFrame(rng.normal(size=(200, 4))[people]), pd.DataFrame(rng.normal(size=(2000, 4)))
    real[4] = synthetic[4] = np.nan
    assert detection_auc(real, synthetic, OrdinalEncoding, seed=0) > 0.9
    assert detection_auc(real, synthetic, OrdinalEncoding, seed=0, people=people) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("categories", [5, 200])
def test_another_category_is_a_distance_of_one_however_many_there_are(categories):
    kinds = pd.CategoricalDtype(range(categories))
    train = pd.DataFrame({"a": range(categories), "b": range(categories)}).astype(kinds)
    rows = pd.DataFrame({"a": [1], "b": [2]}).astype(kinds)
    assert Distance(train, 0).to_closest(rows, train) == pytest.approx([0.5**0.5])
