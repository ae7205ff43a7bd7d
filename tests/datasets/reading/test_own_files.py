import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import InputError, from_file, from_frame
from evenhand.datasets.errors import LIMITS

AWKWARD = Path(__file__).parents[2] / "inputs" / "awkward-table.csv"
ROLES = {"label": "loan", "favorable": "yes", "protected": "city"}
CLEAN = """city,debt,job,loan
Zürich,1200.5,cook,yes
Zürich,,"judge, senior",no
Zürich,-3.25,cook,yes
Genève,70,cook,no
Genève,2500,"judge, senior",yes
Genève,8,cook,no
"""
EUROPEAN = CLEAN.replace(",", ";").replace("; ", ", ").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="loans [2024].csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assert_is_the_clean_table(data):
    np.testing.assert_array_equal(data.X.iloc[:, 0], [1200.5, np.nan, -3.25, 70, 2500, 8])
    assert data.X.iloc[:, 1].tolist() == ["cook", "judge, senior", "cook"] * 2
    assert data.y.tolist() == [1, 0, 1, 0, 1, 0]
    assert data.groups.tolist() == ["Zürich"] * 3 + ["Genève"] * 3
    assert data.X.shape == (6, 2)


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": EUROPEAN.replace(";", "\t"),
    "thousands marks": EUROPEAN.replace("1200", "1.200").replace("2500", "2.500"),
    "currency": CLEAN.replace("1200.5", '"$1,200.50"').replace("-3.25", "($3.25)"),
    "full-width digits": CLEAN.replace("3.25", "\uff13\uff0e\uff12\uff15"),
    "trailing minus": CLEAN.replace("-3.25", "3.25-"),
    "a mark for missing": CLEAN.replace(",,", ",?,"),
    "title": "Loans, March\nby the credit office\n\n" + EUROPEAN,
    "padded title": "Loans,,,\n,,,\n" + CLEAN,
    "totals": CLEAN + ",Total,6 people,\n",
    "empty rows": CLEAN.replace("no\n", "no\n\n , ,,\n"),
    "spaces and case": CLEAN.replace("city,debt", " CITY , Debt").replace("Zürich,,", "zürich\u00a0,,"),
    "mixed line ends": CLEAN.replace("yes\n", "yes\r\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a repeated header": CLEAN.replace("Genève,70", "\ufeffCity,debt,job,loan\nGenève,70"),
    "a sum": CLEAN + "Total,3775.25,,3\n",
    "stray periods": CLEAN.replace("8,cook,no", "8,cook.,No.").replace("Zürich,,", "Zürich.,,"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved, kind):
    assert_is_the_clean_table(from_file(saved(SAVED[kind]), **ROLES))


@pytest.mark.parametrize(
    ("encoding", "names"), [("cp1251", ("Казань", "Москва")), ("cp932", ("大阪", "東京")), ("utf-8", ("a|b&c", "€5 ±"))]
)
def test_names_survive_decoding(saved, encoding, names):
    text = CLEAN.replace("Genève", names[0]).replace("Zürich", names[1])
    assert from_file(saved(text.encode(encoding)), **ROLES).group_names == names


def test_parquet_and_workbooks_read_as_the_clean_file(saved, tmp_path):
    table = pd.read_csv(saved(CLEAN))
    table.set_index("city").to_parquet(tmp_path / "loans.parquet")
    with pd.ExcelWriter(tmp_path / "loans.xlsx") as book:
        pd.DataFrame(["About these loans"]).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="March", startrow=2, startcol=1, index=False)
    for name in ("loans.parquet", "loans.xlsx"):
        assert_is_the_clean_table(from_file(tmp_path / name, **ROLES))
    with pd.ExcelWriter(tmp_path / "loans.xlsx", mode="a") as book:
        table.to_excel(book, sheet_name="April")
    with pytest.raises(InputError, match="'March', 'April'"):
        from_file(tmp_path / "loans.xlsx", **ROLES)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("city,debt,loan\n", "a.csv", "no rows"),
        (CLEAN.replace("job", "Debt"), "a.csv", "same name: 'debt', 'Debt'"),
        (CLEAN.replace("loan", "loans"), "a.csv", "no column 'loan'. Did you mean 'loans'"),
        (CLEAN.replace('"', ""), "a.csv", "more cells than the header: 'Zürich', 'judge', ' senior', 'no'"),
        (CLEAN.replace(",70,cook", ',70,"cook'), "a.csv", "quote"),
        (CLEAN + "Genève,8,cook,no\n" * 30_000 + 'Genève,8,"cook,no\nZürich,8,cook,no\n', "a.csv", "never closes"),
        (CLEAN.replace(",no", ",yes"), "a.csv", "only one class"),
        (CLEAN.replace(",no", ","), "a.csv", "only 'yes' and empty cells"),
        (CLEAN.replace("Genève", "zürich"), "a.csv", "only one group"),
        (CLEAN.replace("8,cook,no", "8,cook,later"), "a.csv", "3 values .'later', 'no', 'yes'."),
        (CLEAN.replace("70", '"7,5"'), "a.csv", "mixes decimal commas and points"),
        (CLEAN.replace("70", "$70").replace("2500", "€2500"), "a.csv", "mixes currencies"),
        ('city,debt,loan\na,"1,200",yes\nb,950,no\n', "a.csv", "'1,200' may have a decimal mark or a thousands"),
        ("city;debt;loan\na;1.200;yes\nb;950;no\n", "a.csv", "(?s)'1.200' may have a decimal mark.*--decimal ,$"),
        (CLEAN + "Genève,8,no\n", "a.csv", "has 3 of the header's 4 cells: 'Genève', '8', 'no'"),
        (CLEAN + "Genève,8,cook,no\n" * 200 + "a,1,b,no,c,d,e\n", "a.csv", "a,1,b,no,c,d,e"),
        (CLEAN.replace("70", "70 USD").replace("2500", "EUR 2500"), "a.csv", "mixes currencies"),
        ('[{"city": "a", "loan": "yes"}]', "a.json", r"\.json is not a format that is read"),
        (CLEAN.replace("70", "Inf"), "a.csv", "should hold numbers, but it also holds 'Inf'"),
        ("[1, 2]\n", "a.jsonl", "must be a JSON object"),
        (CLEAN, "a.xlsx", "as a .xlsx file"),
        (CLEAN, "a.parquet", "as Parquet"),
        (np.random.default_rng(0).bytes(999), "a.csv", "not text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_cause(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        from_file(saved(content, name), **ROLES)


def test_another_column_settles_what_a_mark_means(saved):
    data = from_file(saved("city;debt;rate;zip;loan\na;1.200;0,5;02134;yes\nb;950;1;10001;no\n"), **ROLES)
    assert data.X.to_dict("list") == {"debt": [1200, 950], "rate": [0.5, 1], "zip": ["02134", "10001"]}


def test_a_typo_among_numbers_does_not_turn_them_into_categories(saved):
    rows = "".join(f"{'ab'[row % 2]},{row}.5,{'yes' if row % 3 else 'no'}\n" for row in range(40))
    path = saved("city,debt,loan\n" + rows.replace(",7.5", ",7.S"))
    with pytest.raises(InputError, match=r"'debt' should hold numbers, but it also holds '7.S'.*--missing.*--type"):
        from_file(path, **ROLES)


def test_a_long_file_is_refused_and_a_far_longer_one_before_it_is_parsed(saved, monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 300)
    header, _, six_rows = CLEAN.partition("\n")
    assert len(from_file(saved(f"{header}\n{six_rows * 50}"), **ROLES, keep="debt", person="none")) == 300
    for repeats in (51, 80, 101):
        if repeats > 100:
            monkeypatch.delattr("duckdb.connect")
        with pytest.raises(InputError, match="more than 300 rows"):
            from_file(saved(f"{header}\n{six_rows * repeats}"), **ROLES)


def test_the_awkward_table_is_understood_and_restored():
    roles = {"label": "pay_$", "favorable": ">50K", "protected": "site"}
    data = from_file(AWKWARD, **roles)
    table = pd.read_csv(AWKWARD, keep_default_na=False, na_values=[""])
    assert {"NA", "=1+1", "(rare)"} < set(data.X["commute"])
    assert "Columns dropped: 'customer_id' (it is an identifier" in "".join(data.notes)
    assert f"'score' (numbers, {table['score'].isna().sum()} missing)" in "".join(data.notes)
    pd.testing.assert_frame_equal(data.restore(data), table.drop(columns="customer_id").replace("zeppelin", "(rare)"))
    assert from_frame(table, **roles).digest() == data.digest()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ('"1,200",3.25\n950,4', [1200, 950]),
        ('"1,200",3.5\n950,4', "--decimal"),
        ('3.125,"1,2"\n4,3', "may have a decimal mark"),
        ('3.125,"1,2"\n4.250,3', "may have a decimal mark"),
        ("1.200 €,1.1\n950 €,2", "may have a decimal mark"),
        ("12%,a\n15,b", [12, 15]),
        ("12%,a\n0.12,b", "mixes percentages with '0.12'"),
    ],
)
def test_answers_and_versions_do_not_pass_for_decimals(saved, columns, expected):
    first, second = columns.split("\n")
    path = saved(f"city,loan,debt,other\na,yes,{first}\nb,no,{second}\n")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            from_file(path, **ROLES)
    else:
        assert from_file(path, **ROLES).X["debt"].tolist() == expected


