"""The report on a synthetic table.

It names no value that the generator withholds, so it can travel with the table, unless that has a privacy guarantee.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import pandas as pd

from evenhand.metrics import METRICS
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.reports.charts.chart import COLUMN, Chart, short
from evenhand.reports.charts.marks import COLORS, GRAY
from evenhand.reports.document import Banner, Document, Part
from evenhand.reports.labels import metric_cell
from evenhand.reports.pages.privacy import Statement
from evenhand.reports.run_info import gap_rule
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, interval_cell, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASUREMENTS = {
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
_WORDS = {True: "yes", False: "no", None: "unclear"}
_NO_GUARANTEE = (
    "This is not differential privacy, which --epsilon gives. The values show how two simple attacks fare, and a "
    "stronger one may learn more."
)
_NOT_OUTCOMES = "Synthetic labels are not real outcomes, so measure accuracy on real rows only."
_FOR_THE_OWNER = (
    "This report is for the owner of the real table alone. It reads real rows without noise, so the guarantee does not "
    "cover it. Hand out only the table and its privacy statement."
)


class PassMarks(NamedTuple):
    """A test fails if its interval lies above ``bad``. Otherwise it passes if that lies below ``good``."""

    good: float
    bad: float


FAIR_GAP, DETECTION, LABEL_AUC = PassMarks(0.05, 0.05), PassMarks(0.65, 0.6), PassMarks(0.1, 0.05)
MEMBERSHIP, EXTRA_COPIES = PassMarks(0.56, 0.53), PassMarks(0.05, 0.02)
MEMBERSHIP_LEVEL = 0.99
"""An attack that succeeds withholds the table, and among few people a 95% interval would let luck do that too often."""


@dataclass(frozen=True)
class Judge:
    """What a classifier that trained on synthetic or real rows does on held-out real ones, by metric."""

    classifier: str
    source: str
    estimates: Mapping[str, Estimate]
    is_near_constant: bool


@dataclass(frozen=True, kw_only=True)
class Fairness:
    """The answer from boosting's decisions, after training on ``synthetic`` rows and on ``real`` ones.

    ``widened`` are the other gaps that are clearly wider than before. Groups in ``too_few`` are in no value.
    """

    question = "Is it fair?"
    passes: bool | None
    label: str
    protected: str
    criterion: Criterion
    synthetic: Judge
    real: Judge
    widened: Sequence[Criterion]
    too_few: Sequence[str]

    @property
    def word(self) -> str:
        return _WORDS[self.passes]

    @property
    def headline(self) -> str:
        return f"{self.word.capitalize()}, for {self.criterion.title} by “{self.protected}”."

    @property
    def evidence(self) -> str:
        gap, made, real = self.criterion.metric.id, self.synthetic.estimates, self.real.estimates
        if not made[gap].is_defined:
            return f"The held-out rows are too few to measure the {self.criterion.noun} for “{self.label}”."
        sentences = [
            f"Trained on it to predict “{self.label}”, boosting’s {self.criterion.noun} on real people is "
            f"{_written(made[gap])}, and its accuracy {number(made['accuracy'].value, 3)}. Trained on real rows, they "
            f"are {number(real[gap].value, 3)} and {number(real['accuracy'].value, 3)}."
        ]
        if self.synthetic.is_near_constant:
            sentences.append("It gives nearly everyone the same decision, which closes any gap.")
        elif self.passes is None:
            sentences.append(f"The held-out rows cannot tell whether the gap is within {FAIR_GAP.good}.")
        for other in self.widened:
            before, after = (number(values[other.metric.id].value, 3) for values in (real, made))
            sentences.append(f"The {other.noun} has widened, from {before} to {after}.")
        if self.too_few:
            sentences.append(f"This says nothing of {', '.join(self.too_few)}, of whom too few were held out.")
        return " ".join(sentences)

    test = f"The answer is yes if the gap’s interval lies within {FAIR_GAP.good} of 0, and no if it lies outside."


@dataclass(frozen=True, kw_only=True)
class Realism:
    """The answer from a detector, from how well the label can be predicted, and from lost categories and broken orders.

    ``label_lead`` is ``label_auc`` minus ``real_label_auc``.
    """

    question = "Is it realistic?"
    passes: bool | None
    detection: Estimate
    label_auc: float
    real_label_auc: float
    label_lead: Estimate
    is_label_off: bool
    lost_category: str
    broken_orders: Sequence[str]

    @property
    def word(self) -> str:
        return _WORDS[self.passes]

    @property
    def headline(self) -> str:
        return f"{self.word.capitalize()}."

    @property
    def evidence(self) -> str:
        sentences = [
            f"A detector tells its features from real ones with an AUC of {_written(self.detection)}, where guessing "
            "gets 0.5."
            if self.detection.is_defined
            else "Too few real people were held out to train a detector."
        ]
        if self.label_lead.is_defined:
            sentences.append(
                f"Boosting predicts its label with an AUC of {number(self.label_auc, 3)}, and the real label with "
                f"{number(self.real_label_auc, 3)}: a difference of {_written(self.label_lead)}."
            )
        if self.is_label_off:
            sentences.append(f"Its label is much {'easier' if self.label_lead.value > 0 else 'harder'} to predict.")
        if self.lost_category:
            sentences.append(f"The table leaves people out, as {self.lost_category}.")
        sentences += [f"It breaks an order that all real rows keep: {order}." for order in self.broken_orders]
        if self.passes is None:
            sentences.append("The held-out rows cannot tell whether that is realistic enough.")
        return " ".join(sentences)

    test = (
        f"The answer is no if the detector’s interval lies above {DETECTION.bad}, the label’s lies beyond "
        f"±{LABEL_AUC.bad}, a common category is lost or an order broken. Otherwise it is yes if they lie below "
        f"{DETECTION.good} and within ±{LABEL_AUC.good}."
    )


@dataclass(frozen=True, kw_only=True)
class Privacy:
    """The answer from an attack on who was in the training rows, and from the copies of those beyond chance."""

    question = "Does it give anyone away?"
    passes: bool | None
    membership: Estimate
    extra_copies: Estimate
    statement: Statement | None = None

    @property
    def word(self) -> str:
        if self.statement and self.passes:
            return "not beyond its guarantee"
        return {True: "not in two tests", False: "yes", None: "unclear"}[self.passes]

    @property
    def headline(self) -> str:
        if self.statement and self.passes:
            return f"{self.word.capitalize()}: {self.statement.guarantee}."
        return f"{self.word.capitalize()}{', which is no guarantee' if self.passes else ''}."

    @property
    def evidence(self) -> str:
        found = (
            f"An attack guesses who was in the training rows by their closeness to the table, with an AUC of "
            f"{_written(self.membership)}, where chance gets 0.5. The share of its rows that copy a training row, less "
            f"that among real people whom the generator never saw, is {_written(self.extra_copies)}."
        )
        caution = (
            " These tests are no guarantee: they cannot tell a smaller leak from none, and can miss one about a few "
            "people."
        )
        return found if self.passes is False or self.statement else found + caution

    @property
    def test(self) -> str:
        fails = (
            f"The answer is yes if the AUC’s {MEMBERSHIP_LEVEL:.0%} interval lies above {MEMBERSHIP.bad}, or the "
            f"copies’ interval above {EXTRA_COPIES.bad}."
        )
        unclear = f" Otherwise it is unclear, unless they lie below {MEMBERSHIP.good} and {EXTRA_COPIES.good}."
        return fails if self.statement else fails + unclear


@dataclass(frozen=True, eq=False, kw_only=True)
class Quality:
    """What is known about a synthetic table.

    Attributes
    ----------
    rows, favorable : mapping
        How many rows are "synthetic", "training" and "held out", and their share of favorable labels.
    values : mapping
        For each measurement, its value and why it is undefined. ``holdout_`` marks the real rows' value.
    shares : mapping
        For the features furthest from the real ones, the ``real`` and ``synthetic`` share of each labeled bin.
    rules : sequence of str
        The rules that every row keeps.
    warnings : sequence of str
        What may be wrong with the real table.
    """

    name: str
    command: str
    version: str
    date: str
    fairness: Fairness
    realism: Realism
    privacy: Privacy
    rows: Mapping[str, int]
    favorable: Mapping[str, float]
    judges: Sequence[Judge]
    groups: Sequence[str]
    privileged: str | None
    values: Mapping[str, tuple[float, str]]
    shares: Mapping[str, pd.DataFrame]
    warnings: Sequence[str]
    rules: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def answers(self) -> list[Fairness | Realism | Privacy]:
        """The three answers. Each has a ``question``, a ``word``, its ``evidence``, and whether it ``passes``."""
        return [self.fairness, self.realism, self.privacy]

    @cached_property
    def document(self) -> Document:
        sizes = (
            f"The table has {self.rows['synthetic']:,} rows. Its generator learned from {self.rows['training']:,} real "
            f"rows, and never saw the other {self.rows['held out']:,}. “{self.fairness.label}” is favorable in "
            f"{self.favorable['synthetic']:.1%} of the synthetic rows and {self.favorable['training']:.1%} of the real "
            "ones."
        )
        is_private = self.privacy.statement is not None
        limits = [_NOT_OUTCOMES if is_private else f"{_NO_GUARANTEE} {_NOT_OUTCOMES}", *self.notes]
        rules = Part("Rules that every row keeps", notes=list(self.rules) or ["None was found."])
        decisions = self._decisions()
        return Document(
            title=f"Synthetic {self.name}: quality report",
            warnings=[_FOR_THE_OWNER, *self.warnings] if is_private else self.warnings,
            banners=[_banner(answer) for answer in self.answers],
            parts=[
                Part("What classifiers learn from it", tables=[decisions], notes=[sizes]),
                Part("Measurements", tables=[self._measurements()], charts=[_shares_chart(self.shares)]),
                *([] if is_private else [rules]),
                Part("Limits", notes=limits),
            ],
            screen=[sizes, decisions, *limits, *[f"Every row keeps: {'; '.join(self.rules)}."] * bool(self.rules)],
            closing=[f"Made with Evenhand {self.version} on {self.date}, by: {self.command}"],
        )

    def to_html(self) -> str:
        """Return the page. It needs no other file."""
        return self.document.to_html()

    def _decisions(self) -> Table:
        notes = Notes()
        sections: dict[str, list[list[TableCell]]] = {}
        for judge in self.judges:
            name = TableCell(judge.classifier, marks=notes.mark("Near-constant.") if judge.is_near_constant else "")
            cells = [
                interval_cell(one, 3) if one.is_defined else notes.figure(one.value, 3, one.note)
                for one in judge.estimates.values()
            ]
            sections.setdefault(f"Trained on {judge.source} rows", []).append([name, *cells])
        sign = gap_rule(self.groups, self.privileged)
        sign += " Noise alone makes them positive." if self.privileged is None else ""
        return Table(
            "decisions",
            f"Decisions about the {self.rows['held out']:,} held-out real rows, with 95% intervals.",
            [[TableCell("Classifier"), *(metric_cell(METRICS[name]) for name in self.judges[0].estimates)]],
            [Section(title, rows) for title, rows in sections.items()],
            notes=[Note(sign), *notes],
            title="Decisions",
        )

    def _measurements(self) -> Table:
        notes = Notes()

        def row(metric: str, meaning: str) -> list[TableCell]:
            found = [self.values[metric], self.values.get(f"holdout_{metric}")]
            cells = [notes.figure(pair[0], 3, pair[1]) if pair else TableCell() for pair in found]
            name = TableCell(METRICS[metric].title, meaning=METRICS[metric].meaning)
            return [name, TableCell(meaning), *cells]

        sections = [Section(title, [row(*pair) for pair in rows.items()]) for title, rows in _MEASUREMENTS.items()]
        header = [[TableCell(text) for text in ("Measurement", "How to read it", "Synthetic", "Real")]]
        caption = "The label gap is that of the file. The other values are from new samples of the same generator."
        return Table("measurements", caption, header, sections, stub=2, notes=list(notes), title="Measurements")


def _banner(answer: Fairness | Realism | Privacy) -> Banner:
    outcome: Literal["passed", "failed", "undecided"]
    outcome = "undecided" if answer.passes is None else "passed" if answer.passes else "failed"
    return Banner(outcome, f"{answer.question} {answer.headline}", answer.evidence, answer.test)


def _written(estimate: Estimate) -> str:
    return f"{number(estimate.value, 3)} [{number(estimate.low, 3)}, {number(estimate.high, 3)}]"


def _shares_chart(shares: Mapping[str, pd.DataFrame]) -> Chart:
    down = (len(shares) + 1) // 2

    def paint(figure: "Figure") -> None:
        figure.set_layout_engine("constrained")
        for place, (name, bins) in enumerate(shares.items(), start=1):
            axes = figure.add_subplot(down, 2, place, title=short(name), xlabel="Share of rows (%)")
            for source, color, height in [("real", GRAY, -0.4), ("synthetic", COLORS[0], 0.4)]:
                axes.barh(range(len(bins)), 100 * bins[source], height, align="edge", color=color, label=source)
            axes.set_yticks(range(len(bins)), [short(label, 26) for label in bins.index])
            axes.invert_yaxis()
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)

    caption = "The features that are furthest from their real shares."
    return Chart("shares", caption, (2 * COLUMN, 1.8 * down + 0.3), paint, "Shares of values", formats=("svg",))
