"""Every method runs twice, with other features, labels and groups in the test rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import Results, Study, run
from evenhand.methods import get_method, method_ids

IS_TESTED = np.arange(600) % 3 == 0


def entry(name):
    """A quick method with its weakest and its strongest setting to choose from."""
    method = get_method(name)
    grid = {method.strength.parameter: [*method.strength.grid[:1], method.strength.grid[-1]]} if method.strength else {}
    params = {key: value for key, value in method.quick_params.items() if key not in grid}
    return {"id": name, "params": params, "grid": grid}


@pytest.fixture(scope="module")
def runs(make_loans, tmp_path_factory):
    data = replace(make_loans(600), extras=pd.DataFrame({"site": np.where(IS_TESTED, "away", "home")}))
    changed = replace(
        data,
        X=data.X.assign(
            income=data.X["income"].mask(IS_TESTED, 100 * data.X["income"]), skill=data.X["skill"].mask(IS_TESTED, 0)
        ),
        y=data.y.mask(IS_TESTED, 1 - data.y),
        groups=data.groups.mask(IS_TESTED, data.groups.map({"a": "b", "b": "a"}).astype(data.groups.dtype)),
    )
    split = {"protocol": "column", "column": "site", "train": "home", "test": "away", "held_out": 0}
    methods = list(map(entry, method_ids("yes-or-no")))
    study = Study(name="s", datasets=[data], methods=methods, split=split, seeds=1, budgets=[0.1], frontiers=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Results, "write", lambda *args: None)
        return [
            run(study, datasets=[rows], out=tmp_path_factory.mktemp("out"), jobs=1, quiet=True)
            for rows in (data, changed)
        ]


@pytest.mark.parametrize("method", method_ids("yes-or-no"))
def test_test_rows_change_no_fit_and_no_choice(runs, method):
    usual, changed = (results.predictions(method, split="validation") for results in runs)
    assert len(usual)
    pd.testing.assert_frame_equal(usual, changed, check_exact=True)
    usual, changed = ([row.chosen for row in results.leaderboards[0].rows if row.method == method] for results in runs)
    assert usual == changed
    assert usual or get_method(method).control
    assert not runs[0].predictions(method).equals(runs[1].predictions(method))
