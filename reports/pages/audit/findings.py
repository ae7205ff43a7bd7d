"""What an audit shows and what it left out, in words for a reader who is no statistician."""

from collections.abc import Iterator

from evenhand.metrics.intervals import LEVEL
from evenhand.reports.document import Banner
from evenhand.reports.formats.plain import capitalized
from evenhand.reports.labels import first_few, stated
from evenhand.reports.pages.audit.values import FOUR_FIFTHS, Breakdown, Harm, Requirement, Scan, Subgroup, Within

AT_RISK: dict[Harm, str] = {
    "refused": "all cases",
    "wrongly refused": "the cases with the favorable outcome",
    "wrongly selected": "the cases with the unfavorable outcome",
    "misjudged": "the cases with a known outcome",
}
IN_NO_STRATUM = (
    "A stratum leaves out rows that lack a value or a group, groups of under five people, and five more people where "
    "those could be worked out by subtraction."
)
_ERRORS: dict[str, Harm] = {"tpr": "wrongly refused", "fpr": "wrongly selected"}
_OF_NUMBERS = {
    "group_mean": ("The mean prediction", "mean_gap"),
    "group_bias": ("The bias (prediction minus label)", ""),
    "group_error": ("The error (RMSE)", "error_gap"),
}


def state_findings(breakdowns: list[Breakdown], scan: Scan | None) -> list[str]:
    """Return who is selected least, the lowest ratio first, and then the findings about errors."""
    worst: dict[Harm, Subgroup] = {}
    for subgroup in sorted(scan.subgroups if scan else [], key=lambda one: one.ratio.value):
        worst.setdefault(subgroup.harm, subgroup)
    selections = [(one.four_fifths, f"By {one.label}: {' '.join(_selection(one))}") for one in breakdowns]
    if refused := worst.pop("refused", None):
        selections.append((refused.ratio, _subgroup(refused)))
    findings = [f"Predictions by {one.title}: {' '.join(said)}" for one in breakdowns if (said := list(_numbers(one)))]
    findings += [text for _, text in sorted(selections, key=lambda pair: pair[0].value if pair[0].is_defined else 2)]
    findings += [
        f"By {one.label}, within {one.within.column}: {' '.join(_within(one, one.within))}"
        for one in breakdowns
        if one.within
    ]
    if breakdowns[0].rule and breakdowns[0].rule == breakdowns[-1].rule:
        findings.append(f"Selected: Everyone with {breakdowns[0].rule}.")
    for breakdown in breakdowns:
        if breakdown.is_attribute and (sentences := [*_errors(breakdown), *_ranking(breakdown)]):
            findings.append(f"Errors by {breakdown.label}: {' '.join(sentences)}")
    if scan is not None and not scan.subgroups:
        findings.append("Scan: No subgroup was confirmed to be treated worse. The audit cannot tell that none is.")
    return findings + list(map(_subgroup, worst.values()))


def state_requirement(requirement: Requirement) -> str:
    return f"The requirement {requirement.title} {requirement.verdict_in_words}: {_evidence(requirement)}"


def banner(requirement: Requirement) -> Banner:
    answer = "Passed" if requirement.verdict == "passed" else "Not passed"
    headline = f"{answer}: the requirement {requirement.title} {requirement.verdict_in_words}."
    return Banner(requirement.verdict, headline, capitalized(_evidence(requirement)))


def describe_omissions(breakdowns: list[Breakdown], scan: Scan | None) -> Iterator[str]:
    """Yield the groups that each table leaves out of its ratios and gaps, and the columns that a scan leaves out."""
    for breakdown in {breakdown.title: breakdown for breakdown in breakdowns}.values():
        by_reason: dict[str, list[str]] = {}
        for name, group in breakdown.groups.items():
            by_reason.setdefault(group.left_out, []).append(name)
        for reason, names in by_reason.items():
            if reason:
                yield f"By {breakdown.title}, a group is in no ratio or gap if {reason}: {', '.join(names)}."
        if (within := breakdown.within) and within.rows_left_out:
            counts = ", ".join(f"{rows:,} of {name!r}" for name, rows in within.rows_left_out.items())
            yield f"By {breakdown.title}, rows in no value of {within.column}: {counts}. {IN_NO_STRATUM}"
    if scan is not None and scan.columns_left_out:
        yield f"Not scanned: {', '.join(f'{name!r} ({why})' for name, why in scan.columns_left_out.items())}."


def _evidence(requirement: Requirement) -> str:
    if requirement.verdict == "passed":
        if not any(check.with_left_out for check in requirement.checks):
            return "every 95% interval meets it."
        within = " within the range of the other rows' numbers" * requirement.is_about_numbers
        return f"every 95% interval meets it, however the left-out rows had fallen{within}."
    first, *others = (check for check in requirement.checks if check.verdict == requirement.verdict)
    where = f"by {first.where}" + (f", for {first.group}" if first.group else "")
    more = f" The same holds in {len(others)} more of the {len(requirement.checks)} checks." if others else ""
    if not first.estimate.is_defined:
        return f"{where}, there is no value ({first.estimate.note}).{more}"
    if first.hangs_on_left_out:
        why = "but the rows that were left out could put it on either side of the bound"
    elif first.verdict == "failed":
        why = "and that interval misses the bound throughout"
    else:
        why = "and that interval lies on both sides of the bound"
    return f"{where}, the value is {stated(first.estimate, 3)}, {why}.{more}"


