"""Gains and losses, arbitrariness, watched attributes and the path of drop-features, against pandas."""

import shutil

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import merge, report, run
from evenhand.bench.study.splits import Holdout
from evenhand.datasets import InputError, from_frame
from evenhand.methods import DropFeatures

ROLES = {"label": "repaid", "favorable": "yes", "protected": "sex"}
METHODS = ["baseline", "threshold-optimizer:gap=0.01", "exponentiated-gradient"]
QUIETLY = {"jobs": 1, "quiet": True}
SECRET = "Atlantean"


@pytest.fixture(scope="module", autouse=True)
def _no_charts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evenhand.reports.charts.chart.Chart.encode", lambda chart, formats: [b""] * len(formats))
        yield


@pytest.fixture(scope="module")
def table():
    """Most women are from the north, and earn as much there as the south does in all. Helping them opens that gap."""
    rng, rows = np.random.default_rng(0), 3000
    is_woman = rng.random(rows) < 0.5
    is_north = rng.random(rows) < np.where(is_woman, 0.8, 0.2)
    income = rng.normal(50 - 10 * is_woman + 6 * is_north, 8)
    made = pd.DataFrame(
        {
            "income": income.round(1),
            "hours": rng.normal(40 - 5 * is_woman, 5).round(),
            "savings": rng.normal(size=rows).round(2),
            "sex": np.where(is_woman, "f", "m"),
            "region": np.where(is_north, "north", "south"),
            "tongue": rng.choice(["one", "two", "three", None], rows),
            "weight": rng.integers(1, 4, rows),
        }
    )
    made.loc[:7, "tongue"] = SECRET
    good = (income - 48) / 5 + made["savings"] + rng.normal(size=rows) > 0
    return made.assign(repaid=np.where(good, "yes", "no"))


@pytest.fixture(scope="module")
def study(table, tmp_path_factory):
    file = tmp_path_factory.mktemp("affected") / "loans.csv"
    table.to_csv(file, index=False)
    entry = {"file": file, **ROLES, "drop": "tongue", "weight": "weight"}
    options = {"datasets": [entry], "methods": METHODS, "seeds": 3, "budgets": [0.1], "jobs": 1, "quiet": True}
    return lambda name, **changes: run(**options | changes, out=file.parent / name)


@pytest.fixture(scope="module")
def results(study):
    return study("watched", watch=["region", "tongue"])


def by_seed(results, method, metric):
    rows = results.tidy.query("method == @method and metric == @metric")
    return rows.set_index(["seed", "group"])["value"].sort_index()


def mean_by(rows, column, keys):
    return (rows[column] * rows["weight"]).groupby([rows[key] for key in keys]).sum() / rows.groupby(keys)[
        "weight"
    ].sum()


def disagreement(rows, keys):
    """For each row, the share of the other seeds that tested it and decided otherwise."""
    pairs = rows.merge(rows[["row", "seed", "decision"]], on="row", suffixes=("", "_other")).query("seed != seed_other")
    pairs = pairs.assign(differs=pairs["decision"] != pairs["decision_other"])
    return mean_by(pairs.groupby(["seed", "row", "group", "weight"], as_index=False)["differs"].mean(), "differs", keys)


def test_gains_and_losses_are_weighted_shares_of_each_group(results):
    old = results.predictions("baseline")[["seed", "row", "decision"]]
    both = results.predictions("threshold-optimizer").merge(old, on=["seed", "row"], suffixes=("", "_old"))
    both = both.assign(gained=both["decision"] > both["decision_old"], lost=both["decision"] < both["decision_old"])
    (found,) = (one for one in affected(results) if one.row.method == "threshold-optimizer")
    for name in ("gained", "lost"):
        expected = mean_by(both, name, ["seed", "group"])
        assert by_seed(results, "threshold-optimizer", f"{name}_share").tolist() == pytest.approx(expected.tolist())
        shown = [getattr(change, name).value for change in found.changes.values()]
        assert shown == pytest.approx(expected.groupby("group").mean().tolist())
    assert found.changes["f"].gained.low > 0.03 > found.changes["f"].lost.high
    retrained = disagreement(results.predictions("baseline"), ["seed", "group"]).groupby("group").mean()
    assert [one.value for one in found.retrained.values()] == pytest.approx(retrained.tolist())
    assert results.tables["gains-loans"].headings == ["Group", "Gained", "Lost", "Changed by retraining alone"]


