import random
import threading
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

from evenhand import methods
from evenhand.datasets import InputError
from evenhand.methods import Generator, Postprocessor, Strength, Unsupported, check_method
from evenhand.methods.checks.run import run_checks

BROKEN = []


def breaks(check, message):
    """Note a plugin that must fail this check and no other, in these words."""

    def note(method):
        BROKEN.append(pytest.param(method, check, message, id=method.__name__))
        return method

    return note


class Baseline(methods.Baseline):
    takes_weights = False


class Constant(methods.Constant):
    takes_weights = False


class Bootstrap(Generator):
    __init__ = Baseline.__init__

    def learn(self, train):
        self.train_ = train

    def generate(self, rows, rng):
        return self.train_.take(rng.integers(len(self.train_), size=rows))


@breaks("parameters", "self.share is not the share passed in")
class ChangesAnArgument(Constant):
    def __init__(self, *, share=0.1):
        self.share = [share]


@breaks("parameters", "Give each argument of __init__ a default")
class LacksADefault(Constant):
    def __init__(self, *, share):
        self.share = share


@breaks("parameters", "needs the argument classifier")
class LacksAClassifier(Baseline):
    def __init__(self):
        pass


@breaks("parameters", "quick_params has 'epochs'")
class HasStrayQuickParams(Baseline):
    quick_params: ClassVar = {"epochs": 1}


@breaks("fitting", "ZeroDivisionError at test_contract.py, line")
class Crashes(Baseline):
    def repair(self, train):
        return 1 / 0


@breaks("fitting", "Unsupported")
class DeclinesEverything(Baseline):
    max_groups = 1


@breaks("returned-rows", "not all Series with the index of X")
class MisalignsLabels(Baseline):
    def repair(self, train):
        return replace(train, y=train.y.sort_values())


@breaks("returned-rows", "made 240 rows when asked for 75")
class IgnoresTheCount(Bootstrap):
    def generate(self, rows, rng):
        return self.train_


@breaks("returned-rows", "Sampled 'income' has the type dtype('float64'), not dtype('int64')")
class SamplesFractions(Bootstrap):
    def generate(self, rows, rng):
        sample = super().generate(rows, rng)
        return replace(sample, X=sample.X.assign(income=sample.X["income"] + rng.random(rows)))


@breaks("returned-rows", "groups is not a categorical of 'a', 'b', in that order")
class ReordersGroups(Bootstrap):
    def generate(self, rows, rng):
        sample = super().generate(rows, rng)
        return replace(sample, groups=sample.groups.cat.reorder_categories(["b", "a"]))


@breaks("predicting", "one score from 0 to 1")
class ScoresInLogits(Constant):
    def scores(self, X, groups):
        return np.full(len(X), -2.0)


@breaks("predicting", "set needs_group = True")
class ForgetsToAskForGroups(Constant):
    def scores(self, X, groups):
        return groups.eq("a").to_numpy()


@breaks("use-of-group", "predictions change with the group")
class UsesGroupsOnlyIfGiven(Constant):
    def scores(self, X, groups):
        return np.zeros(len(X)) if groups is None else groups.eq("a").to_numpy() * 0.4


@breaks("use-of-group", "predictions change with the group")
class PeeksAtGroups(Constant):
    def predict_with_scores(self, X, *, sensitive_features=None):
        decisions, scores = super().predict_with_scores(X)
        return decisions, scores if sensitive_features is None else scores * (np.asarray(sensitive_features) == "a")


@breaks("same-seed", "Two fits with one seed")
class IsUnseeded(Baseline):
    def repair(self, train):
        return replace(train, weights=pd.Series(np.random.default_rng().random(len(train))))


@breaks("same-seed", "two answers for the same rows")
class DecidesUnseeded(Baseline):
    def decide(self, scores, groups, rng):
        return np.random.default_rng().random(len(scores)) < scores


