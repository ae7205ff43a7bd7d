"""Who each row is about. Repeated people are found by their harm: their rows share what no model can explain."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np
import pandas as pd

from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.cells.cleaning import as_text
from evenhand.datasets.reading.cells.column_types import type_column
from evenhand.datasets.reading.cells.missing import is_marker, without_missing
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.leaks import levels
from evenhand.datasets.reading.options import Options, two_roles_error
from evenhand.datasets.reading.questions import Question
from evenhand.datasets.reading.spelling import fold_all
from evenhand.datasets.reading.table import RawTable

_HARM = 0.15
"""The share of the unexplained variance that rows with one value must have in common."""

_ROWS_OF_A_PERSON = 50
"""A value with more rows than this, and more than 1% of all, is a trait that many people have."""


def find_people(
    table: RawTable, options: Options, groups: pd.Series, used: Collection[str], outcome: pd.Series
) -> pd.Series | None:
    """Return a whole number for each row's person, or None if every row is another person.

    ``groups`` and the 0/1 ``outcome`` are indexed by the positions of the rows in use, and ``used`` are the columns
    that have another role. Unless the options say who the people are, copies of a row count as one person, and a
    column that seems to name people raises a question.
    """
    if options.person is None:
        return _unnamed_people(table, options, groups, used, (outcome - outcome.mean()).to_numpy(dtype=float))
    if options.person_column is None:
        return None
    name = table.find(options.person_column)
    if name in used:
        raise two_roles_error(name)
    column = without_missing(table.column(name).reindex(groups.index), options.missing)
    codes = value_codes(column, keep_markers="" in options.missing)
    if (codes < 0).all():
        raise InputError(f"Column {name!r} is empty, so it cannot say who a row is about. See --person.")
    return _numbered(codes, groups.index).rename(name)


def columns_of_people(table: RawTable, groups: pd.Series, used: Collection[str]) -> list[str]:
    """Return the columns whose values repeat in a few rows of one group, as a person's do, harmful or not."""
    columns = [name for name in table.names if name not in used]
    repeats = {name: _of_few_rows(value_codes(table.given(name).reindex(groups.index))) for name in columns}
    telling = [name for name in columns if (repeats[name] >= 0).sum() >= _ROWS_OF_A_PERSON]
    return [name for name in telling if _keep_to_one_group(repeats[name], groups)]


def value_codes(column: pd.Series, *, keep_markers: bool = False) -> np.ndarray:
    """Number a column's values, however they are spelled. Numbers keep their order. Missing values get -1."""
    if _is_ordered(column):
        return np.asarray(pd.factorize(column, sort=True)[0])
    codes, texts = pd.factorize(as_text(column))
    keys = fold_all(pd.Series(texts))
    is_unknown = (keys == "") if keep_markers else (keys == "") | is_marker(pd.Series(texts))
    return np.asarray(np.append(pd.factorize(keys.mask(is_unknown))[0], -1)[codes])


def _unnamed_people(
    table: RawTable, options: Options, groups: pd.Series, used: Collection[str], centered_y: np.ndarray
) -> pd.Series | None:
    @cache
    def typed(name: str) -> pd.Series:
        try:
            return type_column(table, name, options, groups.index).values
        except InputError:  # Doubts about a column are raised only where it is a feature.
            return as_text(given[name])

    protected = {column_of(attribute, table.names) for attribute in options.protected}
    given = {name: table.given(name).reindex(groups.index) for name in table.names if name not in set(used) - protected}
    codes = {name: pd.factorize(cells if _is_ordered(cells) else as_text(cells))[0] for name, cells in given.items()}
    copies = _copies(codes.values(), len(groups))
    repeats = {name: _of_few_rows(codes[name]) for name in given if name not in used}
    # Rows that share no outcome share no unexplained one, so most tables need no model.
    suspects = [name for name in repeats if _harm(repeats[name], centered_y)]
    personal = {name for name in suspects if _keep_to_one_group(repeats[name], groups)}
    scores = {name for name in suspects if name not in personal and _neighbors_agree(typed(name), centered_y)}
    if scores.issuperset(suspects) and not _harm(copies, centered_y):
        return None
    dropped = set(map(table.find, options.drop))
    # In a sorted table, the deciles of people's numbers would explain the outcome.
    residuals = _residuals([groups, *(typed(name) for name in given if name not in dropped | personal)], centered_y)
    harm_of_copies = _harm(copies, residuals)
    harms = {name: _harm(repeats[name], residuals) for name in suspects if name not in scores}
    for name in personal:  # People who seldom return harm a split little, but their number must not be a feature.
        is_code = not _is_measured(typed(name)) and codes[name].max() > len(groups) / 2
        if is_code and _harm(repeats[name], centered_y) > 2 * _harm(copies, centered_y):
            harms[name] = max(harms[name], _HARM)
    worst = max([harm_of_copies, *harms.values()])
    if worst < _HARM:
        return None
    likely = {name: typed(name) for name, harm in harms.items() if harm >= 0.8 * worst}
    if harm_of_copies >= 0.8 * worst and all(map(_is_measured, likely.values())):
        return _numbered(copies, groups.index)
    raise _person_question(likely, dropped)


