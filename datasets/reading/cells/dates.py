"""Dates and times that are written as text, or as numbers such as 20210430."""

import re
from collections.abc import Iterable
from datetime import datetime

import pandas as pd

from evenhand.datasets.errors import InputError
from evenhand.datasets.forms import UNTIL
from evenhand.datasets.reading.cells.numerals import MANY_VALUES, NEARLY_ALL, stray_cells_error
from evenhand.datasets.reading.questions import Question

_DAYS = (
    *(f"%Y{mark}%m{mark}%d" for mark in ("-", "/", ".", ". ")),
    *(f"{a}{mark}{b}{mark}{year}" for a, b in (("%d", "%m"), ("%m", "%d")) for mark in "/.-" for year in ("%Y", "%y")),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
    *("%Y-%m", "%m/%Y", "%m.%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%Y年%m月%d日", "%a, %d %b %Y", "%A, %B %d, %Y"),
    *("%Y/%m", "%b-%y", "%d %b %y", "%d/%b/%Y", "%d-%B-%Y", "%Y-%b-%d", "%d. %m. %Y", "%A %d %B %Y", "%a %d %b %Y"),
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p")
_PARTS = re.compile(
    r"(?P<day>.*?)(?:(?P<gap>^|T|,? |(?<=\d{4}):)(?P<clock>\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?)"
    r"(?P<zone> ?(?:Z|UTC|[+-]\d\d:?\d*))?)?"
)
_SHAPE = r"\d{4}[-/.年] ?\d|\d[-/.] ?\d\d?[-/.] ?\d\d|^\d\d?[-/.](?:19|20)\d\d$|\d:\d\d|[A-Za-z]{3}[ /-]?\d[\d, ]"
_VERSION = r"\d\.\d+\.\d\d|\d\d\.\d\.\d\d"
_DAY, _CLOCK = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", r"([01]\d|2[0-3])[0-5]\d[0-5]\d"
_COMPACT = {"%Y%m%d": _DAY, "%Y%m%d%H%M%S": _DAY + _CLOCK, "%Y%m%dT%H%M%S": f"{_DAY}T{_CLOCK}"}
_CENTURY = pd.DateOffset(years=100)


def read_dates(name: str, texts: pd.Series, asked: str = "") -> tuple[pd.Series, str] | None:
    """Return distinct texts as points in time and the pattern that writes them, or None if they are no dates.

    Times of day become durations since midnight. ``asked`` is what ``--type`` says: ``date`` or ``date:PATTERN``.
    A pattern with ``%y`` may end with the last year that two digits stand for, as in ``%d/%m/%y until 2030``.

    Examples
    --------
    >>> dates, pattern = read_dates("opened", pd.Series(["01.02.2024", "30.04.2024"]))
    >>> dates.dt.month.tolist(), pattern
    ([2, 4], '%d.%m.%Y')
    """
    stated, _, last_year = asked.partition(":")[2].partition(UNTIL)
    if texts.head(100).str.fullmatch(rf"{_DAY}\.0|.*\.").any() and not stated.endswith("."):
        texts = texts.str.replace(r"\.$|^(\d{8})\.0$", r"\1", regex=True)  # pandas writes 20210430.0 beside gaps.
    patterns = {stated: ""} if stated else _likely_patterns(texts)
    readings = {pattern: _parse(name, texts, pattern) for pattern in patterns}
    whole = {pattern: dates for pattern, dates in readings.items() if not dates.hasnans}
    if not whole:
        best = max((dates.notna() for dates in readings.values()), key=sum, default=texts.isna())
        fits_any = pd.DataFrame(readings, index=texts.index).notna().any(axis="columns")
        if asked or (len(texts) > MANY_VALUES and fits_any.mean() >= NEARLY_ALL):
            raise stray_cells_error(name, "dates in one spelling", texts[~best])
        return None
    pattern, dates = next(iter(whole.items()))
    for other, other_dates in whole.items():
        if (differs := other_dates != dates).any():
            raise Question(
                f"In column {name!r}, {texts[differs].iloc[0]!r} may start with the day or with the month. "
                f"Say which, with --type '{name}=date:{pattern}' or --type '{name}=date:{other}'.",
                type=f"{name}=date:{pattern}",
            )
    if not re.search("%[Yy]", pattern):
        return dates - pd.Timestamp("1900-01-01"), pattern
    until = ""
    if "%y" in pattern:
        last_year = last_year or _last_year(name, texts, dates, pattern)
        dates = dates.mask(dates.dt.year > int(last_year), dates - _CENTURY)
        dates = dates.mask(dates.dt.year <= int(last_year) - 100, dates + _CENTURY)
        until = UNTIL + last_year
    if zone := patterns[pattern]:  # All are written in the zone of one of them.
        dates = dates.dt.tz_convert(pd.Timestamp(f"2000-01-01 00:00{zone}").tzinfo)
    return dates, (re.sub("%[zZ]", zone.strip(), pattern) if zone else pattern) + until


def _last_year(name: str, texts: pd.Series, dates: pd.Series, pattern: str) -> str:
    """Return the last year that two digits stand for by custom, unless that puts a date in a future year."""
    now, latest = datetime.now().year, dates.dt.year.max()
    if latest <= now:
        return "2068"
    likelier, other = (now, 2068) if latest > now + 15 else (2068, now)
    first, second = (f"{name}=date:{pattern}{UNTIL}{year}" for year in (likelier, other))
    raise Question(
        f"In column {name!r}, the century of {texts[dates.idxmax()]!r} is not clear. Name the last year that two "
        f"digits can stand for, with --type {first!r} or --type {second!r}.",
        type=first,
    )


def look_like_dates(texts: pd.Series) -> bool:
    """Whether most texts have the shape of a date, though perhaps of none that can be read."""
    in_digits = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2})(?:[ T_].*)?"
    in_words = r"(?:.{0,12} )?(?:\d\d?[.a-z]{0,2} [^0-9]{3,16}|[^ 0-9]{3,10} \d\d?[a-z]{0,2},?) (?:19|20)\d\d(?: .*)?"
    with_clock = r"(?:.{0,24} )?\d\d?:\d\d:\d\d(?: .{0,16})?"
    return bool(texts.str.fullmatch(f"{in_digits}|{in_words}|{with_clock}|{_DAY}[ T_-]{_CLOCK}Z?").mean() > 0.5)


