"""A run's results, and writing them out."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from evenhand.bench.analysis.leaderboard import leaderboards
from evenhand.bench.analysis.prediction_rows import prediction_rows
from evenhand.bench.analysis.tidy import tidy_results
from evenhand.bench.store.fingerprint import Fingerprints, digest
from evenhand.bench.store.folder import claim_folder, replace_files
from evenhand.bench.store.manifest import Manifest
from evenhand.bench.store.records import Records
from evenhand.reports.board import Board
from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.gallery import dataset_charts
from evenhand.reports.document import Document, compose
from evenhand.reports.formats.files import spreadsheet_csv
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

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self._records = Records(folder, manifest)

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
        first_seed = min(cell.seed for cell in self.manifest.cells)
        first_tables = [cell for cell in self.manifest.cells if cell.contents == "table" and cell.seed == first_seed]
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
        failed = [cell for cell in self.manifest.cells if cell.failed]
        return list(dict.fromkeys(f"{cell.method} on {cell.dataset}: {cell.failed}" for cell in failed))

    def predictions(
        self,
        method: str | None = None,
        *,
        dataset: str | None = None,
        protected: str | None = None,
        classifier: str | None = None,
        seed: int | None = None,
        split: str | None = "test",
    ) -> pd.DataFrame:
        """Return the stored decisions about real rows, one row for each. An argument keeps only that value.

        The column ``row`` is the position in the table that the data came from, counted from 0, so
        ``found.join(table.reset_index(drop=True), on="row", rsuffix="_own")`` adds that table's columns.
        """
        wanted = {"method": method, "dataset": dataset, "protected": protected, "classifier": classifier, "seed": seed}
        return prediction_rows(self.manifest, self._records, wanted, split)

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
        self.manifest.rendered = rendered
        replace_files(self.folder, files, self.manifest, earlier)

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
    with claim_folder(folder) as earlier:
        results = Results(folder, Manifest.read(folder))
        results.write(earlier, redraw=True)
    return results
