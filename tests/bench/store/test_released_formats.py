"""Result folders that releases wrote. ``formats/`` is never regenerated: a new format gets a new folder."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from evenhand.bench import report
from evenhand.bench.analysis.summary import COLUMNS
from evenhand.bench.store.migrations import FORMAT_VERSION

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


def test_format_2_keeps_each_rows_position_person_and_weight(cli):
    found = report(shutil.copytree(FORMATS / "2", Path("old"))).predictions("baseline", protected="sex", seed=3)
    loans = found[found["dataset"] == "loans+labels=0.2@south"]
    assert loans["person"].tolist() == (loans["row"] // 2).tolist()  # Each customer has two rows, one after the other.
    assert set(loans["weight"]) == {1, 2, 3, 4}


def test_format_1_gives_its_predictions_without_positions(cli):
    folder = shutil.copytree(FORMATS / "1", Path("old"))
    written = pd.read_csv(folder / "results.csv").query("method == 'baseline' and seed == 0 and split == 'test'")
    found = report(folder).predictions("baseline", seed=0)
    accuracy = written.query("metric == 'accuracy'")["value"].item()
    assert (found["label"] == found["decision"]).mean() == pytest.approx(accuracy)
    assert found["row"].isna().all()
