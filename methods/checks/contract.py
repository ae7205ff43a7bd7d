"""The contract, one check a function. Each docstring is the advice that follows a failure of its check.

After a double colon come lines of code that mend it.
"""

import ast
import inspect
import io
import pickle
import random
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout, suppress
from copy import copy
from dataclasses import replace

import cloudpickle
import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from evenhand.datasets import Dataset
from evenhand.datasets.errors import listed
from evenhand.methods.base import Method
from evenhand.methods.checks.subject import (
    SAMPLED,
    Breach,
    Subject,
    are_equal,
    collect_outputs,
    expect,
    expect_equal,
    make_loans,
)
from evenhand.methods.kinds import Generator, Inprocessor, Preprocessor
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


def same_seed(subject: Subject) -> None:
    """Draw only from self.seed_ or the rng passed in, and start each fit and each prediction afresh::

    rng = np.random.default_rng(self.seed_)
    with torch.random.fork_rng():  # For torch, around all that builds and trains a network.
        torch.manual_seed(self.seed_)
    """
    found = collect_outputs(subject.fitted)
    expect_equal(subject.expected, found, "One fitted model gave two answers for the same rows.")
    again = subject.fit()
    expect_equal(subject.expected, collect_outputs(again), "Two fits with one seed gave different results.")
    found = collect_outputs(subject.fit(model=again))
    expect_equal(subject.expected, found, "Fitting the same object again changed its results.")


def different_seeds(subject: Subject) -> None:
    """Take random_state in __init__, and seed every draw with self.seed_ or the rng passed in::

    rng = np.random.default_rng(self.seed_)
    """
    for call in _fixed_seeds(subject.method):
        raise Breach(f"{call} fixes a seed, so the spread over seeds would look smaller than it is.")
    if "random_state" not in subject.method.parameter_names():
        other = collect_outputs(subject.fit(model=subject.new(1)))
        expect_equal(subject.expected, other, "It is random and has no random_state, so every seed would be the same.")
    elif isinstance(subject.fitted, Generator):
        other = collect_outputs(subject.fit(model=subject.new(1)))
        expect(not are_equal(subject.expected.iloc[:, 2:], other.iloc[:, 2:]), "Two seeds gave the same sample.")


def global_state(subject: Subject) -> None:
    """Use a generator of your own. torch's layers, dropout and loaders draw from the global one, so fork that::

    rng = np.random.default_rng(self.seed_)
    with torch.random.fork_rng():
        torch.manual_seed(self.seed_)
        ...  # Build and train the network here.
    """
    # One draw each, or a method that seeds them would leave them just where its last fit did.
    random.random()
    np.random.random()  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.rand(1)
    before = _global_states()
    collect_outputs(subject.fit())
    after = _global_states()
    touched = [name for name in before if before[name] != after[name]]
    expect(not touched, f"It seeded or drew from the global generator of {listed(touched)}.")


def _global_states() -> dict[str, object]:
    states: dict[str, object] = {"random": random.getstate()}
    states["numpy"] = joblib.hash(np.random.get_state())  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().tolist()
    return states


def _fixed_seeds(method: type[Method]) -> Iterator[str]:
    """Yield the calls in a class's source that pass a number as a seed. No run can tell that from using no seed."""
    for cls in method.__mro__[: method.__mro__.index(Method)]:
        for function in filter(inspect.isfunction, vars(cls).values()):
            with suppress(OSError, SyntaxError):  # Code typed at a prompt has no source.
                for call in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))):
                    if isinstance(call, ast.Call):
                        seeds = [word.value for word in call.keywords if word.arg in ("random_state", "seed")]
                        seeds += call.args * ast.unparse(call.func).endswith(("default_rng", "RandomState", "_seed"))
                        if any(isinstance(seed, ast.Constant) and seed.value is not None for seed in seeds):
                            yield ast.unparse(call)


def shuffled_index(subject: Subject) -> None:
    """Pair X, y and sensitive_features by position, as the inherited fit and predict do."""
    rng = np.random.default_rng(0)

    def relabeled(rows: Dataset) -> Dataset:
        X, y, groups = (part.set_axis(rng.permutation(len(rows))) for part in (rows.X, rows.y, rows.groups))
        return Dataset(X, y, groups)

    rows = make_loans(seed=1)
    found = collect_outputs(subject.fit(relabeled(subject.loans())), relabeled(rows))
    expected = collect_outputs(subject.fitted, rows)
    expect_equal(expected, found, "The same rows under other index labels gave other results.")


