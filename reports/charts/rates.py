"""Each group's selection rate under each method."""

from typing import TYPE_CHECKING

import pandas as pd

from evenhand.reports.charts.chart import COLUMN, Chart, looks, short
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import method_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROUPS_AT_MOST = 12


def rates_chart(on_test: pd.DataFrame, dataset: DatasetInfo, context: Context) -> Chart | None:
    """Return the chart for the first classifier. Of a sweep it shows the default setting."""
    rows = on_test[on_test["metric"] == "selection_rate"]
    if rows.empty:
        return None
    classifier = next(filter(None, rows["classifier"]), "")
    rows = rows[rows["classifier"].isin([classifier, ""])]
    largest = sorted(dataset.groups, key=lambda group: -dataset.groups[group].rows)[:GROUPS_AT_MOST]
    rates = rows.groupby(["method", "params", "group"], sort=False)["value"].mean(skipna=False).unstack(sort=False)
    labels = {(method, params): method_label(context.methods[method], params) for method, params in rates.index}
    families = {
        (name, params): method_label(context.methods[name], params, without=[context.methods[name].strength or ""])
        for name, params in labels
    }
    kept = [key for key, family in families.items() if labels[key] == family or family not in labels.values()]
    rates = rates.loc[kept, largest].dropna(axis="columns", how="all")
    if rates.empty:
        return None

    def paint(figure: "Figure") -> None:
        axes = figure.subplots()
        places = range(len(rates))
        axes.hlines(places, rates.min(axis=1), rates.max(axis=1), color="#bbbbbb", linewidth=1)
        for group, look in zip(rates.columns, looks(), strict=False):
            axes.plot(rates[group], places, linestyle="none", label=short(group, 26), **look)
        axes.set_yticks(places, [short(labels[key], 28) for key in kept])
        axes.set(xlabel="Share with the favorable decision", ylim=(len(rates) - 0.5, -0.5))
        figure.legend(loc="outside upper center", ncols=2)

    which = f" for the {GROUPS_AT_MOST} largest groups" if len(dataset.groups) > GROUPS_AT_MOST else ""
    return Chart(
        file_stem(f"rates-{context.stem(dataset)}"),
        f"{dataset.label}. Selection rates on test rows{which}" + (f", with {classifier}." if classifier else "."),
        (COLUMN, 0.65 + 0.17 * len(rates) + 0.08 * len(largest)),
        paint,
    )
