import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand.datasets.sharing import Memo, saved_seconds, shared


@pytest.fixture
def count():
    """A shared function that returns how often it has run."""
    calls = itertools.count(1)
    with Memo().in_use():
        yield shared(lambda *arguments, **keywords: next(calls))


def test_equal_content_is_worked_on_once(count, german):
    same_rows = german.take(np.arange(len(german)))
    assert count(german, LogisticRegression(C=2), gap=0.1) == count(same_rows, LogisticRegression(C=2), gap=0.1)


def test_any_difference_in_content_is_other_work(count, german):
    table = pd.DataFrame({"age": [1, 2], "job": pd.Categorical(["a", "b"])})
    inputs = [
        table,
        table.astype({"age": float}),
        table.assign(age=[1, 3]),
        table.assign(job=pd.Categorical(["a", "c"])),
        table.assign(job=pd.Categorical(["b", "a"])),
        table.assign(job=pd.Categorical(["a", "b"], ordered=True)),
        table.rename(columns={"age": "years"}),
        table.set_axis([5, 6]),
        np.zeros((2, 3)),
        np.zeros((3, 2)),
        1,
        1.0,
        True,
        LogisticRegression(C=1),
        LogisticRegression(C=2),
        german,
        replace(german, y=1 - german.y),
        replace(german, weights=german.y + 1.0),
        replace(german, people=german.y),
    ]
    assert [count(given) for given in inputs * 2] == list(range(1, len(inputs) + 1)) * 2


def test_users_code_and_random_generators_are_never_shared(count):
    class Mine(LogisticRegression):
        pass

    for given in (Mine(), [Mine], LogisticRegression(class_weight=lambda: 1), pytest.approx, np.random.default_rng(0)):
        assert count(given) != count(given)


def test_nothing_is_kept_without_a_memo():
    calls = itertools.count()
    count = shared(lambda: next(calls))
    assert [count(), count()] == [0, 1]


def test_a_caller_cannot_change_what_the_next_one_gets():
    zeros = shared(lambda size: np.zeros(size))
    with Memo().in_use():
        zeros(3)[0] = 1
        zeros(3)[1] = 1
        assert zeros(3).tolist() == [0, 0, 0]


def test_the_result_that_went_unused_for_longest_makes_room():
    made = []
    make = shared(lambda name: made.append(name) or bytes(900))
    memo = Memo(most_bytes=4000)
    with memo.in_use():
        for name in "abcdaeab":
            make(name)
    assert "".join(made) == "abcdeb"
    assert memo.held_bytes <= 4000


def test_spared_work_is_counted_with_the_spared_work_inside_it():
    work = []
    inner = shared(lambda: work.append(3))
    outer = shared(lambda: (inner(), work.append(4)))
    with Memo(clock=lambda: sum(work)).in_use():
        inner()
        outer()
        before = saved_seconds()
        outer()
    assert saved_seconds() - before == pytest.approx(7)
