"""Leaderboards and rankings in plain sentences: which method to use, what it costs, and how sure that is."""

from collections.abc import Iterator, Sequence

import numpy as np

from evenhand.metrics.intervals.spread import Estimate
from evenhand.reports.context import Context
from evenhand.reports.incumbent import against_incumbent, incumbent_caveat
from evenhand.reports.labels import classifier_title, joined, row_name
from evenhand.reports.leaderboard import Leaderboard, LeaderboardRow
from evenhand.reports.phrases import some_names, stated
from evenhand.reports.ranking import Ranking
from evenhand.reports.shipment import places
from evenhand.reports.tables.table import number

RARE = 0.2
"""A label with a smaller share of the rows is rare."""
LITTLE = 0.1
"""Putting right a smaller share of the constant rule's errors leaves nothing to compare."""
_OUTCOMES = {
    "held": "so the budget held",
    "broke": "so the budget broke on test rows",
    "undecided": "so the test rows cannot confirm the budget",
}


def verdicts(leaderboards: Sequence[Leaderboard], context: Context) -> list[str]:
    """Return a paragraph on each of one dataset's leaderboards, after one on where things stand without any method."""
    paragraphs = list(dict.fromkeys(_starting_point(leaderboard, context) for leaderboard in leaderboards))
    paragraphs += [_rare_label(leaderboard, context) for leaderboard in leaderboards[:1]]
    for leaderboard in leaderboards:
        paragraphs += [" ".join(part(leaderboard, context)) for part in (_verdict, against_incumbent, _own_method)]
    paragraphs += [_other_aims(leaderboards, context), incumbent_caveat(context)]
    caveats = dict.fromkeys(caveat for leaderboard in leaderboards for caveat in leaderboard.caveats)
    return list(filter(None, [*paragraphs, *caveats]))


def ranking_verdict(ranking: Ranking, context: Context) -> list[str]:
    """Return the paragraphs on one criterion's ranking across datasets."""
    start = f"For {ranking.criterion.title},"
    if not ranking.subsets:
        why = "only controls have results" if ranking.datasets else "no task counts"
        return [" ".join([f"{start} there is no ranking across datasets: {why}.", *ranking.omissions])]
    first, datasets = ranking.everyone.rows[0], ranking.independent_datasets
    over = f"over {datasets} datasets" if datasets > 1 else "on the one dataset that counts"
    sentences = [
        f"{start} {row_name(first, context)} has the highest trade-off score {over}: {stated(first.score, 2)}."
    ]
    rivals = ranking.everyone.rows[1:]
    if ruled_out := sum(not row.could_be_best for row in rivals):
        sentences.append(f"These datasets rule out {ruled_out} of its {len(rivals)} rivals as the best.")
    elif rivals:
        sentences.append("These datasets rule out none of its rivals as the best.")
    if context.uses_group(first.method, first.classifier) and ranking.without_group.rows:
        other = ranking.without_group.rows[0]
        sentences.append(f"Without using the group, {row_name(other, context)} leads with {stated(other.score, 2)}.")
    left_out, tasks = len(ranking.left_out), len(ranking.left_out) + len(ranking.datasets)
    omitted = [f"{start} the ranking leaves out {left_out} of the {tasks} tasks.", *ranking.omissions]
    paragraphs = [sentences, places(ranking, context), omitted if left_out else []]
    return [" ".join(paragraph) for paragraph in paragraphs if paragraph]


def _starting_point(leaderboard: Leaderboard, context: Context) -> str:
    plain = leaderboard.plain_rows(context)
    row = max(plain, key=lambda row: row.classifier == context.incumbent, default=None)
    if row is None:
        return ""
    gap = "undefined" if np.isnan(row.gap.mean) else stated(row.gap)
    collapse = " But it gives nearly everyone the same decision, so that gap says nothing about fairness."
    return (
        f"With no fairness method, {classifier_title(row.classifier, context)} has {context.objective.title} "
        f"{number(row.objective.mean, 3)} and its {leaderboard.criterion.noun} is {gap}."
        f"{collapse if row.near_constant else ''}"
    )


def _rare_label(leaderboard: Leaderboard, context: Context) -> str:
    """Return the way out, if one label is so rare that the most accurate rules hardly differ from a constant."""
    groups = [group for group in leaderboard.dataset.groups.values() if group.base_rate is not None]
    rows = [row for row in leaderboard.rows if row.classifier or not context.methods[row.method].control]
    if context.objective.kind != "accuracy" or not groups or not rows:
        return ""
    favorable = np.average([group.base_rate or 0 for group in groups], weights=[group.rows for group in groups])
    rarer = min(favorable, 1 - favorable)
    leads_little = not any(row.over_constant.mean > LITTLE * rarer for row in rows)
    if rarer >= RARE or not (leads_little or 2 * sum(row.near_constant for row in rows) > len(rows)):
        return ""
    return (
        f"Only {rarer:.1%} of the rows have the {'favorable' if favorable < 0.5 else 'unfavorable'} label. That is so "
        "rare that plain accuracy leaves little to compare: most rules hardly beat giving everyone the same decision. "
        "Set the study's objective to balanced-accuracy or to a gain and a loss (--objective)."
    )


