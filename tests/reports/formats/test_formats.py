import re
from itertools import pairwise

import pandas as pd
from markdown_it import MarkdownIt

from evenhand.reports.formats.escape import latex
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


def test_no_character_stops_pdflatex(tmp_path, compile_latex):
    lines = ["".join(map(chr, range(start, start + 2))) for start in range(0x20, 0x2300, 2)]
    path = tmp_path / "all.tex"
    path.write_text("\\par\n".join([r"\documentclass{article}\begin{document}", *map(latex, lines), r"\end{document}"]))
    assert "[U+0410]" in compile_latex(path)


def test_a_tables_csv_has_counts_as_numbers_and_names_as_text():
    rows = [[TableCell("-1+1"), TableCell("12,345"), TableCell("−0.250", aside="[−0.3, −0.2]")]]
    table = Table("t", "", [[TableCell("Group"), TableCell("Rows"), TableCell("Gap")]], [Section("", rows)])
    assert table.to_csv().splitlines()[1] == """'-1+1,12345,-0.250,"[−0.3, −0.2]\""""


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


def test_a_formula_stays_text_in_any_kind_of_column_and_after_a_carriage_return():
    table = pd.DataFrame({"=a": pd.Categorical(["=1", None]), "mixed": [-1, "+2"], "lines": ["x\r=3", "y"]})
    assert spreadsheet_csv(table) == """'=a,mixed,lines\n'=1,-1,"x\n=3"\n,'+2,y\n"""


def test_a_formula_stays_text_in_a_column_of_arrow_strings():
    table = pd.DataFrame({"key": ["=1+1", "plain"]}).convert_dtypes(dtype_backend="pyarrow")
    assert spreadsheet_csv(table) == "key\n'=1+1\nplain\n"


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
