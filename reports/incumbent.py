"""Whether there is a less discriminatory alternative to the model that is in use."""

from collections.abc import Iterator

from evenhand.reports.context import Context
from evenhand.reports.labels import row_name
from evenhand.reports.leaderboard import Alternative, Leaderboard
from evenhand.reports.phrases import some_names, stated
from evenhand.reports.tables.table import number


def against_incumbent(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    """Yield the sentences on whether any method has a smaller gap than the incumbent at no significant cost."""
    if not leaderboard.alternatives or leaderboard.why_undefined:
        return
    start, objective = f"Against the incumbent, for {leaderboard.title},", context.objective.title
    fairer = [one for one in leaderboard.alternatives if one.is_fairer]
    free = [one for one in fairer if one.has_no_clear_cost]
    if not fairer:
        yield f"{start} no method has a significantly smaller gap. That does not prove that none could."
        return
    if free:
        names = some_names([one.row for one in free], "and", context)
        verb = "has" if len(free) == 1 else "have"
        yield f"{start} {names} {verb} a significantly smaller gap at no significant cost in {objective}."
    else:
        yield f"{start} each method with a significantly smaller gap has a significant cost in {objective}."
    first = (free or fairer)[0]
    yield _trade(first, leaderboard, context)
    if _uses_group(first, context):
        blind = next((one for one in free or fairer if not _uses_group(one, context)), None)
        yield "It uses each person's group to decide" + ("." if blind else ", and so does every other such method.")
        yield from [f"Without the group: {_trade(blind, leaderboard, context)}"] if blind else []


def incumbent_caveat(context: Context) -> str:
    """Return what the study cannot check about an incumbent that came ready-made."""
    incumbent = context.classifiers.get(context.incumbent)
    if incumbent is None or not incumbent.is_frozen:
        return ""
    return "The incumbent was not trained in this study. If it was made from these rows, its values flatter it."


def _trade(alternative: Alternative, leaderboard: Leaderboard, context: Context) -> str:
    row, incumbent = alternative.row, alternative.gap.second
    return (
        f"{row_name(row, context)} takes the {leaderboard.criterion.noun} from {number(incumbent.gap.mean, 3)} to "
        f"{number(row.gap.mean, 3)}, at a cost of {stated(alternative.cost)}."
    )


def _uses_group(alternative: Alternative, context: Context) -> bool:
    return context.uses_group(alternative.row.method, alternative.row.classifier)
