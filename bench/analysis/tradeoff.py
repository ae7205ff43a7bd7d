"""One score for a method's whole curve on a task: 0 for no better than chance mixing, 1 for fairness at no cost."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evenhand.bench.analysis.contenders import Contender, aim, by_method_and_classifier
from evenhand.bench.analysis.evidence import constant_errors, constant_values, lead, noise_floor, weigh_evidence
from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.analysis.winner import choose_setting
from evenhand.bench.store.record import Measurement, Place
from evenhand.metrics.criteria import Criterion
from evenhand.reports.findings import Aim
from evenhand.reports.labels import stated
from evenhand.reports.run_info import DatasetInfo, SettingId, parameters

SMALLEST_GAP = 0.03
"""A task whose plain classifier has a smaller gap leaves methods nothing to do."""


class Scored(NamedTuple):
    """Whose score it is: a method, or its entry with a title, with one classifier."""

    method: str
    classifier: str
    title: str = ""


class Entrant(NamedTuple):
    """A row of a ranking: a method, or its entry with a title. Its classifiers that use the group are another row."""

    method: str
    title: str = ""
    uses_group: bool = False


class Attained(NamedTuple):
    """What an entrant did on a task, with the classifier that each seed chose. The values are means over seeds."""

    score: float
    smallest_gap: float
    seconds: float = np.nan
    classifiers: Sequence[str] = ()
    aim: Aim = "fixed"


@dataclass(frozen=True, eq=False)
class TaskScores:
    """What each method ``attained`` on a task, or ``why_not_counted`` in a ranking.

    ``anchor`` is the plain classifier that most seeds chose, and ``plain_gap`` is how unfair their choices are.
    ``rows`` has each classifier's scores for ``results.csv``, and ``names`` says whose each is there.
    """

    dataset: DatasetInfo
    criterion: Criterion
    why_not_counted: str
    anchor: str = ""
    plain_gap: float = np.nan
    attained: dict[Entrant, Attained] = field(default_factory=dict)
    names: dict[Scored, SettingId] = field(default_factory=dict)
    rows: TidyRows = field(default_factory=TidyRows)

    @property
    def why_left_out(self) -> str:
        """Why a ranking leaves it out, which may also be for its test rows."""
        is_undefined = np.isnan([one.score for one in self.attained.values()]).any()
        return self.why_not_counted or ("its score is undefined in some splits" if is_undefined else "")


class _SeedCurve(NamedTuple):
    """One seed's settings of a method with one classifier, and their score on each kind of rows."""

    classifier: str
    settings: Sequence[SettingResult]
    validation: float
    test: float


def score_task(task: Task, criterion: Criterion) -> TaskScores:
    """Return each contender's trade-off score."""
    contenders = by_method_and_classifier(task, criterion)
    plain = [contender for contender in contenders if task.context.methods[contender.method].is_plain]
    if not plain:
        reason = "it has no result from a plain classifier, such as baseline" if contenders else _why_empty(task)
        return TaskScores(task.dataset, criterion, reason)
    by_seed = zip(*(contender.settings for contender in plain), strict=True)
    anchors = [choose_setting([one for own in settings for one in own], criterion, None) for settings in by_seed]
    classifiers = [anchor.cell.contenders[0].classifier for anchor in anchors]
    scores = TaskScores(
        task.dataset,
        criterion,
        _why_not_counted(task, anchors, criterion),
        anchor=max(classifiers, key=classifiers.count),
        plain_gap=_mean_unfairness(anchors, criterion),
    )
    constants = [constant_values(task, anchor) for anchor in anchors]
    offered: dict[Entrant, list[list[_SeedCurve]]] = {}
    for contender in contenders:
        curves = [
            _SeedCurve(contender.classifier, settings, *_scores(settings, anchor, constant, criterion))
            for settings, anchor, constant in zip(contender.settings, anchors, constants, strict=True)
        ]
        name = _name(contender, taken=scores.names.values())
        if name not in scores.names.values():
            _add_scores(task, name, [curve.test for curve in curves], criterion, scores.rows)
        scores.names[Scored(contender.method, contender.classifier, contender.title)] = name
        if not task.context.methods[contender.method].control:
            uses_group = task.context.uses_group(contender.method, contender.classifier)
            offered.setdefault(Entrant(contender.method, contender.title, uses_group), []).append(curves)
    for entrant, by_classifier in offered.items():
        chosen = [_choose_classifier(curves) for curves in zip(*by_classifier, strict=True)]
        scores.attained[entrant] = _attained(chosen, anchors, criterion)
    return scores


def _choose_classifier(curves: Sequence[_SeedCurve]) -> _SeedCurve:
    """Return the curve that scores highest on validation rows. A tie goes to the best objective there."""

    def merit(curve: _SeedCurve) -> tuple[float, ...]:
        return tuple(np.nan_to_num([curve.validation, max(one.validation.objective for one in curve.settings)]))

    return max(sorted(curves, key=lambda curve: curve.classifier), key=merit)


def _attained(chosen: Sequence[_SeedCurve], anchors: Sequence[SettingResult], criterion: Criterion) -> Attained:
    """Validation rows name the fairest setting. If all are near-constant, the method got no further than the anchor."""
    fairest = [choose_setting(curve.settings, criterion, criterion.fair) for curve in chosen]
    useful = [anchor if one.collapsed else one for one, anchor in zip(fairest, anchors, strict=True)]
    settings = [one for curve in chosen for one in curve.settings]
    aims = set(map(aim, settings))
    return Attained(
        score=float(np.mean([curve.test for curve in chosen])),
        smallest_gap=_mean_unfairness(useful, criterion),
        seconds=float(np.mean([one.fit_seconds for one in settings])),
        classifiers=[curve.classifier for curve in chosen],
        aim="yes" if criterion.constraint in aims else "fixed" if aims == {None} else "no",
    )