@breaks("same-seed", "Fitting the same object again")
class RemembersItsLastFit(Constant):
    def learn(self, train):
        self.base_rate_ = getattr(self, "base_rate_", 1) / 2


@breaks("strength", "'eta' is not a parameter")
class SweepsNothing(Baseline):
    strength = Strength("eta", grid=(1, 2))


@breaks("tune", "'depth' is not a parameter")
class TunesNothing(Baseline):
    tune: ClassVar = {"depth": (1, 2)}


@breaks("tune", "sets 'classifier' in another way")
class TunesItsClassifier(Baseline):
    tune: ClassVar = {"classifier": ("tree", "logistic")}


@breaks("criteria", "its constraint is 'dp'")
class OwnNamesForCriteria(Baseline):
    def __init__(self, *, constraint: str = "dp", classifier="logistic", random_state=None):
        self.constraint = constraint
        self.classifier = classifier
        self.random_state = random_state


@breaks("tune", "leaf_size cannot be 0. It should be greater than 0")
class TunesToNonsense(methods.FairTree):
    tune: ClassVar = {"leaf_size": (5, 0)}


@breaks("different-seeds", "np.random.default_rng(42) fixes a seed")
class FixesItsSeed(Baseline):
    def repair(self, train):
        return train.take(np.random.default_rng(42).integers(len(train), size=len(train)))


@breaks("different-seeds", "has no random_state")
class TakesNoSeed(Constant):
    def decide(self, scores, groups, rng):
        return rng.random(len(scores)) < scores


@breaks("different-seeds", "Two seeds gave the same sample")
class AlwaysSamplesAlike(Bootstrap):
    def generate(self, rows, rng):
        return self.train_.take(np.arange(rows) % len(self.train_))


@breaks("global-state", "generator of 'random', 'numpy'")
class SeedsEveryone(Baseline):
    def repair(self, train):
        random.seed(self.seed_)
        np.random.seed(self.seed_)  # noqa: NPY002
        return train


@breaks("global-state", "generator of 'torch'")
class SeedsTorch(Baseline):
    def repair(self, train):
        import torch

        torch.manual_seed(self.seed_)
        return train


@breaks("unchanged-inputs", "changed the training set")
class RelabelsInPlace(Baseline):
    def repair(self, train):
        train.y.iloc[:20] = 1
        return train


@breaks("unchanged-inputs", "changed the parameters 'share'")
class OverwritesAParameter(Constant):
    def __init__(self, *, share=None):
        self.share = share

    def learn(self, train):
        self.share = self.base_rate_ = float(train.y.mean())


@breaks("shared-work", "Fitted in stages")
class KeepsItsFirstClassifier(Baseline):
    def prepare(self, train):
        self.repaired_, self.kept_ = train, {}

    def finish(self, train):
        super().finish(train)
        self.classifier_ = self.kept_.setdefault("classifier", self.classifier_)


@breaks("shared-work", "Fitted in stages")
class MixesItsBatch(Constant):
    strength = Strength("share", grid=(0.1, 0.2))

    def __init__(self, *, share=0.1):
        self.share = share

    @classmethod
    def prepare_many(cls, models, train):
        for model in models:
            model.base_rate_ = models[0].share

    def learn(self, train):
        pass


@breaks("shuffled-index", "other index labels")
class PairsByLabel(Baseline):
    def fit(self, X, y, *, sensitive_features):
        return super().fit(X, y.loc[X.index], sensitive_features=sensitive_features)


@breaks("batch-independence", "changes with the other rows")
class AcceptsHalfOfEachBatch(Baseline):
    def decide(self, scores, groups, rng):
        return scores > np.median(scores)


@breaks("weights", "weights change none of its results")
class DropsWeights(methods.Baseline):
    def repair(self, train):
        return replace(train, weights=None)


@breaks("weights", "Multiplying all weights")
class CountsTheScaleOfWeights(methods.Baseline):
    def prepare(self, train):
        self.repaired_ = train


