"""No sentence of a report says more than its study shows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from evenhand.datasets import from_frame
from evenhand.methods import Baseline, Strength


def said(results):
    return " ".join(results.document.parts[0].findings)


def paragraph(results, start):
    return next(text for text in results.document.parts[0].findings if text.startswith(start))


def book_table(rows, bonus):
    """Today's score gives men a bonus that has nothing to do with repaying."""
    rng = np.random.default_rng(0)
    is_male, merit = rng.random(rows) < 0.5, rng.normal(size=rows)
    good = (2 * merit + rng.logistic(size=rows) > 0).astype(int)
    score = (merit + bonus * is_male + rng.normal(0, 0.5, rows)).round(1)
    return pd.DataFrame({"sex": is_male, "merit": merit.round(2), "score": score, "good": good})


class Plain(Baseline):
    control = False


class Lift(Baseline):
    """Lowers the bar for group b."""

    control, needs_group, strength = False, True, Strength("by", grid=(0, 0.4))

    def __init__(self, *, by=0, classifier="logistic", random_state=None):
        super().__init__(classifier=classifier, random_state=random_state)
        self.by = by

    def decide(self, scores, groups, rng):
        return scores > 0.5 - self.by * (groups == "b")


@pytest.fixture
def with_incumbent(make_loans):
    """The loans, and a model that was fitted to others like them."""
    past = make_loans(3000, seed=1)
    model = make_pipeline(make_column_transformer(("passthrough", ["income", "skill"])), LogisticRegression())
    return {"datasets": [make_loans(3000)], "incumbent": model.fit(past.X, past.y), "seeds": 1}


def test_a_wide_budget_does_not_hide_a_setting_that_is_fairer_than_the_incumbent(small_run, with_incumbent):
    results = small_run(methods=[{"id": "lift", "given": Lift, "sweep": True}], budgets=[0.9], **with_incumbent)
    assert "Lift (by=0.4)" in paragraph(results, "Against the incumbent").partition("significantly fairer")[0]


def test_a_plain_classifier_that_is_fairer_than_the_incumbent_is_named(small_run):
    data = from_frame(book_table(3000, bonus=1), label="good", favorable=1, protected="sex")
    results = small_run([data], ["baseline"], incumbent="score>=0.5", seeds=1)
    assert "Baseline with logistic is significantly fairer" in said(results)


def test_where_no_model_is_shown_to_be_fairer_the_nearest_has_its_interval(small_run, with_incumbent):
    text = paragraph(small_run(methods=[Plain], budgets=[0.9], **with_incumbent), "Against the incumbent")
    assert "the study cannot tell whether any model is fairer" in text
    assert text.count("95% interval") == 2  # The change in the gap, and the cost.


def test_an_own_method_that_ties_gets_its_differences_and_intervals(small_run, make_loans):
    results = small_run([make_loans(1500)], ["baseline", Plain], own_method="plain", budgets=[0.9], seeds=1)
    for text in (paragraph(results, "The study's own"), *results.document.claims.values()):
        assert text.count("cannot tell") == text.count("0.000 (95% interval") == 2
    assert "so the study cannot tell whether it costs anything" in said(results)
    assert "one seed" in said(results)


def test_an_own_method_does_not_miss_a_budget_that_cannot_be_checked(small_run, make_loans):
    data = make_loans(600)
    data = replace(data, y=data.y * (data.groups == "a"))
    results = small_run([data], ["baseline", Plain], own_method="plain", criteria=["equal-opportunity"], seeds=1)
    for text in (paragraph(results, "The study's own"), *results.document.claims.values()):
        assert "cannot be checked" in text
        assert "undefined" in text


def test_where_nobody_qualifies_the_nearest_is_named_with_its_gap(small_run, make_loans):
    results = small_run([make_loans(8000)], ["baseline", Plain, "reweighing"], budgets=[0.06], seeds=1)
    nearest = results.leaderboard.set_index("method").loc["reweighing"]
    text = paragraph(results, "For demographic")
    assert "The nearest to qualifying is Reweighing" in text
    assert f"{nearest['gap']:.3f} (95% interval {nearest['gap_low']:.3f} to {nearest['gap_high']:.3f})" in text


def test_a_plain_classifier_within_the_budget_is_held_to_the_test_rows_too(small_run, make_loans):
    gap = small_run([make_loans(3000)], ["baseline"], seeds=1).leaderboard["validation_gap"][0]
    text = said(small_run([make_loans(3000)], ["baseline"], seeds=1, budgets=[gap + 0.001]))
    assert "meets the budget on validation rows with no fairness method" in text
    assert "so the study cannot tell whether the budget holds" in text


def test_no_method_is_group_blind_where_a_feature_gives_the_group_away(small_run, make_loans):
    data = make_loans(3000)
    data = replace(data, X=data.X.assign(is_a=(data.groups == "a").astype(int)), gives_group_away=("is_a",))
    results = small_run([data, replace(make_loans(3000), name="other")], ["baseline", Plain], budgets=[0.9], seeds=1)
    kinds = {name: results.tables[f"best-{name}"].sections[0].rows[0][2].text for name in ("loans", "other")}
    assert kinds == {"loans": "Uses the group", "other": "Group-blind"}
    assert results.ranking["needs_group"].all()
    assert "Uses each person's group" in results.tables["main-loans"].to_markdown()
    assert not any("Group-blind" in note.description for note in results.document.methods)
    with pytest.raises(ValueError, match="no method qualifies without using the group"):
        results.refit(dataset="loans")


def test_a_group_that_is_too_few_to_show_leads_the_report(small_run, make_loans):
    data = make_loans(900, shares=(0.5, 0.492, 0.008))
    results = small_run([data], ["baseline"], seeds=1)
    (warning,) = results.document.warnings
    assert f"rows leaves out c ({(data.groups == 'c').sum()} people)" in warning
    assert "true gaps may be wider" in results.document.to_html()


def test_rows_without_a_label_lead_the_report_where_they_could_change_it(small_run):
    table = book_table(2000, bonus=0)
    table["good"] = table["good"].mask(~table["sex"] & (table["merit"] < -0.5))
    data = from_frame(table.drop(columns="score"), label="good", favorable=1, protected="sex")
    (warning,) = small_run([data], ["baseline"], seeds=1).document.warnings
    assert f"{table['good'].isna().sum()} of 'False' without 'good'" in warning


def test_a_run_shows_its_table_of_columns_before_it_trains(cli):
    book_table(400, bonus=0).to_csv("book.csv", index=False)
    roles = ["--label", "good", "--favorable", "1", "--protected", "sex"]
    shown = cli("run", "--data", "book.csv", *roles, "--method", "baseline", "--seeds", "1", "--jobs", "1").stderr
    heading, merit = (
        next(line for line in shown.splitlines() if line.startswith(word)) for word in ("column", "merit")
    )
    assert heading.index("role") == merit.index("feature")


def test_a_method_with_its_own_model_is_not_costed_against_a_weak_classifier(small_run, make_loans):
    classifiers = ["tree", "logistic"]
    results = small_run([make_loans(3000)], ["baseline", "prejudice-remover"], classifiers=classifiers, budgets=[0.9])
    assert "Against logistic with no fairness method" in said(results)
