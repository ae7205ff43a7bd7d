"""Everything that follows from a run's stored predictions, each worked out when it is first needed."""

from collections.abc import Mapping
from functools import cached_property

import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.analysis.leaderboard import leaderboards, settings_by_method
from evenhand.bench.analysis.ranking import rank_across_tasks
from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.tradeoff import TaskScores, score_task
from evenhand.bench.analysis.values.settings import measure_task
from evenhand.bench.analysis.values.shipped import add_frontiers, add_shipped, with_shipped_methods
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.count_tables import CountTables
from evenhand.bench.store.manifest import Manifest
from evenhand.bench.store.record import Record
from evenhand.metrics.criteria import Criterion
from evenhand.reports.context import DatasetInfo
from evenhand.reports.findings import Findings, Score
from evenhand.reports.summary import summarize
from evenhand.reports.tables.leaderboard import comparisons_frame, leaderboard_frame, own_method_frame
from evenhand.reports.tables.ranking import ranking_frame, wins_frame


class Analysis:
    """The values of a run are measured at once. The rest waits until it is asked for."""

    def __init__(self, manifest: Manifest, records: Mapping[str, Record], shipped: CountTables | None = None) -> None:
        self.manifest, self.shipped = manifest, shipped
        self.context = manifest.context if shipped is None else with_shipped_methods(manifest.context, shipped)
        self.tasks = {
            (data.name, data.protected): Task(self.context, data, [], records) for data in self.context.datasets
        }
        for cell in manifest.cells:
            self.tasks[cell.dataset, cell.protected].cells.append(cell)
        self._rows = TidyRows()
        self._scores: list[TaskScores] = []
        with threadpool_limits(1):  # The matrices are small, and more threads would only wait for one another.
            for task in self.tasks.values():
                self._measure(task)
        self.tidy = self._rows.values()

    def _measure(self, task: Task) -> None:
        if self.shipped:
            add_frontiers(task, self.shipped)
        measure_task(task, self._rows)
        if self.shipped:
            add_shipped(task, self.shipped, self._rows)
        self._scores += [score_task(task, criterion, self._rows) for criterion in self.context.measured_criteria]

    @property
    def uncounted(self) -> list[tuple[DatasetInfo, Criterion, str]]:
        """Each task and criterion that no ranking counts, with the reason."""
        return [(one.dataset, one.criterion, one.why_not_counted) for one in self._scores if one.why_not_counted]

    @cached_property
    def findings(self) -> Findings:
        by_criterion = [
            [scores for scores in self._scores if scores.criterion == criterion]
            for criterion in self.context.ranked_criteria
        ]
        tasks = list(self.tasks.values())
        is_ranked = bool(self.shipped) or (len(tasks) > 1 and any(task.results for task in tasks))
        with_rows = [] if self.shipped else tasks  # A leaderboard's tests pair the methods' decisions row by row.
        return Findings(
            context=self.context,
            tidy=self.tidy,
            times=self._rows.times(),
            summary=summarize(self.tidy, self._rows.intervals()),
            leaderboards=[leaderboard for task in with_rows for leaderboard in leaderboards(task)],
            rankings=[rank_across_tasks(scores, self.context) for scores in by_criterion if is_ranked],
            settings_by_method=[chosen for task in tasks for chosen in settings_by_method(task)],
            contenders={
                (cell.setting_id, own.title): (own.params, own.classifier)
                for task in tasks
                for cell in task.cells
                for own in cell.contenders
            },
            scores=[
                Score(name, one.criterion.tradeoff_score, whose.title)
                for one in self._scores
                for whose, name in one.names.items()
            ],
            uncounted=self.uncounted,
            anchors={(scores.dataset.name, scores.dataset.protected): scores.anchor for scores in self._scores},
        )

    @cached_property
    def frames(self) -> dict[str, pd.DataFrame]:
        """Each CSV file's contents, by its name."""
        findings = self.findings
        frames = {"results.csv": self.tidy, "summary.csv": findings.summary}
        if findings.leaderboards:
            frames["leaderboard.csv"] = leaderboard_frame(findings.leaderboards, self.context)
            frames["comparisons.csv"] = comparisons_frame(findings.leaderboards, self.context)
        if any(leaderboard.own_comparisons for leaderboard in findings.leaderboards):
            frames["own-method.csv"] = own_method_frame(findings.leaderboards, self.context)
        if findings.rankings:
            frames["ranking.csv"] = ranking_frame(findings.rankings, self.context)
            frames["wins.csv"] = wins_frame(findings.rankings, self.context)
        return frames
