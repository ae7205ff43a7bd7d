"""The one-page report on a synthetic table. It names no real value, so it can travel with the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from evenhand.metrics import METRICS
from evenhand.metrics.criteria import WITH_FRONTIERS
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.predictions import Predictions
from evenhand.reports.glossary import glossary
from evenhand.reports.labels import metric_cell
from evenhand.reports.pages.quality_answers import Answer, Estimate, answer_fairness, answer_privacy, answer_realism
from evenhand.reports.pages.web import render_page
from evenhand.reports.run_info import gap_rule
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number

DECISION_METRICS = ("accuracy", "risk_difference", "equal_opportunity", "equalized_odds")
CHARTS = 6
_AUDIT = {
    "Fairness": {
        "dataset_risk_difference": "The gap in favorable labels",
        "attacker_ber": "Error at guessing the group; only GANs aim to hide it",
    },
    "Fidelity": {
        "one_way_distance": "0 if each feature has its real shares",
        "two_way_distance": "The same for pairs of features",
        "least_kept_share": "1 if each category with 1% of the real rows keeps its share",
        "distinct_ratio": "1 if rows are as varied as real ones",
        "detection_auc": "0.5 if boosting cannot tell them from real rows",
    },
    "Privacy": {
        "copy_rate": "Rows whose features equal a training row's",
        "closest_distance": "Mean distance to the nearest training row",
        "membership_auc": "0.5 if closeness does not reveal who trained it",
    },
}


@dataclass(frozen=True)
class Sample:
    """How many rows and people some rows are, and the share of them with the favorable label."""

    rows: int
    people: int
    favorable: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Quality:
    """What is known about a synthetic table.

    Attributes
    ----------
    constraint : str
        The kind of fairness that the generator aims at.
    decisions : mapping
        For ("synthetic" or "real", classifier), what that classifier, trained on those rows, does on held-out rows.
    values : mapping
        For each metric of the audit, its value and why it is undefined. ``holdout_`` marks the real rows' value.
    marginals : DataFrame
        For each bin of each feature, its ``columns`` name and its ``real`` and ``synthetic`` share.
    data_warnings : sequence of str
        What may be wrong with the real table.
    """

    name: str
    method: str
    seed: int
    label: str
    constraint: str
    synthetic: Sample
    training: Sample
    held_out: Sample
    decisions: Mapping[tuple[str, str], Predictions]
    values: Mapping[str, tuple[float, str]]
    marginals: pd.DataFrame
    found_rules: Sequence[str]
    declared_rules: Sequence[str]
    data_warnings: Sequence[str]
    notes: Sequence[str]

    @property
    def answers(self) -> list[Answer]:
        """Whether the table is fair, whether it is realistic, and whether it gives anyone away."""
        return [self.fairness, answer_realism(self.values, self.held_out.people), self.privacy]

    @property
    def fairness(self) -> Answer:
        made, real = (self._estimates[source, "boosting"] for source in ("synthetic", "real"))
        gaps = {one.noun: (made[one.metric.id], real[one.metric.id]) for one in WITH_FRONTIERS.values()}
        is_near_constant = bool(self.decisions["synthetic", "boosting"].counts.near_constant)
        aim = WITH_FRONTIERS.get(self.constraint, WITH_FRONTIERS["demographic-parity"]).noun
        return answer_fairness(self.label, aim, gaps, is_near_constant=is_near_constant)

    @property
    def privacy(self) -> Answer:
        return answer_privacy(self.values, self.training.people, self.held_out.people)

    @property
    def shares(self) -> str:
        """A sentence on how common the favorable label is."""
        made, real = self.synthetic.favorable, self.training.favorable
        return f"“{self.label}” is favorable in {made:.1%} of the synthetic rows and {real:.1%} of the real ones."

    @property
    def rules(self) -> list[str]:
        """The rules that every row keeps."""
        return [*(f"{rule} (declared)" for rule in self.declared_rules), *self.found_rules]

    @property
    def tables(self) -> list[Table]:
        return [self._decisions(), self._audit()]

    @property
    def warnings(self) -> list[str]:
        """A sentence on each classifier that learns nothing from the table."""
        return [
            f"Warning: trained on it, {classifier} gives nearly everyone the same decision."
            for (source, classifier), predictions in self.decisions.items()
            if source == "synthetic" and predictions.counts.near_constant
        ]

    @cached_property
    def _estimates(self) -> dict[tuple[str, str], dict[str, Estimate]]:
        estimates = {}
        for key, predictions in self.decisions.items():
            intervals = Intervals(predictions)
            estimates[key] = {
                name: Estimate(METRICS[name].measure(predictions)[0], *intervals.of(METRICS[name]))
                for name in DECISION_METRICS
            }
        return estimates

    def to_html(self) -> str:
        """Return the page. It needs no other file."""
        by_column = self.marginals.groupby("columns", sort=False)[["real", "synthetic"]]
        distances = by_column.apply(lambda bins: (bins["real"] - bins["synthetic"]).abs().sum() / 2)
        charts = []
        for name, distance in distances.nlargest(CHARTS).items():
            shares = by_column.get_group(name).to_numpy()
            charts.append((name, number(distance, 3), (100 * shares / shares.max()).round(1).tolist()))
        tables = self.tables
        terms = glossary([text for answer in self.answers for text in (answer.evidence, answer.test)], tables)
        return render_page("quality.html", tables=tables, terms=terms, quality=self, charts=charts)

    def _decisions(self) -> Table:
        notes = Notes()
        sections: dict[str, list[list[TableCell]]] = {}
        for (source, classifier), predictions in self.decisions.items():
            counts = predictions.counts
            row = [TableCell(classifier, marks=notes.mark("Near-constant.") if counts.near_constant else "")]
            for name, estimate in self._estimates[source, classifier].items():
                reason = METRICS[name].measure(predictions)[1]
                ends = "" if reason else f"[{number(estimate.low, 3)}, {number(estimate.high, 3)}]"
                row.append(replace(notes.figure(estimate.value, 3, reason), aside=ends))
            sections.setdefault(f"Trained on {source} rows", []).append(row)
        sign = gap_rule(counts.names, None if counts.privileged is None else counts.names[counts.privileged])
        sign += " Noise alone makes them positive." if counts.privileged is None else ""
        return Table(
            "decisions",
            f"Decisions about the {self.held_out.rows:,} held-out real rows, with 95% intervals.",
            [[TableCell("Classifier"), *(metric_cell(METRICS[name]) for name in DECISION_METRICS)]],
            [Section(title, rows) for title, rows in sections.items()],
            notes=[Note(sign), *notes],
        )

    def _audit(self) -> Table:
        notes = Notes()

        def row(metric: str, meaning: str) -> list[TableCell]:
            found = [self.values[metric], self.values.get(f"holdout_{metric}")]
            cells = [notes.figure(pair[0], 3, pair[1]) if pair else TableCell() for pair in found]
            name = TableCell(METRICS[metric].title, meaning=METRICS[metric].meaning)
            return [name, TableCell(meaning), *cells]

        sections = [Section(title, [row(*pair) for pair in metrics.items()]) for title, metrics in _AUDIT.items()]
        header = [[TableCell(text) for text in ("Measurement", "How to read it", "Synthetic", "Real")]]
        caption = "The label gap is that of the file. The other values are from new samples of the same generator."
        return Table("audit", caption, header, sections, stub=2, notes=list(notes))
