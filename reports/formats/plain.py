"""LaTeX in a title or caption, for the formats that cannot typeset it."""

import re
import unicodedata

from evenhand.reports.formats.markup import as_latex, convert

ACCENTS = {
    **{"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": "."},
    **{"\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0327": "c"},
}
"""Each combining character's command."""

_COMBINING = {command: char for char, command in ACCENTS.items()} | {
    "hat": "\u0302",
    "bar": "\u0304",
    "tilde": "\u0303",
}
_GREEK_NAMES = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho"
_GREEK_NAMES += " varsigma sigma tau upsilon phi chi psi omega"
_GREEK = {name: chr(ord("α") + position) for position, name in enumerate(_GREEK_NAMES.split())}
_SYMBOLS = {
    **_GREEK,
    **{name.capitalize(): letter.upper() for name, letter in _GREEK.items()},
    **{"varepsilon": "ε", "varphi": "φ", "ell": "ℓ", "infty": "∞", "nabla": "∇", "partial": "∂", "sum": "Σ"},
    **{"pm": "±", "times": "×", "cdot": "·", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠"},
    **{"approx": "≈", "sim": "∼", "in": "∈", "perp": "⊥", "mid": "|", "to": "→", "rightarrow": "→", "sqrt": "√"},
    **{"uparrow": "↑", "downarrow": "↓", "dagger": "†", "ddagger": "‡", "ast": "*", "star": "⋆"},
    **{"dots": "…", "ldots": "…", "ss": "ß", "o": "ø", "l": "ł", "ae": "æ"},
    **dict.fromkeys(["\\", ",", ";", ":", "quad", "qquad"], " "),
    **dict.fromkeys(["!", "-", "/", "(", ")", "left", "right", "xspace", "protect", "em", "bf", "it", "sc"], ""),
}
_PUNCTUATION = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " ", "$": "", "}": ""}
_SCRIPTS = {
    "_": dict(zip("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋", strict=True)),
    "^": dict(zip("0123456789+-*†‡", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻*†‡", strict=True)),
}
_CITATION = re.compile(r"[~\s]*\\(?:cite|citep|parencite|autocite)(?:\[[^]]*\])*\{[^}]*\}")
_TOKEN = re.compile(r"\\[A-Za-z]+\*?|\\.|-{2,3}|``|''|.", re.DOTALL)


def plain(text: str) -> str:
    """Return text with its LaTeX in ordinary characters. A citation is its key, and an unknown macro its name.

    Examples
    --------
    >>> from evenhand.reports.formats.markup import as_latex
    >>> plain("$5: " + as_latex(r"\\textsc{Net} ($\\lambda_1 = 10^{-3}$)~\\cite{doe}"))
    '$5: Net (λ₁ = 10⁻³) [doe]'
    """
    return convert(text, str, lambda source: unicodedata.normalize("NFC", _group(_TOKEN.findall(source)[::-1])))


def plain_name(text: str) -> str:
    """Return ``plain`` text without citations, for a figure: its paper numbers them, so a key would mean nothing."""
    return plain(convert(text, str, lambda source: as_latex(_CITATION.sub("", source))))


def _group(tokens: list[str]) -> str:
    """Read up to the closing brace. Tokens are taken from the end of the list."""
    text = ""
    while tokens and tokens[-1] != "}":
        text += _next(tokens)
    del tokens[-1:]
    return text


def _next(tokens: list[str]) -> str:
    """Read a character, a group, or a command with its arguments."""
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _group(tokens)
    if token in _SCRIPTS:
        script = _next(tokens)
        return (
            "".join(map(_SCRIPTS[token].__getitem__, script)) if set(script) <= set(_SCRIPTS[token]) else token + script
        )
    return _command(token[1:], tokens) if token.startswith("\\") else _PUNCTUATION.get(token, token)


def _command(name: str, tokens: list[str]) -> str:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name in _COMBINING:
        return (_next(tokens).strip() or _next(tokens)) + _COMBINING[name]
    if "cite" in name or name.endswith("ref"):
        return f"[{_keys(tokens)}]"
    if name == "frac":
        return f"{_next(tokens)}/{_next(tokens)}"
    has_argument = name[:1].isalpha() and tokens[-1:] == ["{"]
    return (_next(tokens) if has_argument else "") or name


def _keys(tokens: list[str]) -> str:
    """Read a citation's arguments, and return the last as it is typed."""
    arguments = ""
    while tokens and not arguments.endswith("}"):
        arguments += tokens.pop()
    return arguments.rpartition("{")[2].removesuffix("}")
