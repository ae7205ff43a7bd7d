"""Numbers as people write them: with a decimal point or comma, thousands marks, and a currency or another unit."""

import re
from collections.abc import Callable

import pandas as pd

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.forms import Notation
from evenhand.datasets.reading.cells.missing import is_marker
from evenhand.datasets.reading.questions import Question

MANY_VALUES = 20
"""With fewer distinct values than this, a column is taken for categories whenever there is doubt."""

NEARLY_ALL = 0.9
"""The share of a column's values that settles what kind of column it is."""

_CURRENCY_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JPY KES KRW KWD LKR "
    "MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TRY TWD TZS UAH UGX USD VND ZAR "
    "AFN AZN BHD BWP BYN DZD ETB GTQ HNL HRK IQD IRR JMD JOD KHR KZT LBP MDL MKD MMK MNT MUR MWK MZN NPR OMR PYG RWF "
    "TND TTD UYU UZS XAF XOF ZMW chf eur gbp usd Eur"
)
_SYMBOLS = "€£¥₹₩₽₺₪₦₫฿₱₴円元원%"
_SIGNS = rf"(?:US|[ACRS]|NZ|HK)?\$|[{_SYMBOLS}]|zł|Kč|kr\.?|Rs\.?|Rp\.?|руб\.?|{_CURRENCY_CODES.replace(' ', '|')}"
_GAP = "[ \u00a0\u202f]*"
_SPACE = "[ '’\u00a0\u202f]"
_WORD = "[A-Za-z\u00c0-\u065f\u0900-\u1fff\u3040-\ud7ff/²³]{1,8}"
_WORD_BEFORE, _WORD_AFTER = f"^{_WORD}{_GAP}", f"{_GAP}{_WORD}$"
_DOTTED_CODE = r"[0-9]+\.[1-9][0-9]?"
_PATTERNS = {
    mark: rf"[+-]?((\d{{1,15}}|[1-9]\d{{0,2}}(({other}\d\d)*({other}\d{{3}})+|({_SPACE}\d{{3}})+))([{mark}]\d*)?"
    rf"|[{mark}]\d+)([eE][+-]?\d+)?"
    for mark, other in ((".", ","), (",", r"\."))
}


