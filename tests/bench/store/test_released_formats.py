"""Result folders that releases wrote. ``formats/`` is never regenerated: a new format gets a new folder."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from evenhand.bench.store.migrations import FORMAT_VERSION
from evenhand.reports.summary import COLUMNS

FORMATS = Path(__file__).parents[2] / "formats"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_report_opens_a_released_folder_with_every_figure(version, cli):
    folder = shutil.copytree(FORMATS / str(version), Path("old"))
    written = pd.read_csv(folder / "results.csv")
    (folder / "results.csv").unlink()
    assert cli("report", folder).exit_code == 0
    both = written.merge(pd.read_csv(folder / "results.csv"), how="left", on=COLUMNS[:-2], validate="1:1")
    # Noise floors are simulated, and NumPy does not promise the same draws in every version.
    is_simulated = both["metric"].str.endswith("_noise_floor")
    for rows, tolerance in [(both[~is_simulated], 1e-9), (both[is_simulated], 0.5)]:
        assert rows["value_y"].tolist() == pytest.approx(rows["value_x"].tolist(), rel=tolerance, nan_ok=True)
    assert "Fair teacher" in (folder / "tables" / "privacy-german.md").read_text(encoding="utf-8")
