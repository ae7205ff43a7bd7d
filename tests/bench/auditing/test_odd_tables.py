import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import audit
from evenhand.datasets import InputError


@pytest.mark.parametrize("seed", range(30))
def test_tiny_groups_and_gaps_in_every_column_give_a_report_or_a_message(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([4, 12, 40, 150])

    def column(*values):
        return rng.choice(np.array([*values, None]), rows, p=rng.dirichlet([1] * len(values) + [0.2]))

    table = pd.DataFrame(
        {"sex": column("f", "m"), "race": column(*"abc"), "paid": column(0, 1), "age": column(1, 2, 3)}
    )
    table = table.assign(score=column(0.1, 0.5, 0.9), w=rng.integers(3, size=rows), who=rng.integers(rows, size=rows))
    optional = [{"label": "paid", "favorable": 1}, {"weight": "w"}, {"person": "who"}, {"min_share": 0.2}]
    optional += [{"protected": ["sex", "race"]}, {"threshold": [0.5, "median"]}, {"selected": "low"}]
    keywords = {name: value for some in optional if rng.random() < 0.6 for name, value in some.items()}
    with suppress(InputError):
        found = audit(table, **{"protected": "race"} | keywords, score="score", scan=True, require="four_fifths>=0.8")
        assert "nan" not in found.to_markdown().lower()
        for breakdown in json.loads(found.to_json())["breakdowns"]:
            assert all(one["selection_rate"] is None for one in breakdown["groups"].values() if one["people"] < 5)
            assert all(one["note"] for one in breakdown["metrics"].values() if one["value"] is None)