def affected(results):
    (task,) = results.analysis.findings.tasks.values()
    return task.affected


def test_arbitrariness_compares_only_people_whom_several_seeds_tested(results):
    for method in ("baseline", "exponentiated-gradient"):
        expected = disagreement(results.predictions(method), ["seed"])
        assert by_seed(results, method, "arbitrariness").tolist() == pytest.approx(expected.tolist())
        assert expected.min() > 0


def test_one_seed_counts_lots_and_says_that_it_cannot_count_retraining(study, tmp_path):
    plugin = tmp_path / "coin.py"
    plugin.write_text(
        "import numpy as np\n"
        "from evenhand.methods import Postprocessor\n"
        "class Coin(Postprocessor):\n"
        '    """Accept a fifth of the women at random."""\n'
        "    takes_weights = True\n"
        "    def adjust(self, scores, train): pass\n"
        "    def decide(self, scores, groups, rng):\n"
        "        return np.where(groups == 'f', rng.random(len(scores)) < 0.2, scores > 0.5)\n"
    )
    found = study("lots", methods=["baseline", "coin"], seeds=1, plugins=[plugin])
    values = found.summary.query("metric == 'arbitrariness'").set_index("method")
    assert values.loc["coin", "mean"] == pytest.approx(0.5 * 2 * 0.2 * 0.8, abs=0.04)
    assert values.loc["coin", "note"].startswith("only lots are counted")
    assert found.tables["arbitrariness-loans"].rows[0][-1].text == f"{values.loc['coin', 'mean']:.3f}"
    assert np.isnan(values.loc["baseline", "mean"])
    assert values.loc["baseline", "note"] == "one seed cannot show what retraining changes"


def test_an_incumbent_takes_the_baselines_place_and_is_not_retrained(study, table):
    found = study("incumbent", methods=["baseline", "reweighing"], seeds=2, incumbent="income>=48")
    rows = found.predictions("baseline", classifier="logistic")
    rows["gained"] = (rows["decision"] == 1) & (table["income"].to_numpy()[rows["row"]] < 48)
    values = found.tidy.query("metric == 'gained_share' and method == 'baseline' and classifier == 'logistic'")
    values = values.sort_values(["seed", "group"])
    assert values["value"].tolist() == pytest.approx(mean_by(rows, "gained", ["seed", "group"]).tolist())
    gains = found.tables["gains-loans"].to_markdown()
    assert "against the incumbent" in gains
    assert "By lot alone" not in found.tables["arbitrariness-loans"].headings
    assert "the study does not retrain this model" in gains


def test_watched_gaps_are_those_of_the_rows_with_a_known_group_that_can_be_shown(results, table):
    watched = results.watched.set_index(["method", "attribute"])
    for attribute in ("region", "tongue"):
        gaps = {}
        for method in ("baseline", "threshold-optimizer"):
            rows = results.predictions(method).join(table[attribute], on="row").query(f"{attribute} != @SECRET")
            gaps[method] = mean_by(rows, "decision", ["seed", attribute]).groupby("seed").agg(np.ptp).mean()
        row = watched.loc["threshold-optimizer", attribute]
        before, after = gaps.values()
        assert row[["before", "gap", "widening"]].tolist() == pytest.approx([before, after, after - before])


def test_the_verdict_says_when_closing_one_gap_opens_another(results):
    findings = results.watched.query("method == 'exponentiated-gradient'").set_index("attribute")["finding"]
    assert findings.to_dict() == {"region": "wider", "tongue": "undecided"}
    text = (results.folder / "report.md").read_text(encoding="utf-8")
    assert "But it worsens the demographic parity gap by region" in text
    assert "cannot tell whether it changes the demographic parity gap by tongue" in text
    assert "may decide by region." in text
    assert "Gaps by tongue leave out 2" in text


def test_a_watched_group_that_is_too_few_is_in_no_file(results):
    files = [path for path in results.folder.rglob("*") if path.is_file()]
    stored = [np.load(path) for path in files if path.suffix == ".npz"]
    (tongue,) = (arrays for arrays in stored if "names" in arrays and "one" in arrays["names"])
    assert tongue["positions"].min() > 7
    assert not any(SECRET.encode(code) in path.read_bytes() for path in files for code in ("utf-8", "utf-32-le"))


