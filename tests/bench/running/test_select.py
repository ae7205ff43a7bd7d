from math import ceil

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import Results, run
from evenhand.bench.running.recorders.frontier import Frontier, frontier_record
from evenhand.datasets import from_frame
from evenhand.datasets.splits import three_way
from evenhand.methods.places import set_aside
from evenhand.metrics.objective import Objective


def applicants(rows, seed=0):
    rng = np.random.default_rng(seed)
    is_male, merit = rng.random(rows) < 0.5, rng.normal(size=rows)
    branch = np.where(rng.random(rows) < 0.9, is_male, ~is_male).astype(int)
    good = (1.5 * merit + branch - 1.5 + rng.logistic(size=rows) > 0).astype(int)
    score = (680 + 40 * merit + 30 * branch).round(2)
    return pd.DataFrame({"sex": is_male, "merit": merit, "branch": branch, "score": score, "good": good})


def test_a_study_ranks_by_precision_at_the_share_and_its_model_keeps_it(cli, tmp_path):
    table = applicants(4000)
    table.to_csv("past.csv", index=False)
    (tmp_path / "s.toml").write_text(
        'objective = { select = 0.1 }\nincumbent = "score>=660"\nseeds = 2\nbudgets = [0.05]\nfrontiers = false\n'
        'methods = ["baseline", "threshold-optimizer", "shuffled-group"]\n'
        'datasets = [{ file = "past.csv", label = "good", favorable = 1, protected = "sex" }]\n'
    )
    results = run("s.toml", out="out", jobs=1, quiet=True)

    rows = results.predictions("baseline")
    by_seed = ["classifier", "seed"]
    precision = rows[rows["decision"] == 1].groupby(by_seed)["label"].mean().groupby("classifier").mean()
    accepted = rows.groupby(by_seed)["decision"].mean().groupby("classifier").mean()
    board = results.leaderboard.query("method == 'baseline'").set_index("classifier").loc[precision.index]
    assert board["precision"].tolist() == pytest.approx(precision.tolist())
    assert board["accepted_share"].tolist() == pytest.approx(accepted.tolist())
    assert (board["precision_low"] < board["precision"]).all()
    assert results.leaderboard["accepted_share"].between(0.07, 0.13).all()
    assert results.tidy.query("metric == 'accepted_share' and setting == 'syn-to-syn'")["value"].max() < 0.2
    assert not results.leaderboard["near_constant"].any()
    assert results.leaderboard.query("best")["method"].tolist() == ["threshold-optimizer"]
    assert "| Precision ↑ | Accepted |" in (results.folder / "report.md").read_text(encoding="utf-8")

    # Today's rule accepts four in five. Here it takes those who reach the best tenth of the rows set aside.
    data = from_frame(table, label="good", favorable=1, protected="sex")
    seen = results.predictions("baseline", classifier="incumbent", seed=0, split=None)
    train = np.setdiff1d(range(len(table)), seen["row"])
    held = table.iloc[train[set_aside(data.take(train), 0.1, seed=0)[1]]]
    cutoff = held["score"].nlargest(ceil(len(held) / 10)).min()
    scores = table["score"].to_numpy()[seen["row"].to_numpy(int)]
    assert seen["decision"][scores != cutoff].tolist() == (scores > cutoff)[scores != cutoff].tolist()

    lead = results.leaderboards[0].best.over_constant.value
    assert lead == pytest.approx(results.leaderboards[0].best.objective.value - table["good"].mean(), abs=0.003)

    model = Results.read("out").refit("threshold-optimizer", classifier="logistic")
    assert not any("otherwise than in the study" in note for note in model.notes_)
    new = applicants(10_000, seed=1)
    assert new.assign(won=model.predict(new)).groupby("sex")["won"].mean().between(0.06, 0.14).all()


def test_every_rule_of_the_frontiers_accepts_the_share(make_loans):
    data = make_loans(6000)
    split = three_way(data, test=0.6, validation=0, seed=0)
    model, train = Frontier(random_state=0).set_objective(Objective("select", share=0.1)), data.take(split.train)
    model.begin(train)
    model.prepare(model.rows_to_learn_from(train))
    arrays = frontier_record(model, data, split).arrays
    tables = np.array([found for name, found in arrays.items() if name != "frontier/gaps"])
    assert tables[..., 1].sum(axis=(-2, -1)) / len(split.test) == pytest.approx(np.full((6, 11), 0.1), abs=0.035)
    at_parity = arrays["frontier/demographic-parity/aware"][0]
    assert np.ptp(at_parity[..., 1].sum(axis=1) / at_parity.sum(axis=(1, 2))) < 0.035


@pytest.mark.parametrize("share", ["0", "1", "10", "10%", "nan", "true", "0.1,gain=1"])
def test_a_bad_share_is_refused(share, cli):
    result = cli("run", "--dataset", "german", "--objective", f"select={share}")
    assert result.exit_code == 2
    assert "a share above 0 and below 1" in " ".join(result.stderr.split())


def test_a_numeric_label_has_no_places(cli):
    applicants(300).to_csv("past.csv", index=False)
    columns = "--label", "score", "--favorable", "high", "--protected", "sex"
    result = cli("run", "--data", "past.csv", *columns, "--objective", "select=0.1")
    assert result.exit_code == 2
    assert "The objective select is not for" in result.stderr
