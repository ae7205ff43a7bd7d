import re

from matplotlib.text import Text

from evenhand.bench import Results


def test_a_report_on_numbers_speaks_of_predictions_and_never_of_decisions():
    results = Results.read("arena-numeric")
    drawn = [text.get_text() for text in results.plots["ranking"].draw().findobj(Text)]
    described = [method.description for method in results.document.methods]
    said = " ".join([results.document.to_markdown(), *results.document.terms.values(), *described, *drawn])
    assert re.findall(r".{0,40}decision.{0,20}", said) == []
    assert "constant predictions" in said
    assert "For score distance," in said
    assert re.findall(r"(?:[Ff]or|its|the|a) (?:Score distance|Standardized)", said) == []