def _other_aims(leaderboards: Sequence[Leaderboard], context: Context) -> str:
    methods = [context.methods[row.method] for leaderboard in leaderboards for row in leaderboard.rows]
    titles = list(dict.fromkeys(method.title for method in methods if not method.follows_objective))
    if context.objective.kind == "accuracy" or not titles:
        return ""
    return (
        f"{joined(titles, 'and')} cannot follow the objective: {context.objective.title} judges the decisions, but "
        "does not set their threshold."
    )


def _verdict(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    start = f"For {leaderboard.title},"
    if leaderboard.why_undefined:
        yield f"{start} the budget cannot be checked."
        return
    if leaderboard.why_too_small:
        yield f"{start} the data is too small to rank, so nothing is recommended."
        yield f"The reason: {leaderboard.why_too_small}."
        yield from [] if leaderboard.rows[0].eligible else ["No method qualifies on validation rows."]
        return
    if met := leaderboard.met_without_method(context):
        yield f"{start} {classifier_title(met[0].classifier, context)} needs no fairness method on validation rows."
        start = "Among the methods,"
    if all(context.methods[row.method].control for row in leaderboard.rows):
        yield f"{start} there is nothing to rank: only controls have results."
    elif not leaderboard.rows[0].eligible:
        yield f"{start} no method qualifies on validation rows, so nothing is recommended."
    elif leaderboard.best is None:
        yield f"{start} no method that qualifies clearly beats giving everyone the same decision."
        yield "Nothing is recommended."
    else:
        yield from _recommendation(start, leaderboard.best, leaderboard, context)


def _recommendation(start: str, best: LeaderboardRow, leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    objective = context.objective
    eligible = [row for row in leaderboard.rows if row.eligible]
    superlative = "most profitable" if objective.kind == "profit" else "most accurate"
    choice = f"the {superlative} choice" if len(eligible) > 1 else "the only method that qualifies"
    yield f"{start} {choice} is {row_name(best, context)}, with {objective.title} {number(best.objective.mean, 3)}."
    if best.cost is not None:
        mean, low, high = best.cost
        change = f"costs {stated(best.cost)}" if mean >= 0 else f"gains {stated(Estimate(-mean, -high, -low))}"
        plain = classifier_title(best.plain_classifier or "", context)
        yield f"Against {plain} with no fairness method, it {change} in {objective.title}."
    measure = "ratio" if leaderboard.criterion.is_ratio else "gap"
    yield f"Its test {measure} is {stated(best.gap)}, {_OUTCOMES[leaderboard.outcome(best)]}."
    yield from _other_criteria(best, leaderboard, context)
    if best.levels_down:
        yield "It closes the gap by lowering the favored group's rate, and raises nobody's."
    if len(eligible) > 1:
        yield _certainty(best, leaderboard, context)
    if context.uses_group(best.method, best.classifier):
        instead = "no method qualifies without that"
        if other := next((row for row in eligible if not context.uses_group(row.method, row.classifier)), None):
            instead = f"without that, the best is {row_name(other, context)}, at {number(other.objective.mean, 3)}"
        yield f"It uses each person's group to decide, which is unlawful in many uses; {instead}."


def _other_criteria(best: LeaderboardRow, leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    plain = leaderboard.plain_rows(context)
    before = next((row.gaps for row in plain if row.classifier == best.plain_classifier), {})
    changes = []
    for name, gap in best.gaps.items():
        if name != leaderboard.criterion.id and not np.isnan(gap):
            value = f"goes from {number(before[name], 3)} to" if name in before else "is"
            changes.append(f"its {context.registry.criterion(name).noun} {value} {number(gap, 3)}")
    if changes:
        yield f"In the other criteria, {joined(changes, 'and')}."


def _certainty(best: LeaderboardRow, leaderboard: Leaderboard, context: Context) -> str:
    close = [pair for pair in leaderboard.comparisons if pair.first is best and pair.second.could_be_best]
    if not close:
        return "Its lead over every other method that qualifies is significant."
    smallest = np.median([pair.detectable for pair in close])
    size = f": a difference would have to be about {smallest:.3f} to show reliably" if smallest >= 0.0005 else ""
    names = some_names([pair.second for pair in close], "or", context)
    return f"This study cannot tell it from {names}. That does not make them equal{size}."


def _own_method(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    if not leaderboard.own_comparisons:
        return
    own = leaderboard.own_comparisons[0].first
    status = "qualifies" if own.qualifies else "does not qualify"
    yield f"The study's own method, {row_name(own, context)}, {status} for {leaderboard.title}."
    for measure, title, sign in [("objective", context.objective.title, 1), ("unfairness", "fairness", -1)]:
        pairs = [pair for pair in leaderboard.own_comparisons if pair.measure == measure]
        ahead = sum(pair.significant and sign * pair.difference.mean > 0 for pair in pairs)
        behind = [pair.second for pair in pairs if pair.significant and sign * pair.difference.mean < 0]
        which = f" ({some_names(behind, 'and', context)})" if behind else ""
        yield f"In {title} it is clearly ahead of {ahead} of {len(pairs)} others, and behind {len(behind)}{which}."
