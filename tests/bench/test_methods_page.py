from pathlib import Path

from evenhand.bench.methods_page import END, START, refreshed
from evenhand.methods import PrejudiceRemover, get_method, method_ids

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "methods.md").read_text(encoding="utf-8")


def test_the_page_is_current():
    assert refreshed(PAGE) == PAGE, "Run: python -P -m evenhand.bench.methods_page docs/methods.md"


def test_a_method_gets_its_row_and_the_rest_of_the_page_stays(monkeypatch):
    monkeypatch.setattr(PrejudiceRemover, "__doc__", "Bound |w| by ``l2_a``\nand x*y.\n\nNotes\n-----\nA note.")
    page = refreshed(f"Above\n{START}\nstale\n{END}\nBelow")
    assert page.startswith(f"Above\n{START}\n\n### Pre-processors\n\n| id |")
    assert page.endswith(f"{END}\nBelow")
    assert (
        "| [`prejudice-remover`](../methods/inprocessors/prejudice_remover.py) "
        "| Bound \\|w\\| by `l2_a` and x\\*y. Kamishima, Akaho, Asoh and Sakuma (2012), ECML PKDD. "
        "| `eta`: 1, 5, 15, **30**, 100 | needs the group |"
    ) in page.partition("### In-processors")[2].partition("###")[0]


def test_a_row_names_each_limit():
    limits = {row.split("`")[1]: row.split(" | ")[-1] for row in PAGE.splitlines() if row.startswith("| [`")}
    assert limits["causal-mdata"] == "at most 2 groups, no weights |"
    assert limits["barycenter"] == "needs the group, numeric labels only |"


def test_every_built_in_method_links_to_the_file_that_defines_it():
    for method in map(get_method, method_ids()):
        if method.__module__.startswith("evenhand."):
            file = PAGE.partition(f"[`{method.id}`](../")[2].partition(")")[0]
            assert f"class {method.__name__}(" in (ROOT / file).read_text(encoding="utf-8")