def batch_independence(subject: Subject) -> None:
    """Learn every cut and statistic in fitting, and in decide draw exactly one number for each row::

    def decide(self, scores, groups, rng):
        return rng.random(len(scores)) < scores
    """
    rows = make_loans(seed=1)
    rows = rows.take(np.flatnonzero(~rows.X.duplicated()))  # Identical rows share their draws out by rank.
    answers = ["decision", "score"]
    together = collect_outputs(subject.fitted, rows)[answers]
    by_income = np.argsort(rows.X["income"].to_numpy())
    for batch in (by_income[: len(rows) // 2], by_income[len(rows) // 2 :]):
        apart = collect_outputs(subject.fitted, rows.take(batch))[answers]
        expected = together.iloc[batch].reset_index(drop=True)
        complaint = "A row's decision or score changes with the other rows that are predicted with it."
        expect_equal(expected, apart, complaint)


def weights(subject: Subject) -> None:
    """Count each row by its weight, of which only the ratios may matter, or leave takes_weights False::

    from evenhand.methods.rows.weights import normalize_weights, row_weights

    model.fit(matrix, train.y, sample_weight=row_weights(normalize_weights(train)))
    """
    train = subject.loans()
    counts_more = (train.sides == 1) & ((train.group_codes == 1) | (train.X["skill"] < 0))
    weighted = replace(train, weights=1.0 + 7 * counts_more)
    found = collect_outputs(subject.new().fit_dataset(weighted))
    expect(not are_equal(subject.expected, found), "It sets takes_weights, and weights change none of its results.")
    scaled = collect_outputs(subject.new().fit_dataset(replace(train, weights=256 * (1.0 + 7 * counts_more))))
    expect_equal(found, scaled, "Multiplying all weights by one number changed its results.")


def three_groups(subject: Subject) -> None:
    """Handle every group in train.group_names, or declare max_groups = 2."""
    train, rows = subject.loans(300, groups=3), make_loans(300, groups=3, seed=1)
    model = subject.fit(train)
    check_training_table(model, train)
    rates = collect_outputs(model, rows)["decision"].groupby(rows.groups).mean()
    left_out = rates.index[rates.isin([0, 1])]
    expect(left_out.empty or rates.between(0.3, 0.7).sum() < 2, f"All of group {listed(left_out)} got one decision.")


def missing_values(subject: Subject) -> None:
    """Give missing values a meaning, as OneHotEncoding and Binning do, or raise Unsupported in fitting."""
    train, rows = (
        replace(data, X=data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.1))
        for data in (subject.loans(), make_loans(seed=1))
    )
    model = subject.fit(train)
    check_training_table(model, train)
    collect_outputs(model, rows)
    collect_outputs(subject.fitted, rows)


def unseen_categories(subject: Subject) -> None:
    """Match categories by name against those of training, as OneHotEncoding does, and accept new ones."""
    rows = make_loans(seed=1)
    district = rows.X["district"]
    renamed = replace(rows, X=rows.X.assign(district=district.cat.rename_categories({"east": "isles"})))
    collect_outputs(subject.fitted, renamed)
    recoded = replace(rows, X=rows.X.assign(district=district.cat.set_categories(["west", "isles", "east", "north"])))
    found = collect_outputs(subject.fitted, recoded)
    expected = collect_outputs(subject.fitted, rows)
    expect_equal(expected, found, "Listing the categories in another order changed its results.")


def constant_columns(subject: Subject) -> None:
    """Do not divide by a column's spread where it is 0, nor count on more than 130 rows."""
    train = subject.loans(130)
    train = replace(train, X=train.X.assign(year=2020, country=pd.Categorical(["here"] * len(train))))
    model = subject.fit(train)
    check_training_table(model, train)
    collect_outputs(model, train)


def check_training_table(model: Method, train: Dataset) -> None:
    """Check the table that a generator or a pre-processor hands its classifier."""
    if not isinstance(model, Generator | Preprocessor):
        return
    rows = model.sample(SAMPLED) if isinstance(model, Generator) else model.repaired_
    parts = [rows.y, rows.groups, *([] if rows.weights is None else [rows.weights])]
    aligned = all(isinstance(part, pd.Series) and part.index.equals(rows.X.index) for part in parts)
    expect(aligned, "y, groups and weights are not all Series with the index of X.")
    if train.outcome.is_number:
        expect(rows.outcome.is_number, "The table has lost its outcome, which says that the label is a number.")
        expect(rows.y.dtype.kind in "iuf" and np.isfinite(rows.y).all(), "The labels are not all finite numbers.")
    else:
        expect(rows.y.dtype.kind in "iub" and rows.y.isin([0, 1]).all(), "The labels are not the integers 0 and 1.")
    known = rows.groups.dtype == "category" and rows.group_names == train.group_names and not rows.groups.hasnans
    expect(known, f"groups is not a categorical of {listed(train.group_names)}, in that order.")
    expect(rows.weights is None or rows.weights.between(0, np.inf, "left").all(), "A weight is negative or not finite.")
    if isinstance(model, Generator):
        expect(len(rows) == SAMPLED, f"It made {len(rows)} rows when asked for {SAMPLED}.")
        expect(list(rows.X) == list(train.X), f"The sample's columns are {listed(rows.X)}, not {listed(train.X)}.")
        for name, real in train.X.items():
            made = rows.X[name]
            expect(made.dtype == real.dtype, f"Sampled {name!r} has the type {made.dtype!r}, not {real.dtype!r}.")
            expect(real.hasnans or not made.hasnans, f"Sampled {name!r} has missing values, and the real one has none.")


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
