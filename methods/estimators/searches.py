"""Stopping a search of scikit-learn's that could not score a method which decides by group.

A search turns an error in scoring into NaN and returns its first candidate. Only an error in fitting stops it, and only
the call stack tells ``fit`` that it is in a search.
"""

import traceback
from typing import Any

from sklearn import get_config

from evenhand.datasets import InputError
from evenhand.methods.estimators.parts import is_from_scikit_learn


def require_groups_in_scoring(title: str) -> None:
    """Raise InputError if the caller is a search whose scorer would not hand the groups to ``predict``."""
    frames = [frame for frame, _ in traceback.walk_stack(None)]
    searching = [frame for frame in frames if frame.f_globals.get("__name__", "").startswith("sklearn.model_selection")]
    if searching and not get_config()["enable_metadata_routing"]:
        raise InputError(
            f"{title} decides by group, and scikit-learn passes the groups of the rows that it scores only by metadata "
            "routing. Call sklearn.set_config(enable_metadata_routing=True) first."
        )
    # The function that fits and scores one fold has the argument scorer, in a worker process too.
    if any(_withholds_groups(frame.f_locals.get("scorer")) for frame in searching):
        raise InputError(
            f"{title} decides by group, and scikit-learn's scorers pass no groups to predict. "
            "Leave scoring unset, or pass a scorer that does, such as fairness_scorer."
        )


def _withholds_groups(scorer: Any) -> bool:
    if several := getattr(scorer, "_scorers", None):
        return any(map(_withholds_groups, several.values()))
    # make_scorer's scorers can be told what to request. The one that calls the method's own score cannot.
    return is_from_scikit_learn(scorer) and hasattr(scorer, "set_score_request")