@breaks("three-groups", "All of group 'c' got one decision. Handle every group")
class RejectsAThirdGroup(Postprocessor):
    __init__ = Baseline.__init__

    def adjust(self, scores, held_out):
        self.cuts_ = pd.Series(scores).groupby(held_out.group_codes).median()[:2]

    def decide(self, scores, groups, rng):
        return scores > groups.cat.codes.map(self.cuts_)


@breaks("missing-values", "no NaN")
class PassesOnNaN(Constant):
    def scores(self, X, groups):
        return X["skill"].clip(0, 1)


@breaks("unseen-categories", "KeyError")
class LooksUpCategories(Constant):
    def learn(self, train):
        self.rates_ = train.y.groupby(train.X["district"]).mean().to_dict()

    def scores(self, X, groups):
        return [0.5 if pd.isna(district) else self.rates_[district] for district in X["district"]]


@breaks("unseen-categories", "in another order")
class TrustsCategoryCodes(Constant):
    def scores(self, X, groups):
        return X["district"].cat.codes.clip(0, 4) / 10


@breaks("constant-columns", "ZeroDivisionError")
class DividesBySpread(Baseline):
    def repair(self, train):
        self.scales_ = [1 / float(spread) for spread in train.X.std(numeric_only=True)]
        return train


@breaks("pickling", "Keep no lambda")
class HoldsALock(Baseline):
    def repair(self, train):
        self.lock_ = threading.Lock()
        return train


@breaks("silence", "It printed 'epoch 1'")
class Chatters(Baseline):
    def repair(self, train):
        print("epoch 1")
        return train


@pytest.mark.parametrize(("method", "check", "message"), BROKEN)
def test_a_broken_plugin_fails_the_check_that_it_breaks(method, check, message):
    failures = {finding.check: finding.message for finding in run_checks(method) if finding.status == "failed"}
    assert list(failures) == [check]
    assert message in failures[check]


def test_every_check_has_a_plugin_that_breaks_it():
    assert {finding.check for finding in check_method(Bootstrap)} == {case.values[1] for case in BROKEN}


def test_declining_data_is_no_failure():
    class Picky(methods.Baseline):
        max_groups = 2

        def repair(self, train):
            if train.X.isna().any(axis=None):
                raise Unsupported("Picky needs every value.")
            return train

    assert [str(finding) for finding in check_method(Picky) if finding.status != "passed"] == [
        "declined  three-groups: Picky handles at most 2 groups, and the data has 3.",
        "declined  missing-values: Picky needs every value.",
    ]


def test_check_method_raises_with_what_to_change():
    with pytest.raises(AssertionError, match=r"failed    silence: .* Use logging instead\."):
        check_method(Chatters)


def test_a_failure_shows_the_lines_that_mend_it():
    with pytest.raises(AssertionError, match=r"\n +with torch.random.fork_rng\(\):\n +torch.manual_seed\(self.seed_\)"):
        check_method(SeedsTorch)


def test_a_class_of_no_kind_is_refused():
    with pytest.raises(InputError, match="not a subclass of Generator"):
        check_method(dict)


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["baseline:classifier=tree"], 0, "passed    pickling"),
        (["idle", "--plugin", "idle.py"], 1, "Idle must define learn(train)"),
        (["idle", "--plugin", "idle.py"], 1, "not run   pickling"),
        (["idel", "--plugin", "idle.py"], 2, "Did you mean 'idle'"),
        (["baseline:eta=1"], 2, "no baseline parameter 'eta'"),
        (["prejudice-remover:eta=-1"], 2, "eta cannot be -1"),
    ],
)
def test_the_command_exits_with_what_it_found(args, status, message, cli):
    Path("idle.py").write_text("from evenhand.methods import Inprocessor\nclass Idle(Inprocessor): ...")
    done = cli("check", *args)
    assert done.exit_code == status
    assert message in done.output
