"""Everything that follows from a run's stored predictions, each worked out when it is first needed."""

from functools import cached_property
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.leaderboard import leaderboards, settings_by_method
from evenhand.bench.analysis.ranking import rank_across_tasks
from evenhand.bench.analysis.summary import ScoreId, summarize, summarize_choices, with_titles
from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.tradeoff import TaskScores, score_task
from evenhand.bench.analysis.values.settings import measure_task
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.count_tables import CountTables
from evenhand.bench.store.folder import Records
from evenhand.bench.store.manifest import Manifest
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.registry import Registry
from evenhand.reports.findings import Findings
from evenhand.reports.leaderboard import Leaderboard
from evenhand.reports.run_info import DatasetInfo


class Analysis:
    """A result folder. ``registry`` has the metrics to measure, and ``shipped`` the arena's results if it has those."""

    def __init__(
        self, folder: Path, manifest: Manifest, registry: Registry, shipped: CountTables | None = None
    ) -> None:
        self.folder, self.manifest, self.records = folder, manifest, Records(folder, manifest)
        self.shipped = shipped or (CountTables.read(folder / manifest.against) if manifest.against else None)
        self.context = context_of(manifest.context, registry, self.shipped)

    @cached_property
    def tasks(self) -> dict[tuple[str, str], Task]:
        """Each task with its values, by its dataset and its protected attribute."""
        self._rows = TidyRows()
        self._scores: list[TaskScores] = []
        with threadpool_limits(1):  # The matrices are small, and more threads would only wait for one another.
            return {(data.name, data.protected): self._measure(data) for data in self.context.datasets}

    @cached_property
    def tidy(self) -> pd.DataFrame:
        """One row for each value and seed."""
        _ = self.tasks
        return self._rows.values()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each value, with its mean over seeds and its interval."""
        return summarize(self.tidy, self._rows.intervals())

    @cached_property
    def leaderboards(self) -> list[Leaderboard]:
        """A leaderboard for each task, criterion and budget. Its tests need rows, which shipped results lack."""
        return [] if self.shipped else [one for task in self.tasks.values() for one in leaderboards(task)]

    @property
    def uncounted(self) -> list[tuple[DatasetInfo, Criterion, str]]:
        """Each task and criterion that no ranking counts, with the reason."""
        _ = self.tasks
        return [(one.dataset, one.criterion, one.why_not_counted) for one in self._scores if one.why_not_counted]

    @cached_property
    def findings(self) -> Findings:
        """All that a report may say."""
        context, tasks = self.context, self.tasks.values()
        is_ranked = bool(self.shipped) or (len(tasks) > 1 and any(task.results for task in tasks))
        contenders = {
            (cell.setting_id, own.title): (own.params, own.classifier)
            for task in tasks
            for cell in task.cells
            for own in cell.contenders
        }
        score_ids = [
            ScoreId(name, one.criterion.tradeoff_score, whose.title)
            for one in self._scores
            for whose, name in one.names.items()
        ]
        choices = [choice for task in tasks for choice in settings_by_method(task)]
        tidy, summary, times = self.tidy, self.summary, self._rows.times()
        if not times.empty:  # They differ from run to run, so the CSV files lack them.
            tidy, summary = pd.concat([tidy, times]), pd.concat([summary, summarize(times)])
        return Findings(
            context=context,
            tidy=self.tidy,
            every_setting=with_titles(summary, contenders, score_ids),
            chosen_settings=summarize_choices(tidy, choices, contenders, score_ids, context) if choices else None,
            leaderboards=self.leaderboards,
            rankings=[
                rank_across_tasks([one for one in self._scores if one.criterion == criterion], context)
                for criterion in context.ranked_criteria
                if is_ranked
            ],
            contenders=contenders,
            uncounted=self.uncounted,
            anchors={(one.dataset.name, one.dataset.protected): one.anchor for one in self._scores},
        )

    def _measure(self, data: DatasetInfo) -> Task:
        cells = [cell for cell in self.manifest.cells if (cell.dataset, cell.protected) == (data.name, data.protected)]
        task = measure_task(self.context, data, cells, self.records, self.shipped)
        self._rows = TidyRows.joined([self._rows, task.rows])
        self._scores += [score_task(task, criterion, self._rows) for criterion in self.context.measured_criteria]
        return task
