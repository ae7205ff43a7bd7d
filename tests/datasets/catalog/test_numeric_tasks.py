import pytest
from scipy.stats import ks_2samp

from evenhand.datasets import load
from evenhand.datasets.catalog.numeric import NUMERIC

EXPECTED = {
    "hsls-score": (15_905, 52.0112, 0.1922),
    "government-pay": (20_000, 10.6247, 0.1725),
    "ufrgs-gpa": (43_303, 2.7857, 0.1901),
    "catholic-schools-score": (7430, 52.1336, 0.2673),
    "cps-wages": (28_155, 6.1706, 0.2077),
    "chemistry-points": (31_022, 5.8126, 0.0202),
    "acs-excerpts-income": (63_419, 10.3837, 0.1771),
    "hmda-amount": (74_672, 5.0637, 0.1759),
    "taiwan-limit": (30_000, 11.6630, 0.4383),
    "communities-rate": (1994, 0.2380, 0.4496),
    "law-school-grades": (18_692, 0.1460, 0.4485),
    "adult-hours": (45_222, 40.9380, 0.2109),
}


@pytest.mark.parametrize("name", NUMERIC)
def test_a_task_has_its_rows_mean_and_label_distance(name, require_on_disk):
    require_on_disk(name)
    data, (rows, mean, distance) = load(name), EXPECTED[name]
    is_privileged = data.groups == data.privileged
    assert len(data) == NUMERIC[name].rows == rows
    assert data.y.mean() == pytest.approx(mean, abs=6e-5)
    assert ks_2samp(data.y[is_privileged], data.y[~is_privileged], method="asymp").statistic == pytest.approx(
        distance, abs=6e-5
    )
    assert data.outcome.favorable == ("low" if name == "communities-rate" else "high")
