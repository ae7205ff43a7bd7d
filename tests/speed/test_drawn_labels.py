"""Drawn labels against exact ones, for boosting on held-out real rows. Run with -s to see each dataset."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from evenhand.bench.synthesis.useless_teacher import useless_rule
from evenhand.bench.synthesis.whole_rows import WholeRows
from evenhand.datasets import load
from evenhand.datasets.splits import sample_rows, three_way
from evenhand.methods import Classifier, FairTeacher

MOST_ROWS = 20_000
DATASETS = [
    *("adult", "german", "compas", "acs-income", "acs-public-coverage", "acs-travel-time", "acs-employment"),
    *("acs-excerpts", "hmda", "taiwan-credit", "bank-marketing", "law-school", "dutch-census", "communities"),
    *("oulad", "drug", "diabetes", "student-dropout"),
]


def measure(name, seed):
    """Return the figures of one split, or nothing if the teacher's rule is useless."""
    data = load(name)
    data = data.take(sample_rows(data, MOST_ROWS, seed))
    split = three_way(data, test=0.3, validation=0, seed=seed)
    train, test = data.take(split.train), data.take(split.test)
    model = WholeRows(FairTeacher(random_state=seed), draw_labels=True, keep_share=True, random_state=seed)
    model.begin(train)
    model.prepare(train)
    if useless_rule(model.generator):
        return {}
    figures = {"real auc": roc_auc_score(test.y, Classifier("boosting", seed).fit(train).scores(test.X))}
    for labels in ("drawn", "exact"):
        boosting = Classifier("boosting", seed).fit(model.sample(len(train)))
        new, decisions = model.sample(len(test), random_state=0), pd.Series(boosting.scores(test.X) > 0.5)
        rates = decisions.groupby(test.groups).mean()
        figures[f"{labels} auc"] = roc_auc_score(new.y, boosting.scores(new.X))
        figures[f"{labels} accuracy"] = (decisions == test.y).mean()
        figures[f"{labels} gap"] = np.ptp(rates)
        model.drawn_labels_ = model.share_ = None  # The same rule's own decisions come next.
    return figures


def test_drawn_labels_are_realistic_and_cost_hardly_any_accuracy():
    runs = {(name, seed): measure(name, seed) for name in DATASETS for seed in range(3)}
    means = pd.DataFrame(runs).T.groupby(level=0, sort=False).mean().dropna()
    print(means.round(3).to_string(), means.mean().round(4).to_string(), sep="\n")
    assert ((means["drawn auc"] - means["real auc"]).abs() <= 0.05).all()
    assert (means["exact accuracy"] - means["drawn accuracy"]).mean() <= 0.005
    assert (means["drawn gap"] - means["exact gap"]).mean() <= 0.005
