"""Who each row is about. Repeated people are found by their harm: their rows share what no model can explain."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.cells.column_types import type_column
from evenhand.datasets.reading.cells.missing import is_marker, without_missing
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.leaks import levels
from evenhand.datasets.reading.options import Options, two_roles_error
from evenhand.datasets.reading.questions import Question
from evenhand.datasets.reading.spelling import fold_all
from evenhand.datasets.reading.table import RawTable, take_rows

_HARM = 0.15
"""The share of the unexplained variance that rows with one value must have in common."""

_ROWS_OF_A_PERSON = 50
"""A value with more rows than this, and more than 1% of all, is a trait that many people have."""

_FOLDS, _ROWS_TO_FIT = 3, 20_000


def find_people(
    table: RawTable, options: Options, groups: pd.Series, used: Collection[str], outcome: pd.Series
) -> pd.Series | None:
    """Return a whole number for each row's person, or None if every row is another person.

    ``groups`` and the 0/1 ``outcome`` are indexed by the positions of the rows in use, and ``used`` are the columns
    that have another role. Unless the options say who the people are, copies of a row count as one person, and a
    column that seems to name people raises a question.
    """
    if options.person is None:
        return _unnamed_people(table, options, groups, used, outcome.to_numpy(dtype=int))
    if options.person_column is None:
        return None
    name = table.find(options.person_column)
    if name in used:
        raise two_roles_error(name)
    column = without_missing(take_rows(table.column(name), groups.index), options.missing)
    codes = value_codes(column, keep_markers="" in options.missing)
    if (codes < 0).all():
        raise InputError(f"Column {name!r} is empty, so it cannot say who a row is about. See --person.")
    return _numbered(codes, groups.index).rename(name)


def value_codes(column: pd.Series, *, keep_markers: bool = False) -> np.ndarray:
    """Number a column's values, however they are spelled. Numbers keep their order. Missing values get -1."""
    if _is_ordered(column):
        return np.asarray(pd.factorize(column, sort=True)[0])
    codes, texts = pd.factorize(_as_text(column))
    keys = fold_all(pd.Series(texts))
    is_unknown = (keys == "") if keep_markers else (keys == "") | is_marker(pd.Series(texts))
    return np.asarray(np.append(pd.factorize(keys.mask(is_unknown))[0], -1)[codes])


def _unnamed_people(
    table: RawTable, options: Options, groups: pd.Series, used: Collection[str], y: np.ndarray
) -> pd.Series | None:
    protected = {column_of(attribute, table.names) for attribute in options.protected}
    names = [name for name in table.names if name not in used or name in protected]
    codes = {name: value_codes(take_rows(table.given(name), groups.index)) for name in names}
    suspects = {name: few for name in names if name not in used and _are_many(few := _of_few_rows(codes[name]))}
    copies = _copies(codes.values(), len(y))
    if not (suspects or _are_many(copies)) or np.bincount(y, minlength=2).min() < _FOLDS:
        return None
    columns = {name: _as_well_as_possible(table, name, options, groups.index) for name in names}
    dropped = set(map(table.find, options.drop))
    numbers = [name for name in suspects if _is_ordered(columns[name])]
    personal = {name for name in numbers if _keep_to_one_group(suspects[name], groups)}
    scores = {name for name in numbers if name not in personal and _neighbors_agree(columns[name], y - y.mean())}
    # In a sorted table, the deciles of people's numbers would explain the outcome.
    residuals = _residuals([groups, *(columns[name] for name in names if name not in dropped | personal)], y)
    harm_of_copies = _harm(copies, residuals)
    harms = {name: _harm(few, residuals) for name, few in suspects.items() if name not in scores}
    worst = max([harm_of_copies, *harms.values()])
    if worst < _HARM:
        return None
    likely = {name: columns[name] for name, harm in harms.items() if harm >= 0.8 * worst}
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


def _as_well_as_possible(table: RawTable, name: str, options: Options, rows: pd.Index) -> pd.Series:
    """Return a typed column, or else its text. Doubts about a column are raised only where it is a feature."""
    try:
        return type_column(table, name, options, rows).values
    except InputError:
        return _as_text(take_rows(table.given(name), rows))


