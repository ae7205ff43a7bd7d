"""A run's results, and writing them out."""

from collections.abc import Sequence
from functools import cache, cached_property
from importlib import metadata, resources
from pathlib import Path
from typing import Any, Self

import pandas as pd
from rich.console import Console

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.analysis.prediction_rows import prediction_rows
from evenhand.bench.analysis.stages import Stages
from evenhand.bench.deciding.choice import Wish
from evenhand.bench.deciding.decider import Decider
from evenhand.bench.deciding.refit import refit
from evenhand.bench.store.count_tables import ARENAS, shipped_arena
from evenhand.bench.store.fingerprint import digest
from evenhand.bench.store.folder import claim_folder, default_folder, replace_files
from evenhand.bench.store.manifest import FILE_NAME, Manifest
from evenhand.datasets import InputError
from evenhand.datasets.errors import listed
from evenhand.methods import Method
from evenhand.methods.plugins import load_plugins
from evenhand.metrics.declaration import Metric, MetricError
from evenhand.metrics.registry import METRICS, Registry
from evenhand.reports.affected import watched_frame
from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.font import font_families
from evenhand.reports.charts.gallery import Gallery
from evenhand.reports.composing import compose
from evenhand.reports.document import Document
from evenhand.reports.findings import Leaderboard
from evenhand.reports.formats.files import spreadsheet_csv
from evenhand.reports.tables.leaderboard import comparisons_frame, leaderboard_frame, own_method_frame
from evenhand.reports.tables.ranking import ranking_frame, wins_frame
from evenhand.reports.tables.spec import id_of
from evenhand.reports.tables.table import Table


