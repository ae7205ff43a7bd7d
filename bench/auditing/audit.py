"""Auditing decisions that a user already has. Nothing here trains, so it needs neither torch nor scikit-learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import SMALL_GROUP, form_groups, privileged_group
from evenhand.datasets.reading.notes import describe_groups, describe_rows
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.outcomes import code_outcomes
from evenhand.datasets.reading.people import find_people
from evenhand.datasets.reading.rows import open_table, select_rows
from evenhand.metrics import METRICS, Counts, Metric
from evenhand.metrics.counts import ratio
from evenhand.metrics.declaration import why_no_rate
from evenhand.metrics.intervals import bootstrap, interval, noise_floors, rate_intervals
from evenhand.reports.pages.audit import RATES, Audit, Estimate, GroupRates

FOUR_FIFTHS = 0.8


def audit(
    table: Any, *, label: str, prediction: str, favorable: object, protected: str | Sequence[str], **keywords: Any
) -> Audit:
    """Return every metric of the decisions in a DataFrame or a file, with intervals.

    ``prediction`` is the column of decisions. The other keywords are those of ``evenhand.datasets.from_frame``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"sex": list("MMMFFF"), "paid": [1, 1, 0, 1, 1, 0], "lent": [1, 1, 0, 1, 0, 0]})
    >>> found = audit(table, label="paid", prediction="lent", favorable=1, protected="sex", privileged="M")
    >>> found.metrics["equal_opportunity"].value, found.four_fifths.value
    (0.5, 0.5)
    """
    options = Options.of(label=label, favorable=favorable, protected=protected, **keywords)
    if options.weight is not None:
        raise InputError("An audit counts every row alike, so it takes no --weight.")
    source = open_table(table, options, [label, prediction])
    rows = select_rows(source, options, [label, prediction])
    columns, used = rows.columns, list(rows.typed)
    coded = code_outcomes(columns[used[:2]], options.favorable, options.unfavorable)
    y, decided = coded[used[0]], coded[used[1]]
    members = form_groups(columns, options.protected)[0]
    privileged = privileged_group(members, options.privileged)
    people = find_people(source, options, members, used)
    names = list(members.cat.categories)
    counts = Counts.of(y.to_numpy(), decided.to_numpy(), members.cat.codes, names, privileged=privileged)
    drawn = bootstrap(counts)
    attributes = [form_groups(columns, [attribute])[0] for attribute in options.protected]
    notes = [
        *describe_rows(rows, {"Label": y, "Decision": decided}, people),
        *describe_groups(members, privileged, attributes),
        *(column.note for column in rows.typed.values() if column.note),
        *source.notes,
    ]
    if people is not None and not people.is_unique:
        notes.insert(0, "The intervals resample rows, not people, so they are too narrow.")
    if counts.near_constant:
        notes.append("Nearly everyone gets the same decision. That closes most gaps, whatever the rule.")
    groups = dict(zip(counts.names, _group_figures(counts), strict=True))
    return Audit(
        dropped_rows=rows.left_out,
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
