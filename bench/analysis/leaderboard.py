"""Ranking the methods at each gap budget, with what can and cannot be told apart."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from evenhand.bench.analysis.contenders import Contender, Trial, contenders, methods_without_results
from evenhand.bench.analysis.selection import choose
from evenhand.bench.store.manifest import Manifest
from evenhand.bench.store.record import Record
from evenhand.metrics import METRICS, Counts, Metric
from evenhand.metrics.base_rates import base_rate_shifts
from evenhand.metrics.criteria import CRITERIA, Criterion
from evenhand.metrics.formulas import accuracy
from evenhand.metrics.intervals import bootstrap, interval, noise_floors
from evenhand.metrics.seeds import detectable, holm, margin, paired_p_values
from evenhand.reports.board import Board, Comparison, Estimate, Standing
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.summary import ENTRANT

MOVED = 0.005
"""A group's rate must change by more than this to count as raised or lowered."""


def leaderboards(manifest: Manifest, records: Mapping[str, Record], tidy: pd.DataFrame) -> list[Board]:
    """Return a board for each dataset, criterion and budget. A study without validation rows has none."""
    context = manifest.context
    regrets = tidy[tidy["metric"].str.startswith("frontier_regret")].set_index([*ENTRANT, "seed", "metric"])
    by_setting = regrets["value"].to_dict()
    judges = [_Judge(context, dataset, by_setting) for dataset in context.datasets]
    return [
        judge.board(field, name, budget, methods_without_results(manifest, records, judge.dataset))
        for judge in judges
        if (field := contenders(manifest, records, judge.dataset))
        for name in context.criteria
        for budget in context.budgets
    ]


