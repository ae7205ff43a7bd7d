import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from evenhand.bench import run
from evenhand.methods import check_method
from evenhand.methods.plugins import load_plugins

EXAMPLE = Path(__file__).parents[1] / "examples" / "paper"


def test_the_papers_method_passes_the_checks():
    check_method(load_plugins([EXAMPLE / "sharp_gap.py"])["sharp-gap"])


@pytest.mark.filterwarnings("error:The figure")
def test_the_paper_builds_from_its_results(tmp_path, compile_latex, monkeypatch):
    monkeypatch.setattr("evenhand.reports.charts.gallery.Gallery.of_task", lambda *args: [])  # The paper has none.
    for name in ("sharp_gap.py", "study.toml", "paper.tex"):
        shutil.copy(EXAMPLE / name, tmp_path)
    plugin = tmp_path / "sharp_gap.py"
    plugin.write_text(plugin.read_text().replace("steps: int = 200", "steps: int = 40"))
    datasets = [{"id": "adult", "rows": 6000}, {"id": "compas", "rows": 1500}]
    results = run(tmp_path / "study.toml", datasets=datasets, seeds=1, out=tmp_path / "results", jobs=1, quiet=True)
    assert not results.failures

    compile_latex(tmp_path / "paper.tex")
    text = " ".join(compile_latex(tmp_path / "paper.tex").split())
    assert "undefined" not in (tmp_path / "paper.log").read_text(errors="replace")
    assert all(shown in text for shown in ["Reweighing [2]", "No penalty (λ = 0)", "Fit (s)", "Figure 1"])
    accuracy = results.summary.query("method == 'baseline' and metric == 'accuracy' and split == 'test'")["mean"]
    assert [f"{value:.3f}" in text for value in accuracy] == [True, True]

    tests = pd.read_csv(tmp_path / "results" / "own-method.csv").query("dataset == 'adult' and p_holm < 0.05")
    claim = (tmp_path / "results" / "claims" / "own-method-adult-demographic-parity-0.05.tex").read_text()
    assert len(tests)
    assert sorted(re.findall(r"by (\d\.\d+)", claim)) == sorted(f"{abs(lead):.3f}" for lead in tests["difference"])
