"""A ranking across datasets in plain sentences, and what a web page needs to redo it for other datasets."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any

from evenhand.reports.context import Context
from evenhand.reports.findings import Lead, RankedMethods, Ranking, RankingRow
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.plain import plain
from evenhand.reports.labels import classifier_label, classifier_title, stated
from evenhand.reports.tables.table import number

LARGE = 10_000
"""The rows of a dataset that a page calls large."""
_AHEAD = "{first} leads with a trade-off score of {score} over {datasets}, ahead of {second} with {next}"
_COUNT = " Of the {methods} methods, {could} could be the best."
_SENTENCES: dict[Lead, str] = {
    "alone": "{first} is the only method ranked, with a trade-off score of {score} over {datasets}.",
    "tie": "{first} shares the highest trade-off score with {second}: {score} over {datasets}.",
    "too few": _AHEAD + ", but with so few datasets the study cannot tell whether that lead is real.",
    "unsure": _AHEAD + ", but the study cannot tell whether that lead is real: it is {lead}." + _COUNT,
    "one of many": _AHEAD + ", but the study cannot tell whether that lead is real, once it allows for how many it "
    "compared: it is {lead}." + _COUNT,
    "real": _AHEAD + ", and that lead is real: it is {lead}." + _COUNT,
}
_DATASETS = "one dataset", "{count} datasets"


def ranking_verdict(ranking: Ranking, context: Context) -> list[str]:
    """Return a paragraph on who leads each of a criterion's rankings, and then one on the methods that ran here."""
    if not ranking.subsets:
        why = "only controls have results" if ranking.tasks else "no task counts"
        return [f"For {ranking.criterion.title}, there is no ranking across datasets: {why}."]
    leaders = [_leaders(ranking, subset, context) for subset in ranking.subsets]
    return list(filter(None, [*leaders, " ".join(_places(ranking, context))]))


def omissions(ranking: Ranking) -> list[str]:
    """Return a sentence on the tasks that do not count, if there are any."""
    labels = "; ".join(dataset.label for dataset, _ in ranking.left_out)
    return [f"Not counted, for the reason given with each task: {labels}."] if labels else []


def table_name(ranking: Ranking, subset: RankedMethods) -> str:
    return file_stem(f"ranking-{ranking.criterion.id}" + "-without-group" * subset.is_group_blind)


def method_name(row: RankingRow, ranking: Ranking, context: Context) -> str:
    """Return a row's name. A method has a second row only if some of its classifiers use the group."""
    title = context.method(row.method, row.title).title
    has_twin = sum((one.method, one.title) == (row.method, row.title) for one in ranking.everyone.rows) > 1
    return f"{title} with {classifier_title(row.classifier, context)}" if has_twin and row.classifier else title


def picker(rankings: Sequence[Ranking], context: Context) -> dict[str, Any] | None:
    """Return what ``ranking.js`` reads: the datasets to pick from, each ranking's values on them, and the wording."""
    rankings = [ranking for ranking in rankings if ranking.subsets]
    titles = {name: title for ranking in rankings for name, title in ranking.datasets.items()}
    datasets = {}
    for data in (data for data in context.datasets if data.id in titles):
        is_large = sum(group.rows for group in data.groups.values()) >= LARGE
        size = f"{LARGE:,} rows or more" if is_large else f"under {LARGE:,} rows"
        datasets[data.id] = {"title": plain(titles[data.id]), "domain": data.card.get("domain", ""), "size": size}
    own = [_for_page(ranking, context) for ranking in rankings]
    return {"datasets": datasets, "rankings": own, "sentences": _SENTENCES, "counts": _DATASETS} if own else None


def _for_page(ranking: Ranking, context: Context) -> dict[str, Any]:
    rows = [
        {
            "name": plain(method_name(row, ranking, context)),
            "usesGroup": row.uses_group,
            "choices": [
                (plain(classifier_label(name, context.methods[row.method], context)), times)
                for name, times in row.choices.items()
            ],
            **{name: _as_json(values) for name, values in row.by_dataset.items()},
        }
        for row in ranking.everyone.rows
    ]
    verdict = ranking_verdict(ranking, context)
    return {
        "title": ranking.criterion.title,
        "table": table_name(ranking, ranking.everyone),
        "paragraphs": list(map(plain, verdict)),
        "datasets": list(ranking.datasets),
        "rows": rows,
        "intervalFactors": _as_json(ranking.interval_factors),
        "subsets": [
            {"start": _start(ranking, one), "isGroupBlind": one.is_group_blind, "factors": _as_json(one.test_factors)}
            for one in ranking.subsets
        ],
    }


def _as_json(values: Sequence[float]) -> list[float | None]:
    return [None if isnan(value) else value for value in values]


def _start(ranking: Ranking, subset: RankedMethods) -> str:
    return f"For {ranking.criterion.title}{' without using the group' * subset.is_group_blind}, "


def _leaders(ranking: Ranking, subset: RankedMethods, context: Context) -> str:
    first, second = (subset.rows * 2)[:2]
    return _start(ranking, subset) + _SENTENCES[subset.kind_of_lead].format(
        first=method_name(first, ranking, context),
        second=method_name(second, ranking, context),
        score=number(first.score.value, 2),
        next=number(second.score.value, 2),
        datasets=_DATASETS[len(ranking.datasets) > 1].format(count=len(ranking.datasets)),
        lead=stated(subset.lead, 3),
        methods=len(subset.rows),
        could=sum(row.could_be_best for row in subset.rows),
    )


def _places(ranking: Ranking, context: Context) -> Iterator[str]:
    """Yield a sentence on where each row that ran here ranks among the shipped ones."""
    everyone, blind = ranking.everyone.rows, ranking.without_group.rows
    blind_places = {(row.method, row.title): row.place for row in blind}
    for row in everyone:
        if context.ran_beside_shipped(row.method):
            name, score = method_name(row, ranking, context), stated(row.score, 2)
            sentence = f"{name} scores {score} for {ranking.criterion.title}: place {row.place} of {len(everyone)}"
            if not row.uses_group:
                sentence += f", and {blind_places[row.method, row.title]} of the {len(blind)} that do not use the group"
            yield f"{sentence}."
            if missed := len(ranking.tasks) - row.tasks:
                yield f"It did not run on {missed} of the {len(ranking.tasks)} tasks, and scores 0 there."
