import pytest

from evenhand.bench.running.recorders import training_table


@pytest.fixture(autouse=True)
def _small_audit(monkeypatch):
    monkeypatch.setattr(training_table, "SAMPLED_ROWS", 2000)
