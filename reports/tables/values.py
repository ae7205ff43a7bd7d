"""The figures that a table shows, with what its notes and marks need to know about each."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.metrics.criteria import CRITERIA
from evenhand.reports.board import Board
from evenhand.reports.context import Context, PublishedValue
from evenhand.reports.summary import ENTRANT, Entrant
from evenhand.reports.tables.spec import TableSpec

_WHOSE = [*ENTRANT, "setting"]


def annotated(summary: pd.DataFrame, context: Context, boards: Sequence[Board] = ()) -> pd.DataFrame:
    """Return the test and table figures, each with its noise floor, its flags and whether it is the best."""
    ranked = [name for name, method in context.methods.items() if method.kind != "reference"]
    figures = summary[summary["split"].isin(["test", ""]) & summary["method"].isin(ranked)]
    floors = figures[figures["metric"].str.endswith("_noise_floor")]
    floors = floors.assign(metric=floors["metric"].str.removesuffix("_noise_floor"), floor=floors["mean"])
    collapsed = figures[figures["metric"] == "near_constant"].rename(columns={"mean": "near_constant"})
    figures = figures.merge(floors[[*_WHOSE, "metric", "floor"]], how="left", on=[*_WHOSE, "metric"])
    figures = figures.merge(collapsed[[*_WHOSE, "near_constant"]], how="left", on=_WHOSE)
    # A generator whose own labels are useless passes the flag to every classifier that learns from them.
    of_tables = collapsed[collapsed["setting"] == "data"]
    inherited = figures[ENTRANT[:-1]].merge(of_tables, how="left", on=ENTRANT[:-1])["near_constant"]
    figures["near_constant"] = np.fmax(figures["near_constant"], inherited)

    best: dict[tuple[str, ...], dict[Entrant, str]] = {}
    lowering: set[Entrant] = set()
    for board in boards:
        if board.criterion == context.criteria[0]:
            lowering |= {s.chosen[0] for s in board.standings if s.levels_down and len(set(s.chosen)) == 1}
            if board.best:  # A winner whose seeds chose different settings has no one row, so then none is bold.
                first, *others = set(board.best.chosen)
                why = f"Bold: the most accurate method whose {CRITERIA[board.criterion].title} gap on validation rows "
                best.setdefault(first[:2], {} if others else {first: f"{why}is within {board.budget:g}."})
    bold = {entrant: why for winner in best.values() for entrant, why in winner.items()}
    entrants = [Entrant(*names) for names in figures[ENTRANT].to_numpy()]
    on_real_rows = figures["setting"].str.endswith("-to-real")
    return figures.assign(
        source="",
        best=np.where(on_real_rows, [bold.get(entrant, "") for entrant in entrants], ""),
        levels_down=on_real_rows & np.array([entrant in lowering for entrant in entrants], dtype=bool),
    )


def chosen(spec: TableSpec, figures: pd.DataFrame) -> pd.DataFrame:
    """Return the figures that a declaration asks for, in the order of its metrics and of its methods."""
    figures = figures[figures["metric"].isin(spec.metrics) & figures["setting"].isin(["data", *spec.settings])]
    for column, kept in {"dataset": spec.datasets, "method": spec.methods}.items():
        figures = figures if kept is None else figures[figures[column].isin(kept)]
    if spec.classifiers is not None:
        figures = figures[figures["classifier"].isin(["", *spec.classifiers])]

    # A training table's figures stand beside those of each classifier that was trained on it.
    of_table = figures["setting"] == "data"
    if of_table.any() and not of_table.all():
        trained = figures.loc[~of_table, _WHOSE].drop_duplicates()
        beside = figures[of_table].drop(columns=["classifier", "setting"]).merge(trained, on=ENTRANT[:-1])
        figures = pd.concat([beside, figures[~of_table]], ignore_index=True)
    if spec.methods is not None:
        figures = figures.sort_values("method", key=lambda ids: ids.map(spec.methods.index), kind="stable")
    return figures.sort_values("metric", key=lambda ids: ids.map(spec.metrics.index), kind="stable")


def published_values(figures: pd.DataFrame, context: Context) -> pd.Series:
    """Return the published counterpart of each figure, or NaN."""
    names = ["dataset", "method", "classifier", "setting", "metric", "feature"]
    candidates: dict[tuple[str, ...], list[PublishedValue]] = {}
    for figure in sorted(context.published, key=lambda figure: -len(figure.params)):  # The closest match first.
        candidates.setdefault(tuple(getattr(figure, name) for name in names), []).append(figure)
    values = []
    for *key, protected, params, group in figures[[*names, "protected", "params", "group"]].to_numpy():
        ours = json.loads(params).items()
        matches = [
            theirs.value
            for theirs in candidates.get(tuple(key), [])
            if theirs.params.items() <= ours and theirs.protected in ("", protected) and not group
        ]
        values.append(matches[0] if matches else np.nan)
    return pd.Series(values, index=figures.index, dtype=float)


def beside_published(figures: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Return each figure three times, by ``source``: as published, as measured, and their difference."""
    published = published_values(figures, context)
    theirs = figures[published.notna()].assign(sd=np.nan)
    if theirs.empty:
        return theirs
    parts = [
        theirs.assign(source="Published", mean=published),
        figures.assign(source="Measured"),
        theirs.assign(source="Difference", mean=theirs["mean"] - published),
    ]
    return pd.concat([part.assign(place=figures.index.get_indexer(part.index)) for part in parts]).sort_values(
        "place", kind="stable", ignore_index=True
    )
