from pathlib import Path

from evenhand.bench.methods_page import END, START, refreshed
from evenhand.methods import PrejudiceRemover

PAGE = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")


def test_the_page_is_current():
    assert refreshed(PAGE) == PAGE, "Run: python -P -m evenhand.bench.methods_page docs/methods.md"


def test_a_method_gets_its_row_and_its_notes_and_the_rest_of_the_page_stays(monkeypatch):
    docstring = "Bound |w|.\n\nNotes\n-----\nSet ``l2_a`` to\nx*y.\n\n- One\n  item.\n\nExamples\n--------\n>>> 1"
    monkeypatch.setattr(PrejudiceRemover, "__doc__", docstring)
    page = refreshed(f"Above\n{START}\nstale\n{END}\nBelow")
    assert page.startswith(f"Above\n{START}\n\n| id |")
    assert page.endswith(f"{END}\nBelow")
    assert "| in-processor | yes | any | `eta`: 1, 5, 15, **30**, 100 |" in page
    assert "**Prejudice remover.** Bound \\|w\\|. Kamishima" in page
    assert "PKDD.\n\nTuning chooses `l2` among `1`, `10`.\n\nSet `l2_a` to x\\*y.\n\n- One item.\n\n#" in page
