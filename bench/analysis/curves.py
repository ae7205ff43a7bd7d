"""Each contender's objective against its gap, as a figure shows them."""

import numpy as np
import pandas as pd

from evenhand.bench.analysis.summary import Contenders
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.reports.context import Context
from evenhand.reports.findings import Curve, Curves, SettingPoint
from evenhand.reports.run_info import SETTING_ID, SettingId, parameters

_ESTIMATE = ["mean", "low", "high"]


def trace_curves(values: pd.DataFrame, criterion: Criterion, contenders: Contenders, context: Context) -> Curves:
    """Return the curves of a task's marked values. Of a method that can aim at the criterion, only that aim counts."""
    whose, defined = [*SETTING_ID, "title"], values.dropna(subset="mean")
    objectives = defined.loc[
        defined["metric"] == context.objective.id, [*whose, "uses_group", "near_constant", *_ESTIMATE]
    ]
    gaps = defined.loc[defined["metric"] == criterion.metric.id, [*whose, *_ESTIMATE]]
    rows = list(objectives.merge(gaps, on=whose, suffixes=("", "_gap")).itertuples())
    aims = {row.params: parameters(row.params).get("constraint") for row in rows}
    aiming = {(row.method, row.title) for row in rows if aims[row.params] == criterion.constraint}
    curves: dict[tuple[str, ...], Curve] = {}
    frontiers: dict[bool, list[tuple[float, float]]] = {}
    for row in rows:
        gap = _without_direction(Estimate(row.mean_gap, row.low_gap, row.high_gap), criterion)
        aims_elsewhere = (row.method, row.title) in aiming and aims[row.params] != criterion.constraint
        if context.methods[row.method].kind == "reference":
            if aims[row.params] == criterion.id:
                frontiers.setdefault(parameters(row.params)["uses_group"], []).append((gap.value, row.mean))
        elif not row.near_constant and not aims_elsewhere:
            setting = SettingId(row.dataset, row.protected, row.method, row.params, row.classifier)
            name = (row.method, row.title, *contenders[setting, row.title])
            curve = curves.setdefault(name, Curve(*name, row.uses_group, []))
            curve.points.append(SettingPoint(row.params, row.classifier, gap, Estimate(row.mean, row.low, row.high)))
    for curve in curves.values():
        curve.points.sort(key=lambda point: point.gap.value)
    return Curves(list(curves.values()), {key: np.array(rules) for key, rules in frontiers.items()})


def _without_direction(gap: Estimate, criterion: Criterion) -> Estimate:
    """Return a gap without its sign, or a ratio that is at most 1."""
    if not criterion.is_ratio:
        return gap.size
    ratios = np.array([gap.value, gap.low, gap.high]).clip(min=0)
    folded = np.minimum(ratios, 1 / ratios.clip(min=1e-9))
    return Estimate(folded[0], folded.min(), 1.0 if gap.low <= 1 <= gap.high else folded.max())
