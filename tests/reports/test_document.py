from dataclasses import replace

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


@pytest.mark.parametrize("form", ["html", "markdown", "latex", "terminal", "notebook"])
def test_warnings_lead_and_banners_follow_in_every_format(form, capsys):
    DOCUMENT.print()
    shown = {"terminal": capsys.readouterr().out, "notebook": DOCUMENT._repr_html_()}
    text = shown[form] if form in shown else getattr(DOCUMENT, f"to_{form}")()
    places = [text.index(sentence) for sentence in IN_ORDER]
    assert places == sorted(places)
    assert "figures/" not in text


def test_the_latex_fragment_compiles_with_no_other_file(tmp_path, compile_latex):
    path = tmp_path / "paper.tex"
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    path.write_text(f"{preamble}\n{DOCUMENT.to_latex()}\\end{{document}}")
    assert "R&D" in compile_latex(path)


def long_table(rows, columns):
    header = [TableCell("Group"), *(TableCell(f"A rate with a long name {column}") for column in range(columns))]
    body = [
        [TableCell(f"group {row}"), *(TableCell(f"{row}.{column:03}", spread="0.010") for column in range(columns))]
        for row in range(rows)
    ]
    return Table("long", "Many rates", [header], [Section("", body)])


@pytest.mark.parametrize(("rows", "columns", "paragraphs"), [(200, 2, 1), (30, 20, 3), (3, 2, 90)])
def test_the_short_output_fits_one_screen_and_keeps_its_warnings(rows, columns, paragraphs, capsys):
    table = long_table(rows, columns)
    document = replace(DOCUMENT, parts=[Part("All", tables=[table])], screen=[table, *["Look."] * paragraphs])
    document.print(rest="See the page.")
    short = capsys.readouterr().out
    assert short.count("\n") <= 60
    assert all(text in short for text in ["Rows were left out.", "Not passed.", "Look.", "See the page.", "--all"])
    assert (f"of {rows} rows" in short) == (rows > 3)
    document.print(in_full=True)
    whole = capsys.readouterr().out
    assert max(map(len, (short + whole).splitlines())) <= 100
    assert {cell.text for row in table.rows for cell in row[1:]} <= set(whole.split())