class _Judge:
    def __init__(self, context: Context, dataset: DatasetInfo, regrets: Mapping[tuple[object, ...], float]) -> None:
        self.context = context
        self.dataset = dataset
        self.regrets = regrets
        self.interval = cache(lambda metric, counts: interval(METRICS[metric], counts, bootstrap(counts)))

    def board(self, field: Sequence[Contender], name: str, budget: float, absent: list[str]) -> Board:
        criterion = CRITERIA[name]
        gap = METRICS[criterion.gap]
        chosen = [[_chosen(trials, gap, budget) for trials in contender.trials.values()] for contender in field]
        plain = {
            contender.classifier: trials
            for contender, trials in zip(field, chosen, strict=True)
            if self.context.methods[contender.method].is_plain
        }
        standings = [
            self.standing(trials, plain.get(contender.classifier, next(iter(plain.values()), None)), criterion, budget)
            for contender, trials in zip(field, chosen, strict=True)
        ]
        standings.sort(key=lambda standing: (not standing.eligible, -standing.accuracy.mean))
        comparisons = self.compare([standing for standing in standings if standing.eligible])
        # What a perfectly fair rule shows on so few rows: the reason that small data can meet no budget.
        example = next(iter(plain.values()), chosen[0])[0].validation
        floor = noise_floors(Counts(example.table, example.names), draws=200).get(criterion.gap, np.nan)
        rows = int(example.sizes.sum()), int(chosen[0][0].test.sizes.sum())
        reasons = [gap.measure(part)[1] for trial in chosen[0] for part in (trial.validation, trial.test)]
        return Board(
            self.dataset, name, budget, standings, comparisons, *rows, floor, absent, next(filter(None, reasons), "")
        )

    def standing(
        self, trials: Sequence[Trial], plain: Sequence[Trial] | None, criterion: Criterion, budget: float
    ) -> Standing:
        gap = METRICS[criterion.gap]
        on_validation = float(np.mean([abs(gap.measure(trial.validation)[0]) for trial in trials]))
        collapsed = any(trial.near_constant for trial in trials)
        is_control = self.context.methods[trials[0].entrant.method].control
        accuracies, shifts = _accuracies(trials), self.shifts(trials, "accuracy")
        cost = None if plain is None else (_accuracies(plain) - accuracies, self.shifts(plain, "accuracy") - shifts)
        regrets = [
            self.regrets.get((*trial.entrant, seed, criterion.regret), np.nan) for seed, trial in enumerate(trials)
        ]
        return Standing(
            chosen=[trial.entrant for trial in trials],
            validation_gap=on_validation,
            accuracies=accuracies,
            shifts=shifts,
            accuracy=self.estimate(accuracies, shifts),
            gap=self.test_gap(trials, criterion),
            regret=float(np.mean(regrets)),
            cost=self.estimate(*cost) if cost else None,
            plain_classifier=plain[0].entrant.classifier if plain else "",
            near_constant=collapsed,
            levels_down=plain is not None and not collapsed and _levels_down(trials, plain, criterion),
            eligible=on_validation <= budget and not collapsed and not is_control,
        )

    def shifts(self, trials: Sequence[Trial], metric: str) -> np.ndarray:
        """Return how far the chance in each group's base rate moves a test figure."""
        rates = np.mean([np.column_stack([trial.test.fpr, trial.test.tpr]) for trial in trials], axis=0)
        formula = METRICS[metric].formula
        assert formula is not None
        return base_rate_shifts(formula, self.dataset.counts, rates)

    def estimate(self, values: np.ndarray, shifts: np.ndarray) -> Estimate:
        mean = float(values.mean())
        sd = values.std(ddof=1) if len(values) > 1 else np.nan
        half = float(margin(np.asarray(sd), np.asarray(len(values)), self.context.test_to_train, shifts @ shifts))
        return Estimate(mean, mean - half, mean + half)

    def test_gap(self, trials: Sequence[Trial], criterion: Criterion) -> Estimate:
        gap = METRICS[criterion.gap]
        over_seeds = self.estimate(
            np.array([gap.measure(trial.test)[0] for trial in trials]), self.shifts(trials, gap.id)
        )
        if len(trials) > 1 and not gap.is_unsigned(trials[0].test):
            return over_seeds
        # Noise pushes an unsigned gap up in every seed alike, so only its own intervals can reach down to the truth.
        low, high = np.mean([self.interval(criterion.gap, trial.test) for trial in trials], axis=0)
        return Estimate(over_seeds.mean, float(low), float(high))

    def compare(self, eligible: Sequence[Standing]) -> list[Comparison]:
        """Test every pair. Testing only against the best would ignore that it was picked for looking best."""
        pairs = list(combinations(eligible, 2))
        if not pairs or len(eligible[0].accuracies) < 2:
            return []
        differences = np.array([ahead.accuracies - behind.accuracies for ahead, behind in pairs])
        overlap = self.context.test_to_train
        unseen = np.array([np.square(ahead.shifts - behind.shifts).sum() for ahead, behind in pairs])
        p_values = holm(paired_p_values(differences, overlap, unseen))
        smallest = detectable(differences.std(axis=1, ddof=1), differences.shape[1], overlap, len(pairs), unseen)
        return [
            Comparison(*pair, *map(float, figures))
            for pair, *figures in zip(pairs, differences.mean(axis=1), p_values, smallest, strict=True)
        ]


def _chosen(trials: Sequence[Trial], gap: Metric, budget: float) -> Trial:
    useless = [position for position, trial in enumerate(trials) if trial.from_useless_table]
    return trials[choose([trial.validation for trial in trials], gap, budget, useless)]


def _accuracies(trials: Sequence[Trial]) -> np.ndarray:
    return np.array([accuracy(trial.test) for trial in trials])


def _levels_down(trials: Sequence[Trial], plain: Sequence[Trial], criterion: Criterion) -> bool:
    """Whether the gap shrank because the favored group's rate fell, while no group's rose."""
    after, before = (np.mean([getattr(t.test, criterion.rate) for t in side], axis=0) for side in (trials, plain))
    change = after - before
    return bool(
        np.ptp(after) < np.ptp(before) - 2 * MOVED and change[before.argmax()] < -MOVED and change.max() <= MOVED
    )