def _mean_unfairness(results: Sequence[SettingResult], criterion: Criterion) -> float:
    return float(criterion.unfairness([result.test.gaps[criterion.id] for result in results]).mean())


def tradeoff_score(validation: np.ndarray, test: np.ndarray) -> float:
    """Return the score of (gap, objective) points. The first is the constant rule, and the second the plain classifier.

    Validation rows choose the points of the upper hull. The score is the area between their hull on test rows and
    the line through the first two, as a share of the triangle above that line.

    Examples
    --------
    >>> points = np.array([[0, 0.7], [0.2, 0.8], [0, 0.75]])
    >>> round(tradeoff_score(points, points), 3)
    0.5
    """
    (_, constant), (widest, plain) = test[:2]
    if not (widest > 0 and plain > constant) or np.isnan(validation[:2]).any():
        return np.nan
    kept = test[sorted({0, 1, *_upper_hull(validation)})]
    gaps, values = kept[_upper_hull(kept)].T
    corners = np.append(gaps[gaps < widest], widest)
    area = np.trapezoid(np.interp(corners, gaps, values), corners) - widest * (constant + plain) / 2
    return float(max(area, 0) / (widest * (plain - constant) / 2))


def _upper_hull(points: np.ndarray) -> list[int]:
    """Return the positions of the corners of the upper convex hull, from left to right. Undefined points are out."""
    corners: list[tuple[float, float, int]] = []
    defined = [(x, -y, position) for position, (x, y) in enumerate(points.tolist()) if x == x and y == y]
    for x, depth, position in sorted(defined):
        if corners and corners[-1][0] == x:
            continue
        while len(corners) > 1:
            (x0, depth0, _), (x1, depth1, _) = corners[-2:]
            if (depth1 - depth0) * (x - x0) < (depth - depth0) * (x1 - x0):
                break
            corners.pop()
        corners.append((x, depth, position))
    return [position for _, _, position in corners]


def _scores(
    settings: Sequence[SettingResult], anchor: SettingResult, constant: tuple[float, float], criterion: Criterion
) -> tuple[float, float]:
    """Return the score on validation rows alone, and that on test rows."""

    def coordinates(points: Sequence[Point], constant: float) -> np.ndarray:
        gaps = criterion.unfairness([point.gaps[criterion.id] for point in points])
        return np.column_stack([[0, *gaps], [constant, *(point.objective for point in points)]])

    results = [anchor, *settings]
    validation = coordinates([result.validation for result in results], constant[0])
    test = coordinates([result.test for result in results], constant[1])
    return tradeoff_score(validation, validation), tradeoff_score(validation, test)


def _why_empty(task: Task) -> str:
    return "no method has a result in every seed" if task.methods_without_results else "it has no validation rows"


def _why_not_counted(task: Task, anchors: Sequence[SettingResult], criterion: Criterion) -> str:
    """A task counts only if, on validation rows, there is something to lose and a gap to close."""
    if task.why_not_counted is not None:
        return task.why_not_counted.get(criterion.id, "")
    evidence = weigh_evidence(task, anchors, criterion, "validation")
    if np.isnan([evidence.gap.value, *(anchor.test.gaps[criterion.id] for anchor in anchors)]).any():
        return "its gap is undefined in some splits"
    over_constant = lead(evidence.objective_errors, constant_errors(task, anchors, "validation"))
    if not over_constant.low > 0:
        finding = "its plain classifier does worse than"
        if not over_constant.high < 0:
            finding = "the study cannot tell whether its plain classifier beats"
        return (
            f"{finding} giving everyone the same {task.context.outcome.answer}: its lead in "
            f"{task.context.objective.title} on validation rows is {stated(over_constant)}"
        )
    gap = evidence.gap
    shown = f"its plain classifier's {criterion.noun} on validation rows, {stated(gap)},"
    if criterion.unfairness(gap.value) <= SMALLEST_GAP:
        return f"{shown} leaves no more than {SMALLEST_GAP} to close"
    floor = noise_floor(task, anchors, criterion, "validation")
    if gap.low <= criterion.fair <= gap.high or criterion.unfairness([gap.low, gap.high]).min() <= floor:
        return f"the study cannot tell {shown} from chance, which alone puts a rule {floor:.3f} from fairness"
    return ""


def _name(contender: Contender, taken: Collection[SettingId]) -> SettingId:
    """The score is a contender's, so its parameters are those that all of its settings share.

    If another entry of the method shares the same ones, the values that it tried are listed too.
    """
    first, *others = map(parameters, dict.fromkeys(one.cell.params for own in contender.settings for one in own))
    shared = {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}
    tried = {name: [own[name] for own in (first, *others)] for name in first if name not in shared}
    example = contender.settings[0][0].cell.setting_id._replace(classifier=contender.classifier)
    brief, full = (example._replace(params=json.dumps(own, ensure_ascii=False)) for own in (shared, shared | tried))
    return full if brief in taken else brief


def _add_scores(task: Task, setting: SettingId, values: Sequence[float], criterion: Criterion, tidy: TidyRows) -> None:
    for seed, value in zip(task.seeds, values, strict=True):
        note = "the plain classifier has no defined gap, or no lead, on these rows" if np.isnan(value) else ""
        measurement = Measurement(criterion.tradeoff_score, value, note)
        tidy.add(setting, Place(task.context.methods[setting.method].real_scenario, "test"), seed, [measurement])
