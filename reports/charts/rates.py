"""Each group's selection rate under each method."""

from typing import TYPE_CHECKING

from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.layout import add_rows
from evenhand.reports.charts.marks import looks
from evenhand.reports.charts.names import Legend, fit_names
from evenhand.reports.findings import Findings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import classifier_title, method_label, task_stem
from evenhand.reports.run_info import DatasetInfo

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROUPS_AT_MOST = 12


def rates_chart(dataset: DatasetInfo, findings: Findings) -> Chart | None:
    """Return the chart for the first classifier. Of a sweep it shows the default setting."""
    context, on_test = findings.context, findings.of(dataset).values
    rows = on_test[on_test["metric"] == "selection_rate"]
    if rows.empty:
        return None
    classifier = next(filter(None, rows["classifier"]), "")
    rows = rows[rows["classifier"].isin([classifier, ""])]
    largest = sorted(dataset.groups, key=lambda group: -dataset.groups[group].rows)[:GROUPS_AT_MOST]
    rates = rows.set_index(["method", "title", "params", "group"])["mean"].unstack(sort=False)
    labels, families = {}, {}
    for name, title, params in rates.index:
        method = context.method(name, title)
        labels[name, title, params] = method_label(method, params)
        families[name, title, params] = method_label(method, params, without=[method.strength or ""])
    kept = [key for key, family in families.items() if labels[key] == family or family not in labels.values()]
    rates = rates.loc[kept, largest].dropna(axis="columns", how="all")
    if rates.empty:
        return None

    names, legend = fit_names([labels[key] for key in kept], 28), Legend(rates.columns, COLUMN)

    def paint(figure: "Figure") -> None:
        axes = add_rows(figure, [names[labels[key]] for key in kept], legend=legend.height)
        places = range(len(rates))
        axes.hlines(places, rates.min(axis=1), rates.max(axis=1), color="#bbbbbb", linewidth=1)
        handles = {}
        for group, look in zip(rates.columns, looks(), strict=False):
            (handles[group],) = axes.plot(rates[group], places, linestyle="none", **look)
        axes.set_xlabel("Selection rate")
        legend.paint(figure, handles)

    which = f" for the {GROUPS_AT_MOST} largest groups" if len(dataset.groups) > GROUPS_AT_MOST else ""
    return Chart(
        file_stem(f"rates-{task_stem(dataset, context)}"),
        f"{dataset.label}. Selection rates on test rows{which}"
        + (f", with {classifier_title(classifier, context)}." if classifier else ".")
        + " Here each mark is a group, and a short line is a small gap.",
        (COLUMN, 0.65 + 0.17 * len(rates) + legend.height),
        paint,
        "Selection rates by group",
    )
