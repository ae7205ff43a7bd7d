"""Which tables of values a report has, and in which of its parts each one stands."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.metrics.criteria import WITH_FRONTIERS
from evenhand.metrics.objective import Objective
from evenhand.reports.context import Context
from evenhand.reports.document import Part
from evenhand.reports.findings import Findings, TaskFindings
from evenhand.reports.labels import score_scale
from evenhand.reports.tables.pivot import pivot
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Note, Section, Table, TableCell

ONE_PAGE = 36
"""The rows that fit a page or a screen, with the caption and the notes."""


class TablePlacer:
    """The study's tables of values, each in the part of its task.

    A large study with sweeps shows each method at its chosen setting only. ``summary.csv`` has every setting.
    """

    def __init__(self, findings: Findings) -> None:
        self.findings, self.context = findings, findings.context
        context = self.context
        self.across = Part("All datasets")
        self.parts = {(data.name, data.protected): Part(data.label) for data in context.datasets}
        self._swept: set[str] = set()
        self._taken: set[str] = set()

        has_sweeps = findings.chosen_settings is not None
        is_brief = has_sweeps and context.is_large
        main, training = _main_tables(context)
        if context.tables:
            self._place(context.tables)
        elif has_sweeps:
            self._place([_with_choices(main)])
            self._swept = {part.heading for part in self.parts.values() if part.tables}
            self._place(_variant_tables(context, _with_choices(main)))
            if not is_brief:
                self._place([main, training])
            elif context.shipment is None:  # Shipped results have no values of training tables.
                self._place([_with_choices(training)])
        else:
            self._place([*_variant_tables(context, main), main, training])
        self._place(_added_metric_tables(context))
        details = _generator_tables(context)
        if any(data.holds_out for data in context.datasets) or not context.tables:
            details = [_rate_table(), *([] if is_brief else _tradeoff_tables(context)), *details]
        self._place(list(map(_with_choices, details)) if is_brief else details, as_details=True)

    def overview(self) -> Table | None:
        """Return the tasks' main tables as one, with a section for each, if that fits a page."""
        findings, context = self.findings, self.context
        if context.tables or context.shipment or context.is_large or len(self.parts) < 2:
            return None
        main = _main_tables(context)[0].model_copy(
            update={"name": "overview", "rows": ["dataset", "method"], "each": []}
        )
        spec = main if findings.chosen_settings is None else _with_choices(main)
        values = findings.every_setting if findings.chosen_settings is None else findings.chosen_settings
        for _, table in pivot(spec, values, context):
            by_task: dict[str, list[list[TableCell]]] = {}
            for task, *row in table.rows:
                by_task.setdefault(task.text, []).append(row)
            sections = [Section(*one) for one in by_task.items()]
            header = [table.header[0][1:]]
            caption = table.caption.replace("; ".join(by_task), table.title, 1)  # The sections name the tasks.
            if table.row_count <= ONE_PAGE:
                return replace(
                    table, caption=caption, header=header, sections=sections, stub=table.stub - 1, is_compact=True
                )
        return None

    def _place(self, specs: Sequence[TableSpec], *, as_details: bool = False) -> None:
        findings = self.findings
        for spec in specs:
            chosen = findings.chosen_settings if spec.chosen else None
            for shown, table in pivot(spec, findings.every_setting if chosen is None else chosen, self.context):
                first, *others = keys = set(zip(shown["dataset"], shown["protected"], strict=True))
                cautions = [
                    text for key, task in findings.tasks.items() if key in keys for text in _cautions(spec, task)
                ]
                table = replace(table, notes=[*table.notes, *map(Note, cautions)])
                part = self.across if others else self.parts[first]
                is_long = part.heading in self._swept  # A table of every setting is too long to lead.
                (part.details if as_details or is_long else part.tables).append(self._rename(table, is_long))

    def _rename(self, table: Table, is_long: bool) -> Table:
        """Return the table with a name that no other has."""
        if table.name in self._taken and is_long:
            table = replace(table, name=f"{table.name}-every-setting", title=f"{table.title}, at every setting")
        if table.name in self._taken:
            table = replace(table, name=f"{table.name}-{len(self._taken) + 1}")
        self._taken.add(table.name)
        return table


def _cautions(spec: TableSpec, task: TaskFindings) -> Iterator[str]:
    """Yield where a table's scores mean little, and where a method had no setting to choose, or fewer."""
    for criterion, reason in task.uncounted.items():
        if criterion.tradeoff_score in spec.metrics:
            yield f"On {task.dataset.label}, scores for {criterion.title} mean little: {reason}."
    if spec.chosen and task.leaderboards and (absent := task.leaderboards[0].absent):
        yield f"On {task.dataset.label}, some fits failed or were skipped: {', '.join(absent)}."