class Results:
    """What a study found.

    Attributes
    ----------
    folder : Path
        Where the files are.
    manifest : Manifest
        The study as it ran.
    analysis : Analysis
        All that follows from the stored predictions.
    ran : tuple or None
        The study and its pairings as objects, if it ran in this process. ``refit`` uses them.
    shipped : CountTables or None
        The arena's results, if the run was against those.
    notes : str
        What the run said about its data before it trained.
    files_read : set or None
        The path and hash of each file that its methods read, if it ran in this process on tables in plain files.
    """

    def __init__(self, analysis: Analysis, *, ran: tuple[Any, Any] | None = None) -> None:
        self.analysis, self.ran = analysis, ran
        self.folder, self.manifest, self.shipped = analysis.folder, analysis.manifest, analysis.shipped
        self.notes = ""
        self.files_read: set[tuple[str, str]] | None = None

    @classmethod
    def read(cls, folder: str | Path, *, plugins: Sequence[str | Path | Metric] = ()) -> Self:
        """Return the results in a folder, and change nothing. ``plugins`` are as for ``report``."""
        if _means_the_arena(folder):
            return cls(_shipped_arena(str(folder)))
        return cls(_stored(Path(folder), load_plugins(plugins).metrics))

    @property
    def tidy(self) -> pd.DataFrame:
        """One row per value and seed, as in ``results.csv``."""
        return self.analysis.tidy

    @property
    def summary(self) -> pd.DataFrame:
        """The mean, standard deviation and 95% interval of each value over seeds, as in ``summary.csv``."""
        return self.analysis.summary

    @property
    def leaderboard(self) -> pd.DataFrame:
        """Each contender's place at each budget, as in ``leaderboard.csv``."""
        return leaderboard_frame(self.analysis.leaderboards, self.analysis.context)

    @property
    def leaderboards(self) -> list[Leaderboard]:
        """The findings behind ``leaderboard``, for each dataset, criterion and budget."""
        return self.analysis.leaderboards

    @property
    def watched(self) -> pd.DataFrame:
        """Each contender's gaps by the watched attributes, as in ``watched.csv``."""
        return watched_frame(self.analysis.leaderboards, self.analysis.context)

    @property
    def ranking(self) -> pd.DataFrame:
        """Each method's score across datasets, as in ``ranking.csv``. A run on one dataset has no rows."""
        return ranking_frame(self.analysis.rankings, self.analysis.context)

    @cached_property
    def document(self) -> Document:
        """The report, before it takes a format."""
        return compose(self.analysis.findings, self._gallery)

    @property
    def tables(self) -> dict[str, Table]:
        """Each table by name."""
        return {table.name: table for table in self.document.tables}

    @property
    def plots(self) -> dict[str, Chart]:
        """Each plot by name, with some that the report leaves out. ``draw()`` gives its matplotlib figure."""
        return {chart.name: chart for chart in [*self._gallery.further(), *self.document.charts]}

    @property
    def failures(self) -> list[str]:
        """A line for each method and dataset with a failed job."""
        failed = [cell for cell in self.manifest.cells if cell.failed]
        return list(dict.fromkeys(f"{cell.method} on {cell.dataset}: {cell.failed}" for cell in failed))

    def predictions(
        self,
        method: str | type[Method] | None = None,
        *,
        dataset: str | None = None,
        protected: str | None = None,
        classifier: str | None = None,
        seed: int | None = None,
        split: str | None = "test",
    ) -> pd.DataFrame:
        """Return the stored decisions about real rows, one row for each. An argument keeps only that value.

        The column ``row`` is the position in the table that the data came from, counted from 0, so
        ``found.merge(table.reset_index(drop=True), left_on="row", right_index=True)`` adds that table's columns.
        """
        wanted = {"dataset": dataset, "protected": protected, "classifier": classifier, "seed": seed}
        return prediction_rows(self.manifest, self.analysis.records, {"method": id_of(method), **wanted}, split)

    def refit(
        self,
        method: str | type[Method] | None = None,
        *,
        criterion: str | None = None,
        budget: float | None = None,
        classifier: str | None = None,
        dataset: str | None = None,
        protected: str | None = None,
        seed: int | None = None,
        data: Any = None,
        all_rows: bool = False,
        plugins: Sequence[str | Path] = (),
    ) -> Decider:
        """Return a method as a fitted scikit-learn classifier that takes raw rows. Validation rows choose its setting.

        Parameters
        ----------
        method, classifier : str, optional
            By default, the best on validation rows of those that meet the budget and do not use the group.
        criterion, budget : optional
            Which leaderboard. By default it is the study's first criterion at its widest budget.
        dataset, protected : str, optional
            Which data, if the study has several.
        seed : int, optional
            Whose split and setting to take. The default is the first.
        data : path or Dataset, optional
            The data of the study, if it is no longer where it was. Its hash must be the same.
        all_rows : bool
            Whether to train on every row. Otherwise it is the very model that the study tested.
        plugins : list of paths
            The files that define the method, for results that were read from a folder.
        """
        wish = Wish(
            method=id_of(method),
            criterion=criterion,
            budget=budget,
            classifier=classifier,
            dataset=dataset,
            protected=protected,
            seed=seed,
        )
        return refit(self.analysis, wish, ran=self.ran, data=data, all_rows=all_rows, plugins=plugins)

    def write(self, earlier: Manifest | None, *, redraw: bool = False) -> None:
        """Write every file, and remove those that an earlier run rendered and this one does not."""
        try:
            frames = self._frames()
        except MetricError as error:
            raise InputError(
                f"{error}. Mend it and try again: predictions are stored, so nothing is retrained."
            ) from error
        files: dict[str, str | bytes] = {name: spreadsheet_csv(frame) for name, frame in frames.items()}
        described = self.manifest.model_dump_json(include={"cells", "context", "against"})
        rendered = digest(files["results.csv"], files["summary.csv"], files.get("ranking.csv", ""), described, _code())
        images = self._images(reuse=not redraw and earlier is not None and earlier.rendered == rendered)
        files |= images | self.document.files(images)
        if self.shipped:
            files[self.manifest.against] = self.shipped.content
        self.manifest.rendered = rendered
        replace_files(self.folder, files, self.manifest, earlier)

    def _frames(self) -> dict[str, pd.DataFrame]:
        """Return each CSV file's contents, by its name."""
        leaderboards, rankings, context = self.leaderboards, self.analysis.rankings, self.analysis.context
        frames = {"results.csv": self.tidy, "summary.csv": self.summary}
        if leaderboards:
            frames["leaderboard.csv"] = self.leaderboard
            frames["comparisons.csv"] = comparisons_frame(leaderboards, context)
        if any(leaderboard.own_comparisons for leaderboard in leaderboards):
            frames["own-method.csv"] = own_method_frame(leaderboards, context)
        if len(watched := self.watched):
            frames["watched.csv"] = watched
        if rankings:
            frames["ranking.csv"] = self.ranking
            frames["wins.csv"] = wins_frame(rankings, context)
        return frames

    @cached_property
    def _gallery(self) -> Gallery:
        first_seed = min((cell.seed for cell in self.manifest.cells), default=0)
        first_tables = [cell for cell in self.manifest.cells if cell.contents == "table" and cell.seed == first_seed]
        arrays = {cell.setting_id: self.analysis.records[cell.key].arrays for cell in first_tables}
        return Gallery(self.analysis.findings, arrays)

    def _images(self, *, reuse: bool) -> dict[str, bytes]:
        names = [path for chart in self.document.charts for path in chart.paths]
        if reuse and all((self.folder / name).is_file() for name in names):
            return {name: (self.folder / name).read_bytes() for name in names}
        if charts := [chart for chart in self.document.charts if chart.formats]:
            font_families()  # It makes a file, which the workers share.
        drawn = self.analysis.stages.each("Drawing", Chart.images, charts)
        return {name: image for images in drawn for name, image in images.items()}

    def _repr_html_(self) -> str:
        return self.document._repr_html_()


