"""The caption and notes that keep a table's figures from misleading."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from evenhand.metrics import METRICS
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.labels import classifier_label
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Notes, number

NEEDS_GROUP = "Uses each person's group to decide."
LEVELS_DOWN = "Levels down: it narrows the gap by lowering the favored group's rate, and raises nobody's."
NEAR_CONSTANT = "Near-constant, or hardly better than a constant, in at least one seed. That closes any gap."


def caption(
    spec: TableSpec, figures: pd.DataFrame, labels: pd.DataFrame, placed: Sequence[str], context: Context
) -> str:
    """Return the declared caption, with whatever all the table's figures have in common and the protocol."""
    shared = {name: set(labels[name]) - {""} for name in dict.fromkeys([*spec.each, "dataset", "classifier", "method"])}
    facts = {name: values.pop() for name, values in shared.items() if len(values) == 1 and name not in placed}
    with_own = figures.loc[(figures["classifier"] == "") & (figures["setting"] != "data"), "method"].unique()
    if "classifier" in facts and len(with_own):
        owners = [f"{context.methods[name].title} ({classifier_label('', context.methods[name])})" for name in with_own]
        facts["classifier"] += f", except for {', '.join(owners)}"
    sentences = [f"{facts.pop('dataset')}."] if "dataset" in facts else []
    sentences += [spec.caption, *(f"{name.capitalize()}: {value}." for name, value in facts.items()), context.protocol]
    sentences += dict.fromkeys(data.split for data in _datasets(figures, context))
    if any(METRICS[metric].gap and METRICS[metric].rates for metric in spec.metrics):
        sentences += dict.fromkeys(data.gap_rule for data in _datasets(figures, context))
    return " ".join(filter(None, sentences))


def row_marks(figures: Iterable[Any], context: Context, notes: Notes) -> str:
    """Return the marks of the method whose figures fill a row."""
    figures = list(figures)
    flags = {
        NEEDS_GROUP: context.methods[figures[0].method].needs_group,
        NEAR_CONSTANT: any(figure.near_constant > 0 for figure in figures),
        LEVELS_DOWN: any(figure.levels_down for figure in figures),
    }
    return notes.marks(flags)


def general_notes(spec: TableSpec, figures: pd.DataFrame, context: Context) -> Iterator[str]:
    """Yield the noise floors, the declared notes and each dataset's warning."""
    deciding = figures[~(figures["near_constant"] > 0)].dropna(subset="floor")
    for (name, protected), of_dataset in deciding.groupby(["dataset", "protected"], sort=False):
        floors = []
        for metric, values in of_dataset.groupby("metric", sort=False)["floor"]:
            ends = dict.fromkeys(number(end, METRICS[metric].digits) for end in (values.min(), values.max()))
            floors.append(f"{METRICS[metric].title} {' to '.join(ends)}")
        where = f" on {context.dataset(name, protected).label}" if len(_datasets(figures, context)) > 1 else ""
        yield f"Noise floor{where}, what these rules score with groups assigned at random: {'; '.join(floors)}."
    if "accuracy" in spec.metrics:
        yield from dict.fromkeys(figures["best"][figures["best"] != ""])
    if any(data.in_sample for data in _datasets(figures, context)) and (figures["setting"] == "syn-to-real").any():
        yield "Syn-to-real is scored in sample: on all real rows, which the generator trained on."
    if (figures["setting"] == "syn-to-syn").any():
        yield "Syn-to-syn figures are scored on synthetic rows, so they say nothing about real people."
    if (figures["source"] != "").any():
        yield f"Published: {context.published_in} The difference is measured minus published."
    yield from spec.notes
    yield from dict.fromkeys(filter(None, (data.card.get("warning") for data in _datasets(figures, context))))


def _datasets(figures: pd.DataFrame, context: Context) -> list[DatasetInfo]:
    return [context.dataset(*names) for names in figures[["dataset", "protected"]].drop_duplicates().to_numpy()]
