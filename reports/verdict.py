"""A task's leaderboards in plain sentences: which method to use, what it costs, and how sure that is.

Where a test finds nothing, the sentence gives the estimate with its interval, and says that the study cannot tell.
"""

from collections.abc import Iterator
from math import isnan

from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import Estimate
from evenhand.reports.affected import against_name, watched_caveats, watched_sentences
from evenhand.reports.context import Context
from evenhand.reports.findings import Alternative, ChosenMethod, Leaderboard, LeaderboardRow, PairedTest, TaskFindings
from evenhand.reports.labels import classifier_title, joined, near_constant, row_name, some_names, stated
from evenhand.reports.own_method import own_method_summary
from evenhand.reports.tables.table import number

_OUTCOMES = {
    "held": "so the budget held",
    "broke": "so the budget broke on test rows",
    "undecided": "so the study cannot tell whether the budget holds",
}


def verdicts(task: TaskFindings, context: Context) -> list[str]:
    """Return a paragraph on each of a task's leaderboards, after one on where things stand without any method."""
    paragraphs = [*(_starting_point(one, context) for one in task.leaderboards), _rare_label(task.rare_label)]
    for leaderboard in task.leaderboards:
        paragraphs.append(" ".join(_verdict(f"For {leaderboard.title},", leaderboard, context)))
        paragraphs += [" ".join(part(leaderboard, context)) for part in (_against_incumbent, own_method_summary)]
    paragraphs += _limits(task, context)
    paragraphs += [" ".join(watched_caveats(one.rows[0].watched)) for one in task.leaderboards]
    paragraphs += [caveat for leaderboard in task.leaderboards for caveat in caveats(leaderboard)]
    return list(dict.fromkeys(filter(None, paragraphs)))


def in_one_sentence(task: TaskFindings, leaderboard: Leaderboard, context: Context) -> str:
    """Return a leaderboard's recommendation with what it costs, or why there is none."""
    start, best = f"On {task.dataset.label}, for {leaderboard.title},", leaderboard.best
    if best is None or leaderboard.verdict.plain_within:
        return next(_verdict(start, leaderboard, context))
    name = context.method(best.method, best.title).title + ", which uses the group," * best.uses_group
    cost = "" if best.cost is None else f" at a cost of {number(best.cost.value, 3)}"
    doubt = ", though others may be as good" * bool(leaderboard.verdict.close)
    gap = f"a test {'ratio' if leaderboard.criterion.is_ratio else 'gap'} of {number(best.gap.value, 3)}"
    outcome = {"held": " (budget held)", "broke": " (budget broken)", "undecided": " (budget undecided)"}
    sentence = f"{start} {name} does best{doubt}: {_objective(best, context)}{cost}, and {gap}{outcome[best.outcome]}."
    wider = [one.attribute for one in best.watched if one.finding == "wider"]
    return f"{sentence} But it widens the gap by {joined(wider, 'and')}." if wider else sentence


def shipped_verdict(task: TaskFindings, context: Context) -> list[str]:
    """Return a paragraph on who meets the main budget, for a task that has no leaderboard."""
    if not task.within_budget:
        return []

    def values(one: ChosenMethod) -> str:
        noun = context.ranked_criteria[0].noun
        return f"{context.objective.title} {number(one.objective, 3)} and a {noun} of {number(one.gap, 3)}"

    methods = [one for one in task.within_budget if not context.methods[one.method].control]
    count = {0: "no method qualifies", 1: "one method qualifies"}.get(len(methods), f"{len(methods)} methods qualify")
    sentences = [f"For {context.main_requirement}, {count} on validation rows."]
    blind = next((one for one in methods if not one.uses_group), None)
    for one in dict.fromkeys(filter(None, [*methods[:1], blind])):
        which = "On test rows the best is" if one is methods[0] else "Without using the group, it is"
        sentences.append(f"{which} {context.method(one.method, one.title).title}, with {values(one)}.")
    sentences += [f"The plain classifier has {values(one)}." for one in task.within_budget if one not in methods][:1]
    return [" ".join([*sentences, "The arena ships no rows, so these differences are not tested."])]


