"""The three answers that open a quality report, each from a stated test."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.metrics.fidelity import DETECTED_ROWS, LOST_BELOW
from evenhand.metrics.privacy import QUERIES
from evenhand.reports.tables.table import number

Z = 1.96
FAIR_GAP = 0.05
DETECTION = (0.65, 0.6)
"""A test passes if its 95% interval lies below the first of such a pair, unless it lies above the second and fails."""
MEMBERSHIP = (0.56, 0.53)
EXTRA_COPIES = (0.05, 0.02)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. All three are NaN if it is undefined."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{number(self.value, 3)} [{number(self.low, 3)}, {number(self.high, 3)}]"

    @property
    def size(self) -> "Estimate":
        """The same without its sign."""
        return Estimate(abs(self.value), max(self.low, -self.high, 0), max(abs(self.low), abs(self.high)))

    def passes(self, below: float, fails_above: float) -> bool | None:
        """Return whether it passes a test, or None if its interval leaves that open."""
        return False if self.low > fails_above else True if self.high < below else None


@dataclass(frozen=True)
class Answer:
    """A question, whether the table passes its test (None if that is unclear), what was measured, and the test."""

    question: str
    passes: bool | None
    evidence: str
    test: str
    good_word: str = "yes"

    @property
    def fails(self) -> bool:
        return self.passes is False

    @property
    def word(self) -> str:
        """Yes, no or unclear."""
        bad_word = "no" if self.good_word == "yes" else "yes"
        return {True: self.good_word, False: bad_word, None: "unclear"}[self.passes]


def answer_fairness(
    label: str, aim: str, gaps: Mapping[str, tuple[Estimate, Estimate]], *, is_near_constant: bool
) -> Answer:
    """Judge boosting's decisions. ``gaps`` has each gap, by name, after training on synthetic rows and on real ones."""
    made, real = gaps[aim]
    passes = made.size.passes(FAIR_GAP, FAIR_GAP)
    evidence = f"Trained on it to predict “{label}”, boosting’s {aim} on real people is {made}. "
    evidence += f"Trained on real rows, it is {number(real.value, 3)}."
    if np.isnan(made.value):
        evidence = f"The held-out rows are too few to measure the {aim} for “{label}”."
    if is_near_constant:
        passes = passes and None
        evidence += " It gives nearly everyone the same decision, which closes any gap."
    for name, (other, before) in gaps.items():
        if name != aim and other.size.low > before.size.value:
            cause = "Closing that gap has widened another" if made.size.value < real.size.value else "Another is wider"
            evidence += f" {cause}: the {name}, from {number(before.value, 3)} to {number(other.value, 3)}."
    test = f"Yes if the gap’s interval lies within {FAIR_GAP} of 0, and no if it lies outside."
    return Answer("Is it fair?", passes, evidence, test)


def answer_realism(values: Mapping[str, tuple[float, str]], held_out_people: int) -> Answer:
    """Judge how well a detector tells synthetic rows from real ones, and whether a category is lost."""
    scored = min(held_out_people, DETECTED_ROWS) / 3
    detection = _auc(values["detection_auc"][0], scored, scored)
    passes = detection.passes(*DETECTION)
    evidence = f"A detector tells its rows from real ones with an AUC of {detection}, where guessing gets 0.5."
    if np.isnan(detection.value):
        evidence = "Too few real people were held out to train a detector."
    kept, what_is_lost = values["least_kept_share"]
    if kept < LOST_BELOW:
        passes = False
        evidence += f" The table leaves people out, as {what_is_lost}."
    test = (
        f"No if the AUC’s interval lies above {DETECTION[1]} or a common category is lost. "
        f"Otherwise yes if it lies below {DETECTION[0]}."
    )
    return Answer("Is it realistic?", passes, evidence, test)


def answer_privacy(values: Mapping[str, tuple[float, str]], training_people: int, held_out_people: int) -> Answer:
    """Judge the attack on who was in the training rows, and the copies of training rows beyond chance."""
    attack = _auc(values["membership_auc"][0], min(training_people, QUERIES), min(held_out_people, QUERIES))
    copies, by_chance = values["copy_rate"][0], values["holdout_copy_rate"][0]
    margin = Z * np.sqrt(copies * (1 - copies) / training_people + by_chance * (1 - by_chance) / held_out_people)
    extra = Estimate(copies - by_chance, copies - by_chance - margin, copies - by_chance + margin)
    results = [attack.passes(*MEMBERSHIP), extra.passes(*EXTRA_COPIES)]
    passes = False if False in results else all(results) or None
    evidence = (
        f"An attack tells who was in the training rows with an AUC of {attack}, where guessing gets 0.5. "
        f"Of its rows, {copies:.1%} equal a training row in every feature. The chance level is {by_chance:.1%}: so "
        "many rows of real people whom the generator never saw do too."
    )
    test = (
        f"Yes if the AUC’s interval lies above {MEMBERSHIP[1]}, or that of the copies beyond chance above "
        f"{EXTRA_COPIES[1]:.0%}. Otherwise no if they lie below {MEMBERSHIP[0]} and {EXTRA_COPIES[0]:.0%}."
    )
    return Answer("Does it give anyone away?", passes, evidence, test, good_word="no")


def _auc(value: float, first: float, second: float) -> Estimate:
    """The interval is that of the Mann–Whitney statistic at chance, for so many people of each kind.

    A value below one half is luck, and does not lower the upper end.
    """
    margin = Z * np.sqrt((first + second + 1) / (12 * first * second))
    return Estimate(value, float(np.clip(value - margin, 0, 1)), float(np.clip(np.maximum(value, 0.5) + margin, 0, 1)))