def test_watching_retrains_nothing_and_needs_no_data_later(results, study, monkeypatch):
    monkeypatch.setattr("evenhand.bench.running.training.execute", lambda *_: pytest.fail("It trained."))
    shutil.copytree(results.folder, results.folder.with_name("unwatched"))
    unwatched = study("unwatched")
    pd.testing.assert_frame_equal(unwatched.tidy, results.tidy)
    assert not (unwatched.folder / "watched.csv").exists()
    joined = merge([unwatched.folder, results.folder], out=results.folder.with_name("joined"))
    pd.testing.assert_frame_equal(report(joined.folder).watched, results.watched)


@pytest.mark.parametrize(
    ("attribute", "message"),
    [("regoin", "Cannot watch 'regoin'.*region"), ("repaid", "two roles"), ("income", "--watch 'income>")],
)
def test_an_attribute_that_makes_no_groups_is_refused_before_training(study, attribute, message):
    with pytest.raises(InputError, match=message):
        study("refused", watch=attribute)


def test_a_dataset_without_the_attribute_says_so(cli, table):
    data = from_frame(table.head(600), **ROLES, drop=["tongue", "weight"])
    options = {"methods": ["baseline"], "seeds": 1, "budgets": [0.1], "jobs": 1, "quiet": True}
    found = run(datasets=["german", data], watch=["age>25", "tongue=one", "sex"], **options).watched
    notes = {(row.dataset, row.attribute): row.note for row in found.itertuples()}
    assert notes == {
        ("german", "age>25"): "",
        ("german", "tongue=one"): "the data has no such column",
        ("data", "age>25"): "the data has no such column",
        ("data", "tongue=one"): "",
    }


def test_a_numeric_label_has_watched_gaps_and_no_gains(cli, table):
    data = from_frame(table.head(600), label="income", favorable="high", protected="sex", drop=["tongue", "repaid"])
    found = run(datasets=[data], methods=["baseline"], criteria=["mean-gap"], seeds=1, watch="region", **QUIETLY)
    rows = found.predictions("baseline", classifier=found.watched["classifier"][0]).join(table["region"], on="row")
    expected = np.ptp(rows.groupby("region")["prediction"].mean()) / rows["label"].std(ddof=0)
    assert found.watched["gap"][0] == pytest.approx(expected)
    assert not found.tidy["metric"].isin(["gained_share", "arbitrariness"]).any()


def test_a_protected_group_that_is_too_few_has_no_gains_and_hides_the_path(cli, table):
    rows = table.head(600).assign(sex=lambda rows: rows["sex"].mask(rows.index < 9, "x"))
    data = from_frame(rows, **ROLES, drop=["tongue", "weight"])
    found = run(datasets=[data], methods=["baseline", "drop-features"], seeds=1, **QUIETLY)
    gains = found.tidy.query("metric == 'gained_share'")
    assert gains["value"].isna().tolist() == (gains["group"] == "x").tolist()
    assert gains.query("group == 'x'")["note"].str.contains("fewer than 5").all()
    assert [row[0].text for row in found.tables["gains-data"].rows] == ["f", "m"]
    assert not any("path/gap" in record.arrays for record in found.analysis.records.values())


def test_the_report_shows_the_path_that_drop_features_fitted(cli, table):
    data = from_frame(table, **ROLES, drop=["tongue", "weight"])
    found = run(datasets=[data], methods=["baseline", "drop-features"], seeds=2, jobs=1, quiet=True)
    (split,) = Holdout().splits(data, 0, "")
    path = DropFeatures(random_state=0).fit_dataset(data.take(split.train)).path_
    name = "drop-features-data-demographic-parity"
    shown = [[cell.text for cell in row] for row in found.tables[name].rows]
    assert [row[1] for row in shown[1:]] == path["feature"].iloc[1:].tolist()
    assert [float(row[2]) for row in shown] == pytest.approx(path["gap"].tolist(), abs=5e-4)
    gaps, objectives = (axes.lines[-1].get_xdata() for axes in found.plots[name].draw().axes)
    assert [*gaps, *objectives] == pytest.approx([*path["gap"], *path["objective"]])
