"""A fitted method without the training rows that it kept for a study to measure."""

from copy import copy
from dataclasses import replace

from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.svm import SVC, NuSVC

from evenhand.datasets import Dataset
from evenhand.methods.base import Method
from evenhand.methods.classifiers import Classifier
from evenhand.methods.estimators.parts import all_parts
from evenhand.methods.kinds import Generator, Postprocessor
from evenhand.methods.solvers.svm import RbfSVM

_FOR_DECIDING = {
    *("classifier_", "seed_", "break_even_", "classes_", "groups_", "group_columns_"),
    *("feature_types_", "given_types_", "n_features_in_", "feature_names_in_"),
}


def without_rows(fitted: Method) -> Method:
    """Return a copy that decides as the method does, and can do nothing else.

    It has no table and no model of the rows: a generator keeps only its classifier.
    """
    model = copy(fitted)
    decides_by_classifier = all(getattr(type(model), step) is getattr(Generator, step) for step in ("scores", "decide"))
    for name, value in vars(fitted).items():
        makes_rows = isinstance(model, Generator) and name.endswith("_") and name not in _FOR_DECIDING
        if isinstance(value, Dataset) or name in model.only_for_training or (makes_rows and decides_by_classifier):
            delattr(model, name)
        elif isinstance(value, Classifier):
            setattr(model, name, _classifier_without_rows(value))
    if isinstance(model, Postprocessor) and hasattr(model, "scorers_"):
        model.scorers_ = [replace(one, classifier=_classifier_without_rows(one.classifier)) for one in model.scorers_]
    if (second := model._second_rule) and isinstance(second.rule, Method):
        model._second_rule = second._replace(rule=without_rows(second.rule))
    return model


def what_remains(fitted: Method) -> str:
    """Return what a method cannot forget of the training rows, because it decides by that. Mostly it is nothing."""
    classifier = fitted.scorers_[0].classifier if hasattr(fitted, "scorers_") else getattr(fitted, "classifier_", None)
    estimator = getattr(classifier, "estimator", None)
    if isinstance(estimator, Method):
        return what_remains(estimator) or fitted.keeps
    for part in [] if estimator is None else all_parts(estimator):
        if isinstance(part, SVC | NuSVC | RbfSVM | KNeighborsClassifier | RadiusNeighborsClassifier | KNNImputer):
            return f"encoded training rows, of which {type(part).__name__} consists"
    return fitted.keeps


def _classifier_without_rows(classifier: Classifier) -> Classifier:
    kept = copy(classifier)
    if isinstance(kept.estimator, Method):
        kept.estimator = without_rows(kept.estimator)
    return kept
