"""A run's results, and writing them out."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd

from evenhand.bench.analysis.leaderboard import leaderboards
from evenhand.bench.analysis.tidy import tidy_results
from evenhand.bench.store.archives import Store
from evenhand.bench.store.fingerprint import Fingerprints, digest
from evenhand.bench.store.folder import claim_folder
from evenhand.bench.store.manifest import Manifest
from evenhand.bench.store.record import Record
from evenhand.datasets import InputError
from evenhand.reports.board import Board
from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.gallery import dataset_charts
from evenhand.reports.document import Document, compose
from evenhand.reports.formats.files import spreadsheet_csv, write_whole
from evenhand.reports.formats.templating import render
from evenhand.reports.pages.study import render_files
from evenhand.reports.summary import summarize
from evenhand.reports.tables.leaderboard import comparisons_frame, leaderboard_frame
from evenhand.reports.tables.table import Table


class Results:
    """What a study found.

    Attributes
    ----------
    folder : Path
        Where the files are.
    manifest : Manifest
        The study as it ran.
    """

    def __init__(self, folder: Path, manifest: Manifest, records: Mapping[str, Record]) -> None:
        self.folder = folder
        self.manifest = manifest
        self._records = records

    @cached_property
    def tidy(self) -> pd.DataFrame:
        """One row per figure and seed, as in ``results.csv``."""
        return tidy_results(self.manifest, self._records)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The mean, standard deviation and 95% interval of each figure over seeds, as in ``summary.csv``."""
        return summarize(self.tidy, self.manifest.context)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """Each method's standing at each budget, as in ``leaderboard.csv``."""
        return leaderboard_frame(self._boards)

    @cached_property
    def document(self) -> Document:
        """The report, before it takes a format."""
        context = self.manifest.context
        first_tables = [cell for cell in self.manifest.cells if cell.contents == "table" and cell.seed == 0]
        arrays = {cell.entrant: self._records[cell.key].arrays for cell in first_tables}
        charts = {
            (data.name, data.protected): dataset_charts(data, self.tidy, self.summary, arrays, context)
            for data in context.datasets
        }
        return compose(self.summary, context, self._boards, charts)

    @property
    def tables(self) -> dict[str, Table]:
        """Each table by name."""
        return {table.name: table for table in self.document.tables}

    @property
    def plots(self) -> dict[str, Chart]:
        """Each plot by name. ``draw()`` gives its matplotlib figure."""
        return {chart.name: chart for chart in self.document.charts}

    @property
    def failures(self) -> list[str]:
        """A line for each method and dataset with a failed job."""
        failed = [(cell, self._records[cell.key].failed) for cell in self.manifest.cells]
        return list(dict.fromkeys(f"{cell.method} on {cell.dataset}: {why}" for cell, why in failed if why))

    def write(self, earlier: Manifest | None, *, redraw: bool = False) -> None:
        """Write every file, and remove those that an earlier run rendered and this one does not."""
        frames = {"results.csv": self.tidy, "summary.csv": self.summary}
        if self._boards:
            frames["leaderboard.csv"] = self.leaderboard
            frames["comparisons.csv"] = comparisons_frame(self._boards, self.manifest.context)
        files: dict[str, str | bytes] = {name: spreadsheet_csv(frame) for name, frame in frames.items()}
        drawing = Fingerprints().of_module("evenhand.reports.charts.gallery")
        rendered = digest(files["results.csv"], self.manifest.cells, self.manifest.context, drawing)
        images = self._images(reuse=not redraw and earlier is not None and earlier.rendered == rendered)
        files |= images | render_files(self.document, images)
        for name, content in files.items():
            write_whole(self.folder / name, content)
        for pattern in ("*.csv", "tables/*", "figures/*"):
            for path in self.folder.glob(pattern):
                name = path.relative_to(self.folder).as_posix()
                if earlier and name in earlier.files and name not in files:
                    path.unlink()
        self.manifest.files, self.manifest.rendered = list(files), rendered
        self.manifest.write(self.folder)

    @cached_property
    def _boards(self) -> list[Board]:
        return leaderboards(self.manifest, self._records, self.tidy)

    def _images(self, *, reuse: bool) -> dict[str, bytes]:
        names = [f"figures/{chart.name}.{kind}" for chart in self.document.charts for kind in ("png", "pdf")]
        if reuse and all((self.folder / name).is_file() for name in names):
            return {name: (self.folder / name).read_bytes() for name in names}
        return {name: image for chart in self.document.charts for name, image in chart.images().items()}

    def _repr_html_(self) -> str:
        return render("notebook.html", document=self.document)


def report(folder: str | Path) -> Results:
    """Render a result folder again from its stored predictions. Nothing is trained."""
    folder = Path(folder)
    Manifest.read(folder)
    with claim_folder(folder) as manifest:
        assert manifest is not None
        store = Store(folder / "store")
        records = {
            cell.key: Record(failed=cell.failed) if cell.failed else store.get(cell.key) for cell in manifest.cells
        }
        found = {key: record for key, record in records.items() if record is not None}
        if len(found) < len(records):
            raise InputError(
                f"The store of {folder} lacks {len(records) - len(found)} of {len(records)} results, so nothing was "
                "changed. Run the study again: it computes only those."
            )
        results = Results(folder, manifest, found)
        results.write(manifest.model_copy(), redraw=True)
    return results
