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
from evenhand.methods.checks.randomness import different_seeds, global_state, same_seed
from evenhand.methods.checks.subject import Subject, collect_outputs, expect, expect_equal, make_loans
from evenhand.methods.checks.tables import (
    batch_independence,
    check_training_table,
    constant_columns,
    missing_values,
    shuffled_index,
    three_groups,
    unseen_categories,
    weights,
)
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import check_parameters, offered_constraints


def parameters(subject: Subject) -> None:
    """Give each argument of __init__ a default, and store it unchanged under its own name::

    def __init__(self, *, share=0.5, classifier="logistic", random_state=None):
        self.share = share
        self.classifier = classifier
        self.random_state = random_state
    """
    names = list(subject.method().get_params(deep=False))
    expect(issubclass(subject.method, Inprocessor) or "classifier" in names, "This kind needs the argument classifier.")
    expect("random_state" in names or "classifier" not in names, "A classifier needs the argument random_state.")
    given = subject.params
    expect(set(given) <= set(names), f"quick_params has {listed(given)}, and __init__ {listed(names)}.")
    for name in names:
        marker = object()
        expect(getattr(subject.method(**{name: marker}), name) is marker, f"self.{name} is not the {name} passed in.")
    check_parameters(clone(subject.new()))


def fitting(subject: Subject) -> None:
    """Make it fit a small table of numbers and a category. OneHotEncoding turns such a table into a matrix::

    from evenhand.datasets.encoding import OneHotEncoding

    self.encoding_ = OneHotEncoding(train.X)
    matrix = self.encoding_.dense(train.X)
    """
    expect(isinstance(subject.fitted, subject.method), "fit did not return self.")


def returned_rows(subject: Subject) -> None:
    """Return a Dataset like the one received. train.take(positions) and dataclasses.replace keep its form::

    return dataclasses.replace(train, y=pd.Series(new_labels))
    """
    check_training_table(subject.fitted, subject.loans())


def predicting(subject: Subject) -> None:
    """Return a score from 0 to 1 and a decision for each row, or for a numeric label a finite prediction.

    groups is None unless you set needs_group = True.
    """
    collect_outputs(subject.fitted)
    collect_outputs(subject.fitted, make_loans(1))


def use_of_group(subject: Subject) -> None:
    """Set needs_group = True, which tables report, or leave the group out of predictions."""
    if not subject.fitted.uses_group:
        rows, told = make_loans(seed=1), copy(subject.fitted)
        subject.fitted.predict(rows.X)
        told.__dict__["needs_group"] = True  # This finds code that skips a step when groups is None.
        told.__dict__["row_draws"] = lambda X, _, purpose: subject.fitted.row_draws(X, None, purpose)
        swapped = replace(rows, groups=rows.groups.cat.rename_categories(rows.group_names[::-1]))
        for model in (subject.fitted, told):
            found = collect_outputs(model, swapped)
            expect_equal(collect_outputs(model, rows), found, "Its predictions change with the group.")


def strength(subject: Subject) -> None:
    """Write strength = Strength("an argument of __init__", grid=(values that it accepts))."""
    if (declared := subject.method.strength) is not None:
        expect(declared.parameter in subject.method.parameter_names(), f"{declared.parameter!r} is not a parameter.")
        expect(declared.grid, "The grid is empty.")
        for value in declared.grid:
            check_parameters(subject.method(**{declared.parameter: value}))


def tune(subject: Subject) -> None:
    """Name arguments of __init__, apart from the strength and what a study sets, each with values that it accepts::

    tune = {"hidden": (32, 128), "l2": (1, 10)}
    """
    space, declared = subject.method.tune, subject.method.strength
    expect(isinstance(space, Mapping), "tune is not a dict.")
    set_elsewhere = {"classifier", "device", "random_state", *([declared.parameter] if declared else [])}
    for name, values in space.items():
        expect(name in subject.method.parameter_names(), f"{name!r} is not a parameter.")
        expect(name not in set_elsewhere, f"A study sets {name!r} in another way.")
        expect(isinstance(values, tuple | list | range) and values, f"{name!r} has {values!r}, not a tuple of values.")
        for value in values:
            check_parameters(subject.method(**{name: value}))


def criteria(subject: Subject) -> None:
    """Declare the constraints that it handles, by Evenhand's names for them, so that a study can aim it at each::

    def __init__(self, *, constraint: Literal["demographic-parity", "equalized-odds"] = "demographic-parity"):
    """
    if "constraint" not in subject.params:
        for constraint in offered_constraints(subject.method, subject.params):
            if subject.outcome == "yes-or-no" or constraint == "demographic-parity":  # Numbers have no error rates.
                collect_outputs(subject.fit(model=subject.new(constraint=constraint)))


def unchanged_inputs(subject: Subject) -> None:
    """Build new objects, with X.assign or dataclasses.replace, and keep what is learned in names that end in _::

    return dataclasses.replace(train, X=train.X.assign(income=new_income))
    """
    train, model = subject.loans(), subject.new()
    before = {name: joblib.hash(value) for name, value in model.get_params(deep=False).items()}
    model.fit_dataset(train)
    expect(
        train.digest() == subject.loans().digest(), "It changed the training set, which a study shares between fits."
    )
    collect_outputs(model, train)
    expect(train.digest() == subject.loans().digest(), "It changed the rows that it was asked to predict.")
    changed = [name for name, value in model.get_params(deep=False).items() if joblib.hash(value) != before[name]]
    expect(not changed, f"Fitting changed the parameters {listed(changed)}.")


def shared_work(subject: Subject) -> None:
    """Leave fit as it is, keep settings apart in prepare_many, and in finish set attributes but change none."""
    train, batch = subject.loans(), [subject.new()]
    if subject.method.strength and subject.method.prepare_many.__qualname__ != "Method.prepare_many":
        name, grid = subject.method.strength.parameter, subject.method.strength.grid
        batch[:0] = [subject.new(**{name: value}) for value in grid if value != getattr(batch[0], name)][-1:]
    for model in batch:
        model.begin(train)
    subject.method.prepare_many(batch, train)
    if "classifier" in subject.method.parameter_names() and subject.method.prepare is not Method.prepare:
        copy(batch[-1]).set_params(classifier="tree").finish(train)
    batch[-1].finish(train)
    found = collect_outputs(batch[-1])
    expect_equal(subject.expected, found, "Fitted in stages, as in a study, it gave other results than fit.")


def pickling(subject: Subject) -> None:
    """Keep no lambda, inner function, open file or lock on the fitted model::

    self.transform_ = functools.partial(function_at_top_level, scale=scale)
    """
    # Plain pickle finds a class by its name, which a class defined in a function lacks.
    dumps = cloudpickle.dumps if "<locals>" in subject.method.__qualname__ else pickle.dumps
    found = collect_outputs(pickle.loads(dumps(subject.fitted)))
    expect_equal(subject.expected, found, "Its unpickled copy gave other results.")


def silence(subject: Subject) -> None:
    """Print nothing, because standard output carries the results. Use logging instead::

    logging.getLogger(__name__).info("epoch %d", epoch)
    """
    with redirect_stdout(io.StringIO()) as printed:
        collect_outputs(subject.fit())
    expect(not printed.getvalue(), f"It printed {printed.getvalue().strip()[:40]!r}.")


PREREQUISITES = (parameters, fitting, returned_rows, predicting, same_seed)
CHECKS = (
    strength,
    tune,
    criteria,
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
