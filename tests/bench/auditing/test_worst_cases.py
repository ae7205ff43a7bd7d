"""The widened interval of a requirement, against trying every way in which the blank cells could be filled."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from evenhand.bench import audit
from evenhand.metrics import METRICS
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.predictions import Predictions

OF_COUNTS = [metric.id for metric in METRICS.declared if metric.follows_from_counts]
OF_SCORES = [metric.id for metric in METRICS.declared if metric.reads == "scores"]
BLANKS = st.sets(st.sampled_from(["score", "paid", "group"]), min_size=1, max_size=2)


@st.composite
def tables(draw):
    """Groups of 40 to 80 rows, and up to three blocks of equal rows with blank cells."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    groups = draw(st.integers(2, 4))
    group = np.repeat(np.arange(groups), rng.integers(40, 80, groups))
    score = rng.beta(rng.uniform(1, 2, groups)[group], 1.5).round(2)
    table = pd.DataFrame({"group": group, "score": score, "paid": rng.binomial(1, score)}, dtype=float)
    table["weight"] = rng.uniform(0.3, 3, len(table)) if draw(st.booleans()) else 1.0
    blocks = []
    for blank in draw(st.lists(BLANKS, min_size=1, max_size=3)):
        row = table.iloc[[rng.integers(len(group))] * draw(st.sampled_from([1, 6, 25]))]
        blocks.append(np.arange(len(table), len(table) + len(row)))
        table = pd.concat([table, row.assign(**dict.fromkeys(blank, np.nan))], ignore_index=True)
    return table, blocks


def fillings(table, blocks):
    """Yield every table in which each block falls one way, and some in which each row falls at random."""
    values = {"group": table["group"].dropna().unique(), "paid": [0, 1], "score": [0, 1]}
    holes = [(block, name) for block in blocks for name in values if np.isnan(table[name][block[0]])]
    assume(np.prod([len(values[name]) for _, name in holes]) <= 32)
    rng = np.random.default_rng(0)
    mixed = [
        [rng.random(len(block)) if name == "score" else rng.choice(values[name], len(block)) for block, name in holes]
        for _ in range(4)
    ]
    for choice in [*product(*(values[name] for _, name in holes)), *mixed]:
        filled = table.copy()
        for (block, name), value in zip(holes, choice, strict=True):
            filled.loc[block, name] = value
        yield filled


def estimates(table, metric, threshold, keywords):
    if threshold == "median":
        in_order = table.sort_values("score")
        below = in_order["weight"].cumsum() / in_order["weight"].sum()
        threshold = (in_order["score"][below >= 0.5].iloc[0] + in_order["score"][below > 0.5].iloc[0]) / 2 + 1e-9
    predictions = Predictions(
        labels=table["paid"].to_numpy(dtype=int),
        decisions=(table["score"] >= threshold).to_numpy(dtype=int),
        groups=table["group"].to_numpy(dtype=int),
        group_names=tuple(map(str, range(table["group"].nunique()))),
        privileged=keywords.get("privileged"),
        scores=table["score"].to_numpy(),
        weights=table["weight"].to_numpy() if "weight" in keywords else None,
    )
    intervals = Intervals(predictions)
    return intervals.by_group(metric) if metric.by_group else {"": intervals.estimate(metric)}


def check_every_filling(name, table, blocks, threshold, is_signed):
    metric = METRICS["disparate_impact" if name == "four_fifths" else name]
    keywords = {"weight": "weight"} if table["weight"].nunique() > 1 else {}
    keywords |= {"privileged": "0"} if is_signed and name != "four_fifths" else {}
    filled = list(fillings(table, blocks))
    roles = {"label": "paid", "favorable": 1, "score": "score", "selected": "high", "protected": "group"}
    found = audit(table, **roles, **keywords, person="none", threshold=threshold, require=f"{name}<=1")
    widest = {check.group: check.with_left_out or check.estimate for check in found.requirements[0].checks}
    for one in filled:
        for group, estimate in estimates(one, metric, threshold, keywords).items():
            ends = widest[group]
            if np.isnan(ends.low):  # Then the requirement is undecided.
                continue
            # An interval from random draws moves a little with the order of the rows, and any with their weights.
            slack = (0.1 if np.isfinite(estimate.high) else 0) * min(estimate.high - estimate.low, 10)
            assert ends.low - slack <= estimate.low, (group, estimate, ends)
            assert estimate.high <= ends.high + slack, (group, estimate, ends)


@pytest.mark.parametrize("name", ["four_fifths", *OF_COUNTS, *OF_SCORES])
@settings(max_examples=2, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(case=tables(), threshold=st.sampled_from([0.5, "median"]), is_signed=st.booleans())
def test_the_widened_interval_holds_that_of_every_filling(name, case, threshold, is_signed):
    check_every_filling(name, *case, threshold, is_signed)
