"""What the tests of a study's own method show, in sentences that a paper can include."""

from collections.abc import Sequence

from evenhand.reports.context import Context
from evenhand.reports.labels import entry_name, joined, row_name
from evenhand.reports.leaderboard import Comparison, Leaderboard
from evenhand.reports.tables.table import number


def own_method_claim(leaderboard: Leaderboard, context: Context) -> str:
    """Return every significant difference, in the own method's favor or not, and whether the budget was met."""
    pairs = leaderboard.own_comparisons
    own = pairs[0].first
    name = entry_name(own, context)
    met = "meets" if own.meets_budget else "misses"
    sentences = [
        f"On {leaderboard.dataset.label}, with settings chosen for {leaderboard.title}, {name} {met} that budget on "
        "validation rows."
    ]
    if own.near_constant:
        sentences.append("It gives nearly everyone the same decision in at least one seed.")
    for measure, noun in [("objective", context.objective.title), ("unfairness", "unfairness")]:
        significant = [pair for pair in pairs if pair.measure == measure and pair.significant]
        sides = {
            "higher": [pair for pair in significant if pair.difference.mean > 0],
            "lower": [pair for pair in significant if pair.difference.mean < 0],
        }
        clauses = [f"{side} than that of {_rivals(found, pairs, context)}" for side, found in sides.items() if found]
        finding = (
            f"significantly {', and '.join(clauses)}" if clauses else "not significantly different from any rival's"
        )
        sentences.append(f"Its test {noun} is {finding}.")
    return " ".join([*sentences, *leaderboard.caveats])


def _rivals(found: Sequence[Comparison], pairs: Sequence[Comparison], context: Context) -> str:
    """Name each rival with the difference. Rivals with one name are told apart by their settings."""
    names = [entry_name(row, context) for row in {pair.second for pair in pairs}]
    described = []
    for pair in found:
        name = entry_name(pair.second, context)
        name = name if names.count(name) == 1 else row_name(pair.second, context)
        p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
        described.append(f"{name} (by {number(abs(pair.difference.mean), 3)}, {p_value})")
    return joined(described, "and")
