import numpy as np
import pandas as pd
import pytest

from evenhand.bench.synthesis.rules.declared import DeclaredRule
from evenhand.datasets import InputError

ROWS = pd.DataFrame(
    {
        "age": [20, 40, 60],
        "years-worked": [2, 30, np.nan],
        "job": pd.Categorical(["cook", "Judge", None]),
        "opened": [0.0, 365.0, 730.0],
        "fee": [0.1 + 0.2, 0.5, 0.3],
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`years-worked` <= age - 18", [True, False, True]),
        ("20 < AGE <= 40", [False, True, False]),
        ("job != 'judge' or age >= 45", [True, False, True]),
        ("job in ['cook'] and not age % 40 == 0", [True, False, True]),
        ("not empty(`years-worked`)", [True, True, False]),
        ("opened >= '1971-01-01'", [False, True, True]),
        ("opened <= 19710101", [True, True, False]),
        ("opened + 30 >= 19710101", [False, True, True]),
        ("'1972-01-01' - opened <= 365", [False, True, True]),
        ("fee == 0.3", [True, False, True]),
        ("abs(-age / 3) > round(13.34, 1)", [False, True, True]),
    ],
)
def test_a_rule_holds_where_it_is_true_or_an_empty_cell_leaves_it_open(text, expected):
    assert DeclaredRule(text, ROWS[expected], times=["opened"]).holds(ROWS).tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("open('made', 'w') == 1", "is no number"),
        ("age.real > 0", "is no number"),
        ("age ** 9 ** 9 ** 9 > 0", "is no number"),
        ("age", "needs a comparison"),
        ("age = 20", "no expression"),
        ("agee > 0", "Did you mean 'age'"),
        ("years-worked < age", "backticks"),
        ("job != 'cooc'", "Did you mean 'cook'"),
        ("job > 'cook'", "holds categories"),
        ("opened > 'spring'", "Write a date"),
        ("opened >= 1971-10-10 or age > 0", "only one is a date"),
        ("opened - opened < '1971-01-01'", "only one is a date"),
        ("opened + 99 > age", "only one is a date"),
        ("age > '18'", "a number without"),
        ("age > 30", "1 of 3 real rows break"),
        ("-" * 499, "no expression"),
        ("age > 0 and " * 100, "longer than 500"),
    ],
)
def test_anything_else_is_refused_and_never_run(text, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=words):
        DeclaredRule(text, ROWS, times=["opened"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("real", "mended"), [([0.13, -0.63, 1.01], 1.13), ([0.12, -0.62, 1.0], 1.12)])
def test_halves_are_rounded_as_in_the_real_rows(real, mended):
    rule = DeclaredRule("monthly == round(amount / 8, 2)", pd.DataFrame({"amount": [1, -5, 8.04], "monthly": real}))
    assert rule.mend(pd.DataFrame({"amount": [9], "monthly": [0.0]}))["monthly"].tolist() == [mended]
