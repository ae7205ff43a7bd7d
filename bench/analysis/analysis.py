"""Everything that follows from a run's stored predictions, each worked out when it is first needed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.analysis.affected import feature_paths, who_is_affected
from evenhand.bench.analysis.curves import trace_curves
from evenhand.bench.analysis.distributions import trace_distributions
from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.leaderboard import leaderboards
from evenhand.bench.analysis.marking import marked_values, rare_label
from evenhand.bench.analysis.ranking import rank_across_tasks
from evenhand.bench.analysis.stages import Stages
from evenhand.bench.analysis.summary import Contenders, ScoreId, summarize, summarize_choices, with_titles
from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.tradeoff import TaskScores, score_task
from evenhand.bench.analysis.values.settings import measure_task
from evenhand.bench.analysis.winner import choose_for_each_method
from evenhand.bench.analysis.within_budget import marked_within, within_budget
from evenhand.bench.store.count_tables import CountTables
from evenhand.bench.store.folder import Records
from evenhand.bench.store.manifest import Manifest
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.registry import Registry
from evenhand.reports.findings import ChosenMethod, Findings, Leaderboard, Ranking, TaskFindings
from evenhand.reports.run_info import DatasetInfo

_Found = TypeVar("_Found")


class Analysis:
    """A result folder. ``registry`` has the metrics to measure, and ``shipped`` the arena's results if it has those."""

    def __init__(
        self, folder: Path, manifest: Manifest, registry: Registry, shipped: CountTables | None = None
    ) -> None:
        self.folder, self.manifest, self.records = folder, manifest, Records(folder, manifest)
        self.shipped = shipped or (CountTables.read(folder / manifest.against) if manifest.against else None)
        self.context = context_of(manifest.context, registry, self.shipped)
        self.stages = Stages()

    @cached_property
    def tasks(self) -> dict[tuple[str, str], Task]:
        """Each task with its values, by its dataset and its protected attribute."""
        with threadpool_limits(1):  # The matrices are small, and more threads would only wait for one another.
            tasks = self.stages.each("Measuring", self._measure, self.context.datasets)
        return {(task.dataset.name, task.dataset.protected): task for task in tasks}

    @cached_property
    def scores(self) -> list[TaskScores]:
        """The trade-off scores of each task, for each criterion."""
        criteria = self.context.measured_criteria
        return self._of_each_task("Scoring", lambda task: [score_task(task, criterion) for criterion in criteria])

    @property
    def uncounted(self) -> list[tuple[DatasetInfo, Criterion, str]]:
        """Each task and criterion that no ranking counts, with the reason."""
        return [(one.dataset, one.criterion, one.why_not_counted) for one in self.scores if one.why_not_counted]

    @cached_property
    def tidy(self) -> pd.DataFrame:
        """One row for each value and seed."""
        parts = []
        for task in self.tasks.values():
            parts += [task.rows.values(), *(one.rows.values() for one in self._scores_of(task))]
        return _joined(parts)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each value, with its mean over seeds and its interval."""
        return summarize(self.tidy, _joined([task.rows.intervals() for task in self.tasks.values()]))

    @cached_property
    def leaderboards(self) -> list[Leaderboard]:
        """A leaderboard for each task, criterion and budget. Its tests need rows, which shipped results lack."""
        return [] if self.shipped else self._of_each_task("Comparing", lambda task: list(leaderboards(task)))

    @cached_property
    def rankings(self) -> list[Ranking]:
        """A ranking for each criterion. A run on one task has none."""
        if not self.shipped and (len(self.tasks) < 2 or not any(task.results for task in self.tasks.values())):
            return []
        return [
            rank_across_tasks([one for one in self.scores if one.criterion == criterion], self.context)
            for criterion in self.context.ranked_criteria
        ]

    @cached_property
    def findings(self) -> Findings:
        """All that a report may say."""
        context, tasks = self.context, self.tasks.values()
        contenders = {
            (cell.setting_id, own.title): (own.params, own.classifier)
            for task in tasks
            for cell in task.cells
            for own in cell.contenders
        }
        score_ids = [
            ScoreId(name, one.criterion.tradeoff_score, whose.title)
            for one in self.scores
            for whose, name in one.names.items()
        ]
        times = _joined([task.rows.times() for task in tasks])  # They differ from run to run, so CSV files lack them.
        summary = self.summary if times.empty else _joined([self.summary, summarize(times)])
        every_setting = marked_values(with_titles(summary, contenders, score_ids), context, self.leaderboards)
        chosen_settings = None
        by_task = {key: list(choose_for_each_method(task)) for key, task in self.tasks.items()}
        # Leaderboards say who meets each budget, and shipped results have none.
        within = {key: within_budget(self.tasks[key], own) if self.shipped else [] for key, own in by_task.items()}
        if choices := [choice for own in by_task.values() for choice in own]:
            chosen = summarize_choices(_joined([self.tidy, times]), choices, contenders, score_ids, context)
            at_main_budget = [one for one in self.leaderboards if one.budget == context.main_budget]
            chosen_settings = marked_within(marked_values(chosen, context, at_main_budget), within)
        return Findings(
            context=context,
            every_setting=every_setting.assign(within_budget=False),
            chosen_settings=chosen_settings,
            contenders=contenders,
            tasks={
                key: self._task_findings(task, every_setting, contenders, within[key])
                for key, task in self.tasks.items()
            },
            rankings=self.rankings,
        )

    def _of_each_task(self, title: str, function: Callable[[Task], list[_Found]]) -> list[_Found]:
        with threadpool_limits(1):
            return [one for found in self.stages.each(title, function, list(self.tasks.values())) for one in found]

    def _measure(self, data: DatasetInfo) -> Task:
        cells = [cell for cell in self.manifest.cells if (cell.dataset, cell.protected) == (data.name, data.protected)]
        return measure_task(self.context, data, cells, self.records, self.shipped)

    def _scores_of(self, task: Task) -> list[TaskScores]:
        return [one for one in self.scores if one.dataset is task.dataset]

    def _task_findings(
        self, task: Task, every_setting: pd.DataFrame, contenders: Contenders, within: list[ChosenMethod]
    ) -> TaskFindings:
        data, scores = task.dataset, self._scores_of(task)
        own = [one for one in self.leaderboards if one.dataset is data]
        tidy, values = (
            frame[(frame["dataset"] == data.name) & (frame["protected"] == data.protected)]
            for frame in (self.tidy, every_setting)
        )
        values = values[values["setting"] != "syn-to-syn"]
        criteria = self.context.measured_criteria if data.holds_out else []
        return TaskFindings(
            dataset=data,
            tidy=tidy,
            values=values,
            leaderboards=own,
            curves={one: trace_curves(values, one, contenders, self.context) for one in criteria},
            within_budget=within,
            anchor=scores[0].anchor,
            uncounted={one.criterion: one.why_left_out for one in scores if one.why_left_out},
            seeds=len(task.seeds),
            withheld=task.withheld,
            rare_label=rare_label(own[0], self.context) if own else None,
            distributions=trace_distributions(task, own),
            affected=who_is_affected(task, own),
            paths=list(feature_paths(task)),
        )


def _joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return frames one under another. An empty one has no types to give the columns."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
