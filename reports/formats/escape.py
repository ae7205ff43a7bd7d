"""Plain text as LaTeX and as Markdown, so that it prints as it was typed."""

import re
import unicodedata
from functools import cache, lru_cache

from pylatexenc.latexencode import unicode_to_latex

from evenhand.reports.formats.markup import convert
from evenhand.reports.formats.plain import plain

_AS_TYPED = {
    **{char: f"{{{char}}}" for char in "[]*"},  # After \\ or \midrule these would start an argument.
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
"""Characters that pylatexenc's spelling would not print as typed, or not as text."""

_NEEDS_NO_PACKAGE = re.compile("(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų¸‗‚‛„‟‣])[ -žΑ-ΡΣ-Ωα-ω–-…₀-₉€←-↔−∞≈≠≤≥]")
"""pylatexenc spells many more, but with commands that would stop a paper which lacks their packages."""


@lru_cache(maxsize=1 << 14, typed=True)  # Tables repeat their names and numbers many times.
def latex(text: object) -> str:
    """Escape text for any LaTeX engine. pdflatex shows a character that its fonts lack by its code point.

    What a study marks as LaTeX stays as it is.

    Examples
    --------
    >>> print(latex("R&D: >50K, Zoë"))
    R\\&D: \\textgreater{}50K, Zo\\"e
    """
    return convert(one_line(text), _latex_text, lambda source: f"{{{source}}}")


@lru_cache(maxsize=1 << 14, typed=True)
def markdown(text: object) -> str:
    """Escape text for a Markdown paragraph or table cell."""
    escaped = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(plain(str(text))))
    return re.sub(r"^(\d*)([-+.)=])(?= |$|[-=])", r"\1\\\2", escaped)  # Nor may it open a list or a rule.


def one_line(text: object) -> str:
    """Return text with each run of spaces and control characters as one space."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def _latex_text(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # No dash or quote ligatures.


@cache
def _latex_character(char: str) -> str:
    if char in _AS_TYPED:
        return _AS_TYPED[char]
    if _NEEDS_NO_PACKAGE.match(char):
        return str(unicode_to_latex(char, replacement_latex_protection="braces-after-macro"))
    return f"{{\\ifdefined\\Umathchar\\symbol{{{ord(char)}}}\\else[U+{ord(char):04X}]\\fi}}"
