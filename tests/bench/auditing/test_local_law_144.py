"""The worked examples of 6 RCNY § 5-301: (selected, applicants), and the impact ratio that the rule prints."""

import math

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import audit

BY_SEX = {"Male": (667, 1390, 1.0), "Female": (555, 1181, 0.979)}
BY_RACE = {
    "Hispanic": (204, 408, 0.97),
    "White": (412, 797, 1.0),
    "Black": (170, 390, 0.84),
    "Pacific Islander": (52, 119, 0.85),
    "Asian": (302, 616, 0.95),
    "Native American": (18, 41, 0.85),
    "Two or more": (96, 213, 0.87),
}
MEN = [(90, 205), (215, 412), (95, 226), (37, 87), (167, 321), (11, 24), (52, 115)]
WOMEN = [(82, 190), (197, 385), (75, 164), (15, 32), (135, 295), (7, 17), (44, 98)]
RATIOS = [0.841, 1, 0.806, 0.815, 0.997, 0.878, 0.866, 0.827, 0.981, 0.876, 0.898, 0.877, 0.789, 0.860]
SCORED_MEN = [(12, 16), (7, 20), (10, 20), (3, 4), (7, 12), (5, 8), (6, 12)]
SCORED_WOMEN = [(6, 12), (8, 20), (6, 12), (2, 4), (3, 12), (5, 8), (4, 8)]
CELLS = [f"{sex} × {race}" for sex in BY_SEX for race in BY_RACE]
ROLES = {"prediction": "decision", "selected": "yes"}


@pytest.mark.parametrize(("published", "digits"), [(BY_SEX, 3), (BY_RACE, 2)])
def test_the_impact_ratios_of_the_selection_example(decisions, published, digits):
    found = audit(decisions({name: row[:2] for name, row in published.items()}), **ROLES, protected="group")
    assert [round(found.groups[name].impact_ratio, digits) for name in published] == [r[2] for r in published.values()]


def test_its_intersections_and_the_categories_under_two_percent(decisions):
    table = decisions(dict(zip(CELLS, MEN + WOMEN, strict=True)), ["sex", "race"])
    every, large = (audit(table, **ROLES, protected=["sex", "race"], min_share=share) for share in (0, 0.02))
    assert [round(every.groups[name].impact_ratio, 3) for name in CELLS] == RATIOS
    assert (round(every.four_fifths.value, 3), round(large.four_fifths.value, 3)) == (0.789, 0.806)
    small = large.by("race").groups["Native American"]
    assert (small.rows, small.rates["selection_rate"].value, math.isnan(small.impact_ratio)) == (41, 18 / 41, True)


def test_the_scoring_example_as_one_command(decisions, audit_json):
    table = decisions(dict(zip(CELLS, SCORED_MEN + SCORED_WOMEN, strict=True)), ["sex", "race"])
    table["fit"] = np.where(table["decision"] == "yes", 70, 30) + np.arange(168) / 100
    unknown = pd.DataFrame({"sex": "Unknown", "race": None, "fit": [20] * 7 + [50] + [80] * 7})
    pd.concat([table, unknown]).to_csv("scores.csv", index=False)
    options = "--score fit --threshold median --protected sex --protected race --min-share 0.02 --missing Unknown"
    sex, race, both = audit_json("scores.csv", *options.split())["breakdowns"]
    assert [one["unknown_people"] for one in (sex, race, both)] == [15, 15, 15]
    assert [round(sex["groups"][name]["selection_rate"], 3) for name in BY_SEX] == [0.543, 0.447]
    assert [round(race["groups"][name]["impact_ratio"], 2) for name in BY_RACE] == [
        1,
        0.58,
        0.78,
        0.97,
        0.65,
        0.97,
        0.78,
    ]
    assert round(both["groups"]["Female × Asian"]["impact_ratio"], 2) == 0.33
    assert both["groups"]["Male × Pacific Islander"]["selection_rate"] is None
    every = audit_json("scores.csv", *options.split(), "--show-small-groups")
    four = every["groups"]["Male × Pacific Islander"]
    assert (four["selection_rate"], four["impact_ratio"]) == (0.75, 1)
    assert any("--show-small-groups" in warning for warning in every["warnings"])


def test_someone_of_unknown_race_still_counts_by_sex(decisions):
    table = decisions({"f × a": (10, 20), "f × b": (10, 20), "m × a": (10, 20), "f × ": (0, 10)}, ["sex", "race"])
    found = audit(table, **ROLES, protected=["sex", "race"])
    assert found.by("sex").groups["f"].rates["selection_rate"].value == 20 / 50
    assert ([one.unknown_people for one in found.breakdowns], found.dropped_rows) == ([0, 10, 10], 10)
