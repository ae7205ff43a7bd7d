"""The tables that a study gets without declaring them."""

from evenhand.metrics.criteria import CRITERIA
from evenhand.reports.context import Context
from evenhand.reports.tables.spec import TableSpec


def main_tables(context: Context) -> list[TableSpec]:
    """Return the tables that declared ones replace."""
    return [
        TableSpec(
            name="main",
            title="Accuracy and fairness",
            caption="Decisions about real test rows.",
            metrics=context.metrics,
        ),
        TableSpec(
            name="training-table",
            title="Fair tables and fair decisions",
            caption="The table that each method trains its classifier on (Dataset RD, Attacker BER), and what that "
            "classifier then does on real test rows.",
            metrics=["dataset_risk_difference", "attacker_ber", "accuracy", "risk_difference", "equalized_odds"],
            methods=_of_kinds(context, "generator", "preprocessor"),
        ),
    ]


def detail_tables(context: Context) -> list[TableSpec]:
    """Return the tables for a closer look."""
    return [
        TableSpec(
            name="rates",
            title="Rates by group",
            caption="Each group's rates on real test rows.",
            metrics=["selection_rate", "tpr", "fpr"],
            rows=["method", "classifier", "group"],
        ),
        TableSpec(
            name="regret",
            title="Regret against the frontiers",
            caption="The accuracy that each method gives up against the frontier, at its own test gap and with the "
            "same access to the group. The frontier uses boosting, so a weaker classifier counts too.",
            metrics=[criterion.regret for criterion in CRITERIA.values()],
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
            "classifier cannot tell them apart.",
            metrics=["one_way_distance", "two_way_distance", "distinct_ratio", "detection_auc"],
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


def _of_kinds(context: Context, *kinds: str) -> list[str]:
    return [name for name, method in context.methods.items() if method.kind in kinds]
