"""The features of a user's table: every column without another role, unless it identifies a person."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import RARE
from evenhand.datasets.errors import InputError, check_limit, listed
from evenhand.datasets.forms import Form
from evenhand.datasets.reading.cells.column_types import TypedColumn, type_column
from evenhand.datasets.reading.cells.missing import check_placeholders
from evenhand.datasets.reading.groups import name_values
from evenhand.datasets.reading.identifiers import FEWEST_TO_TELL, why_identifier
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.questions import Question, ask
from evenhand.datasets.reading.table import RawTable
from evenhand.metrics.groups import FEWEST_PEOPLE, count_people


def read_features(
    table: RawTable,
    options: Options,
    groups: pd.Series,
    people: pd.Series | None,
    used: list[str],
    outcome: pd.Series,
) -> tuple[dict[str, TypedColumn], dict[str, str]]:
    """Return the typed features in the rows of ``groups``, and why each other column is left out.

    ``used`` are the outcome and protected columns, and ``outcome`` is each row's 0 or 1.
    """
    dropped = _named_for_other_roles(table, options, used)
    candidates = [name for name in table.names if name not in used and name not in dropped]
    check_limit("encoded columns", len(candidates), "Leave some out with --drop.")
    settled = {*map(table.find, options.keep), *options.types_of(table.names)}
    typed, questions = {}, []
    for name in candidates:
        try:
            typed[name] = type_column(table, name, options, groups.index)
        except Question as question:
            questions.append(question)
        except InputError as error:
            questions.append(Question(f"{error} Until then, --drop {name!r} leaves it out.", drop=name))
    columns = {name: column.values for name, column in typed.items()}
    for name, values in columns.items():
        has_unit = (notation := typed[name].form.notation) and (notation.before or notation.after)
        try:
            if values.isna().all():
                dropped[name] = "it is empty"
            elif name not in settled:
                check_placeholders(values, options.missing, way_out="--keep COL")
                if not has_unit and (reason := why_identifier(name, columns, outcome, groups, people)):
                    dropped[name] = reason
        except Question as question:
            questions.append(question)
    ask(questions)
    features = {name: pool_rare(column, people) for name, column in typed.items() if name not in dropped}
    if not features:
        why = "".join(f" {name!r} is left out: {reason}." for name, reason in dropped.items())
        raise InputError(f"The table has no feature to learn from, beside the label and the groups.{why} See --keep.")
    return features, dropped


def pool_rare(column: TypedColumn, people: pd.Series | None, spared: Collection[str] = ()) -> TypedColumn:
    """Return a column with ``RARE`` for each category that too few people hold, unless it is ``spared``."""
    values = column.values
    if (
        values.dtype not in ("str", "category")
        or (len(values) if people is None else people.nunique()) < FEWEST_TO_TELL
    ):
        return column
    cells = values.astype("category").array
    owners = None if people is None else people.to_numpy()
    holders = count_people(cells.codes.astype(np.intp) + 1, len(cells.categories) + 1, owners)[1:]
    names = name_values(cells.categories)
    is_rare = (holders < FEWEST_PEOPLE) & ~names.isin(spared)
    if not is_rare.any():
        return column
    if not holders[is_rare].any():  # Categories that were declared for rows which are not here.
        return replace(column, values=values.cat.remove_unused_categories(), form=Form(), unpooled=values)
    new_names = names.where(~is_rare, RARE)
    pooled = pd.Categorical(new_names, categories=[*names[~is_rare].drop(RARE, errors="ignore"), RARE])
    pooled_values = pd.Series(pooled.take(cells.codes, allow_fill=True), index=values.index, name=values.name)
    if values.dtype == "str":
        return replace(column, values=pooled_values.astype("str"), unpooled=values)
    return replace(column, values=pooled_values, form=Form(), unpooled=values)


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


def _named_for_other_roles(table: RawTable, options: Options, used: list[str]) -> dict[str, str]:
    """Return why each column that an option takes out of the features is none."""
    asked, kept = ([table.find(name) for name in names] for names in (options.drop, options.keep))
    if needed := [name for name in asked if name in used]:
        raise InputError(f"Cannot drop {listed(needed)}. The label and the protected columns are never features.")
    never = dict.fromkeys(asked, "as asked")
    if options.weight is not None:
        never[table.find(options.weight)] = "it holds the weights"
    if refused := [name for name in kept if name in never or name in used]:
        raise InputError(f"Cannot keep {listed(refused)} as a feature, since another option names it. See --keep.")
    aside = dict.fromkeys(map(table.find, table.from_index), "it is the frame's index")
    aside |= dict.fromkeys(map(table.find, options.extras), "it is set aside for a split or the incumbent")
    if options.person_column is not None:
        aside[table.find(options.person_column)] = "it says who a row is about"
    return {name: why for name, why in aside.items() if name not in kept and name not in used} | never
