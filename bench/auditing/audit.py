"""Auditing decisions that a user already has. Nothing here trains, so it needs neither torch nor scikit-learn."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.datasets.errors import listed
from evenhand.datasets.reading.column_types import infer_types, tidy_table
from evenhand.datasets.reading.files import declares_types, read_table
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.datasets.reading.notes import describe_people
from evenhand.datasets.reading.roles import People, Roles
from evenhand.metrics import METRICS, Counts, Metric
from evenhand.metrics.catalog import why_no_rate
from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals import bootstrap, interval, noise_floors, rate_intervals
from evenhand.reports.pages.audit import RATES, Audit, Estimate, GroupRates

FOUR_FIFTHS = 0.8


def audit(
    table: pd.DataFrame | str | Path,
    *,
    label: str,
    prediction: str,
    favorable: object,
    unfavorable: object = (),
    protected: str | Sequence[str],
    privileged: object = None,
) -> Audit:
    """Return every metric of the decisions in a DataFrame or a file, with intervals.

    ``prediction`` is the column of decisions. The other keywords are those of ``evenhand.datasets.from_frame``.

    Examples
    --------
    >>> table = pd.DataFrame({"sex": list("MMMFFF"), "paid": [1, 1, 0, 1, 1, 0], "lent": [1, 1, 0, 1, 0, 0]})
    >>> found = audit(table, label="paid", prediction="lent", favorable=1, protected="sex", privileged="M")
    >>> found.metrics["equal_opportunity"].value, found.four_fifths.value
    (0.5, 0.5)
    """
    roles = Roles.of([label, prediction], favorable, unfavorable, protected, privileged)
    declared = isinstance(table, pd.DataFrame) or declares_types(Path(table))
    rows = tidy_table(table if isinstance(table, pd.DataFrame) else read_table(Path(table), roles.named))
    rows, readings = infer_types(rows, declared=declared, only=roles.columns(rows))
    people = People.of(rows, roles)
    y, decided = people.outcomes.to_numpy().T
    counts = Counts.of(
        y, decided, people.groups.cat.codes, list(people.groups.cat.categories), privileged=people.privileged
    )
    drawn = bootstrap(counts)
    notes = [*describe_people(people), *readings.values()]
    if counts.near_constant:
        notes.append("Nearly everyone gets the same decision. That closes most gaps, whatever the rule.")
    groups = dict(zip(counts.names, _group_figures(counts), strict=True))
    return Audit(
        dropped_rows=people.left_out,
        groups=groups,
        overall=replace(_group_figures(counts.pooled)[0], impact_ratio=np.nan),
        metrics={name: _figure(metric, counts, drawn) for name, metric in METRICS.items() if metric.formula},
        four_fifths=_four_fifths(_figure(METRICS["disparate_impact"], replace(counts, privileged=None), drawn), groups),
        noise_floors=noise_floors(counts),
        notes=notes,
    )


def _figure(metric: Metric, counts: Counts, drawn: Counts) -> Estimate:
    value, reason = metric.measure(counts)
    fewest = min((counts.fraction(rate)[1].min() for rate in metric.rates), default=SMALL_GROUP)
    return Estimate(value, *interval(metric, counts, drawn), reason or _caution(fewest))


def _group_figures(counts: Counts) -> list[GroupRates]:
    rates: list[dict[str, Estimate]] = [{} for _ in counts.names]
    for rate in RATES:
        columns = getattr(counts, rate), *rate_intervals(counts, rate), counts.fraction(rate)[1]
        for figures, name, value, low, high, rows in zip(
            rates, counts.names, *map(np.ndarray.tolist, columns), strict=True
        ):
            figures[rate] = Estimate(value, low, high, _caution(rows) if rows else why_no_rate(rate, name))
    impact = ratio(counts.selection_rate, counts.selection_rate.max())
    return list(map(GroupRates, counts.sizes.tolist(), rates, impact.tolist()))


def _caution(rows: int) -> str:
    return f"rests on a rate among fewer than {SMALL_GROUP} rows" if rows < SMALL_GROUP else ""


def _four_fifths(figure: Estimate, groups: dict[str, GroupRates]) -> Estimate:
    """Add the verdict of the four-fifths rule to the lowest selection rate over the highest."""
    if np.isnan(figure.value):
        return figure
    # Rounding keeps a ratio of exactly four fifths, such as 0.6 / 0.75, from falling short by a last bit.
    below = [name for name, group in groups.items() if round(group.impact_ratio, 12) < FOUR_FIFTHS]
    verdict = f"under four fifths of the highest selection rate: {listed(below)}"
    verdict = verdict if below else "every group has at least four fifths of the highest selection rate"
    doubt = "the interval holds 0.8, so these rows do not settle it" if figure.low < FOUR_FIFTHS < figure.high else ""
    return replace(figure, note="; ".join(filter(None, [verdict, doubt, figure.note])))
