"""The shipped results must be those of today's code. If this fails, run ``tox -e arena -- --study arena-numeric``."""

import numpy as np

from evenhand.bench import Study
from evenhand.bench.rebuild_arena import rebuild
from evenhand.bench.store.count_tables import shipped_arena

SLICE = "communities-rate"


def test_every_method_still_makes_its_shipped_predictions(require_on_disk, tmp_path):
    require_on_disk("communities")
    study, shipped = Study.read("arena-numeric"), shipped_arena("arena-numeric")
    assert [data.id for data in shipped.about.context.datasets] == [entry.id for entry in study.datasets]
    position = [entry.id for entry in study.datasets].index(SLICE)
    found = rebuild(study.replace(datasets=[study.datasets[position]], seeds=1), None, (), tmp_path, "1234abc", jobs=1)
    assert found.about.settings == shipped.about.settings
    expected = shipped.arrays[f"{position}/counts"][:, :1]
    np.testing.assert_allclose(found.arrays["0/counts"], expected, atol=0.03)  # Other processors round otherwise.
