"""LaTeX in a title or caption, for the formats that cannot typeset it."""

import re
import unicodedata
from functools import cache
from typing import Any

from evenhand.reports.formats.markup import as_latex, convert

_CITATION = re.compile(r"([~\s]*)\\(?:[a-z]*cite[a-z]*|[a-zC]*ref)\*?(?:\[[^]]*\])*\{([^}]*)\}")
_MATH_LETTER = re.compile("[\U0001d400-\U0001d7ff]")  # Few fonts have these.
_SCRIPT = re.compile(r"([_^])(?:\{([\d+-]+)\}|(\d))")
_SCRIPTS = {"_": str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋"), "^": str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")}


def plain(text: str) -> str:
    """Return text with its LaTeX in ordinary characters. A citation is its key, and an unknown macro its name.

    Examples
    --------
    >>> plain("$5: " + as_latex(r"\\textsc{Net} ($\\lambda_1 = 10^{-3}$)~\\cite{doe}"))
    '$5: Net (λ₁ = 10⁻³) [doe]'
    """
    return convert(text, str, _as_text)


def plain_name(text: str) -> str:
    """Return ``plain`` text without citations, for a figure: its paper numbers them, so a key would mean nothing."""
    return plain(convert(text, str, lambda source: as_latex(_CITATION.sub("", source))))


def capitalized(text: str) -> str:
    """Return text with a capital first letter. Unlike ``str.capitalize``, it leaves the others as they are."""
    return text[:1].upper() + text[1:]


@cache
def _as_text(source: str) -> str:
    source = re.sub(r"\$.+?\$", lambda math: _SCRIPT.sub(_small_digits, math[0]), source)
    try:
        text = _reader().latex_to_text(_CITATION.sub(r"\1{[}\2{]}", source))
    except (LookupError, AttributeError):  # A command lacks its arguments. LaTeX itself will say which.
        return source
    text = _MATH_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _small_digits(script: re.Match[str]) -> str:
    return (script[2] or script[3]).translate(_SCRIPTS[script[1]])


@cache
def _reader() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    macros = get_default_latex_context_db()
    silent = ["left", "right", "xspace", "protect", "em", "bf", "it", "sc", "/"]
    macros.add_context_category("silent", macros=[MacroTextSpec(name, "") for name in silent])
    macros.set_unknown_macro_spec(MacroTextSpec("", _unknown_macro))
    return LatexNodes2Text(macros, strict_latex_spaces={"between-latex-constructs": True})


def _unknown_macro(node: Any, l2tobj: Any) -> str:
    """Return the name of a paper's own macro. One with an argument, such as a font, shows only that."""
    has_argument = re.match(r"\\[A-Za-z]+\{[^}]", node.parsing_state.s[node.pos :])
    arguments = filter(None, node.nodeargd.argnlist if node.nodeargd else [])
    return str(l2tobj.nodelist_to_text(arguments) if has_argument else node.macroname + node.macro_post_space)