def caveats(leaderboard: Leaderboard) -> Iterator[str]:
    """Yield what a reader must know about values and methods that are not there."""
    if leaderboard.why_undefined:
        yield f"The gap is undefined in some splits, where {leaderboard.why_undefined}."
    if leaderboard.absent:
        names = ", ".join(leaderboard.absent)
        yield f"Not ranked, or not at every setting, because of failed or skipped fits: {names}."


def withheld_groups(task: TaskFindings) -> Iterator[str]:
    """Yield a warning on the groups that values leave out, with their sizes in the whole table."""
    splits_of: dict[str, list[str]] = {}
    for split, names in task.withheld.items():
        sizes = {name: task.dataset.groups[name].people for name in names}
        groups = [f"{name} ({people:,} {'person' if people == 1 else 'people'})" for name, people in sizes.items()]
        splits_of.setdefault(joined(groups, "and"), []).append(split)
    for which, splits in splits_of.items():
        yield (
            f"Every value on {joined(splits, 'and')} rows leaves out {which}, so the true gaps may be wider. A group "
            f"is left out if any seed has fewer than {FEWEST_PEOPLE} of its people among those rows."
        )


def _budget_sentence(row: LeaderboardRow, leaderboard: Leaderboard) -> str:
    """Return a row's gap on test rows, and what that says about the budget."""
    measure = "ratio" if leaderboard.criterion.is_ratio else "gap"
    return f"Its test {measure} is {stated(row.gap)}, {_OUTCOMES[row.outcome]}."


def _starting_point(leaderboard: Leaderboard, context: Context) -> str:
    row = leaderboard.verdict.plain
    if row is None:
        return ""
    collapse = f" {near_constant(context)}, so a small gap would say nothing about fairness."
    return (
        f"With no fairness method, {classifier_title(row.classifier, context)} has {_objective(row, context)} "
        f"and its {leaderboard.criterion.noun} is {stated(row.gap)}.{collapse if row.near_constant else ''}"
    )


def _rare_label(favorable: float | None) -> str:
    if favorable is None:
        return ""
    share, label = (favorable, "favorable") if favorable < 0.5 else (1 - favorable, "unfavorable")
    return (
        f"Only {share:.1%} of the rows have the {label} label. That is so rare that plain accuracy leaves little to "
        "compare: most rules hardly beat giving everyone the same decision. Set the study's objective to "
        "balanced-accuracy or to a gain and a loss (--objective)."
    )


def _limits(task: TaskFindings, context: Context) -> Iterator[str]:
    """Yield what the study's design keeps it from showing."""
    methods = [context.methods[row.method] for leaderboard in task.leaderboards for row in leaderboard.rows]
    titles = list(dict.fromkeys(method.title for method in methods if not method.follows_objective))
    if titles and context.objective.id != "accuracy":
        yield (
            f"{joined(titles, 'and')} cannot follow the objective: {context.objective.title} judges the decisions, but "
            "does not set their threshold."
        )
    if (incumbent := context.classifiers.get(context.incumbent)) and incumbent.is_frozen:
        yield "The incumbent was not trained in this study. If it was made from these rows, its values flatter it."
    if task.seeds == 1:
        yield "The study has one seed, so its intervals cover who was tested, but not the luck of training."


