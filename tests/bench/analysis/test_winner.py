"""The rules of a verdict, on any rows."""

import re
from dataclasses import fields, replace
from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.winner import best_on_validation, budget_outcome, in_order, judge
from evenhand.metrics import METRICS
from evenhand.metrics.intervals import Estimate
from evenhand.reports.findings import Leaderboard, LeaderboardRow, PairedTest, TaskFindings
from evenhand.reports.run_info import MethodInfo, RunInfo, SettingId
from evenhand.reports.verdict import verdicts

BUDGET = 0.1
METHODS = {name: MethodInfo(title=name, kind="preprocessor", control=name == "plain") for name in [*"ABC", "plain"]}
CONTEXT = context_of(RunInfo(title="", protocol="", datasets=[], methods=METHODS))
PARITY = METRICS.criterion("demographic-parity")
estimates = st.builds(
    lambda value, margin: Estimate(value, value - margin, value + margin), st.floats(-0.2, 0.4), st.floats(0.001, 0.1)
)


@st.composite
def rows(draw):
    """Some methods' rows, with any values. Which kind of outcome they predict is nowhere in them."""
    found, has_objective = [], draw(st.integers(0, 9)) > 0
    for name in draw(st.lists(st.sampled_from(list(METHODS)), min_size=1, unique=True)):
        unfairness, near_constant = draw(st.sampled_from([0.02, 0.08, 0.3, np.nan])), draw(st.booleans())
        gap = draw(st.one_of(estimates, st.just(Estimate.undefined("nobody is selected"))))
        lead = draw(estimates) if has_objective else Estimate.undefined("one label is missing")
        qualifies = unfairness <= BUDGET and not near_constant and name != "plain"
        row = LeaderboardRow(
            method=name,
            classifier="logistic",
            title="",
            uses_group=draw(st.booleans()),
            chosen=[SettingId("", "", name, "{}", "logistic")],
            other_aim=None,
            validation_objective=draw(st.sampled_from([0.7, 0.8])),
            validation_unfairness=unfairness,
            meets_budget=unfairness <= BUDGET,
            objective=Estimate(lead.value + 0.5, lead.low + 0.5, lead.high + 0.5),
            gap=gap,
            outcome=budget_outcome(gap, PARITY, BUDGET),
            beside={},
            gaps={"equalized-odds": gap.value},
            regret=np.nan,
            over_constant=lead,
            plain_classifier="logistic",
            cost=draw(estimates),
            near_constant=near_constant,
            levels_down=False,
            qualifies=qualifies,
            eligible=qualifies and has_objective,
            could_be_best=draw(st.booleans()),
        )
        found.append(row)
    return in_order(found)


def leaderboard_of(rows, difference):
    test = {"measure": "objective", "difference": difference, "standing": "undecided", "p_value": 1, "detectable": 0.01}
    pairs = [PairedTest(first=a, second=b, **test) for a, b in combinations(rows, 2) if b.eligible]
    return Leaderboard(
        dataset=None,
        criterion=PARITY,
        budget=BUDGET,
        rows=rows,
        verdict=judge(rows, pairs, CONTEXT, has_gap=True, why_noise="", test_rows=100),
        comparisons=pairs,
        own_comparisons=[],
        alternatives=[],
        absent=[],
        why_undefined="",
    )


@given(rows(), estimates)
@settings(max_examples=300, deadline=None)
def test_a_verdict_recommends_only_what_is_shown_and_has_an_interval_wherever_it_cannot_tell(rows, difference):
    leaderboard = leaderboard_of(rows, difference)
    unused = dict.fromkeys(field.name for field in fields(TaskFindings))
    text = " ".join(verdicts(TaskFindings(**unused | {"leaderboards": [leaderboard], "seeds": 3}), CONTEXT))
    sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        if "cannot tell" in sentence:
            assert "95% interval" in sentence + following or "is undefined" in sentence
    assert "nan" not in text
    assert "–" not in text
    if "no method in this study qualifies" in text:
        assert not any(row.qualifies for row in rows)
    if "So does every method" in text:
        assert all(row.uses_group for row in rows if row.qualifies)
    assert bool(re.search("choice is|only method that qualifies is", text)) == (leaderboard.best is not None)
    if best := leaderboard.best:
        assert best.qualifies
        assert best.over_constant.low > 0
        assert best.objective.value == max(row.objective.value for row in rows if row.qualifies)


@given(rows(), st.randoms(use_true_random=False))
@settings(deadline=None)
def test_test_rows_have_no_say_in_what_is_put_to_work(rows, random):
    blank = Estimate.undefined("")
    others = [replace(row, objective=blank, gap=blank, over_constant=blank, eligible=False) for row in rows]
    random.shuffle(others)
    assert best_on_validation(others).method == best_on_validation(rows).method
