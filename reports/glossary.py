"""The words of a report that are neither metrics nor methods. Those take their meanings from their registries."""

import re
from collections.abc import Iterable

from evenhand.reports.formats.plain import capitalized
from evenhand.reports.tables.table import Table

TRADEOFF_SCORE = (
    "How cheaply a method's settings close the gap. 1 closes it at no cost, and 0 is no better than mixing the plain "
    "classifier with one that treats everyone the same."
)
WORDS = {
    "95% interval": "The range of true values that fit the data. It is written in brackets: [low, high].",
    "±": "The standard deviation over seeds. It is no interval.",
    "AUC": "How well a score tells two kinds of row apart: 1 is always, and 0.5 is no better than guessing.",
    "budget": "The largest gap that is allowed, or for a ratio the smallest.",
    "control": "No fairness method, but something to compare those with.",
    "demographic parity": "Each group gets the favorable decision equally often.",
    "equal opportunity": "Among rows with the favorable label, each group gets the favorable decision equally often.",
    "equalized odds": "Each group has the same true positive rate, and the same false positive rate.",
    "favorable": "The outcome or decision that is good for the person, such as getting the loan.",
    "four fifths": "A common screening rule: no group's selection rate should be under 0.8 of the highest.",
    "frontier": "The most accurate rules that could be found at each gap, with boosting. Methods are held against it.",
    "group-blind": "It decides without being told a person's group, though it may use the groups to train.",
    "held-out": "Real rows that the generator never saw.",
    "near-constant": "It treats nearly everyone the same, which closes any gap and is of no use.",
    "noise floor": "The gap that chance alone gives: the mean when groups are assigned at random.",
    "plain classifier": "The classifier with no fairness method.",
    "qualifies": "It meets the budget on validation rows, and is not near-constant.",
    "seed": "One repeat of the study, with its own random split of the rows.",
    "setting": "A method with a value for each of its parameters.",
    "syn-to-real": "Trained on synthetic rows and tested on real ones.",
    "syn-to-syn": "Trained and tested on synthetic rows.",
    "task": "A dataset with one protected attribute.",
    "test rows": "Rows that had no part in training or in choosing settings.",
    "trade-off score": TRADEOFF_SCORE,
    "uses the group": "It needs each person's group to decide, which is unlawful in many uses.",
    "validation rows": "Rows that are kept out of training, to choose a method's setting.",
    "η": "Eta, a method's parameter. In the prejudice remover it is the weight of the penalty on prejudice.",
}


def glossary(texts: Iterable[str], tables: Iterable[Table]) -> dict[str, str]:
    """Return the tables' terms, and the words that they or the texts use, in alphabetical order."""
    terms: dict[str, str] = {}
    written = set(texts)
    for table in tables:
        terms |= table.terms
        written |= {table.caption, *table.headings, *(note.text for note in table.notes)}
        written |= {section.title for section in table.sections}
    text = " ".join(written).lower()
    taken = {term.lower() for term in terms}
    for word, meaning in WORDS.items():
        if word.lower() not in taken and re.search(rf"(?<!\w){re.escape(word.lower())}s?(?!\w)", text):
            terms[capitalized(word) if word.isascii() else word] = meaning
    return dict(sorted(terms.items(), key=lambda item: item[0].lower()))