def test_a_workbooks_numbers_keep_their_value_beside_a_word_for_missing(tmp_path):
    table = pd.DataFrame({"city": list("abab"), "loan": ["yes", "no"] * 2, "rate": [1.234, 2, 2.125, "n/a"]})
    table.to_excel(tmp_path / "loans.xlsx", index=False)
    np.testing.assert_equal(from_file(tmp_path / "loans.xlsx", **ROLES).X["rate"].to_numpy(), [1.234, 2, 2.125, np.nan])


def test_notes_on_spellings_quote_no_value_that_few_people_have():
    jobs = ["Cook", "cook", "cook", "judge"] * 10 + ["astronaut"] * 7 + ["ASTRONAUT"]
    table = pd.DataFrame({"job": jobs, "city": list("aab") * 16, "loan": ["yes", "no", "no"] * 16})
    table["who"] = [*range(40), *[40] * 8]
    notes = " ".join(from_frame(table, **ROLES, person="who").notes)
    assert "Spellings in 'job'" in notes
    assert "astronaut" not in notes.lower()


def test_the_decimal_mark_and_the_encoding_can_be_named(saved):
    path = saved("city;debt;loan\nMálaga;1.200;yes\nBesançon;950;no\n".encode("cp850"))
    for mark, debt in {",": 1200, ".": 1.2}.items():
        data = from_file(path, **ROLES, decimal=mark, encoding="cp850")
        assert (data.X["debt"].tolist(), data.group_names) == ([debt, 950], ("Besançon", "Málaga"))
    assert "Encoding: cp850." in data.notes
    for encoding, message in {"utf-8": "is not text in utf-8", "klingon": "no encoding 'klingon'"}.items():
        with pytest.raises(InputError, match=message):
            from_file(path, **ROLES, encoding=encoding)
    with pytest.raises(InputError, match="is no number with --decimal ','"):
        from_file(saved(CLEAN), **ROLES, decimal=",")


