"""The shipped results must be those of today's code. If a test here fails, run ``tox -e arena -- --method ID``."""

import hashlib
import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from evenhand.bench import Results, Study, run
from evenhand.bench.running.aims import aim_at_criteria
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.rows import study_rows
from evenhand.bench.running.settings import plan_pairings
from evenhand.bench.store.count_tables import ARENA_FILE, SPLITS, shipped_arena
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.datasets import load
from evenhand.methods.plugins import load_plugins
from evenhand.methods.registry import get_method, method_ids
from evenhand.metrics import Counts

SHIPPED = shipped_arena()
REPEATS = {name for name in method_ids() if name.startswith(("aif360-", "fairlearn-"))}
IN_THE_ARENA = sorted(set(method_ids("yes-or-no")) - REPEATS - {"private-teacher"})  # No rank shows what noise buys.
STUDY = Study.read("arena")
SLICE = "compas"
CODE = Fingerprints()

CLOSE, ON_ANOTHER_PROCESSOR = 0.003, 0.1
AMPLIFY_ROUNDING = {
    "db-vae": [0.80358, 0.63584, 0.32060],
    "fairgan": [0.79036, 0.59143, 0.14746],
    "ffvae": [0.59669, 0.56318, 0.54690],
    "impartialgan": [0.78939, 0.59040, 0.14741],
    "laftr": [0.63154, 0.60217, 0.57843],
    "latent-debiasing": [0.98254, 0.81164, 0.12934],
    "lfr": [0.60507, 0.61310, 0.39421],
}
"""With the libraries' kernels for older processors, up to 5% of these methods' rows move, and 0.1% of the others'.

So each has three scores of a fit that is too short for rounding to grow. Note them anew when you rebuild the method.
"""
SHIPPED_ARITHMETIC = "ca726feb9e75"


@cache
def arithmetic():
    """A hash of how this processor and these libraries round, which no code of ours has a part in."""
    numbers = np.random.default_rng(0).normal(size=(64, 300))
    tensor = torch.tensor(numbers, dtype=torch.float32)
    results = numbers @ numbers.T, np.exp(numbers), tensor @ tensor.T, tensor.sigmoid().sum(1)
    return hashlib.sha256(b"".join(np.asarray(result).tobytes() for result in results)).hexdigest()[:12]


@pytest.fixture(scope="module")
def pairings():
    plugins = load_plugins([])
    planned = plan_pairings(aim_at_criteria(STUDY, plugins), plugins, CODE, "cpu")
    return {(one.setting.method.id, one.setting.params, one.classifier): one for one in planned}


def test_the_file_is_small_and_has_every_method_on_22_tasks():
    assert ARENA_FILE.stat().st_size <= 3_000_000
    assert {setting.method for setting in SHIPPED.about.settings} == set(IN_THE_ARENA)
    assert [data.id for data in SHIPPED.about.context.datasets] == [entry.id for entry in STUDY.datasets]
    assert (len(STUDY.datasets), SHIPPED.about.seeds) == (22, STUDY.seed_list)


def test_the_shipped_settings_are_those_that_the_study_would_try(pairings):
    assert [(one.method, one.params, one.classifier) for one in SHIPPED.about.settings] == list(pairings)


def test_the_manual_says_how_many_trials_each_method_has(pairings):
    page = (Path(__file__).parents[1] / "docs" / "arena.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([1-7]) \| (.*)", page, flags=re.MULTILINE)
    said = {(name, int(trials)) for trials, names in rows for name in re.findall("`(.+?)`", names) if name != "mlp"}
    counts = Counter((name, contender) for (name, _, _), one in pairings.items() for contender in one.contenders)
    tried = {(name, trials) for (name, _), trials in counts.items() if not get_method(name).control}
    assert {(name, trials) for name, trials in tried if trials != STUDY.trials} == said


@pytest.fixture(scope="module")
def moved(pairings):
    """Train a method again, and return the largest share of test rows that are counted elsewhere than was shipped."""
    position = [entry.id for entry in STUDY.datasets].index(SLICE)
    (rows,) = study_rows(STUDY, STUDY.datasets[position])
    ((data, split),) = rows.divide(0, "")
    train, test = data.take(split.train), data.take(split.test)

    def moved_by_setting(row):
        setting = SHIPPED.about.settings[row]
        pairing = pairings[setting.method, setting.params, setting.classifier]
        model = pairing.setting.paired_model(0, pairing.classifier, pairing.estimator({})).fit_dataset(train)
        decisions = model.predict(test.X, sensitive_features=test.groups)
        found = Counts.of(test.y, decisions, test.group_codes, data.group_names).table
        shipped = SHIPPED.arrays[f"{position}/counts"][row, 0, SPLITS.index("test")]
        return np.abs(found - shipped).sum() / 2 / len(test)

    @cache
    def moved_by_method(method):
        kinds = {}
        for row, setting in enumerate(SHIPPED.about.settings):
            if setting.method == method:
                kinds.setdefault((setting.classifier, json.loads(setting.params).get("constraint")), []).append(row)
        # For each classifier and constraint, the middle setting is the least likely to be idle or collapsed.
        return max(moved_by_setting(own[len(own) // 2]) for own in kinds.values())

    return moved_by_method


@pytest.mark.parametrize("method", IN_THE_ARENA)
def test_a_method_still_makes_its_shipped_decisions(method, moved):
    may_drift = method in AMPLIFY_ROUNDING and arithmetic() != SHIPPED_ARITHMETIC
    assert moved(method) <= (ON_ANOTHER_PROCESSOR if may_drift else CLOSE)


@pytest.mark.parametrize(("name", "scores"), AMPLIFY_ROUNDING.items())
def test_a_short_fit_gives_the_same_scores_on_any_processor(name, scores):
    method, rows = get_method(name), load(SLICE).take(np.arange(1000))
    short = {"iterations": 20} if name == "lfr" else method.quick_params
    model = method(**short, random_state=0).fit_dataset(rows)
    found = model.predict_proba(rows.X, sensitive_features=rows.groups)[:3, 1]
    assert found == pytest.approx(scores, abs=0.01 if method.kind == "generator" else 0.0003)  # Rows are drawn whole.


@pytest.mark.parametrize("position", range(len(STUDY.datasets)))
def test_a_task_still_has_its_shipped_rows_and_splits(position, require_on_disk, pairings):
    require_on_disk(STUDY.datasets[position].id)
    one_task = STUDY.replace(datasets=[STUDY.datasets[position]], frontiers=False)
    (found,) = Plan(one_task, [pairings["constant", "{}", ""]], CODE).datasets
    shipped = SHIPPED.about.context.datasets[position]
    assert (found.sha256, found.splits_hash) == (shipped.sha256, shipped.splits_hash)


def test_a_run_against_the_arena_repeats_a_shipped_score(cli):
    ran = run(against="arena", methods=["reweighing"], datasets=["adult", SLICE], jobs=1, quiet=True)
    scores = [
        results.tidy.query("method == 'reweighing' and metric == 'tradeoff_score' and dataset in ['adult', @SLICE]")
        for results in (ran, Results.read("arena"))
    ]
    assert len(scores[0]) == 3 * 2 * 3  # Tasks, classifiers and seeds.
    assert scores[0]["value"].tolist() == pytest.approx(scores[1]["value"].tolist(), abs=0.01)
