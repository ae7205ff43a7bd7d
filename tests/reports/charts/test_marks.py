import json
from itertools import islice

from evenhand.bench.analysis.framing import context_of
from evenhand.reports.charts.marks import SHAPES, MethodMarks, looks
from evenhand.reports.run_info import MethodInfo, RunInfo, SettingId


def marks_of(settings):
    """Return the marks for (task, method, parameters that validation rows do not choose)."""
    methods = {name: MethodInfo(title=name.upper(), kind="inprocessor") for _, name, _ in settings}
    contenders = {
        (SettingId(task, "sex", name, json.dumps(params), ""), ""): (json.dumps(params), "")
        for task, name, params in settings
    }
    return MethodMarks(contenders, context_of(RunInfo(title="", protocol="", datasets=[], methods=methods)))


def test_eighty_methods_have_eighty_marks():
    marks = marks_of([(task, f"m{number}", {}) for task in "ab" for number in range(80)])
    assert len(set(marks.entries.values())) == 80


def test_a_method_keeps_its_mark_for_each_criterion_and_a_variant_gets_its_own():
    aims = [{"constraint": "demographic-parity"}, {"constraint": "equalized-odds"}]
    depths = [{"depth": 1}, {"depth": 2}]
    marks = marks_of([*(("a", "aims", one) for one in aims), *(("a", "tree", one) for one in depths)])
    assert {marks.of_contender("aims", "", json.dumps(one), "") for one in aims} == {("AIMS", marks.of("aims"))}
    variants = dict(marks.of_contender("tree", "", json.dumps(one), "") for one in depths)
    assert list(variants) == ["TREE (depth=1)", "TREE (depth=2)"]
    assert len({marks.of("aims"), *variants.values()}) == 3


def test_a_built_in_method_has_one_mark_on_every_page_and_no_group_has_it():
    few = marks_of([("a", name, {}) for name in ("mine", "hsic", "reweighing")])
    many = marks_of([("a", name, {}) for name in ("reweighing", "fairgan", "laftr", "hsic")])
    assert [few.of("hsic"), few.of("reweighing")] == [many.of("hsic"), many.of("reweighing")]
    assert few.of("mine") not in many.entries.values()
    assert {look["marker"] for look in islice(looks(), 20)}.isdisjoint(SHAPES)