def _as_text(column: pd.Series) -> pd.Series:
    """Return any column as text, even one of lists or of bytes in no encoding."""
    is_odd = column.dtype == object or isinstance(column.dtype, pd.ArrowDtype)
    return (column.map(lambda cell: ascii(cell).strip("'"), na_action="ignore") if is_odd else column).astype("str")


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


def _are_many(codes: np.ndarray) -> bool:
    """Whether enough rows have a code to do harm, even if they were the hardest rows to explain."""
    return bool((codes >= 0).mean() >= _HARM / 3)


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
    return _of_few_rows(pd.factorize(whole)[0]) if repeats > 2 * by_chance else np.full(rows, -1)


def _residuals(columns: list[pd.Series], y: np.ndarray) -> np.ndarray:
    """Return the out-of-fold residuals of a logistic regression on deciles and on common categories."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    blocks = []
    for column in columns:
        codes = levels(column, bins=10)
        rows = np.arange(len(y))
        if not _is_ordered(column):
            rows = rows[np.bincount(codes)[codes] > max(_ROWS_OF_A_PERSON, len(y) / 200)]
        places = pd.factorize(codes[rows])[0]
        blocks.append(sparse.csr_array((np.ones(len(rows)), (rows, places)), (len(y), places.max(initial=0) + 1)))
    X = sparse.hstack(blocks, format="csr")
    by_class = np.lexsort([np.random.default_rng(0).random(len(y)), y])
    chances = np.empty(len(y))
    for fold in range(_FOLDS):
        tested, others = by_class[fold::_FOLDS], np.delete(by_class, slice(fold, None, _FOLDS))
        fitted = np.append(others[:: len(others) // _ROWS_TO_FIT + 1], others[-1])  # The last has the other class.
        model = LogisticRegression(tol=1e-3, max_iter=1000).fit(X[fitted], y[fitted])
        chances[tested] = model.predict_proba(X[tested])[:, 1]
    return np.asarray(y - chances)


def _harm(codes: np.ndarray, residuals: np.ndarray) -> float:
    """Return Σ (a row's residual × the mean residual of its fellows) / Σ residual², or 0 if chance explains it."""
    own, codes = residuals[codes >= 0], codes[codes >= 0]
    fellows = np.maximum(np.bincount(codes) - 1, 1)
    sums, squares, fourths = (np.bincount(codes, own**power) for power in (1, 2, 4))
    shared = ((sums**2 - squares) / fellows).sum()
    variance_by_chance = (2 * (squares**2 - fourths) / fellows**2).sum()
    return float(shared / (residuals**2).sum()) if shared > 4 * np.sqrt(max(variance_by_chance, 0)) else 0.0


def _keep_to_one_group(codes: np.ndarray, groups: pd.Series) -> bool:
    """Whether rows with one code differ in their group under a tenth as often as chance would have it."""
    own, codes = pd.factorize(groups)[0][codes >= 0], codes[codes >= 0]
    firsts = pd.Series(own).groupby(codes).transform("first").to_numpy()
    by_chance = (1 - ((np.bincount(own) / len(own)) ** 2).sum()) * (len(codes) - len(np.unique(codes)))
    return bool((own != firsts).sum() < by_chance / 10)


def _neighbors_agree(numbers: pd.Series, centered_y: np.ndarray) -> bool:
    """Whether rows share their outcome nearly as much with the next larger number. Such a number is a score."""
    codes = value_codes(numbers)
    own, codes = centered_y[codes >= 0], codes[codes >= 0]
    sums, sizes = np.bincount(codes, own), np.bincount(codes)
    with_fellows = (sums**2 - np.bincount(codes, own**2)) / np.maximum(sizes - 1, 1)
    with_next = (sums[:-1] * sums[1:] / sizes[1:])[sizes[:-1] > 1]
    return bool(with_next.sum() > 0.75 * with_fellows.sum() > 0)
