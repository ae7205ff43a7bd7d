"""The tables that a study gets without declaring them."""

from collections import Counter

from evenhand.metrics.criteria import WITH_FRONTIERS
from evenhand.metrics.objective import Objective
from evenhand.reports.context import Context
from evenhand.reports.tables.spec import TableSpec


def main_tables(context: Context) -> list[TableSpec]:
    """Return the tables that declared ones replace."""
    return [
        TableSpec(
            name="main",
            title="Accuracy and fairness",
            caption="Decisions about real test rows.",
            metrics=list(dict.fromkeys([*context.metrics, *_ranked_by(context)])),
        ),
        TableSpec(
            name="training-table",
            title="Fair tables and fair decisions",
            caption="The table that each method trains its classifier on (label gap, attacker error), and what that "
            "classifier then does on real test rows.",
            metrics=["dataset_risk_difference", "attacker_ber", "accuracy", "risk_difference", "equalized_odds"],
            methods=_of_kinds(context, "generator", "preprocessor"),
        ),
    ]


def with_choices(spec: TableSpec) -> TableSpec:
    """Return a table that has each method once, at the setting that validation rows choose."""
    return spec.model_copy(update={"chosen": True})


def variant_tables(context: Context, main: TableSpec) -> list[TableSpec]:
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


def added_metric_tables(context: Context) -> list[TableSpec]:
    """Return a table of the plugins' metrics that no other table shows."""
    shown = {name for table in context.tables or main_tables(context) for name in table.metrics}
    metrics = [metric.id for metric in context.registry.added if metric.id not in shown]
    return (
        [TableSpec(name="added-metrics", title="Added metrics", caption="The plugins' metrics.", metrics=metrics)]
        if metrics
        else []
    )


def rate_table() -> TableSpec:
    return TableSpec(
        name="rates",
        title="Rates by group",
        caption="Each group's rates on real test rows.",
        metrics=["selection_rate", "tpr", "fpr"],
        rows=["method", "classifier", "group"],
    )


def tradeoff_tables(context: Context) -> list[TableSpec]:
    """Return the tables of trade-off scores and of regret."""
    return [
        TableSpec(
            name="tradeoff-scores",
            title="Trade-off scores",
            caption="How much of the way each method's settings go from mixing plain and constant decisions (0) to "
            "closing the gap at no cost (1).",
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


def audit_tables(context: Context) -> list[TableSpec]:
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
    objective = [] if context.objective == Objective() else [context.objective.id]
    return [*objective, *(one.metric.id for one in context.ranked_criteria if one.id not in WITH_FRONTIERS)]


def _of_kinds(context: Context, *kinds: str) -> list[str]:
    return [name for name, method in context.methods.items() if method.kind in kinds]