class Numerals:
    """The distinct texts of a column, and the decimal marks with which all of them read as numbers.

    Examples
    --------
    >>> numerals = Numerals("debt", pd.Series(["1.200,50 EUR", "7 EUR"]))
    >>> numerals.marks, numerals.values(",").tolist()
    ({','}, [1200.5, 7.0])
    """

    def __init__(self, name: str, texts: pd.Series, *, is_asked: bool = False) -> None:
        self.name = name
        self.written = texts
        bare = texts.str.replace(rf"{_GAP}(?:{_SIGNS}){_GAP}", "", regex=True)
        unit = f"{_WORD_BEFORE}|{_WORD_AFTER}" if is_asked else _WORD_AFTER  # Unless asked, C17 is a code.
        if (is_asked or len(texts) > MANY_VALUES) and bare.str.contains(unit).all():  # Such as 70.5 kg.
            has_one_word = bare.str.replace(rf"[\d.,+−()-]|{_SPACE}", "", regex=True).nunique() == 1
            bare = bare.str.replace(unit, "", regex=True) if has_one_word else bare
        self.has_unit = bare != texts
        self.bare = _with_leading_minus(_in_ascii(bare))
        self.fits = pd.DataFrame({mark: self.bare.str.fullmatch(pattern) for mark, pattern in _PATTERNS.items()})
        self.marks = {mark for mark in _PATTERNS if len(texts) and self.fits[mark].all()}
        self.is_number = self.fits.any(axis="columns")
        self.is_padded = bool(self.bare.str.fullmatch(r"0\d+").any())  # As the postal code 02134 is.

    def check_for_strays(self, *, is_asked: bool = False) -> None:
        """Refuse numbers that a few other cells would turn into as many categories."""
        if self.is_number.all():
            examples = [self.written[~self.fits[mark]].iloc[0] for mark in _PATTERNS]
            raise InputError(
                f"Column {self.name!r} mixes decimal commas and points ({listed(examples)}). "
                f"Use one, or say --type '{self.name}=category'."
            )
        strays = self.written[~self.is_number]
        is_code = strays.str.fullmatch(r"[A-Z]{1,2}\d[\d.]*|\d+[A-Z]")  # Diagnoses mix 428 and V57.
        are_codes = self.is_padded or (is_code.sum() > 2 and is_code.mean() >= NEARLY_ALL)
        are_few = self.is_number.sum() > MANY_VALUES and self.is_number.mean() >= NEARLY_ALL
        are_infinite = self.is_number.any() and strays.str.fullmatch(r"(?i)[+-]?(inf|infinity|∞)").all()
        if is_asked or are_infinite or (are_few and not are_codes):
            raise stray_cells_error(self.name, "numbers", strays)

    def check_for_codes(self) -> None:
        """Ask about codes or months such as ``2021.1`` and ``2021.10``, which would be one number."""
        texts = self.written
        if not texts.str.fullmatch(_DOTTED_CODE).all():
            return
        twins = texts[texts.str.removesuffix("0").duplicated(keep=False) & texts.str.endswith("0")]
        if len(twins):
            kind = "date:%Y.%m" if texts.str.fullmatch(r"(19|20)\d\d\.([1-9]|1[0-2])").all() else "category"
            raise Question(
                f"Column {self.name!r} holds {twins.iloc[0][:-1]!r} and {twins.iloc[0]!r}. If those differ, say "
                f"--type '{self.name}={kind}'. If they are one number, say --type '{self.name}=number'.",
                type=f"{self.name}={kind}",
            )

    def values(self, mark: str) -> pd.Series:
        """Return the numbers, read with this decimal mark."""
        units = self.written[self.has_unit].str.replace(f"[^A-Za-zрубłč${_SYMBOLS}]", "", regex=True).unique()
        if len(units) > 1:
            raise InputError(f"Column {self.name!r} mixes currencies or units ({listed(units)}). Convert it to one.")
        digits = self.bare.str.replace(rf"[^\deE+\-{mark}]", "", regex=True).str.replace(",", ".")
        numbers = digits.astype("double[pyarrow]").astype("float64")
        if "%" in units and len(shares := self.written[~self.has_unit & numbers.between(0, 1, "neither")]):
            raise InputError(f"Column {self.name!r} mixes percentages with {listed(shares[:3])}. Write all with a %.")
        return numbers

    def notation(self, mark: str) -> Notation | None:
        """Return how the numbers are written, unless that is as a program writes them."""
        with_unit = next(iter(self.written[self.has_unit]), "")
        before = re.search(rf"^[-+−(]?((?:{_SIGNS})(?!{_WORD}){_GAP}|{_WORD}{_GAP})", with_unit)
        after = re.search(rf"({_GAP}(?:{_SIGNS})|{_WORD_AFTER})[-)]?$", with_unit)
        separators = self.bare.str.replace(rf"[\deE+\-{mark}]", "", regex=True)
        thousands = separators.max()[:1]
        if not (with_unit or thousands or (mark == "," and self.bare.str.contains(",").any())):
            return None
        places = self.bare.str.replace(rf"^[^{mark}]*[{mark}]?|[eE].*", "", regex=True).str.len()
        return Notation(before[1] if before else "", after[1] if after else "", mark, thousands, int(places.min()))

    def mark(self, decimal: str | None, in_table: Callable[[], set[str]]) -> tuple[str, str]:
        """Return the decimal mark, and a note if only the marks shown ``in_table`` settle what ``1,234`` is."""
        if decimal is not None and decimal not in self.marks:
            example = self.written[~self.fits[decimal]].iloc[0]
            raise InputError(
                f"In column {self.name!r}, {example!r} is no number with --decimal {decimal!r}. "
                f"Correct it, or say --type '{self.name}=category'."
            )
        in_doubt = self.written[self.bare.str.contains("[.,]")]
        if decimal is not None or len(self.marks) == 1 or in_doubt.empty:
            return decimal or max(self.marks), ""
        if len(shown := in_table()) != 1:
            likelier, other = ".," if "," in in_doubt.iloc[0] else ",."
            raise Question(
                f"In column {self.name!r}, {in_doubt.iloc[0]!r} may have a decimal mark or a thousands mark. "
                f"If it is in the thousands, say --decimal {likelier!r}. If not, say --decimal {other!r}.",
                decimal=likelier,
            )
        (mark,) = shown
        return mark, f"In {self.name!r} the decimal mark is taken as {mark!r}, as in other columns. See --decimal."


