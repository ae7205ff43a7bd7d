"""When two spellings mean the same column, group or value."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

import pandas as pd

from evenhand.datasets.errors import unknown

_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d+)?")
_STRAY_PERIOD = r"([^. ]) ?\.$"
_TRUTH = {"true": "1", "false": "0"}


def fold(text: object) -> str:
    """Return text without its letter case, its stray spaces and the differences between Unicode's forms."""
    lower = unicodedata.normalize("NFKC", str(text)).casefold()
    return " ".join(lower.replace("\u0131", "i").replace("i\u0307", "i").split())  # Turkish has an i of either kind.


def fold_all(texts: pd.Series) -> pd.Series:
    """Return each value ``fold`` and without a stray period. Lower case does for most, which keeps a million quick.

    Examples
    --------
    >>> fold_all(pd.Series(["Not  Stated", "Weiß", "NA.", "Kad\\u0131n", "KADIN"])).tolist()
    ['not stated', 'weiss', 'na', 'kadin', 'kadin']
    """
    keys = texts.str.lower()
    is_odd = texts.str.contains("[^ -~]|  |^ | $")
    if is_odd.any():
        odd = texts[is_odd]
        keys[is_odd] = odd.map({text: fold(text) for text in odd.unique()})
    return keys.str.replace(_STRAY_PERIOD, r"\1", regex=True) if keys.str.endswith(".").any() else keys


def value_key(value: object) -> str:
    """Return what a typed value and a cell have in common when they are the same.

    Examples
    --------
    >>> {value_key(value) for value in (1, 1.0, True, " 1", "1,0", "TRUE.")}
    {'1'}
    """
    text = re.sub(_STRAY_PERIOD, r"\1", fold(value))
    return f"{float(text.replace(',', '.')):z.15g}" if _PLAIN_NUMBER.fullmatch(text) else _TRUTH.get(text, text)


def are_alike(first: object, second: object) -> bool:
    """Whether two names are the same but for case, spaces and the way a number is written."""
    return value_key(first).replace(" ", "") == value_key(second).replace(" ", "")


def looks_like(first: object, second: object) -> bool:
    """Whether one word is the other cut short, added to or mistyped. One that starts otherwise is often its opposite.

    Examples
    --------
    >>> [looks_like(value, "Selected") for value in ("S", "selcted!", "Selected (late)", "Rejected", "Unselected")]
    [True, True, True, False, False]
    """
    texts = (unicodedata.normalize("NFKD", fold(value)) for value in (first, second))
    short, long = sorted((re.sub(r"[\W_]", "", text) for text in texts), key=len)
    if not short or any(map(str.isdigit, short)):  # Numbers that differ by a digit or a sign are other numbers.
        return False
    if short[0] != long[0]:
        return len(long) > 2 and long[1:] in (short, short[1:], short[0] + short[2:])
    letters = iter(long)
    return all(letter in letters for letter in short) or SequenceMatcher(None, short, long).ratio() >= 2 / 3


def find(kind: str, name: object, choices: Iterable[str]) -> str:
    """Return the choice that a user's spelling stands for."""
    choices = list(choices)
    matches = [choice for choice in choices if fold(choice) == fold(name)]
    matches = matches or [choice for choice in choices if are_alike(choice, name)]
    if len(matches) == 1:
        return matches[0]
    raise unknown(kind, str(name), choices)
