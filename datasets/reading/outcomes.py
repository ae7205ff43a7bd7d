"""From a user's labels and decisions to 0 and 1, with every value accounted for. A numeric label stays numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import LISTED_AT_MOST, InputError, listed
from evenhand.datasets.reading.groups import LOG, form_groups, parse_attribute
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.spelling import fold, value_key
from evenhand.metrics.outcome import YES_OR_NO, Outcome

LARGEST_LABEL = 1e30


def read_label(column: pd.Series, options: Options) -> tuple[pd.Series, Outcome]:
    """Return the labels, as 0 and 1 or as numbers, and which of the two they are.

    Examples
    --------
    >>> y, outcome = read_label(pd.Series([40, 50, 60], name="salary"), Options(label="salary", favorable=["high"]))
    >>> y.tolist(), outcome.kind
    ([40.0, 50.0, 60.0], 'number')
    """
    outcome = label_outcome(column, options)
    return label_numbers(column, outcome) if outcome.is_number else code_label(column, options), outcome


def may_be_number(label: object, favorable: Sequence[object]) -> bool:
    """Return whether options may ask for a numeric label. Only the table can say that they do."""
    return fold(label).startswith(f"{LOG}(") or [fold(value) for value in favorable] in (["high"], ["low"])


def label_outcome(column: pd.Series, options: Options) -> Outcome:
    """Return what a label is. It is a number if its log is asked for, or ``high`` or ``low`` is no value of it."""
    name, sign, _ = parse_attribute(str(options.label), [str(column.name)])
    ends = [fold(value) for value in options.favorable]
    names_an_end = ends in (["high"], ["low"])
    if sign != LOG and (sign or not names_an_end or ends[0] in map(fold, column.unique())):
        return YES_OR_NO
    if options.unfavorable or (ends and not names_an_end):
        raise InputError(f"A numeric label takes --favorable high or --favorable low, and no other value of {name!r}.")
    return Outcome("number", "low" if ends == ["low"] else "high", f"{LOG}({name})" if sign else name)


def label_numbers(column: pd.Series, outcome: Outcome) -> pd.Series:
    """Return a numeric label's values, or their natural logarithms. A missing cell stays missing."""
    name = str(column.name)
    numbers = pd.to_numeric(column.astype(object), errors="coerce").astype("float64")
    if not is_any_real_numeric_dtype(column):
        texts = column[column.notna() & numbers.isna()]
        shown = listed((texts if len(texts) else column.dropna()).unique())
        raise InputError(
            f"A numeric label needs numbers, and column {name!r} holds {shown}. Correct them, or name them with "
            f"--missing. If they are classes, set one against the rest with --label '{name}=VALUE'."
        )
    if len(huge := numbers[numbers.abs() > LARGEST_LABEL]):
        raise InputError(
            f"Column {name!r} is infinite or beyond {LARGEST_LABEL:g} in {len(huge):,} of the rows, first in row "
            f"{huge.index[0] + 1:,} under the header. Correct them, or leave those rows out."
        )
    if numbers.nunique() < 2:
        raise InputError(
            f"Column {name!r} holds only {listed(column.dropna().unique())}, so there is nothing to predict."
        )
    if outcome.name == name:
        return numbers
    if len(without_log := numbers[numbers <= 0]):
        raise InputError(
            f"Column {name!r} holds 0 or less, which has no log, in {len(without_log):,} of the rows, first in row "
            f"{without_log.index[0] + 1:,} under the header. Leave those rows out, or say --label {name!r}."
        )
    return np.log(numbers)


def code_label(column: pd.Series, options: Options) -> pd.Series:
    """Return 1 for each favorable label and 0 for the others. With a cut, the rows that meet it are favorable.

    Examples
    --------
    >>> code_label(pd.Series([40, 50, 60], name="salary"), Options(label="salary>50")).tolist()
    [0, 0, 1]
    """
    label = str(options.label)
    name, sign, _ = parse_attribute(label, [str(column.name)])
    if not sign and not options.favorable:
        raise InputError(f"{name!r} is the name of a column, and no cut. Name its favorable value with --favorable.")
    if not sign:
        return code_outcomes(column.to_frame(), options.favorable, options.unfavorable)[name]
    if options.favorable or options.unfavorable:
        raise InputError(
            f"The rows that meet {label!r} are the favorable ones. Leave out --favorable and --unfavorable."
        )
    sides = form_groups(column.dropna().to_frame(), [label])[0]
    is_favorable = sides == str(sides.name).removeprefix(f"{name}=")
    if is_favorable.nunique() < 2:
        raise InputError(f"{'Every' if is_favorable.any() else 'No'} row meets {label!r}. A label needs both classes.")
    return is_favorable.astype("int64").reindex(column.index).rename(name)


