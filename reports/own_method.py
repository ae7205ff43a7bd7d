"""What the tests of a study's own method show: in brief for the report, and in full for a paper to include."""

from collections.abc import Iterator, Sequence

from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow, PairedTest, Standing
from evenhand.reports.labels import classifier_title, joined, near_constant, row_name, some_names, stated
from evenhand.reports.tables.table import number


def own_method_summary(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    """Yield how many rivals it is ahead of and behind, and how far apart those that cannot be told from it may be."""
    if not leaderboard.own_comparisons:
        return
    own = leaderboard.own_comparisons[0].first
    status = "qualifies" if own.qualifies else "cannot be checked" if leaderboard.why_undefined else "does not qualify"
    yield f"The study's own method, {row_name(own, context)}, {status} for {leaderboard.title}."
    if own.near_constant:
        yield f"{near_constant(context)}."
    for measure, title in [("objective", context.objective.title), ("unfairness", "fairness")]:
        found = _by_standing(leaderboard, measure)
        ahead, behind, undecided = found["better"], found["worse"], found["undecided"]
        compared = len(ahead) + len(behind) + len(undecided)
        if ahead or behind:
            which = f" ({some_names([pair.second for pair in behind], 'and', context)})" if behind else ""
            standing = f"clearly ahead of {len(ahead)} of {compared} others, and behind {len(behind)}"
            yield f"In {title} it is {standing}{which}."
        if undecided:
            first, names = undecided[0], some_names([pair.second for pair in undecided], "or", context)
            lead = stated(first.difference, negated=measure == "unfairness")
            whom = " over the first of them" if len(undecided) > 1 else ""
            yield f"The study cannot tell its {title} from that of {names}: its lead{whom} is {lead}."
        if not compared:
            yield f"Its {title} cannot be compared, because the differences are undefined."


def own_method_claim(leaderboard: Leaderboard, context: Context) -> str:
    """Return every difference, in the own method's favor or not, and whether the budget was met."""
    own = leaderboard.own_comparisons[0].first
    met = "meets" if own.meets_budget else "cannot be checked against" if leaderboard.why_undefined else "misses"
    sentences = [
        f"On {leaderboard.dataset.label}, with settings chosen for {leaderboard.title}, {_entry_name(own, context)} "
        f"{met} that budget on validation rows."
    ]
    if own.near_constant:
        sentences.append(f"{near_constant(context)}.")
    rivals = _rival_names(leaderboard.own_comparisons, context)
    for measure, noun in [("objective", context.objective.title), ("unfairness", "unfairness")]:
        found = _by_standing(leaderboard, measure)
        sides: dict[str, list[str]] = {"higher": [], "lower": []}
        for pair in [*found["better"], *found["worse"]]:
            p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
            side = "higher" if pair.difference.value > 0 else "lower"
            sides[side].append(f"{rivals[pair.second]} (by {number(abs(pair.difference.value), 3)}, {p_value})")
        if clauses := [f"{side} than that of {joined(names, 'and')}" for side, names in sides.items() if names]:
            sentences.append(f"Its test {noun} is significantly {', and '.join(clauses)}.")
        if undecided := [f"{rivals[pair.second]}, {stated(pair.difference)}" for pair in found["undecided"]]:
            sentences.append(
                f"After Holm's correction, the study cannot tell its test {noun} from that of these rivals, each "
                f"given with the difference: {'; '.join(undecided)}."
            )
        if undefined := [rivals[pair.second] for pair in found["undefined"]]:
            sentences.append(f"Its difference in test {noun} from {joined(undefined, 'and')} is undefined.")
    return " ".join(sentences)


def _by_standing(leaderboard: Leaderboard, measure: str) -> dict[Standing, list[PairedTest]]:
    found: dict[Standing, list[PairedTest]] = {"better": [], "worse": [], "undecided": [], "undefined": []}
    for pair in leaderboard.own_comparisons:
        if pair.measure == measure:
            found[pair.standing].append(pair)
    return found


def _rival_names(pairs: Sequence[PairedTest], context: Context) -> dict[LeaderboardRow, str]:
    """Rivals with one name are told apart by their settings."""
    names = {pair.second: _entry_name(pair.second, context) for pair in pairs}
    taken = list(names.values())
    return {row: name if taken.count(name) == 1 else row_name(row, context) for row, name in names.items()}


def _entry_name(row: LeaderboardRow, context: Context) -> str:
    """Return a method's title without its settings, and its classifier only if the study has several."""
    title = context.method(row.method, row.title).title
    has_several = len({known.untuned for known in context.classifiers.values()}) > 1
    return f"{title} with {classifier_title(row.classifier, context)}" if row.classifier and has_several else title
