import pytest

from evenhand.reports.charts.chart import Chart
from evenhand.reports.document import Banner, Document, Part
from evenhand.reports.tables.table import Section, Table, TableCell

TABLE = Table("rates", "Rates", [[TableCell("Group"), TableCell("Rate")]], [Section("", [[TableCell("R&D")] * 2])])
CHART = Chart("empty", "An empty figure.", (3, 1), lambda figure: None)
DOCUMENT = Document(
    title="Loans",
    warnings=["Rows were left out."],
    banners=[Banner("undecided", "Not passed.", "The ratio may be 0.36.", "No guarantee.")],
    parts=[
        Part("Findings", findings=["Women are selected less often."]),
        Part("By sex", tables=[TABLE], charts=[CHART, CHART], notes=["Twelve rows have no group."]),
    ],
)
IN_ORDER = ["Rows were left out.", "Not passed.", "0.36", "No guarantee.", "selected less often", "Twelve rows"]


@pytest.mark.parametrize("form", ["html", "markdown", "latex", "terminal"])
def test_warnings_lead_and_banners_follow_in_every_format(form, capsys):
    DOCUMENT.print()
    text = capsys.readouterr().out if form == "terminal" else getattr(DOCUMENT, f"to_{form}")()
    places = [text.index(sentence) for sentence in IN_ORDER]
    assert places == sorted(places)
    assert "figures/" not in text


def test_the_latex_fragment_compiles_with_no_other_file(tmp_path, compile_latex):
    path = tmp_path / "paper.tex"
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    path.write_text(f"{preamble}\n{DOCUMENT.to_latex()}\\end{{document}}")
    assert "R&D" in compile_latex(path)
