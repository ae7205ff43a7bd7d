"""Plain text as LaTeX and as Markdown, so that it prints as it was typed."""

import re
import unicodedata
from functools import lru_cache

from evenhand.reports.formats.markup import convert
from evenhand.reports.formats.plain import ACCENTS, plain

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # After \\ or \midrule these would start an argument.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    **{"–": r"\textendash{}", "—": r"\textemdash{}", "…": r"\dots{}", "‘": r"\textquoteleft{}"},
    **{"’": r"\textquoteright{}", "“": r"\textquotedblleft{}", "”": r"\textquotedblright{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "€": r"\texteuro{}", "£": r"\pounds{}", "°": r"\textdegree{}"},
    **{"±": r"$\pm$", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$", "·": r"$\cdot$"},
    **{"↑": r"$\uparrow$", "↓": r"$\downarrow$", "→": r"$\rightarrow$", "λ": r"$\lambda$", "η": r"$\eta$"},
    **{"₁": "$_1$", "₂": "$_2$"},
}


@lru_cache(maxsize=1 << 14, typed=True)  # Tables repeat their names and numbers many times.
def latex(text: object) -> str:
    """Escape text for any LaTeX engine. pdflatex shows a character that its fonts lack by its code point.

    What a study marks as LaTeX stays as it is.

    Examples
    --------
    >>> print(latex("R&D: >50K, Zoë"))
    R\\&D: \\textgreater{}50K, Zo\\"{e}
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


def _latex_character(char: str) -> str:
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in ACCENTS:
        return f"\\{ACCENTS[accent]}{{{letter}}}"
    return f"{{\\ifdefined\\Umathchar\\symbol{{{ord(char)}}}\\else[U+{ord(char):04X}]\\fi}}"
