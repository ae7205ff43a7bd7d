"""Titles and captions that a study marks as LaTeX, with ``{ latex = '...' }``.

They travel in ordinary strings, between two marks, so that any label or sentence can hold one. Each format then
renders what is between the marks, and escapes the rest.
"""

import re
import secrets
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

# The random part keeps the names in a user's data from ever passing for LaTeX. No file holds it.
_TOKEN = secrets.token_hex(8)
_OPEN, _CLOSE = f"\ufdd0{_TOKEN}", "\ufdd1"
_MARKED = re.compile(f"{_OPEN}(.*?){_CLOSE}", re.DOTALL)


def as_latex(source: str) -> str:
    """Return LaTeX source with the marks around it."""
    return f"{_OPEN}{source}{_CLOSE}"


def convert(text: str, of_text: Callable[[str], str], of_latex: Callable[[str], str]) -> str:
    """Return a string with one function applied to its text, and another to its LaTeX."""
    if _OPEN not in text:
        return of_text(text)
    return "".join((of_latex if at % 2 else of_text)(part) for at, part in enumerate(_MARKED.split(text)))


def as_typed(text: str) -> str:
    """Return a title as the study has it, without marks."""
    return convert(text, str, str)


def _read(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    if given.keys() != {"latex"} or not isinstance(given["latex"], str):
        raise ValueError("write text in quotes, or LaTeX as { latex = '...' }")
    source = given["latex"].strip()
    unescaped = re.sub(r"\\.", "", source, flags=re.DOTALL)
    if unescaped.count("{") != unescaped.count("}") or unescaped.count("$") % 2:
        raise ValueError("this LaTeX has a brace or a $ without its partner")
    if "%" in unescaped:
        raise ValueError(r"in LaTeX a % hides the rest of the line. Write \%")
    return as_latex(source) if source else ""


def _write(text: str) -> str | dict[str, str]:
    return {"latex": as_typed(text)} if _MARKED.fullmatch(text) else text


Wording = Annotated[str, BeforeValidator(_read), PlainSerializer(_write)]
"""A field of a study or a manifest that is text, or LaTeX."""