def report(
    folder: str | Path, *, plugins: Sequence[str | Path | Metric] = (), jobs: int | None = None, quiet: bool = False
) -> Results:
    """Render a result folder again from its stored predictions. Nothing is trained.

    ``"arena"`` renders the results that ship with Evenhand into ``results/arena-shipped``, and ``"arena-numeric"``
    those for numeric labels.
    ``plugins`` are Python files. They must have the metrics that the run took from such files, and may add more.
    ``jobs`` and ``quiet`` are as for ``run``.
    """
    results = Results.read(folder, plugins=plugins)
    with claim_folder(results.folder) as earlier:
        if not _means_the_arena(folder):
            # A run may have ended before the folder was ours.
            results = Results(_stored(results.folder, Registry(results.analysis.context.registry.added)))
        results.analysis.stages = Stages(Console(stderr=True, quiet=quiet), jobs)
        results.write(earlier, redraw=True)
    return results


@cache
def _code() -> str:
    """Return a hash of all the code that can bear on a figure."""
    packages = [Path(str(resources.files(f"evenhand.{name}"))) for name in ("bench", "metrics", "reports")]
    sources = [path.read_bytes() for package in packages for path in sorted(package.rglob("*.py"))]
    return digest(b"".join(sources), metadata.version("matplotlib"))


def _stored(folder: Path, registry: Registry) -> Analysis:
    """Open a result folder. From now on it needs the registry's third-party metrics."""
    manifest = Manifest.read(folder)
    if missing := [name for name in manifest.context.added_metrics if name not in registry]:
        raise InputError(
            f"{folder} has values of {listed(missing)}, from a plugin. Name the file that defines each with "
            "--plugin, or install its package. Nothing was changed."
        )
    manifest.context = manifest.context.model_copy(update={"added_metrics": [metric.id for metric in registry.added]})
    return Analysis(folder, manifest, registry)


def _shipped_arena(name: str) -> Analysis:
    """Open the shipped results as those of a run against them that had no method."""
    shipped = shipped_arena(name)
    run = shipped.about.context.model_copy(update={"methods": {}, "command": f"evenhand report {name}"})
    manifest = Manifest(study={}, origin=name, against=shipped.file_name, context=run, cells=[])
    return Analysis(default_folder(f"{name}-shipped", name), manifest, METRICS, shipped)


def _means_the_arena(folder: str | Path) -> bool:
    """A result folder of that name comes first."""
    return str(folder) in ARENAS and not Path(folder, FILE_NAME).exists()
