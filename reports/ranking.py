"""A ranking across datasets in plain sentences: who leads, how sure that is, and which tasks do not count."""

from collections.abc import Iterator

from evenhand.reports.context import Context
from evenhand.reports.findings import RankedMethods, Ranking, RankingRow
from evenhand.reports.labels import joined, row_name, stated
from evenhand.reports.tables.table import number


def ranking_verdict(ranking: Ranking, context: Context) -> list[str]:
    """Return the paragraphs on one criterion's ranking."""
    start = f"For {ranking.criterion.title},"
    if not ranking.subsets:
        why = "only controls have results" if ranking.tasks else "no task counts"
        return [" ".join([f"{start} there is no ranking across datasets: {why}.", *omissions(ranking)])]
    left_out, tasks = len(ranking.left_out), len(ranking.left_out) + len(ranking.tasks)
    omitted = [f"{start} the ranking leaves out {left_out} of the {tasks} tasks.", *omissions(ranking)]
    paragraphs = [_leaders(start, ranking, context), _places(ranking, context), omitted if left_out else []]
    return list(filter(None, map(" ".join, paragraphs)))


def omissions(ranking: Ranking) -> list[str]:
    """Return a sentence for each reason that tasks do not count."""
    by_reason: dict[str, list[str]] = {}
    for dataset, reason in ranking.left_out:
        by_reason.setdefault(reason, []).append(dataset.label)
    return [f"Not counted: {'; '.join(labels)}, because {reason}." for reason, labels in by_reason.items()]


def which_methods(subset: RankedMethods) -> tuple[str, str]:
    """Return what a caption calls some ranked methods, and what a file's name ends with."""
    return ("methods that do not use the group", "-without-group") if subset.is_group_blind else ("all methods", "")


def _leaders(start: str, ranking: Ranking, context: Context) -> Iterator[str]:
    (first, *rivals), datasets = ranking.everyone.rows, len(ranking.datasets)
    over = f"over {datasets} datasets" if datasets > 1 else "on the one dataset that counts"
    standing = "is the only method ranked, with this trade-off score"
    if lead := ranking.everyone.lead:
        standing = f"{'has' if lead.value > 0 else 'shares'} the highest trade-off score"
    yield f"{start} {row_name(first, context)} {standing} {over}: {_score(first, ranking)}."
    if rivals:
        yield from _certainty(rivals, ranking, context)
    if first.uses_group and ranking.without_group.rows:
        other = ranking.without_group.rows[0]
        yield f"Without using the group, {row_name(other, context)} scores highest: {_score(other, ranking)}."


def _certainty(rivals: list[RankingRow], ranking: Ranking, context: Context) -> Iterator[str]:
    second, lead = row_name(rivals[0], context), ranking.everyone.lead
    if ranking.too_few or lead is None:
        yield f"Next is {second}: {_score(rivals[0], ranking)}."
        yield "With so few datasets, the study cannot tell which method would lead on others."
        return
    ruled_out = sum(not row.could_be_best for row in rivals)
    if ruled_out:
        yield f"These datasets rule out {ruled_out} of its {len(rivals)} rivals as the best."
    if ruled_out < len(rivals):
        which = f"the other {len(rivals) - ruled_out}" if ruled_out else f"its {len(rivals)} rivals"
        yield f"The study cannot tell whether it or one of {which} is the best."
    yield f"Its lead over the next, {second}, is {stated(lead, 2)}."


def _places(ranking: Ranking, context: Context) -> Iterator[str]:
    """Yield a sentence on where each row that ran here ranks among the shipped ones."""
    everyone = ranking.everyone.rows
    blind = [row for row in everyone if not row.uses_group]
    for place, row in enumerate(everyone, start=1):
        if context.ran_beside_shipped(row.method):
            sentence = f"{row_name(row, context)} scores {_score(row, ranking)}: place {place} of {len(everyone)}"
            if row in blind:
                sentence += f", and {blind.index(row) + 1} of the {len(blind)} that do not use the group"
            yield f"{sentence}."


def _score(row: RankingRow, ranking: Ranking) -> str:
    """Return a mean score with its interval. Too few datasets give none, so it has each one's score instead."""
    details = []
    if ranking.too_few and len(ranking.datasets) > 1:
        each = [f"{number(score, 2)} on {title}" for score, title in zip(row.by_dataset, ranking.datasets, strict=True)]
        details.append(joined(each, "and"))
    if missed := len(ranking.tasks) - row.tasks:
        details.append(f"it did not run on {missed} of the {len(ranking.tasks)} tasks, and scores 0 there")
    return stated(row.score, 2) + (f" ({'; '.join(details)})" if details else "")