def code_outcomes(table: pd.DataFrame, favorable: Sequence[object], unfavorable: Sequence[object]) -> pd.DataFrame:
    """Return 1 for each favorable cell and 0 for the others. The first column is the label, and needs both.

    Where the columns hold two values between them, naming the favorable one is enough. A missing cell stays
    missing, in a column of floats.

    Examples
    --------
    >>> code_outcomes(pd.DataFrame({"paid": [1, 2, 2]}), favorable=["2"], unfavorable=[])["paid"].tolist()
    [0, 1, 1]
    """
    good, bad = ({value_key(value): value for value in values} for values in (favorable, unfavorable))
    if both := [value for key, value in good.items() if key in bad]:
        raise InputError(f"{listed(both)} cannot be both favorable and unfavorable.")
    factors = {name: pd.factorize(column) for name, column in table.items()}
    for name, (_, values) in factors.items():
        _check_for_scores(name, values, named=len(good) + len(bad))
    keys = {name: [value_key(value) for value in values] for name, (_, values) in factors.items()}
    label = table.columns[0]
    labels, held = set(keys[label]), listed(factors[label][1])
    if labels.isdisjoint(good):
        raise InputError(f"Column {label!r} never holds {listed(favorable)}. It holds {held}.")
    if labels <= set(good):
        raise InputError(f"Column {label!r} has only one class: every row is favorable ({held}). It needs both.")
    named = set(good | bad) | (labels if len(labels) == 2 and not bad else set())
    for name, (_, values) in factors.items():
        if others := [value for value, key in zip(values, keys[name], strict=True) if key not in named]:
            raise InputError(
                f"Column {name!r} has {len(values):,} values ({listed(sorted(values, key=str))}), and the meaning of "
                f"{listed(others)} is not given. Name each value with --favorable or --unfavorable, or set one "
                f"against the rest with --label '{name}=VALUE'."
            )
    coded = {name: _by_row([key in good for key in keys[name]], codes) for name, (codes, _) in factors.items()}
    return pd.DataFrame(coded, index=table.index)


def code_decisions(column: pd.Series, selected: Sequence[object]) -> pd.Series:
    """Return 1 for each decision that is among the ``selected`` values and 0 for the others, which may be all.

    Examples
    --------
    >>> code_decisions(pd.Series(["Low", "High", "Medium"]), selected=["low"]).tolist()
    [1, 0, 0]
    """
    codes, values = pd.factorize(column)
    _check_for_scores(column.name, values, named=len(selected))
    keys = [value_key(value) for value in values]
    if len(keys) > 1 and (absent := [value for value in selected if value_key(value) not in keys]):
        raise InputError(f"Column {column.name!r} never holds {listed(absent)}. It holds {listed(values)}.")
    good = set(map(value_key, selected))
    return pd.Series(_by_row([key in good for key in keys], codes), index=column.index, name=column.name)


def _check_for_scores(name: object, values: pd.Index, named: int) -> None:
    if is_any_real_numeric_dtype(values) and len(values) > max(LISTED_AT_MOST, named):
        raise InputError(
            f"Column {name!r} holds {len(values):,} different numbers ({listed(values[:3])} and so on). "
            "These look like scores or amounts, not outcomes or decisions. As a label, cut them so that the favorable "
            f"rows meet the cut, as in --label '{name}>{np.median(values):.10g}' with no --favorable. To keep them as "
            "numbers, say --favorable high or --favorable low."
        )


def _by_row(is_good: list[bool], codes: np.ndarray) -> np.ndarray:
    coded: np.ndarray = np.array([*is_good, np.nan])[codes]
    return coded if (codes < 0).any() else coded.astype("int64")
