"""The checks on seeds and generators. Each docstring is the advice that follows a failure."""

import ast
import inspect
import random
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress

import joblib
import numpy as np

from evenhand.datasets.errors import listed
from evenhand.methods.base import Method
from evenhand.methods.checks.subject import Breach, Subject, are_equal, collect_outputs, expect, expect_equal
from evenhand.methods.kinds import Generator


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
