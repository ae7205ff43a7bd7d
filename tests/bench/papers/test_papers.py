import pytest

from evenhand.bench import Study, report, run
from evenhand.datasets import load


@pytest.fixture(scope="module")
def thesis(tmp_path_factory):
    """The thesis study with its real rows in full, and one barely trained GAN on German alone."""
    study, out = Study.read("thesis"), tmp_path_factory.mktemp("thesis")
    real = run(study, methods=["baseline"], seeds=1, out=out / "real", jobs=1, quiet=True)
    methods = ["baseline", "fairgan:steps=[5,5,5]", "impartialgan:steps=[5,5,5]", "shuffled-group"]
    return real, run(
        study, datasets=study.datasets[1:2], methods=methods, seeds=2, out=out / "gans", jobs=1, quiet=True
    )


def differences(table):
    """The numbers in the rows or the column that a table calls Difference."""
    rows = [row for section in table.sections for row in section.rows]
    if table.headings[-1].endswith("Difference"):
        cells = [row[-1] for row in rows]
    else:
        cells = [cell for row in rows if row[table.stub - 1].text == "Difference" for cell in row[table.stub :]]
    return [abs(float(cell.text.replace("−", "-"))) for cell in cells]


@pytest.mark.parametrize(("name", "features"), [("adult-thesis", 56), ("german-thesis", 66), ("adult-kamishima", 80)])
def test_each_encoding_has_its_width(name, features):
    X = load(name).X
    assert sum(column.nunique() if column.dtype == "category" else 1 for _, column in X.items()) == features


@pytest.mark.parametrize(
    ("table", "figures"), [("4.3-1", 1), ("4.4-1", 1), ("4.5-1", 1), ("4.3.2-1", 13), ("4.4.2-1", 25), ("4.5.2-1", 12)]
)
def test_the_real_data_tables_match_the_thesis(table, figures, thesis):
    found = differences(thesis[0].tables[f"{table}-published"])
    assert len(found) == figures
    assert max(found) <= 0.0002


@pytest.mark.parametrize("table", ["4.4.1-1", "4.5.1-1"])
def test_both_svms_match_the_thesis_on_real_rows(table, thesis):
    linear_gap, rbf_gap, _, linear_accuracy, rbf_accuracy, _ = differences(thesis[0].tables[f"{table}-published"])
    assert max(linear_gap, rbf_gap, linear_accuracy, rbf_accuracy) <= 0.0002


def test_the_leak_and_the_in_sample_protocol_are_noted(thesis, compile_latex):
    real, gans = thesis
    assert all("label leak" in table.to_markdown() for name, table in real.tables.items() if name.startswith("4.5"))
    assert "scored in sample" in gans.tables["4.4.1-2"].to_latex()
    assert "scored in sample" not in gans.tables["4.4.1-1"].to_latex()
    assert "Shuffled group" in gans.tables["4.4.1-2-ordinary"].to_markdown()
    assert "0.7582" in compile_latex(gans.folder / "report.tex")  # The thesis's FairGAN with the linear SVM.


def test_kamishimas_table(tmp_path):
    results = run(
        "kamishima", methods=["aware", "baseline", "prejudice-remover:eta=5"], out=tmp_path, jobs=1, quiet=True
    )
    figures = results.summary.query("split == 'test' and group == ''").set_index(["method", "metric"])["mean"]
    for method, published in {
        "aware": [0.851, 0.267, 0.0521, 0.210],
        "baseline": [0.850, 0.266, 0.0491, 0.199],
    }.items():
        digits = {"accuracy": 3, "nmi": 3, "npi": 4, "pi_over_mi": 3}
        assert [round(figures[method, metric], places) for metric, places in digits.items()] == published
    assert figures["prejudice-remover", "accuracy"] == pytest.approx(0.8374, abs=0.002)
    assert figures["prejudice-remover", "npi"] == pytest.approx(5.17e-3, rel=0.1)


def test_ficos_rules(cli):
    assert cli("run", "fico").exit_code == 0
    figures = report("results/fico").tidy.set_index(["metric", "method", "group"])["value"].sort_index()
    assert figures["profit_share"].droplevel("group").to_dict() == pytest.approx(
        {
            "max-profit": 1,
            "race-blind": 0.9935,
            "equal-opportunity": 0.9290,
            "equalized-odds": 0.8042,
            "demographic-parity": 0.7047,
        },
        abs=1e-4,
    )
    assert figures["threshold", "max-profit"].to_dict() == {"White": 40, "Black": 48, "Hispanic": 45.5, "Asian": 38}
    assert set(figures["threshold", "race-blind"]) == {41}
    assert figures["fpr", "equalized-odds"].tolist() == pytest.approx([0.1192] * 4, abs=2e-4)
