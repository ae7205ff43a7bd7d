import pytest

from evenhand.bench import run
from evenhand.datasets import InputError

STUDY = """
datasets = ["german", "german:protected=age>25"]
methods = ["baseline"]
seeds = 1
frontiers = false
published = { file = "paper.csv", citation = "A paper." }
tables = [{ name = { german = "t" }, metrics = ["accuracy"], compare = "columns" }]
"""
PAPER = """dataset,protected,method,classifier,setting,metric,value
german,sex,baseline,logistic,real-to-real,accuracy,0.111
german,age>25,baseline,logistic,real-to-real,accuracy,0.222
german,sex,a-method-that-we-lack,logistic,real-to-real,accuracy,0.333
"""


@pytest.fixture
def run_beside(tmp_path, no_charts):
    def run_it(paper):
        (tmp_path / "paper.csv").write_text(paper)
        (tmp_path / "study.toml").write_text(STUDY)
        return run(tmp_path / "study.toml", out=tmp_path / "out", jobs=1, quiet=True)

    return run_it


def test_each_protected_attribute_gets_its_own_published_figure(run_beside):
    tables = run_beside(PAPER).tables
    assert "| Baseline | 0.111 |" in tables["t-sex-published"].to_markdown()
    assert "| Baseline | 0.222 |" in tables["t-age-25-published"].to_markdown()


@pytest.mark.parametrize(
    ("old", "new", "message"), [("logistic", "logistc", "Did you mean 'logistic'"), (",sex,", ",,", "Say which one")]
)
def test_a_misspelled_or_ambiguous_figure_is_refused(run_beside, old, new, message):
    with pytest.raises(InputError, match=message):
        run_beside(PAPER.replace(old, new))