def may_be_compact_dates(numbers: pd.Series) -> bool:
    """Whether numbers lie where the likes of 20210430 do, or 20210430130500 with its time."""
    known = numbers.dropna()
    return any(known.between(19000101 * scale, 21000101 * scale).all() for scale in (1, 10**6))


def _likely_patterns(texts: pd.Series) -> dict[str, str]:
    """Return the patterns that fit any of a few texts, each with the time zone that it was seen with."""
    for pattern, shape in _COMPACT.items():
        if texts.head(100).str.fullmatch(shape).all() and texts.str.fullmatch(shape).all():
            return {pattern: ""}
    if texts.head(100).str.contains(_SHAPE).mean() < 0.5 or texts.head(100).str.fullmatch(_VERSION).any():
        return {}
    patterns = {}
    for text in [texts[texts.str.len().idxmax()], *texts.iloc[[0, len(texts) // 2]]]:
        if (parts := _PARTS.fullmatch(text[:80])) is None:
            continue
        zone = parts["zone"] or ""
        ending = zone.replace(zone.strip(), "%Z" if "UTC" in zone else "%z") if zone else ""
        for day in _fitting(parts["day"], _DAYS):
            for clock in _fitting(parts["clock"], _CLOCKS):
                patterns[f"{day}{parts['gap'] or ''}{clock}{ending}"] = zone
    return patterns


def _fitting(text: str | None, patterns: Iterable[str]) -> list[str]:
    if not text:
        return [""]
    fitting = []
    for pattern in patterns:
        try:
            datetime.strptime(re.sub(r"(\.\d{6})\d+", r"\1", text), pattern)
        except ValueError:
            continue
        fitting.append(pattern)
    return fitting


def _parse(name: str, texts: pd.Series, pattern: str) -> pd.Series:
    has_zone = "%z" in pattern.lower()
    try:
        dates = pd.to_datetime(texts, format=pattern, errors="coerce", utc=has_zone)
    except (ValueError, re.error) as error:
        raise InputError(f"Cannot read column {name!r} with the pattern {pattern!r}: {error}") from error
    if pattern.startswith("%Y-%m-%d") and dates.hasnans:  # Programs leave out a time or a fraction that is zero.
        full = texts.where(texts.str.match(r"\d{4}-\d\d-\d\d"))
        dates = pd.to_datetime(full, format="ISO8601", errors="coerce", utc=True)
        return dates if has_zone else dates.dt.tz_localize(None)
    return dates
