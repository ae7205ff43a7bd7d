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
from collections.abc import Iterator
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
from evenhand.methods.checks.rows import batch_independence, weights
from evenhand.methods.checks.subject import SAMPLED, Breach, Trial, expect, made_up, outcome, same
from evenhand.methods.kinds import Generator, Inprocessor, Preprocessor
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
    _check_rows(trial.fitted, made_up())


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


def same_seed(trial: Trial) -> None:
    """Draw only from self.seed_ or the rng passed in, and start each fit and each prediction afresh::

    rng = np.random.default_rng(self.seed_)
    with torch.random.fork_rng():  # For torch, around all that builds and trains a network.
        torch.manual_seed(self.seed_)
    """
    expect(same(trial.expected, outcome(trial.fitted)), "One fitted model gave two answers for the same rows.")
    again = trial.fit()
    expect(same(trial.expected, outcome(again)), "Two fits with one seed gave different results.")
    expect(same(trial.expected, outcome(trial.fit(model=again))), "Fitting the same object again changed its results.")


def different_seeds(trial: Trial) -> None:
    """Take random_state in __init__, and seed every draw with self.seed_ or the rng passed in::

    rng = np.random.default_rng(self.seed_)
    """
    for call in _fixed_seeds(trial.method):
        raise Breach(f"{call} fixes a seed, so the spread over seeds would look smaller than it is.")
    if "random_state" not in trial.method.parameter_names():
        other = outcome(trial.fit(model=trial.new(1)))
        expect(same(trial.expected, other), "It is random and has no random_state, so every seed would be the same.")
    elif isinstance(trial.fitted, Generator):
        other = outcome(trial.fit(model=trial.new(1)))
        expect(not same(trial.expected.iloc[:, 2:], other.iloc[:, 2:]), "Two seeds gave the same sample.")


def global_state(trial: Trial) -> None:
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
    outcome(trial.fit())
    after = _global_states()
    touched = [name for name in before if before[name] != after[name]]
    expect(not touched, f"It seeded or drew from the global generator of {listed(touched)}.")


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


def shuffled_index(trial: Trial) -> None:
    """Pair X, y and sensitive_features by position, as the inherited fit and predict do."""
    rng = np.random.default_rng(0)

    def relabeled(rows: Dataset) -> Dataset:
        X, y, groups = (part.set_axis(rng.permutation(len(rows))) for part in (rows.X, rows.y, rows.groups))
        return Dataset(X, y, groups)

    rows = made_up(seed=1)
    found = outcome(trial.fit(relabeled(made_up())), relabeled(rows))
    expect(same(outcome(trial.fitted, rows), found), "The same rows under other index labels gave other results.")


def three_groups(trial: Trial) -> None:
    """Handle every group in train.group_names, or declare max_groups = 2."""
    train, rows = made_up(300, groups=3), made_up(300, groups=3, seed=1)
    model = trial.fit(train)
    _check_rows(model, train)
    rates = outcome(model, rows)["decision"].groupby(rows.groups).mean()
    left_out = rates.index[rates.isin([0, 1])]
    expect(left_out.empty or rates.between(0.3, 0.7).sum() < 2, f"All of group {listed(left_out)} got one decision.")


def missing_values(trial: Trial) -> None:
    """Give missing values a meaning, as OneHotEncoding and Binning do, or raise Unsupported in fitting."""
    train, rows = (
        replace(data, X=data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.1))
        for data in (made_up(), made_up(seed=1))
    )
    model = trial.fit(train)
    _check_rows(model, train)
    outcome(model, rows)
    outcome(trial.fitted, rows)


def unseen_categories(trial: Trial) -> None:
    """Match categories by name against those of training, as OneHotEncoding does, and accept new ones."""
    rows = made_up(seed=1)
    district = rows.X["district"]
    outcome(trial.fitted, replace(rows, X=rows.X.assign(district=district.cat.rename_categories({"east": "isles"}))))
    recoded = replace(rows, X=rows.X.assign(district=district.cat.set_categories(["west", "isles", "east", "north"])))
    found = outcome(trial.fitted, recoded)
    expect(same(outcome(trial.fitted, rows), found), "Listing the categories in another order changed its results.")


def constant_columns(trial: Trial) -> None:
    """Do not divide by a column's spread where it is 0, nor count on more than 130 rows."""
    train = made_up(130)
    train = replace(train, X=train.X.assign(year=2020, country=pd.Categorical(["here"] * len(train))))
    model = trial.fit(train)
    _check_rows(model, train)
    outcome(model, train)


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


def _check_rows(model: Method, train: Dataset) -> None:
    """Check the table that a generator or a pre-processor hands its classifier."""
    if not isinstance(model, Generator | Preprocessor):
        return
    rows = model.sample(SAMPLED) if isinstance(model, Generator) else model.repaired_
    parts = [rows.y, rows.groups, *([] if rows.weights is None else [rows.weights])]
    aligned = all(isinstance(part, pd.Series) and part.index.equals(rows.X.index) for part in parts)
    expect(aligned, "y, groups and weights are not all Series with the index of X.")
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
