"""The caption and notes that keep a table's values from misleading."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.labels import classifier_label
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Notes, number

NEEDS_GROUP = "Uses each person's group to decide."
LEVELS_DOWN = "Levels down: it narrows the gap by lowering the favored group's rate, and raises nobody's."
NEAR_CONSTANT = "Near-constant, or hardly better than a constant, in at least one seed. That closes any gap."


def caption(
    spec: TableSpec, values: pd.DataFrame, labels: pd.DataFrame, placed: Sequence[str], context: Context
) -> str:
    """Return the declared caption, with whatever all the table's values have in common and the protocol."""
    shared = {name: set(labels[name]) - {""} for name in dict.fromkeys([*spec.each, "dataset", "classifier", "method"])}
    facts = {name: found.pop() for name, found in shared.items() if len(found) == 1 and name not in placed}
    with_own = values.loc[(values["classifier"] == "") & (values["setting"] != "data"), "method"].unique()
    if "classifier" in facts and len(with_own):
        owners = [f"{context.methods[name].title} ({classifier_label('', context.methods[name])})" for name in with_own]
        facts["classifier"] += f", except for {', '.join(owners)}"
    sentences = [f"{facts.pop('dataset')}."] if "dataset" in facts else []
    sentences += [
        spec.caption,
        *(f"{name.replace('_', ' ').capitalize()}: {value}." for name, value in facts.items()),
        context.protocol,
    ]
    sentences += dict.fromkeys(data.split for data in _datasets(values, context))
    if any(
        context.registry[metric].gap and context.registry[metric].interval != "information" for metric in spec.metrics
    ):
        sentences += dict.fromkeys(data.gap_rule for data in _datasets(values, context))
    return " ".join(filter(None, sentences))


def row_marks(values: Iterable[Any], context: Context, notes: Notes) -> str:
    """Return the marks of the method whose values fill a row."""
    values = list(values)
    flags = {
        NEEDS_GROUP: context.methods[values[0].method].needs_group,
        NEAR_CONSTANT: any(value.near_constant for value in values),
        LEVELS_DOWN: any(value.levels_down for value in values),
    }
    return notes.marks(flags)


def general_notes(spec: TableSpec, values: pd.DataFrame, context: Context) -> Iterator[str]:
    """Yield the noise floors, the declared notes and each dataset's warning."""
    deciding = values[~values["near_constant"]].dropna(subset="floor")
    for (name, protected), of_dataset in deciding.groupby(["dataset", "protected"], sort=False):
        floors = []
        for metric, own in of_dataset.groupby("metric", sort=False)["floor"]:
            ends = dict.fromkeys(number(end, context.registry[metric].digits) for end in (own.min(), own.max()))
            floors.append(f"{context.registry[metric].title} {' to '.join(ends)}")
        where = f" on {context.dataset(name, protected).label}" if len(_datasets(values, context)) > 1 else ""
        yield f"Noise floor{where}, what these rules score with groups assigned at random: {'; '.join(floors)}."
    if context.objective.id in spec.metrics:
        yield from dict.fromkeys(values["best"][values["best"] != ""])
    if any(data.in_sample for data in _datasets(values, context)) and (values["setting"] == "syn-to-real").any():
        yield "Syn-to-real is scored in sample: on all real rows, which the generator trained on."
    if (values["setting"] == "syn-to-syn").any():
        yield "Syn-to-syn values are scored on synthetic rows, so they say nothing about real people."
    if (values["source"] != "").any():
        yield f"Published: {context.published_in} The difference is measured minus published."
    added = [metric for metric in context.registry.added if metric.id in spec.metrics]
    yield from (f"{metric.title}: {metric.meaning}" for metric in added)
    yield from spec.notes
    yield from dict.fromkeys(filter(None, (data.card.get("warning") for data in _datasets(values, context))))


def _datasets(values: pd.DataFrame, context: Context) -> list[DatasetInfo]:
    return [context.dataset(*names) for names in values[["dataset", "protected"]].drop_duplicates().to_numpy()]
