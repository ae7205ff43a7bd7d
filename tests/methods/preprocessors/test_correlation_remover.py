from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn import preprocessing
from sklearn.linear_model import LogisticRegression

from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import CorrelationRemover


@pytest.mark.parametrize("alpha", [0.5, 1])
def test_it_agrees_with_calling_fairlearn(alpha, make_loans, fit):
    data = make_loans(shares=(0.5, 0.3, 0.2))
    matrix = np.column_stack([data.groups == "a", data.groups == "b", OneHotEncoding(data.X).dense(data.X)])
    removed = preprocessing.CorrelationRemover(sensitive_feature_ids=[0, 1], alpha=alpha).fit_transform(matrix)
    expected = LogisticRegression().fit(removed, data.y).predict(removed)
    decisions = fit(CorrelationRemover(alpha=alpha), data).predict(data.X, sensitive_features=data.groups)
    assert np.mean(decisions != expected) < 0.0025


def test_a_copy_of_the_group_tells_the_classifier_nothing(make_loans, fit):
    data = make_loans()
    data = replace(data, X=pd.DataFrame({"copy": data.groups}))
    assert np.ptp(fit(CorrelationRemover(), data).predict_proba(data.X, sensitive_features=data.groups)[:, 1]) == 0