def _selection(breakdown: Breakdown) -> Iterator[str]:
    impact, ratio = breakdown.impact, breakdown.four_fifths
    if impact.lowest is None or impact.highest is None:
        yield f"Selection rates cannot be compared: {ratio.note}."
        return
    own, top = (breakdown.groups[name].rates["selection_rate"].value for name in (impact.lowest, impact.highest))
    if own == top:
        yield f"No group is selected less often than {impact.highest}, at {top:.1%}."
    else:
        yield f"The group {impact.lowest} is selected least, at {own:.1%} against {top:.1%} for {impact.highest}."
    side = "under" if impact.below else "at least"
    verdict = f", which is {'' if impact.reach else 'clearly '}{side} four fifths"
    if impact.verdict == "undecided":
        verdict = ", so the audit cannot tell whether it is under four fifths"
    yield f"The ratio is {stated(ratio, 3 if abs(ratio.value - FOUR_FIFTHS) < 0.01 else 2)}{verdict}."
    if impact.reach:
        yield f"With the rows that were left out, it could be from {impact.reach[0]:.2f} to {impact.reach[1]:.2f}."
    if impact.below[1:]:
        yield f"Also under four fifths: {first_few(impact.below[1:])}."
    if impact.above:
        yield f"Some groups are selected even more, but are too small to judge others by: {first_few(impact.above)}."
    if left_out := [name for name, group in breakdown.groups.items() if group.left_out]:
        rows = sum(breakdown.groups[name].rows for name in left_out)
        with_rows = f", with {rows:,} decisions in all" if rows > 1 else ""
        yield f"These groups are too small or lack decisions, and are not compared: {first_few(left_out)}{with_rows}."


def _within(whole: Breakdown, within: Within) -> Iterator[str]:
    """Yield the pooled ratio of the group that it reverses, or else the lowest, and then the worst strata."""
    pooled = {name: one for name, one in within.pooled.items() if one.ratio.is_defined}
    if not pooled:
        yield f"No value of {within.column} has enough people of two groups, and any selected, to compare them."
        return
    overall = {name: whole.groups[name].comparisons["selection_rate"] for name in pooled}
    turned = [
        name
        for name, one in pooled.items()
        if (one.ratio.value - 1) * (overall[name].ratio.value - 1) < 0
        and min(one.p_value, overall[name].p_value) < 1 - LEVEL
    ]
    for name in dict.fromkeys([min(pooled, key=lambda name: pooled[name].ratio.value), *turned[:1]]):
        yield (
            f"With {within.column} held fixed, the ratio of {name} to {whole.reference} is "
            f"{stated(pooled[name].ratio, 2)}, against {overall[name].ratio.value:.2f} overall."
        )
        if pooled[name].p_value >= 1 - LEVEL:
            yield "The audit cannot tell it from 1."
        if pooled[name].rows < (rows := whole.groups[name].rows):
            yield f"It rests on {pooled[name].rows:,} of that group's {rows:,} rows."
    if turned:
        yield f"Holding {within.column} fixed reverses the direction of the overall finding for {first_few(turned)}."
    if failed := [value for value in within.strata if within.strata[value].impact.verdict == "failed"]:
        failed.sort(key=lambda value: within.strata[value].four_fifths.value)
        yield f"The four-fifths ratio is clearly under 0.8 where {within.column} is {first_few(failed)}."


def _errors(breakdown: Breakdown) -> Iterator[str]:
    """Yield, for each kind of error, the group that is furthest from the reference."""
    groups, reference = breakdown.groups, str(breakdown.reference)
    for rate, harm in _ERRORS.items():
        if rate not in breakdown.furthest:
            continue
        name, is_significant = breakdown.furthest[rate]
        own, other = (groups[group].rates[rate].value for group in (name, reference))
        own, other = (1 - own, 1 - other) if rate == "tpr" else (own, other)
        yield f"The group {name} is {harm} in {own:.1%} of {AT_RISK[harm]}, against {other:.1%} for {reference}."
        if not is_significant:
            difference = stated(groups[name].comparisons[rate].difference)
            allowing = " Allowing for the number of groups, the" if len(breakdown.compared) > 2 else " The"
            yield f"The difference in {rate.upper()} is {difference}.{allowing} audit cannot tell it from chance."


def _numbers(breakdown: Breakdown) -> Iterator[str]:
    """Yield the groups with the lowest and the highest mean prediction, bias and error."""
    for name, (words, gap) in _OF_NUMBERS.items():
        found = {group: breakdown.groups[group].rates.get(name) for group in breakdown.compared}
        known = sorted((one.value, group, one) for group, one in found.items() if one and one.is_defined)
        if len(known) < 2:
            continue
        ends = (f"{stated(one, breakdown.digits)} for {group}" for _, group, one in (known[0], known[-1]))
        yield f"{words} goes from {' to '.join(ends)}."
        if (size := breakdown.metrics.get(gap)) and size.low <= 0 <= size.high:
            yield "The audit cannot tell that gap from chance."


def _ranking(breakdown: Breakdown) -> Iterator[str]:
    if breakdown.auc_extremes:
        worst, best = (
            f"{name} (AUC {breakdown.groups[name].rates['group_auc'].value:.2f})" for name in breakdown.auc_extremes
        )
        yield f"The score ranks people worst in the group {worst} and best in {best}."
    elif (gap := breakdown.metrics.get("auc_gap")) and gap.is_defined:
        yield (
            f"The gap in AUC is {stated(gap, 3)}, so the audit cannot tell whether the score ranks one group's "
            "people better."
        )


def _subgroup(one: Subgroup) -> str:
    spared = "selected" if one.harm == "refused" else "judged rightly"
    return (
        f"Scan: P{one.description[1:]} ({one.share:.1%} of the rows) are {one.harm} in {one.rate_in_all:.1%} of "
        f"{AT_RISK[one.harm]}, against {one.rest_in_all:.1%} for everyone else. In the rows that the search did not "
        f"see, the ratio of how often they are {spared} is {stated(one.ratio, 2)}."
    )