def decimal_marks(table: pd.DataFrame) -> set[str]:
    """Return the decimal marks that a table's first rows show. The likes of ``1,2`` and ``03.2021`` show none."""
    shown = set()
    for name, column in table.head(10_000).select_dtypes("str").items():
        numerals = Numerals(name, column[column.str.contains("[0-9]")].str.strip())
        if len(numerals.marks) == 1 and not numerals.bare.str.fullmatch(r"\d+|[1-9][.,][1-9]|\d\d\.\d{4}").all():
            shown |= numerals.marks
    return shown


def _in_ascii(texts: pd.Series) -> pd.Series:
    """Return texts with plain digits and marks in place of full-width or Arabic ones and the like."""
    foreign = texts[~texts.str.isascii()].str.translate(str.maketrans("\uff0e\uff0c\uff0d−\u066b\u066c", ".,--.,"))
    foreign = foreign.str.replace(r"\d", lambda digit: str(int(digit[0])), regex=True)
    return texts.where(texts.str.isascii(), foreign)


def _with_leading_minus(texts: pd.Series) -> pd.Series:
    """Return -5 for an accountant's ``(5)`` or ``5-``. The dash of ``5,-`` is no minus: it stands for no cents."""
    texts = texts.str.replace(r",[-–—]+$", ",00", regex=True).str.replace(r"\.[-–—]+$", ".00", regex=True)
    texts = texts.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    return texts.str.replace(r"^(.*)-$", r"-\1", regex=True) if texts.str.contains("[.,]").any() else texts


def plain_numbers(texts: pd.Series) -> pd.Series | None:
    """Return the numbers if all are written as programs write them. A million scores then need no closer look.

    Examples
    --------
    >>> plain_numbers(pd.Series(["1.250", "0.5"])).tolist(), plain_numbers(pd.Series(["1.250", "7"]))
    ([1.25, 0.5], None)
    """
    top = texts.head(100).dropna()
    shows_a_point = top.str.fullmatch(r"-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))").any()
    may_be_codes = top.str.fullmatch(_DOTTED_CODE).all()
    plain = r"-?(0|[1-9][0-9]{0,14})" + r"(\.[0-9]+)?([eE][+-]?[0-9]+)?" * bool(shows_a_point and not may_be_codes)
    for cells in (top, texts):
        is_plain = cells.str.fullmatch(plain)
        if not is_plain.any() or not is_marker(cells[~is_plain].dropna()).all():
            return None
    return texts.where(is_plain).astype("double[pyarrow]").astype("float64")


def stray_cells_error(name: str, kind: str, strays: pd.Series) -> Question:
    """Return the question about a column of numbers or dates that also holds something else."""
    found = f"should hold {kind}, but it also holds {listed(strays)}."
    if len(strays) > 3:
        return Question(
            f"{found} Say --drop COL or --type COL=category, or correct those cells.", column=name, drop=name
        )
    text = f"{found} Say --missing COL=VALUE, --type COL=category or --drop COL, or correct those cells."
    return Question(text, column=name, missing=[f"{name}={stray}" for stray in strays])
