"""A leaderboard in plain sentences: which method to use, what it costs, and how sure that is."""

from collections.abc import Iterator, Sequence

import numpy as np

from evenhand.metrics.criteria import CRITERIA
from evenhand.reports.board import Board, Estimate
from evenhand.reports.context import Context
from evenhand.reports.labels import standing_name
from evenhand.reports.tables.table import number

NAMED_AT_MOST = 4
_OUTCOMES = {
    "held": "so the budget held",
    "broke": "so the budget broke on test rows",
    "undecided": "so the test rows cannot confirm the budget",
}


def verdicts(boards: Sequence[Board], context: Context) -> list[str]:
    """Return a paragraph on each of one dataset's boards, after one on where things stand without any method."""
    opening = dict.fromkeys(_starting_point(board, context) for board in boards)
    paragraphs = [*filter(None, opening), *(" ".join(_verdict(board, context)) for board in boards)]
    first = boards[0]
    margins = [standing.gap.high - standing.gap.mean for standing in first.standings if not standing.near_constant]
    if margins and np.median(margins) > first.budget:
        paragraphs.append(
            f"With {first.test_rows:,} test rows in each split, this study knows a gap only to about "
            f"±{np.median(margins):.2f}. Smaller differences between methods are mostly noise."
        )
    return [*paragraphs, *dict.fromkeys(caveat for board in boards for caveat in board.caveats)]


def _starting_point(board: Board, context: Context) -> str:
    for standing in board.standings:
        if context.methods[standing.chosen[0].method].is_plain:
            gap = "undefined" if np.isnan(standing.gap.mean) else _stated(standing.gap)
            collapse = " But it gives nearly everyone the same decision, so that gap says nothing about fairness."
            return (
                f"With no fairness method, {standing.chosen[0].classifier} has accuracy "
                f"{number(standing.accuracy.mean, 3)} and its {CRITERIA[board.criterion].title} gap is {gap}."
                f"{collapse if standing.near_constant else ''}"
            )
    return ""


def _verdict(board: Board, context: Context) -> Iterator[str]:
    start, best = f"For {CRITERIA[board.criterion].title} within {board.budget:g},", board.best
    if best is None and board.why_undefined:
        yield f"{start} the budget cannot be checked."
        return
    plain = [s for s in board.standings if context.methods[s.chosen[0].method].is_plain and not s.near_constant]
    met = [standing for standing in plain if standing.validation_gap <= board.budget]
    if met:
        yield f"{start} {met[0].chosen[0].classifier} needs no fairness method on validation rows."
        start = "Among the methods,"
    if all(context.methods[standing.chosen[0].method].control for standing in board.standings):
        yield f"{start} there is nothing to rank: only controls have results."
        return
    if best is None:
        yield f"{start} no method qualifies on validation rows."
        if board.noise_floor > board.budget / 2:
            yield (
                f"On {board.validation_rows:,} rows even a perfectly fair rule shows a gap of about "
                f"{board.noise_floor:.3f}, so the data is too small to check this budget well."
            )
        return
    rivals = sum(standing.eligible for standing in board.standings) > 1
    choice = "the most accurate choice" if rivals else "the only method that qualifies"
    yield f"{start} {choice} is {standing_name(best, context)}, with accuracy {number(best.accuracy.mean, 3)}."
    if best.cost is not None:
        mean, low, high = best.cost
        change = f"costs {_stated(best.cost)}" if mean >= 0 else f"gains {_stated(Estimate(-mean, -high, -low))}"
        yield f"Against {best.plain_classifier} with no fairness method, it {change} in accuracy."
    yield f"Its test gap is {_stated(best.gap)}, {_OUTCOMES[best.outcome(board.budget)]}."
    if best.levels_down:
        yield "It closes the gap by lowering the favored group's rate, and raises nobody's."
    yield from _certainty(board, context) if rivals else ()
    if context.methods[best.chosen[0].method].needs_group:
        blind = [s for s in board.standings if s.eligible and not context.methods[s.chosen[0].method].needs_group]
        instead = (
            f"without that, the best is {standing_name(blind[0], context)}, at {number(blind[0].accuracy.mean, 3)}"
            if blind
            else "no method qualifies without that"
        )
        yield f"It uses each person's group to decide, which is unlawful in many settings; {instead}."


def _certainty(board: Board, context: Context) -> Iterator[str]:
    pairs = list(board.against_best.values())
    close = [pair for pair in pairs if not pair.significant]
    if not pairs:
        yield "One seed cannot show whether its lead is real."
    elif not close:
        yield "Its lead over every other method that qualifies is significant."
    else:
        names = [standing_name(pair.behind, context) for pair in close[:NAMED_AT_MOST]]
        names += [f"{len(close) - NAMED_AT_MOST} more"] if len(close) > NAMED_AT_MOST else []
        listed = " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        smallest = np.median([pair.detectable for pair in close])
        size = f": a difference would have to be about {smallest:.3f} to show reliably" if smallest >= 0.0005 else ""
        yield f"This study cannot tell it from {listed}. That does not make them equal{size}."


def _stated(estimate: Estimate) -> str:
    mean, low, high = (number(value, 3) for value in estimate)
    return mean if np.isnan(estimate.low) else f"{mean} (95% interval {low} to {high})"
