"""The contract, one check a function. Each docstring is the advice that follows a failure of its check.

After a double colon come lines of code that mend it.
"""

import io
import pickle
from collections.abc import Mapping
from contextlib import redirect_stdout
from copy import copy
from dataclasses import replace

import cloudpickle
import joblib
from sklearn.base import clone

from evenhand.datasets.errors import listed
from evenhand.methods.base import Method
from evenhand.methods.checks.odd_tables import (
    check_rows,
    constant_columns,
    missing_values,
    shuffled_index,
    three_groups,
    unseen_categories,
)
from evenhand.methods.checks.randomness import different_seeds, global_state, same_seed
from evenhand.methods.checks.rows import batch_independence, weights
from evenhand.methods.checks.subject import Trial, expect, made_up, outcome, same
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import check_parameters


def parameters(trial: Trial) -> None:
    """Give each argument of __init__ a default, and store it unchanged under its own name::

    def __init__(self, *, share=0.5, classifier="logistic", random_state=None):
        self.share = share
        self.classifier = classifier
        self.random_state = random_state
    """
    names = list(trial.method().get_params(deep=False))
    expect(issubclass(trial.method, Inprocessor) or "classifier" in names, "This kind needs the argument classifier.")
    expect("random_state" in names or "classifier" not in names, "A classifier needs the argument random_state.")
    expect(set(trial.params) <= set(names), f"quick_params has {listed(trial.params)}, and __init__ {listed(names)}.")
    for name in names:
        marker = object()
        expect(getattr(trial.method(**{name: marker}), name) is marker, f"self.{name} is not the {name} passed in.")
    check_parameters(clone(trial.new()))


def fitting(trial: Trial) -> None:
    """Make it fit a small table of numbers and a category. OneHotEncoding turns such a table into a matrix::

    from evenhand.datasets.encoding import OneHotEncoding

    self.encoding_ = OneHotEncoding(train.X)
    matrix = self.encoding_.dense(train.X)
    """
    expect(isinstance(trial.fitted, trial.method), "fit did not return self.")


def returned_rows(trial: Trial) -> None:
    """Return a Dataset like the one received. train.take(positions) and dataclasses.replace keep its form::

    return dataclasses.replace(train, y=pd.Series(new_labels))
    """
    check_rows(trial.fitted, made_up())


def predicting(trial: Trial) -> None:
    """Return a score from 0 to 1 and a decision for each row. groups is None unless you set needs_group = True."""
    outcome(trial.fitted)
    outcome(trial.fitted, made_up(1))


def use_of_group(trial: Trial) -> None:
    """Set needs_group = True, which tables report, or leave the group out of predictions."""
    if not trial.fitted.uses_group:
        rows, told = made_up(seed=1), copy(trial.fitted)
        trial.fitted.predict(rows.X)
        told.__dict__["needs_group"] = True  # This finds code that skips a step when groups is None.
        told.__dict__["row_draws"] = lambda X, _, purpose: trial.fitted.row_draws(X, None, purpose)
        swapped = replace(rows, groups=rows.groups.cat.rename_categories(rows.group_names[::-1]))
        for model in (trial.fitted, told):
            expect(same(outcome(model, rows), outcome(model, swapped)), "Its predictions change with the group.")


def strength(trial: Trial) -> None:
    """Write strength = Strength("an argument of __init__", grid=(values that it accepts))."""
    if (declared := trial.method.strength) is not None:
        expect(declared.parameter in trial.method.parameter_names(), f"{declared.parameter!r} is not a parameter.")
        expect(declared.grid, "The grid is empty.")
        for value in declared.grid:
            check_parameters(trial.method(**{declared.parameter: value}))


def tune(trial: Trial) -> None:
    """Name arguments of __init__, apart from the strength and what a study sets, each with values that it accepts::

    tune = {"hidden": (32, 128), "l2": (1, 10)}
    """
    space, declared = trial.method.tune, trial.method.strength
    expect(isinstance(space, Mapping), "tune is not a dict.")
    set_elsewhere = {"classifier", "device", "random_state", *([declared.parameter] if declared else [])}
    for name, values in space.items():
        expect(name in trial.method.parameter_names(), f"{name!r} is not a parameter.")
        expect(name not in set_elsewhere, f"A study sets {name!r} in another way.")
        expect(isinstance(values, tuple | list | range) and values, f"{name!r} has {values!r}, not a tuple of values.")
        for value in values:
            check_parameters(trial.method(**{name: value}))


def unchanged_inputs(trial: Trial) -> None:
    """Build new objects, with X.assign or dataclasses.replace, and keep what is learned in names that end in _::

    return dataclasses.replace(train, X=train.X.assign(income=new_income))
    """
    train, model = made_up(), trial.new()
    before = {name: joblib.hash(value) for name, value in model.get_params(deep=False).items()}
    model.fit_dataset(train)
    expect(train.digest() == made_up().digest(), "It changed the training set, which a study shares between fits.")
    outcome(model, train)
    expect(train.digest() == made_up().digest(), "It changed the rows that it was asked to predict.")
    changed = [name for name, value in model.get_params(deep=False).items() if joblib.hash(value) != before[name]]
    expect(not changed, f"Fitting changed the parameters {listed(changed)}.")


def shared_work(trial: Trial) -> None:
    """Leave fit as it is, keep settings apart in prepare_many, and in finish set attributes but change none."""
    train, batch = made_up(), [trial.new()]
    if trial.method.strength and trial.method.prepare_many.__qualname__ != "Method.prepare_many":
        name, grid = trial.method.strength.parameter, trial.method.strength.grid
        batch[:0] = [trial.new(**{name: value}) for value in grid if value != getattr(batch[0], name)][-1:]
    for model in batch:
        model.begin(train)
    trial.method.prepare_many(batch, train)
    if "classifier" in trial.method.parameter_names() and trial.method.prepare is not Method.prepare:
        copy(batch[-1]).set_params(classifier="tree").finish(train)
    batch[-1].finish(train)
    expect(same(trial.expected, outcome(batch[-1])), "Fitted in stages, as in a study, it gave other results than fit.")


def pickling(trial: Trial) -> None:
    """Keep no lambda, inner function, open file or lock on the fitted model::

    self.transform_ = functools.partial(function_at_top_level, scale=scale)
    """
    # Plain pickle finds a class by its name, which a class defined in a function lacks.
    dumps = cloudpickle.dumps if "<locals>" in trial.method.__qualname__ else pickle.dumps
    expect(same(trial.expected, outcome(pickle.loads(dumps(trial.fitted)))), "Its unpickled copy gave other results.")


def silence(trial: Trial) -> None:
    """Print nothing, because standard output carries the results. Use logging instead::

    logging.getLogger(__name__).info("epoch %d", epoch)
    """
    with redirect_stdout(io.StringIO()) as printed:
        outcome(trial.fit())
    expect(not printed.getvalue(), f"It printed {printed.getvalue().strip()[:40]!r}.")


PREREQUISITES = (parameters, fitting, returned_rows, predicting, same_seed)
CHECKS = (
    strength,
    tune,
    use_of_group,
    different_seeds,
    global_state,
    unchanged_inputs,
    shared_work,
    shuffled_index,
    batch_independence,
    weights,
    three_groups,
    missing_values,
    unseen_categories,
    constant_columns,
    pickling,
    silence,
)
