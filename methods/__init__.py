"""Fairness methods behind one interface.

Every installed method can be imported from here by the name of its class.

Examples
--------
>>> from evenhand.datasets import load
>>> from evenhand.methods import Reweighing
>>> data = load("german")
>>> model = Reweighing().fit(data.X, data.y, sensitive_features=data.groups)
>>> model.predict(data.X.head(3))
array([1, 0, 1])
"""

from evenhand.methods.base import Method, Strength
from evenhand.methods.checks.run import check_method
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Generator, Inprocessor, Postprocessor, Preprocessor
from evenhand.methods.registry import find_class, get_method, method_ids

__all__ = [
    "Classifier",
    "Constraint",
    "Generator",
    "Inprocessor",
    "Method",
    "Postprocessor",
    "Preprocessor",
    "Strength",
    "Unsupported",
    "check_method",
    "get_method",
    "method_ids",
]


def __getattr__(name: str) -> type[Method]:
    if method := find_class(name):
        return method
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
