from evenhand.bench import Study
from evenhand.bench.running.aims import aim_at_criteria
from evenhand.methods import ThresholdOptimizer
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
