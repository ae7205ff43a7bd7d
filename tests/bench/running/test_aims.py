from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.bench import Study
from evenhand.bench.running.aims import aim_at_criteria
from evenhand.datasets import InputError
from evenhand.methods import Constraint, Inprocessor, ThresholdOptimizer
from evenhand.methods.plugins import load_plugins


def test_a_method_is_aimed_only_at_the_criteria_that_its_other_parameters_allow():
    methods = ["impartialgan", "impartialgan:labels=teacher"]
    study = Study(name="s", datasets=["german"], methods=methods, criteria=["demographic-parity", "equalized-odds"])
    own_labels, taught = (entry.grid["constraint"] for entry in aim_at_criteria(study, load_plugins([])).methods)
    assert (own_labels, taught) == (["demographic-parity"], ["demographic-parity", "equalized-odds"])


def test_an_object_keeps_its_constraint():
    method = ThresholdOptimizer(constraint="demographic-parity")
    study = Study(name="s", datasets=["german"], methods=[method], criteria=["equalized-odds"])
    (entry,) = aim_at_criteria(study, load_plugins([])).methods
    assert (entry.params, entry.grid) == ({"constraint": "demographic-parity"}, {})


CRITERIA = ["demographic-parity", "equal-opportunity", "equalized-odds"]


def aims_of(annotation, default, **params):
    class Mine(Inprocessor):
        def __init__(self, *, constraint=default):
            self.constraint = constraint

    if annotation is not None:
        Mine.__init__.__annotations__["constraint"] = annotation
    plugins = load_plugins([])
    plugins["mine"] = Mine
    study = Study(name="s", datasets=["german"], methods=[{"id": "mine", "params": params}], criteria=CRITERIA)
    return aim_at_criteria(study, plugins).methods[0].grid.get("constraint")


@pytest.mark.parametrize("annotation", [str, None, Constraint, Constraint | None])
def test_a_plugin_that_uses_the_criteria_s_names_is_aimed_at_each_however_it_is_annotated(annotation):
    assert aims_of(annotation, "demographic-parity") == CRITERIA


@given(st.sets(st.sampled_from(CRITERIA), min_size=1), st.booleans())
def test_a_plugin_is_aimed_at_just_the_criteria_that_it_declares(declared, can_be_off):
    names = ["none"] * can_be_off + sorted(declared)
    assert aims_of(Literal[*names], names[0]) == sorted(declared)


@pytest.mark.parametrize("annotation", [str, None, Literal["dp", "eo"]])
def test_a_plugin_with_names_of_its_own_is_refused_with_the_mend_unless_the_study_sets_one(annotation):
    with pytest.raises(InputError, match=r'constraint: Literal\["demographic-parity", .* mine:constraint=dp'):
        aims_of(annotation, "dp")
    assert aims_of(annotation, "dp", constraint="eo") is None


def test_a_constraint_that_is_a_number_is_left_alone():
    assert aims_of(None, 0.05) is None