def _main_tables(context: Context) -> list[TableSpec]:
    """Return the tables that declared ones replace."""
    return [
        TableSpec(
            name="main",
            title="Accuracy and fairness",
            caption=f"{context.outcome.answer.capitalize()}s about real test rows.",
            metrics=list(dict.fromkeys([*context.metrics, *_ranked_by(context)])),
        ),
        TableSpec(
            name="training-table",
            title=f"Fair tables and fair {context.outcome.answer}s",
            caption="The table that each method trains its classifier on (label gap, attacker error), and what that "
            "classifier then does on real test rows.",
            metrics=[
                "dataset_risk_difference",
                "attacker_ber",
                "accuracy",
                "risk_difference",
                "equalized_odds",
                "r2",
                "mean_gap",
            ],
            methods=_of_kinds(context, "generator", "preprocessor"),
        ),
    ]


def _with_choices(spec: TableSpec) -> TableSpec:
    """Return a table that has each method once, at the setting that validation rows choose."""
    return spec.model_copy(update={"chosen": True})


def _variant_tables(context: Context, main: TableSpec) -> list[TableSpec]:
    """Return a table for each dataset that has several test sets or rates of a bias, captioned as ``main``."""
    titles = {"tested_on": ("shift", "By test set"), "bias_rate": ("bias", "By rate of bias")}
    tables = []
    for dimension, (name, title) in titles.items():
        variants = Counter((data.id, data.label_without([dimension])) for data in context.datasets)
        if ids := [dataset for (dataset, _), number in variants.items() if number > 1]:
            spec = TableSpec(
                name=name,
                title=title,
                caption=main.caption,
                metrics=[context.objective.id, context.ranked_criteria[0].metric.id],
                columns=["metric", dimension],
                datasets=ids,
                chosen=main.chosen,
            )
            tables.append(spec)
    return tables


def _added_metric_tables(context: Context) -> list[TableSpec]:
    """Return a table of the plugins' metrics that no other table shows."""
    shown = {name for table in context.tables or _main_tables(context) for name in table.metrics}
    metrics = [metric.id for metric in context.registry.added if metric.id not in shown]
    return (
        [TableSpec(name="added-metrics", title="Added metrics", caption="The plugins' metrics.", metrics=metrics)]
        if metrics
        else []
    )


def _rate_table() -> TableSpec:
    return TableSpec(
        name="rates",
        title="Rates by group",
        caption="Each group's own values on real test rows.",
        metrics=["selection_rate", "tpr", "fpr", "group_mean", "group_error", "group_bias"],
        rows=["method", "classifier", "group"],
    )


def _tradeoff_tables(context: Context) -> list[TableSpec]:
    """Return the tables of trade-off scores and of regret."""
    return [
        TableSpec(
            name="tradeoff-scores",
            title="Trade-off scores",
            caption=score_scale(context),
            metrics=[criterion.tradeoff_score for criterion in context.measured_criteria],
            rows=["method", "classifier"],
            methods=[name for name, method in context.methods.items() if not method.control],
        ),
        TableSpec(
            name="regret",
            title="Regret against the frontiers",
            caption=f"The {context.objective.title} that each method gives up against the frontier, at its own "
            "test gap and with the same access to the group. The frontier uses boosting, so a weaker classifier "
            "counts too.",
            metrics=[criterion.regret for criterion in WITH_FRONTIERS.values()],
            rows=["method", "classifier"],
        ),
    ]


def _generator_tables(context: Context) -> list[TableSpec]:
    """Return the tables that every study with a generator gets."""
    return [
        TableSpec(
            name="fidelity",
            title="Fidelity of synthetic rows",
            caption="How close synthetic rows are to real ones. A detection AUC of 0.5 means that a boosted "
            "classifier cannot tell them apart. The least kept share is the lowest ratio of synthetic to real share, "
            "among categories with 1% of the real rows or more.",
            metrics=["one_way_distance", "two_way_distance", "least_kept_share", "distinct_ratio", "detection_auc"],
            methods=_of_kinds(context, "generator"),
        ),
        TableSpec(
            name="privacy",
            title="Privacy of synthetic rows",
            caption="How close synthetic rows are to the training rows, beside the same for real held-out rows. A "
            "membership AUC of 0.5 means that the attack fails. None of this is differential privacy.",
            metrics=[
                "copy_rate",
                "holdout_copy_rate",
                "closest_distance",
                "holdout_closest_distance",
                "membership_auc",
            ],
            methods=_of_kinds(context, "generator"),
        ),
    ]


def _ranked_by(context: Context) -> list[str]:
    """Return the objective and the criteria, where they are not the usual ones, which every reader knows of."""
    objective = [] if context.objective == Objective() else [context.objective.id, *context.objective.beside]
    criteria = filter(context.stores_values_of, context.ranked_criteria)
    return [*objective, *(one.metric.id for one in criteria if one.id not in WITH_FRONTIERS)]


def _of_kinds(context: Context, *kinds: str) -> list[str]:
    return [name for name, method in context.methods.items() if method.kind in kinds]
