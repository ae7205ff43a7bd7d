import numpy as np
import pandas as pd

from evenhand.datasets.binning import Binning
from evenhand.datasets.encoding import OneHotEncoding, OrdinalEncoding

JOBS = pd.CategoricalDtype(["cook", "judge", "pilot"])
TRAIN = pd.DataFrame({"age": [20, 40, np.nan], "year": 2026, "job": pd.Series(["cook", "judge", None], dtype=JOBS)})
NEW = pd.DataFrame({"age": [50, np.nan], "year": 2026, "job": pd.Series(["pilot", None], dtype=JOBS)})


def test_one_hot_learns_from_training_rows_and_marks_what_is_missing():
    encoding = OneHotEncoding(TRAIN)
    assert encoding.names == ["age", "age is missing", "year", "job=cook", "job=judge", "job is missing"]
    assert encoding.dense(NEW).tolist() == [[2, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 1]]


def test_ordinal_codes_treat_an_unseen_category_as_missing():
    np.testing.assert_equal(OrdinalEncoding(TRAIN).dense(NEW), [[50, 2026, np.nan], [np.nan, 2026, np.nan]])


def test_decoded_bins_keep_types_ranges_and_distributions(adult):
    binning = Binning(adult.X, bins=8)
    decoded = binning.decode(binning.encode(adult.X), np.random.default_rng(0))
    assert decoded.dtypes.equals(adult.X.dtypes)
    assert decoded["occupation"].equals(adult.X["occupation"])
    assert (decoded["capital-gain"] == 0).equals(adult.X["capital-gain"] == 0)
    assert decoded["age"].between(17, 90).all()
    assert abs(decoded["age"].mean() - adult.X["age"].mean()) < 0.1


def test_a_rare_number_is_not_handed_out_and_a_shared_one_is():
    rng = np.random.default_rng(0)
    rare = rng.lognormal(10, 1, 300).round(2)
    salaries = pd.DataFrame({"salary": [*rare, *rare[:50], *[30_000] * 40, *[np.nan] * 10]})
    binning = Binning(salaries, bins=8)
    decoded = binning.decode(binning.encode(salaries), rng)["salary"]
    assert decoded.isin(rare).sum() <= 1
    assert (decoded == 30_000).sum() > 25
    assert decoded.isna().sum() == 10


def test_only_the_commonest_categories_get_a_column_and_equally_common_ones_go_together():
    X = pd.DataFrame({"job": pd.Categorical(list("aaabbccd"))})
    names = [OneHotEncoding(X, most_categories=most).names for most in (2, 3, 4)]
    assert names == [["job=a"], ["job=a", "job=b", "job=c"], ["job=a", "job=b", "job=c", "job=d"]]
