"""The features of a user's table: every column without another role, unless it identifies a person."""

import pandas as pd

from evenhand.datasets.errors import InputError, check_limit, listed
from evenhand.datasets.reading.cells.column_types import TypedColumn, type_column
from evenhand.datasets.reading.cells.missing import without_missing
from evenhand.datasets.reading.identifiers import why_no_feature, why_no_feature_by_name
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.repeated_people import columns_of_repeated_people
from evenhand.datasets.reading.table import RawTable, take_rows


def read_features(
    table: RawTable, options: Options, groups: pd.Series, people: pd.Series | None, used: list[str]
) -> tuple[dict[str, TypedColumn], dict[str, str]]:
    """Return the typed features in the rows of ``groups``, and why each other column is left out.

    ``used`` are the outcome and protected columns.
    """
    asked, kept = ([table.find(name) for name in names] for names in (options.drop, options.keep))
    if needed := [name for name in asked if name in used]:
        raise InputError(f"Cannot drop {listed(needed)}. The label and the protected columns are never features.")
    reasons = [(options.weight, "it holds the weights"), (options.person_column, "it says who a row is about")]
    dropped = dict.fromkeys(asked, "as asked") | {table.find(name): why for name, why in reasons if name is not None}
    if never := [name for name in kept if name in dropped or name in used]:
        raise InputError(f"Cannot keep {listed(never)} as a feature, since another option names it. See --keep.")
    aside = dict.fromkeys(map(table.find, table.from_index), "it is the frame's index")
    aside |= dict.fromkeys(map(table.find, options.extras), "it is set aside for a split or the incumbent")
    dropped = {name: why for name, why in aside.items() if name not in kept and name not in used} | dropped
    candidates = [name for name in table.names if name not in used and name not in dropped]
    check_limit("encoded columns", len(candidates), "Leave some out with --drop.")
    settled = {*kept, *options.types_of(table.names)}
    personal = _personal_codes(table, options, groups, people, used)
    features = {}
    for name in candidates:
        reason = ""
        if name not in settled:
            cells = without_missing(take_rows(table.column(name), groups.index), options.missing)
            reason = personal.get(name) or why_no_feature_by_name(cells, people)
        if not reason:
            typed = type_column(table, name, options, groups.index, people=people)
            is_screened = name not in settled or typed.values.isna().all()
            reason = why_no_feature(typed.values, people) if is_screened else ""
        if reason:
            dropped[name] = reason
        else:
            features[name] = typed
    if not features:
        why = "".join(f" {name!r} is left out: {reason}." for name, reason in dropped.items())
        raise InputError(f"The table has no feature to learn from, beside the label and the groups.{why} See --keep.")
    return features, dropped


def check_width(X: pd.DataFrame) -> None:
    """Refuse features that would make too many encoded columns."""
    widths = {
        name: (column.nunique() if column.dtype == "category" else 1) + column.hasnans for name, column in X.items()
    }
    widest = max(widths, key=widths.__getitem__)
    way_out = (
        f"Each category is one, and {widest!r} makes {widths[widest]:,}. Leave it out with --drop, or join values."
    )
    check_limit("encoded columns", sum(widths.values()), way_out)


def _personal_codes(
    table: RawTable, options: Options, groups: pd.Series, people: pd.Series | None, used: list[str]
) -> dict[str, str]:
    """Return the columns that still seem to name people, beyond any that the user named."""
    if options.person is None:  # Any such column has already stopped the reading.
        return {}
    one_each = groups if people is None else groups[~people.duplicated()]
    found = columns_of_repeated_people(table, one_each, used)
    return {
        name: "it is an identifier: each of its many values lies in one group" for name, is_code in found if is_code
    }
