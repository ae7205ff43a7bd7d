from functools import wraps

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand.datasets.sharing import Memo
from evenhand.methods import ExponentiatedGradient


@pytest.mark.parametrize("bound", [0, 0.02])
@pytest.mark.parametrize(("constraint", "labels"), [("demographic-parity", [[0, 1]]), ("equalized-odds", [[0], [1]])])
def test_no_groups_training_rate_is_further_from_the_overall_one_than_the_bound(constraint, labels, bound, make_loans):
    data = make_loans(1500, shares=(0.5, 0.3, 0.2))
    model = ExponentiatedGradient(constraint=constraint, bound=bound).fit_dataset(data)
    chances = data.y * 0 + model.predict_proba(data.X)[:, 1]
    rates = [chances[data.y.isin(among)] for among in labels]
    furthest = max(np.abs(rate.groupby(data.groups).mean() - rate.mean()).max() for rate in rates)
    assert furthest == pytest.approx(bound, abs=1e-6)  # Any less would cost accuracy for nothing.


def test_the_bounds_of_a_sweep_share_most_of_their_classifiers(make_loans, monkeypatch):
    data, fits, fit = make_loans(1500), [], LogisticRegression.fit
    monkeypatch.setattr(
        LogisticRegression, "fit", wraps(fit)(lambda *given, **named: fits.append(1) or fit(*given, **named))
    )

    def fits_of_a_sweep(memo):
        fits.clear()
        with memo.in_use():
            for bound in ExponentiatedGradient.strength.grid:
                ExponentiatedGradient(bound=bound, random_state=0).fit_dataset(data)
        return len(fits)

    assert fits_of_a_sweep(Memo()) < 0.6 * fits_of_a_sweep(Memo(most_bytes=0))
