import pytest
from pydantic import ValidationError

from evenhand.reports.formats.escape import latex
from evenhand.reports.formats.markup import as_latex
from evenhand.reports.formats.plain import plain
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Table


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"$\Delta_{\mathrm{DP}} \le 5\%$", "Δ_DP ≤ 5%"),
        (r"Sch\"{o}lkopf et al.~\citep[p.~3]{a_b,c}", "Schölkopf et al. [a_b,c]"),
        (r"\ours{} with $\ell_2$, \emph{1--3}", "ours with ℓ₂, 1–3"),
        (r"R\&D, $\frac{1}{2}$ and {\bf \$5}", "R&D, 1/2 and $5"),
        (r"\ours with \mytool{speed}\xspace, \textsf{A}", "ours with speed, A"),
        (r"\sqrt", r"\sqrt"),
    ],
)
def test_latex_reads_as_text_in_other_formats(source, text):
    assert plain(as_latex(source)) == text


def test_only_what_is_marked_is_latex():
    spec = TableSpec(name="t", metrics=["auc"], caption={"latex": r"$\lambda < 1$"})
    table = Table("t", f"$5. {spec.caption}", [], [])
    assert latex(table.caption) == r"\$5. {$\lambda < 1$}"
    assert "<figcaption>$5. λ &lt; 1</figcaption>" in table.to_html()
    assert table.to_markdown().startswith(r"\$5. λ \< 1")
    assert r"\input" not in latex("\ufdd0\\input{x}\ufdd1")


@pytest.mark.parametrize("caption", [{"latex": "5% more"}, {"latex": "$x"}, {"latex": r"\emph{x"}, {"tex": "x"}])
def test_latex_that_would_break_a_document_is_refused(caption):
    with pytest.raises(ValidationError, match="LaTeX"):
        TableSpec(name="t", metrics=["auc"], caption=caption)
