"""The simulation of ``tests/metrics/intervals/test_simulation.py``, with every design and many more studies."""

import runpy
from pathlib import Path

import pytest

SIMULATION = runpy.run_path(str(Path(__file__).parents[1] / "metrics" / "intervals" / "test_simulation.py"))


@pytest.mark.parametrize("name", SIMULATION["DESIGNS"])
def test_coverage_is_93_percent_and_the_family_wise_error_7_at_most(name):
    rates = SIMULATION["simulate"](SIMULATION["DESIGNS"][name], studies=300)
    print(name, {key: round(rate, 3) for key, rate in rates.items()})
    SIMULATION["check"](rates)
