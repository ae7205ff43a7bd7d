import re
from itertools import pairwise

import pandas as pd
from markdown_it import MarkdownIt

from evenhand.reports.formats.files import spreadsheet_csv
from evenhand.reports.formats.terminal import print_table
from evenhand.reports.tables.table import Note, Section, Table, TableCell

NAMES = ["R&D | north", "[x] *a* `b`", ">50K <b>", "100% $5 #1 {a}", r"\input{x}", "a--b", "“c”", "[bold]x[/]"]


def table_of(names, notes=()):
    rows = [[TableCell(name), TableCell("0.500", "0.010")] for name in names]
    return Table("t", "A & B", [[TableCell("Group"), TableCell("Rate ↑")]], [Section("", rows)], notes=list(notes))


def document(tmp_path, table):
    path = tmp_path / "paper.tex"
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    path.write_text(f"{preamble}\n{table.to_latex()}\\end{{document}}")
    return path


def test_latex_prints_names_as_typed(tmp_path, compile_latex):
    text = compile_latex(document(tmp_path, table_of([*NAMES, "a_b~c^d", "Zoë Łukasz", "北京"], [Note("50% <", "a")])))
    for name in [*NAMES, "[U+5317][U+4EAC]", "50% <"]:
        assert re.search(re.sub(r"`|\\\$", ".?", re.escape(name)), text), name  # Bitmap glyphs have no text.


def test_a_long_and_wide_table_fits_its_pages(tmp_path, compile_latex):
    text = compile_latex(document(tmp_path, table_of([f"row {n} " + "wide " * 18 for n in range(100)])))
    assert len(re.findall(r"row \d+", text)) == 100
    assert text.count("Table 1, continued") == 3


def test_markdown_keeps_its_columns_and_names_stay_text():
    tokens = MarkdownIt("commonmark").enable("table").parse(table_of([*NAMES, "_a_ b_c ~~d~~"]).to_markdown())
    cells = [token.children for before, token in pairwise(tokens) if before.type == "td_open"]
    assert {child.type for children in cells for child in children} == {"text"}
    assert [children[0].content for children in cells[::2]] == [*NAMES, "_a_ b_c ~~d~~"]
    assert {children[0].content for children in cells[1::2]} == {"0.500 ± 0.010"}


def test_the_terminal_shows_markup_as_text_and_drops_control_codes(capsys):
    print_table(table_of([*NAMES, "\x1b[31mred"]))
    shown = capsys.readouterr().out
    assert all(name in shown for name in NAMES)
    assert "\x1b" not in shown


def test_formulas_stay_text_in_a_spreadsheet_and_negative_numbers_stay_numbers():
    table = pd.DataFrame({"group": ["=1+1", "@x", "plain"], "value": [-0.5, 1, None]})
    assert spreadsheet_csv(table) == "group,value\n'=1+1,-0.5\n'@x,1.0\nplain,\n"


def test_a_spreadsheets_csv_is_what_pandas_writes():
    table = pd.DataFrame(
        {
            "a, b": ['say "x"', "two\nlines", None],
            "float": [1e-7, -0.0, None],
            "single": pd.Series([0.1, 1e20, None], dtype="float32"),
            "whole": pd.array([-1, 2**60, None], dtype="Int64"),
            "flag": [True, False, True],
            "kind": pd.Categorical(["x", None, ""]),
            "level": pd.Categorical([-1, 2, 2]),
            "day": pd.to_datetime(["2020-01-31", None, "2021-02-01"]),
            "mixed": [1, True, None],
        }
    )
    for part in (table, table[["float"]], table.iloc[:0]):
        assert spreadsheet_csv(part) == part.to_csv(index=False, lineterminator="\n")
