"""The one-page report on a synthetic table. It names no real value, so it can travel with the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.metrics import METRICS, Counts
from evenhand.metrics.fidelity import LOST_BELOW
from evenhand.metrics.intervals import bootstrap, interval
from evenhand.reports.context import gap_rule
from evenhand.reports.formats.templating import render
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


@dataclass(frozen=True, eq=False)
class Quality:
    """What is known about a synthetic table.

    Attributes
    ----------
    decisions : mapping
        For ("synthetic" or "real", classifier), what that classifier, trained on those rows, does on held-out rows.
    figures : mapping
        For each metric of the audit, its value and why it is undefined. ``holdout_`` marks the real rows' figure.
    marginals : DataFrame
        For each bin of each feature, its ``columns`` name and its ``real`` and ``synthetic`` share.
    """

    name: str
    method: str
    seed: int
    rows: int
    training_rows: int
    held_out_rows: int
    decisions: Mapping[tuple[str, str], Counts]
    figures: Mapping[str, tuple[float, str]]
    marginals: pd.DataFrame
    notes: Sequence[str]

    @property
    def tables(self) -> list[Table]:
        return [self._decisions(), self._audit()]

    @property
    def warnings(self) -> list[str]:
        """A sentence on each figure that is clearly bad."""
        value = {metric: figure for metric, (figure, _) in self.figures.items()}
        noise = 1 / np.sqrt(self.held_out_rows)  # Over two standard errors of the attack's AUC, or of a share.
        checks = {
            "Closeness to the synthetic rows reveals who was in the training rows.": value["membership_auc"]
            > 0.53 + noise,
            "The table copies more training rows than chance explains.": value["copy_rate"]
            > value["holdout_copy_rate"] + 0.01 + noise,
            "The synthetic rows are easy to tell from real ones.": value["detection_auc"] > 0.6 + noise,
        }
        kept, what_is_lost = self.figures["least_kept_share"]
        checks[f"The table leaves people out, as {what_is_lost}."] = kept < LOST_BELOW
        for (source, classifier), counts in self.decisions.items():
            if source == "synthetic":
                checks[f"Trained on it, {classifier} gives nearly everyone the same decision."] = counts.near_constant
        return [f"Warning: {text}" for text, applies in checks.items() if applies]

    def to_html(self) -> str:
        """Return the page. It needs no other file."""
        by_column = self.marginals.groupby("columns", sort=False)[["real", "synthetic"]]
        distances = by_column.apply(lambda bins: (bins["real"] - bins["synthetic"]).abs().sum() / 2)
        charts = []
        for name, distance in distances.nlargest(CHARTS).items():
            shares = by_column.get_group(name).to_numpy()
            charts.append((name, number(distance, 3), (100 * shares / shares.max()).round(1).tolist()))
        return render("quality.html", quality=self, charts=charts)

    def _decisions(self) -> Table:
        notes = Notes()
        sections: dict[str, list[list[TableCell]]] = {}
        for (source, classifier), counts in self.decisions.items():
            drawn = bootstrap(counts)
            row = [TableCell(classifier, marks=notes.mark("Near-constant.") if counts.near_constant else "")]
            for metric in (METRICS[name] for name in DECISION_METRICS):
                value, reason = metric.measure(counts)
                ends = "" if reason else "[{}, {}]".format(*(number(end, 3) for end in interval(metric, counts, drawn)))
                row.append(replace(notes.figure(value, 3, reason), aside=ends))
            sections.setdefault(f"Trained on {source} rows", []).append(row)
        sign = gap_rule(counts.names, None if counts.privileged is None else counts.names[counts.privileged])
        sign += " Noise alone makes them positive." if counts.privileged is None else ""
        return Table(
            "decisions",
            f"Decisions about the {self.held_out_rows:,} held-out real rows, with 95% intervals.",
            [[TableCell("Classifier"), *(TableCell(METRICS[name].title) for name in DECISION_METRICS)]],
            [Section(title, rows) for title, rows in sections.items()],
            notes=[Note(f"{sign} Closing one kind of gap can widen another."), *notes],
        )

    def _audit(self) -> Table:
        notes = Notes()

        def row(metric: str, meaning: str) -> list[TableCell]:
            found = [self.figures[metric], self.figures.get(f"holdout_{metric}")]
            figures = [notes.figure(pair[0], 3, pair[1]) if pair else TableCell() for pair in found]
            return [TableCell(METRICS[metric].title), TableCell(meaning), *figures]

        sections = [Section(title, [row(*pair) for pair in metrics.items()]) for title, metrics in _AUDIT.items()]
        header = [[TableCell(text) for text in ("Figure", "Meaning", "Synthetic", "Real")]]
        caption = "Dataset RD is that of the file. The other figures are from new samples of the same generator."
        return Table("audit", caption, header, sections, stub=2, notes=list(notes))
