from pathlib import Path

import pandas as pd
import pytest

from evenhand.datasets import InputError, from_file

TRAPS = Path(__file__).parents[2] / "inputs" / "traps"


def read(name, **options):
    return from_file(TRAPS / name, **{"label": "repaid", "favorable": "yes", "protected": "sex"} | options)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("monthly-statements.csv", {}, "--person 'name'"),
        ("monthly-statements.csv", {"drop": ["name", "tax_code"]}, "--person 'name'"),
        ("repeat-customers.csv", {"drop": "customer"}, "--person 'customer'"),
        ("label-leak.csv", {}, "--drop 'sent_to_collections'.*--keep 'sent_to_collections'"),
        ("zero-padded-amounts.csv", {}, "--type 'income=number'"),
        ("short-rows.csv", {}, "has 4 of the header's 5 cells: '(fe)?male'"),
    ],
)
def test_reading_stops_and_names_the_option_that_settles_it(name, options, message):
    with pytest.raises(InputError, match=message):
        read(name, **options)


@pytest.mark.parametrize("person", ["name", "tax_code"])
def test_no_column_that_identifies_a_person_is_a_feature(person):
    data = read("monthly-statements.csv", person=person)
    assert list(data.X) == ["age", "income", "region", "balance"]
    assert not {"name", "tax_code"} & set(data.restore(data))
    assert len(set(data.person_codes)) == 80


def test_a_persons_own_income_is_no_leak():
    data = read("repeat-customers.csv", person="customer")
    assert (list(data.X), data.warnings) == (["age", "income", "region"], ())


def test_a_leak_that_is_kept_is_a_warning():
    assert "'sent_to_collections'" in read("label-leak.csv", keep="sent_to_collections").warnings[0]


def test_amounts_with_a_currency_code_or_leading_zeros_are_numbers():
    assert read("currency-codes.csv").X["income"][:2].tolist() == [17391.83, 35837.75]
    assert read("zero-padded-amounts.csv", type="income=number").X["income"][:2].tolist() == [17392, 35838]


def test_a_date_is_a_number_of_days():
    assert read("dates-matter.csv").X["opened"][0] == 46 * 365 + 11 + 287  # 14 October 2016.


def test_long_numbers_that_never_repeat_are_identifiers_unless_kept():
    assert list(read("numeric-identifiers.csv").X) == ["age", "income", "region"]
    assert "mobile" in read("numeric-identifiers.csv", keep="mobile").X


def test_protected_values_are_compared_as_written():
    assert read("codes-like-decimals.csv", protected="job").group_names == ("1.1", "1.10", "2.1")
    assert read("codes-like-decimals.csv", protected="job=1.10").groups[:3].tolist() == ["1.10", "1.10", "not 1.10"]


def test_a_central_european_code_page_is_decoded_and_named():
    data = read("polish-windows.csv", protected="region")
    assert "Łódź" in data.group_names
    assert any("Windows-1250" in note for note in data.notes)


def test_a_tsv_is_split_at_tabs():
    assert read("commas-in-every-row.tsv").X["skills, in order, at most, four"][0] == "d,c,a,b"


def test_a_group_with_a_stray_period_joins_its_twin_and_a_note_says_so():
    data = read("group-without-test-positives.csv")
    assert data.group_names == ("female", "male")
    assert "'female.' as 'female'" in " ".join(data.notes)


@pytest.mark.parametrize("protected", ["sex", "region", "age>25"])
def test_the_loan_book_has_no_repeated_people_and_its_dates_come_back(protected):
    data = read("loan-book.csv", protected=protected, keep=["closed", "town"])
    table = pd.read_csv(TRAPS / "loan-book.csv")
    pd.testing.assert_frame_equal(data.restore(data)[list(data.X)], table[list(data.X)])
    assert {"town", "opened", "closed"} < set(data.X)
    assert data.X["opened"][0] == 49 * 365 + 12 + 43  # 13 February 2019.
