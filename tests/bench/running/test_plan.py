import gc
import json
import weakref
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.bench import Study, run
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.settings import _choose_trials, plan_pairings
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.datasets import InputError

CODE = Fingerprints()
MANY = [round(0.001 * step, 3) for step in range(1, 1001)]


def plan(**keys):
    study = Study.read("smoke").replace(**{"seeds": 1, "frontiers": False} | keys)
    return Plan(study, plan_pairings(study, {}, CODE, "cpu"), CODE)


def predicting(found):
    return [cell for cell in found.cells if cell.contents == "predictions"]


def test_every_method_is_tuned_with_its_classifier_in_the_same_number_of_trials():
    methods = ["reweighing", {"id": "prejudice-remover", "sweep": True, "tune": {"l2": MANY}}, "threshold-optimizer"]
    cells = predicting(plan(methods=methods, classifiers=[{"id": "logistic", "tune": {"C": MANY}}], trials=10))
    contenders = Counter((cell.method, *cell.contenders) for cell in cells)
    assert list(contenders.values()) == [10, 10, 10]
    assert [contender.classifier for _, contender in contenders] == ["logistic", "", "logistic"]
    strengths = Counter(json.loads(cell.params)["eta"] for cell in cells if cell.method == "prejudice-remover")
    assert list(strengths.values()) == [2] * 5


@given(st.integers(1, 12), st.integers(1, 30))
def test_spare_trials_are_spread_evenly_and_favor_neither_end_of_a_grid(strengths, trials):
    tried = _choose_trials([{"eta": eta} for eta in range(strengths)], {"l2": range(1000)}, trials)
    counts = [sum(trial["eta"] == eta for trial in tried) for eta in range(strengths)]
    assert sum(counts) == trials
    assert max(counts) - min(counts) <= 1
    assert counts[0] == counts[-1] or strengths == 2
    assert sum(trial["l2"] == 0 for trial in tried) == min(strengths, trials)


def test_a_tuned_classifier_gets_the_value_that_its_name_shows():
    found = plan(
        methods=["baseline"], classifiers=[{"id": "tree:max_depth=2", "tune": {"criterion": ["gini", "entropy"]}}]
    )
    (job,) = found.jobs({cell.key for cell in predicting(found)})
    assert {cell.classifier: (cell.estimator.max_depth, cell.estimator.criterion) for cell in job.cells} == {
        "tree:max_depth=2,criterion=gini": (2, "gini"),
        "tree:max_depth=2,criterion=entropy": (2, "entropy"),
    }


def test_a_setting_that_two_contenders_share_is_fitted_once():
    cells = predicting(plan(methods=[{"id": "prejudice-remover", "tune": {"l2": [1, 2]}}, "prejudice-remover"]))
    assert [len(cell.contenders) for cell in cells] == [2, 1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"methods": [{"id": "impartialgan", "grid": dict.fromkeys(["lambda1", "lambda2", "label_scale"], MANY)}]},
            "1,000,000,000 settings",
        ),
        ({"methods": [{"id": "prejudice-remover", "grid": {"eta": MANY}}], "seeds": 1000}, "limit is 500,000"),
        (
            {"methods": [{"id": "prejudice-remover", "tune": {"l2": [1, 2]}}], "split": {"validation": 0}},
            "validation rows",
        ),
        ({"methods": [{"id": "prejudice-remover", "tune": {"l2": [1]}, "params": {"l2": 2}}]}, "Keep one"),
        ({"datasets": [{"id": "german", "rows": 1}]}, "lacks a group or an outcome"),
        ({"own_method": "reweighting"}, "Did you mean 'reweighing'"),
    ],
)
def test_a_study_that_cannot_run_is_refused_before_any_folder_is_made(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(Study.read("smoke").replace(**keys), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_can_pick_its_seeds_and_sample_its_rows(german, tmp_path, no_charts):
    keys = {"name": "s", "datasets": [{"id": "german", "rows": 400}], "methods": ["baseline"], "frontiers": False}
    five, two = (run(Study(**keys, seeds=seeds), out=tmp_path, jobs=1, quiet=True) for seeds in (5, [3, 4]))
    of_one_seed = "seed >= 3 and metric != 'arbitrariness'"  # That one compares a seed with the others.
    assert (
        two.tidy.query(of_one_seed).reset_index(drop=True).equals(five.tidy.query(of_one_seed).reset_index(drop=True))
    )
    found = two.predictions(seed=3)
    assert (len(found), found["row"].max() > 900) == (120, True)
    assert found["label"].tolist() == german.y[found["row"]].tolist()


def test_only_the_datasets_in_use_are_in_memory(monkeypatch):
    loaded, load = [], DatasetEntry.load

    def watched(*args):
        data = load(*args)
        loaded.append(weakref.ref(data))
        return data

    monkeypatch.setattr(DatasetEntry, "load", watched)
    found = plan(datasets=["german", "german:protected=age>25", "compas", "compas:protected=sex"], methods=["constant"])
    alive = []
    for _ in found.jobs({cell.key for cell in found.cells}):
        gc.collect()
        alive.append(sum(data() is not None for data in loaded))
    assert alive == [1] * 4
