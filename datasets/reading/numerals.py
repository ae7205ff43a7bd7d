"""Numbers as people write them: with a decimal point or comma, thousands marks, and a currency or percent sign."""

from collections.abc import Callable, Sequence

import pandas as pd

from evenhand.datasets.errors import InputError, listed

MISSING = (
    *("na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "unknown", "?", "-", "–", "—", "."),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!"),
)
"""What stands for a missing value in a column of numbers. In a column of words these are words."""

_UNIT = r"[$€£¥₹%]"
_SPACE = "[ '’\u00a0\u202f]"
_PATTERNS = {
    mark: rf"[+-]?((\d{{1,15}}|[1-9]\d{{0,2}}(({other}\d\d)*({other}\d{{3}})+|({_SPACE}\d{{3}})+))([{mark}]\d*)?"
    rf"|[{mark}]\d+)([eE][+-]?\d+)?"
    for mark, other in ((".", ","), (",", r"\."))
}
_MANY_VALUES = 20
_NEARLY_ALL = 0.9


class Numerals:
    """The distinct texts of a column, and the decimal marks with which all of them read as numbers.

    Examples
    --------
    >>> numerals = Numerals("debt", pd.Series(["1.200,50 €", "?", "7 €"]))
    >>> numerals.marks, numerals.values(",").tolist()
    ({','}, [1200.5, nan, 7.0])
    """

    def __init__(self, name: str, texts: pd.Series) -> None:
        self.name = name
        self.index = texts.index
        self.written = texts[~texts.str.lower().isin(MISSING)]
        bare = self.written.str.replace(rf"[\s\xa0]*{_UNIT}[\s\xa0]*", "", regex=True).str.replace("−", "-")
        foreign = bare[~bare.str.isascii()]  # Such as full-width or Arabic digits.
        foreign = foreign.str.translate(str.maketrans("\uff0e\uff0c\uff0d", ".,-"))
        bare.loc[foreign.index] = foreign.str.replace(r"\d", lambda digit: str(int(digit[0])), regex=True)
        self.bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # An accountant's minus sign.
        self.fits = pd.DataFrame({mark: self.bare.str.fullmatch(pattern) for mark, pattern in _PATTERNS.items()})
        is_code = self.bare.str.fullmatch(r"0\d+").any()  # A postal code such as 02134 is no quantity.
        self.marks = {mark for mark in _PATTERNS if len(bare) and self.fits[mark].all() and not is_code}
        self.is_number = self.fits.any(axis="columns") & (not is_code)

    def check_for_strays(self) -> None:
        """Refuse numbers that a few other cells would turn into as many categories."""
        if self.marks or not self.is_number.any():
            return
        if self.is_number.all():
            examples = [self.written[~self.fits[mark]].iloc[0] for mark in _PATTERNS]
            raise InputError(f"Column {self.name!r} mixes decimal commas and points ({listed(examples)}). Use one.")
        if self.is_number.sum() > _MANY_VALUES and self.is_number.mean() >= _NEARLY_ALL:
            raise InputError(
                f"Column {self.name!r} holds numbers, but also {listed(self.written[~self.is_number])}. "
                "Correct or empty those cells, or leave the column out with --drop."
            )

    def values(self, mark: str) -> pd.Series:
        """Return the numbers, read with this decimal mark."""
        if sum(self.written.str.contains(unit, regex=False).any() for unit in _UNIT[1:-1]) > 1:
            raise InputError(f"Column {self.name!r} mixes currencies or percentages. Convert it to one unit.")
        digits = self.bare.str.replace(rf"[^\deE+\-{mark}]", "", regex=True).str.replace(",", ".")
        numbers = digits.astype("double[pyarrow]").astype("float64")
        in_percent = self.written.str.contains("%", regex=False)
        if in_percent.any() and len(shares := self.written[~in_percent & numbers.between(0, 1, "neither")]):
            raise InputError(f"Column {self.name!r} mixes percentages with {listed(shares[:3])}. Write all with a %.")
        return numbers.reindex(self.index)

    def mark(self, table: Callable[[], Sequence["Numerals"]]) -> tuple[str, str]:
        """Return the decimal mark, and a note if only the other columns of the ``table`` settle what ``1,234`` is."""
        in_doubt = self.bare.str.contains("[.,]")
        if len(self.marks) == 1 or not in_doubt.any():
            return max(self.marks), ""
        witnesses = [column for column in table() if len(column.marks) == 1]
        # A column of nothing but the likes of 1,2 or 1.1 may hold the answers to a question, or versions.
        sure = [column for column in witnesses if not column.bare.str.fullmatch(r"\d+|[1-9][.,][1-9]").all()]
        hinted, shown = ({max(column.marks) for column in columns} for columns in (witnesses, sure))
        if len(shown) != 1:
            has_point = self.bare.str.contains(".", regex=False)
            is_money = self.written.str.contains(_UNIT.replace("%", "")).any()
            likely = hinted == {"."} or (has_point.all() and hinted != {","})
            shown = {"."} if likely and not (is_money and has_point.any()) else set()
        if not shown:
            raise InputError(
                f"In column {self.name!r}, {self.written[in_doubt].iloc[0]!r} may have a decimal mark or a thousands "
                "mark. Save the numbers without thousands marks and with a fourth decimal, or use xlsx or Parquet."
            )
        (mark,) = shown
        return (
            mark,
            f"In {self.name!r}, 1.234 or 1,234 could be read in two ways. The decimal mark is taken as {mark!r}.",
        )