def test_an_accent_far_down_a_file_is_decoded(saved):
    text = "city,debt,loan\n" + "a,1,yes\na,1,no\n" * 20_000 + "Zürich,2,no\n"
    assert from_file(saved(text), **ROLES).group_names == ("Zürich", "a")


def write_archive(table, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/loans.csv", CLEAN)
        archive.writestr("data/codes.csv", "code,meaning\n1,cook\n")
        archive.writestr("about.pdf", np.random.default_rng(0).bytes(999))


def write_parts(table, path):
    path.mkdir()
    table[:3].to_parquet(path / "0.parquet")
    table[3:].to_parquet(path / "1.parquet")
    (path / "_SUCCESS").touch()


WRITERS = {
    "loans.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "loans.tsv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "loans.zip": write_archive,
    "loans.feather": pd.DataFrame.to_feather,
    "loans.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True, force_ascii=False),
    "loans.dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "loans": write_parts,
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats_read_as_the_clean_file_and_damaged_ones_are_refused(saved, tmp_path, name):
    path = tmp_path / name
    WRITERS[name](pd.read_csv(saved(CLEAN)), path)
    data = from_file(path, **ROLES)
    assert_is_the_clean_table(data)
    assert data.name == "loans"
    file = path / "0.parquet" if path.is_dir() else path
    whole = file.read_bytes()
    for content in (whole[: len(whole) // 2 + 3], b"", b"\x00\x01 not a table"):
        file.write_bytes(content)
        with pytest.raises(InputError):
            from_file(path, **ROLES)


def test_positions_join_to_what_pandas_reads(saved):
    path = saved(CLEAN.replace("no\n", 'no\n\n  \n,,,\nBern,1,"two\nlines",\n', 2))
    data = from_file(path, **ROLES)
    assert data.positions.tolist() == [0, 1, 4, 5, 8, 9]
    np.testing.assert_array_equal(pd.read_csv(path)["debt"][data.positions], data.X["debt"])
    assert "Rows: 6 used, 2 left out (2 of 'Bern' without 'loan')." in data.notes


def test_a_repeated_name_matters_only_if_the_copies_differ_and_are_used(saved):
    assert list(from_file(saved("city,debt,debt,loan\na,1,1,yes\nb,2,2,no\n"), **ROLES).X) == ["debt"]
    path = saved("city,age,debt,debt,loan\na,30,1,3,yes\nb,40,2,2,no\n")
    assert list(from_file(path, **ROLES, drop="debt").X) == ["age"]


def test_the_separator_is_the_one_that_sets_the_named_columns_apart(saved):
    path = saved("city;a, b, c, d, e;loan\nx;1,2,3,4,5;yes\ny;5,4,3,2,1;no\n")
    assert from_file(path, **ROLES).X.to_dict("list") == {"a, b, c, d, e": ["1,2,3,4,5", "5,4,3,2,1"]}


def test_a_file_of_plain_letters_is_called_ascii(saved):
    assert "Encoding: ascii." in from_file(saved("city,debt,loan\na,1,yes\nb,2,no\n"), **ROLES).notes