def _person_question(likely: Mapping[str, pd.Series], dropped: Collection[str]) -> Question:
    """Ask about the column that is most like a person's code: no measure, and with the most values."""
    name = max(likely, key=lambda name: (not _is_measured(likely[name]), likely[name].nunique()))
    stays = _is_measured(likely[name]) and name not in dropped
    return Question(
        f"People seem to have several rows: rows with one value of {name!r} share an outcome that the other columns "
        "do not explain. Results would look surer and better than they are. Keep such rows together with "
        f"--person {name!r}{f' --keep {name!r}' if stays else ''}, or say --person none if every row is another "
        "person.",
        person=name,
        keep=[name] if stays else [],
    )


def _is_ordered(column: pd.Series) -> bool:
    return column.dtype.kind in "iufMm"


def _is_measured(column: pd.Series) -> bool:
    """Whether a column holds times or numbers with decimals, which are traits and no codes."""
    return column.dtype.kind in "Mm" or (column.dtype.kind == "f" and bool((column.dropna() % 1 != 0).any()))


def _numbered(codes: np.ndarray, rows: pd.Index) -> pd.Series:
    """Number people from 0. Each row with the code -1 is another person."""
    return pd.Series(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0], index=rows)


def _of_few_rows(codes: np.ndarray) -> np.ndarray:
    """Return the codes that repeat as a person's might, and -1 for the others."""
    sizes = np.bincount(codes + 1)[codes + 1]
    return np.where((sizes > 1) & (sizes <= max(_ROWS_OF_A_PERSON, len(codes) / 100)), codes, -1)


def _copies(columns: Collection[np.ndarray], rows: int) -> np.ndarray:
    """Return a code for the rows that are copies of each other, unless chance makes half as many in such columns.

    A column that never repeats, such as a row number, does not set copies apart.
    """
    rng = np.random.default_rng(0)
    whole, shuffled = np.zeros((2, rows), dtype=np.int64)
    for codes in columns:
        if codes.max() + 1 < (codes >= 0).sum():
            hashes = rng.integers(2**63, size=codes.max() + 2)[codes]
            whole += hashes
            shuffled += rng.permutation(hashes)
    repeats, by_chance = (rows - len(pd.unique(hashes)) for hashes in (whole, shuffled))
    return pd.factorize(whole)[0] if repeats > 2 * by_chance else np.full(rows, -1)


def _residuals(columns: list[pd.Series], centered_y: np.ndarray) -> np.ndarray:
    """Return what is left when each decile and each common category has added its own amount, found by backfitting."""
    residuals = centered_y.copy()
    coarse = [(levels(column, bins=10), _is_ordered(column)) for column in columns]
    for codes, is_ordered in 3 * coarse:
        sizes = np.bincount(codes)
        is_common = is_ordered | (sizes > max(_ROWS_OF_A_PERSON, len(codes) / 200))
        residuals -= (is_common * np.bincount(codes, residuals) / (sizes + _ROWS_OF_A_PERSON))[codes]
    return residuals


def _harm(codes: np.ndarray, residuals: np.ndarray) -> float:
    """Return Σ (a row's residual × the mean residual of its fellows) / Σ residual², or 0 if chance explains it."""
    own, codes = residuals[codes >= 0], codes[codes >= 0]
    fellows = np.maximum(np.bincount(codes) - 1, 1)
    sums, squares, fourths = (np.bincount(codes, power) for power in (own, own**2, (own**2) ** 2))
    shared = ((sums**2 - squares) / fellows).sum()
    variance_by_chance = (2 * (squares**2 - fourths) / fellows**2).sum()
    return float(shared / (residuals**2).sum()) if shared > 4 * np.sqrt(max(variance_by_chance, 0)) else 0.0


def _keep_to_one_group(codes: np.ndarray, groups: pd.Series) -> bool:
    """Whether rows with one code differ in their group under a tenth as often as chance would have it."""
    own, codes = pd.factorize(groups)[0][codes >= 0], codes[codes >= 0]
    firsts = pd.Series(own).groupby(codes).transform("first").to_numpy()
    by_chance = (1 - ((np.bincount(own) / len(own)) ** 2).sum()) * (len(codes) - len(np.unique(codes)))
    return bool((own != firsts).sum() < by_chance / 10)


def _neighbors_agree(column: pd.Series, centered_y: np.ndarray) -> bool:
    """Whether rows share their outcome nearly as much with the next value in order. Such a value is a score."""
    codes = pd.factorize(column, sort=True)[0]
    own, codes = centered_y[codes >= 0], codes[codes >= 0]
    sums, sizes = np.bincount(codes, own), np.bincount(codes)
    with_fellows = (sums**2 - np.bincount(codes, own**2)) / np.maximum(sizes - 1, 1)
    with_next = (sums[:-1] * sums[1:] / sizes[1:])[sizes[:-1] > 1]
    return bool(with_next.sum() > 0.75 * with_fellows.sum() > 0)