def _verdict(start: str, leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    verdict = leaderboard.verdict
    if plain := verdict.plain_within:
        name = classifier_title(plain.classifier, context)
        yield f"{start} {name} meets the budget on validation rows with no fairness method."
        yield _budget_sentence(plain, leaderboard)
        start = "Among the methods,"
    if verdict.why_none == "no gap":
        yield f"{start} the budget cannot be checked."
    elif verdict.why_none == "too small":
        yield f"{start} the data is too small to rank, so nothing is recommended."
        yield f"The reason: {verdict.why_too_small}."
        yield from _nearest(leaderboard, context)
    elif verdict.first is None:
        yield f"{start} there is nothing to rank: only controls have results."
    elif verdict.why_none == "none qualifies":
        yield f"{start} no method in this study qualifies on validation rows, so nothing is recommended."
        yield from _nearest(leaderboard, context)
    elif verdict.why_none == "no objective":
        yield f"{start} nothing is recommended, because {context.objective.title} is undefined on the test rows."
    elif verdict.why_none == "no lead":
        yield f"{start} nothing is recommended."
        yield f"Of the methods that qualify, {row_name(verdict.first, context)} does best on test rows."
        yield _against_constant(verdict.first, context)
    else:
        yield from _recommendation(start, verdict.first, leaderboard, context)


def _nearest(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    """Yield what is known about the method that comes nearest to being recommended."""
    row = leaderboard.verdict.first
    if row is None:
        return
    if row.qualifies:
        yield f"Of the methods that qualify, {row_name(row, context)} does best on test rows."
        yield f"Its {context.objective.title} is {stated(row.objective)}."
    else:
        yield f"The nearest to qualifying is {row_name(row, context)}, with {_objective(row, context)}."
    yield f"{near_constant(context)}." if row.near_constant else _budget_sentence(row, leaderboard)
    yield from _watched(row, leaderboard, context)


def _watched(row: LeaderboardRow, leaderboard: Leaderboard, context: Context, *, in_full: bool = True) -> Iterator[str]:
    gaps = [one for one in row.watched if in_full or one.finding == "wider"]
    return watched_sentences(gaps, leaderboard.criterion, against_name(row, context))


def _recommendation(start: str, best: LeaderboardRow, leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    has_rivals = any(row.eligible for row in leaderboard.rows if row is not best)
    superlative = context.objective.superlative
    choice = f"the {superlative} choice" if has_rivals else "the only method that qualifies"
    yield f"{start} {choice} is {row_name(best, context)}, with {_objective(best, context)}."
    if best.cost is not None:
        plain = classifier_title(best.plain_classifier or "", context)
        yield f"Against {plain} with no fairness method, it {_costs(best.cost, context)}."
    yield _budget_sentence(best, leaderboard)
    yield from _watched(best, leaderboard, context)
    yield from _other_criteria(best, leaderboard, context)
    if best.near_constant:
        yield f"{near_constant(context)}."
    if best.levels_down:
        yield "It narrows the gap by lowering the favored group's rate, and hardly raises any group's."
    if has_rivals:
        yield from _certainty(leaderboard.verdict.close, context)
    if best.uses_group:
        yield "It uses each person's group to decide, which is unlawful in many uses."
        yield from _without_group(leaderboard, context)


def _other_criteria(best: LeaderboardRow, leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    plain = [row for row in leaderboard.rows if context.methods[row.method].is_plain]
    before = next((row.gaps for row in plain if row.classifier == best.plain_classifier), {})
    changes = []
    for name, gap in best.gaps.items():
        if name != leaderboard.criterion.id and not isnan(gap):
            verb = f"goes from {number(before[name], 3)} to" if name in before and not isnan(before[name]) else "is"
            changes.append(f"its {context.registry.criterion(name).noun} {verb} {number(gap, 3)}")
    if changes:
        yield f"In the other criteria, {joined(changes, 'and')}."


def _certainty(close: list[PairedTest], context: Context) -> Iterator[str]:
    if not close:
        yield "The test rows rule out every other method that qualifies as the best."
        return
    names = some_names([pair.second for pair in close], "or", context)
    yield f"This study cannot tell it from {names}{_allowing(close)}."
    nearest, furthest = (stated(pair.difference) for pair in (close[0], close[-1]))
    leads = nearest if len(close) == 1 else f"{nearest} over the first of them, and {furthest} over the last"
    yield f"That does not make them equal: its lead is {leads}."


def _without_group(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    row = leaderboard.verdict.first_blind
    if row is None:
        yield "So does every method in this study that qualifies."
        return
    yield f"The best that does not is {row_name(row, context)}, with {_objective(row, context)}."
    yield _budget_sentence(row, leaderboard) if row in leaderboard.verdict.leaders else _against_constant(row, context)
    yield from _watched(row, leaderboard, context, in_full=False)


def _against_constant(row: LeaderboardRow, context: Context) -> str:
    finding = "It does worse than" if row.over_constant.high < 0 else "The study cannot tell whether it beats"
    lead = stated(row.over_constant)
    constant = f"giving everyone the same {context.outcome.answer}"
    return f"{finding} {constant}: its lead in {context.objective.title} is {lead}."


def _against_incumbent(leaderboard: Leaderboard, context: Context) -> Iterator[str]:
    """Yield the sentences on whether there is a less discriminatory alternative to the model that is in use."""
    alternatives = leaderboard.alternatives
    if not alternatives:
        return
    first, start = alternatives[0], f"Against the incumbent, for {leaderboard.title},"
    if fairer := [one.unfairness.first for one in alternatives if one.unfairness.standing == "better"]:
        verb = "is" if len(fairer) == 1 else "are"
        yield f"{start} {some_names(fairer, 'and', context)} {verb} significantly fairer."
    elif first.unfairness.standing == "worse":
        yield f"{start} each model that was compared is significantly less fair. One that was not tried may be fairer."
    else:
        yield f"{start} the study cannot tell whether any model is fairer{_allowing([first.unfairness])}."
    yield _trade(first, leaderboard, context)
    yield from _watched(first.unfairness.first, leaderboard, context, in_full=False)
    if not first.unfairness.first.uses_group:
        return
    blind = next((one for one in alternatives if not one.unfairness.first.uses_group), None)
    if blind is None:
        yield "It uses each person's group to decide, and so does every other model that was compared."
        return
    yield f"It uses each person's group to decide. Without the group, {_trade(blind, leaderboard, context)}"
    yield from _watched(blind.unfairness.first, leaderboard, context, in_full=False)
    if blind.unfairness.standing == "undecided":
        yield f"The study cannot tell whether that one is fairer than the incumbent{_allowing([blind.unfairness])}."


def _trade(alternative: Alternative, leaderboard: Leaderboard, context: Context) -> str:
    pair = alternative.unfairness
    is_nearer = pair.difference.value < 0
    return (
        f"{row_name(pair.first, context)} takes the {leaderboard.criterion.noun} from "
        f"{number(pair.second.gap.value, 3)} to {number(pair.first.gap.value, 3)}, which is "
        f"{stated(pair.difference, negated=is_nearer)} {'nearer to' if is_nearer else 'further from'} fairness. "
        f"It {_costs(alternative.cost, context)}."
    )


def _costs(cost: Estimate, context: Context) -> str:
    """Return what a row does to the objective, to follow “it”."""
    if not cost.is_defined:
        return f"has an undefined cost in {context.objective.title}"
    is_gain = cost.value < 0
    doubt = ", so the study cannot tell whether it costs anything" if cost.low <= 0 <= cost.high else ""
    return f"{'gains' if is_gain else 'costs'} {stated(cost, negated=is_gain)} in {context.objective.title}{doubt}"


def _objective(row: LeaderboardRow, context: Context) -> str:
    title = context.objective.title
    return f"{title} {number(row.objective.value, 3)}" if row.objective.is_defined else f"an undefined {title}"


def _allowing(undecided: list[PairedTest]) -> str:
    """Return why the study cannot tell, where an interval by itself says that it can."""
    is_clear_alone = any(pair.difference.low > 0 or pair.difference.high < 0 for pair in undecided)
    return ", once it allows for how many it compared" if is_clear_alone else ""
