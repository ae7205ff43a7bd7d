"""The words of a model's card, for readers who know their trade and no statistics."""

import re
from collections.abc import Iterable

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.reports.formats.plain import capitalized

KINDS = {
    "preprocessor": "changes the training table's rows, columns or weights before the model learns from it",
    "inprocessor": "trains a model with fairness as one of its aims",
    "postprocessor": "changes how a model's scores become answers",
    "generator": "makes up fairer rows like the training rows, and the model learns from those alone",
}
_MEASURES = {
    "accuracy": "The share of decisions that are right: a good row accepted, or a bad one refused.",
    "balanced_accuracy": "The mean of two shares: of good rows accepted, and of bad rows refused.",
    "precision": "The share of accepted rows that are good.",
    "disparate_impact": "The lowest share accepted in any group, divided by the highest. 1 means equal shares.",
    "risk_difference": "The highest share accepted in any group, minus the lowest. 0 means equal shares.",
    "equal_opportunity": "Among good rows, the highest share accepted in any group, minus the lowest.",
    "equalized_odds": "The most that two groups differ in the share accepted, among good rows or among bad ones.",
    "score_distance": "The most that two groups differ in their share above any one score or prediction, from 0 to 1.",
    "r2": "How much of the differences between true values the predictions explain: 1 is all, and 0 is none.",
    "rmse": "The typical error of a prediction, in its own unit: the root of the mean squared error.",
    "mean_gap": "The highest mean prediction of any group minus the lowest, in standard deviations.",
    "error_gap": "The highest RMSE of any group minus the lowest, in standard deviations.",
}
_WORDS = {
    "95% interval": "The range of true values that fit the test rows. Tables give it in brackets.",
    "Boosting": "A model that adds up many small decision trees.",
    "Group": "The people who share a value of a column. A gap is a difference between groups.",
    "Incumbent": "The model or rule that is in use today.",
    "Linear": "A model that adds up points for each column.",
    "Logistic": "A model that adds up points for each column, as a scorecard does, and turns the sum into a chance.",
    "MLP": "A small neural network.",
    "Pipeline": "A model that was supplied together with the steps that prepare its columns.",
    "Seed": "One repeat of the search, with its own random draws, such as which rows train and which test.",
    "Setting": "A method with a value for each of its dials. Names give unusual values in parentheses.",
    "Standard deviation": "The typical distance of a true value from the mean of all.",
    "Stratified": "Drawn so that each part has the same mix of groups and of outcomes, which are also called labels.",
    "Test rows": "Past rows that were kept out of training, to measure the model.",
    "Validation rows": "Other past rows that were kept out of training, to choose among models.",
    "Watched": "Measured to see side effects. No model was trained or chosen to be fair by it.",
}


def name_of(measure: Metric | Criterion) -> str:
    """Return the one name that a quantity has on the card."""
    return capitalized(measure.noun if isinstance(measure, Criterion) else measure.title)


def terms_of(measures: Iterable[Metric | Criterion], texts: Iterable[str]) -> dict[str, str]:
    """Return the meanings of the measures, and of the words that those or the texts use, in alphabetical order."""
    metrics = {name_of(one): one.metric if isinstance(one, Criterion) else one for one in measures}
    terms = {name: _MEASURES.get(metric.id, metric.meaning) for name, metric in metrics.items()}
    text = " ".join([*texts, *terms.values()])
    terms |= {word: meaning for word, meaning in _WORDS.items() if re.search(rf"\b{word}", text, re.IGNORECASE)}
    return dict(sorted(terms.items(), key=lambda item: item[0].lower()))
