"""The caption and notes that keep a table's values from misleading."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from evenhand.metrics.catalog import TIMES
from evenhand.reports.context import Context
from evenhand.reports.labels import classifier_label, joined
from evenhand.reports.run_info import DatasetInfo
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Note, Notes, number

NEEDS_GROUP = "Uses each person's group to decide."
LEVELS_DOWN = "Levels down: it narrows the gap by lowering the favored group's rate, and hardly raises any group's."
RAN_HERE = "Run for this report. Rows without this mark are the arena's shipped results."
SECTIONS = ("Within the budget on validation rows", "Not within it, undefined or near-constant", "Controls")
NEAR_CONSTANT = "Near-constant, or hardly better than a constant, in at least one seed. That closes any gap."


def caption(
    spec: TableSpec, values: pd.DataFrame, labels: pd.DataFrame, placed: Sequence[str], context: Context
) -> str:
    """Return the declared caption, with whatever all the table's values have in common and the protocol."""
    shared = {name: set(labels[name]) - {""} for name in dict.fromkeys([*spec.each, "dataset", "classifier", "method"])}
    facts = {name: found.pop() for name, found in shared.items() if len(found) == 1 and name not in placed}
    with_own = values.loc[(values["classifier"] == "") & (values["setting"] != "data"), ["method", "title"]]
    if "classifier" in facts and len(with_own):
        methods = [context.method(*entry) for entry in with_own.drop_duplicates().to_numpy()]
        owners = [f"{method.title} ({classifier_label('', method, context)})" for method in methods]
        facts["classifier"] += f", except for {', '.join(owners)}"
    facts.pop("dataset", None)
    datasets = _datasets(values, context)
    sentences = [
        "; ".join(dict.fromkeys(data.label_without(spec.placed) for data in datasets)) + ".",
        spec.caption,
        _choice_rule(context) if spec.chosen else "",
        *(f"{name.replace('_', ' ').capitalize()}: {value}." for name, value in facts.items()),
        context.protocol,
    ]
    sentences += _for_whom(datasets, lambda data: re.split(r"(?<=\.) (?=[A-Z])", data.split))
    if any(
        context.registry[metric].gap and context.registry[metric].traits.interval != "information"
        for metric in spec.metrics
    ):
        sentences += _for_whom(datasets, lambda data: [data.gap_rule])
    return " ".join(filter(None, sentences))


def row_marks(values: Iterable[Any], notes: Notes, context: Context) -> str:
    """Return the marks of the method whose values fill a row."""
    values = list(values)
    flags = {
        NEEDS_GROUP: any(value.uses_group for value in values),
        NEAR_CONSTANT: any(value.near_constant for value in values),
        LEVELS_DOWN: any(value.levels_down for value in values),
        RAN_HERE: any(context.ran_beside_shipped(value.method) for value in values),
    }
    return notes.marks(flags)


def small_print(spec: TableSpec, values: pd.DataFrame, context: Context) -> Iterator[Note]:
    """Yield the gaps that chance alone gives on each dataset, and what bold means."""
    every, sentences = _datasets(values, context), []
    deciding = values[~values["near_constant"]].dropna(subset="floor")
    for (name, protected), of_dataset in deciding.groupby(["dataset", "protected"], sort=False):
        floors = []
        for metric, own in of_dataset.groupby("metric", sort=False)["floor"]:
            ends = dict.fromkeys(number(end, context.registry[metric].digits) for end in (own.min(), own.max()))
            floors.append(f"{context.shown(metric).title} {' to '.join(ends)}")
        where = f"On {context.dataset(name, protected).label}: " * (len(every) > 1)
        sentences.append(f"{where}{'; '.join(floors)}.")
    if sentences:
        start = "Noise floor, what these rules score with groups assigned at random" + (". " if where else ": ")
        yield Note(start + " ".join(sentences), is_small_print=True)
    for budget, own in values[(values["best"] != "") & (values["metric"] == context.objective.id)].groupby("best"):
        where = f" on {joined(_names(_datasets(own, context), every), 'and')}" * (len(every) > 1)
        text = f"Bold{where}: the best in {context.objective.title} with {budget} on validation rows."
        yield Note(text, is_small_print=len(every) > 1)


def general_notes(spec: TableSpec, values: pd.DataFrame, context: Context) -> Iterator[str]:
    """Yield the cautions on the values, the declared notes and each dataset's warning."""
    if any(data.in_sample for data in _datasets(values, context)) and (values["setting"] == "syn-to-real").any():
        yield "Syn-to-real is scored in sample: on all real rows, which the generator trained on."
    if (values["setting"] == "syn-to-syn").any():
        yield "Syn-to-syn values are scored on synthetic rows, so they say nothing about real people."
    if (values["source"] != "").any():
        yield f"Published: {context.published_in} The difference is measured minus published."
    added = [metric for metric in [*context.registry.added, *TIMES] if metric.id in spec.metrics]
    yield from (f"{metric.title}: {metric.meaning}" for metric in added)
    yield from spec.notes
    yield from _for_whom(_datasets(values, context), lambda data: [data.card.get("warning", "")])


def _choice_rule(context: Context) -> str:
    return (
        "In each seed, validation rows choose a method's setting and classifier: the best in "
        f"{context.objective.title} with {context.main_requirement}, or else the one that comes nearest."
    )


def _for_whom(datasets: Sequence[DatasetInfo], sentences: Callable[[DatasetInfo], Iterable[str]]) -> list[str]:
    """Return the datasets' sentences, each once. One that does not hold for them all says for which it does."""
    holds_for: dict[str, list[DatasetInfo]] = {}
    for data in datasets:
        for sentence in dict.fromkeys(filter(None, sentences(data))):
            holds_for.setdefault(sentence, []).append(data)
    by_scope: dict[str, list[str]] = {"": []}
    for sentence, own in holds_for.items():
        scope = "" if len(own) == len(datasets) else joined(_names(own, datasets), "and")
        by_scope.setdefault(scope, []).append(sentence)
    common = by_scope.pop("")
    return [*common, *(f"On {scope}: {' '.join(own)}" for scope, own in by_scope.items())]


def _names(some: Sequence[DatasetInfo], datasets: Sequence[DatasetInfo]) -> list[str]:
    """Return the shortest names that pick some of the datasets: a title where it stands for none of the others."""
    others = {data.title for data in datasets if data not in some}
    return list(dict.fromkeys(data.label if data.title in others else data.title for data in some))


def _datasets(values: pd.DataFrame, context: Context) -> list[DatasetInfo]:
    return [context.dataset(*names) for names in values[["dataset", "protected"]].drop_duplicates().to_numpy()]
