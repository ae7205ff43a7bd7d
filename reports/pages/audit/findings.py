"""What an audit shows and what it left out, in words for a reader who is no statistician."""

import math
from collections.abc import Iterator

from evenhand.reports.pages.audit.values import (
    FOUR_FIFTHS,
    SIGNIFICANCE,
    Breakdown,
    Estimate,
    Harm,
    Requirement,
    Scan,
)
from evenhand.reports.tables.table import number

AT_RISK: dict[Harm, str] = {
    "refused": "all cases",
    "wrongly refused": "the cases with the favorable outcome",
    "wrongly selected": "the cases with the unfavorable outcome",
    "misjudged": "the cases with a known outcome",
}
_ERRORS: dict[str, Harm] = {"tpr": "wrongly refused", "fpr": "wrongly selected"}
_NAMED_AT_MOST = 4


def state_findings(breakdowns: list[Breakdown], requirements: list[Requirement], scan: Scan | None) -> list[str]:
    """Return the verdicts on the requirements, and then each breakdown's findings and the scan's."""
    findings = list(map(_requirement, requirements))
    if breakdowns[0].rule and breakdowns[0].rule == breakdowns[-1].rule:
        findings.append(f"Selected: Everyone with {breakdowns[0].rule}.")
    for breakdown in breakdowns:
        findings.append(f"By {breakdown.label}: {' '.join(_selection(breakdown))}")
        if breakdown.is_attribute and (sentences := [*_errors(breakdown), *_ranking(breakdown)]):
            findings.append(f"Errors by {breakdown.label}: {' '.join(sentences)}")
    return findings + ([] if scan is None else list(_subgroups(scan)))


def describe_omissions(breakdowns: list[Breakdown], scan: Scan | None) -> Iterator[str]:
    """Yield the unknown people and the groups that each table leaves out, and the columns that a scan does."""
    for breakdown in {breakdown.title: breakdown for breakdown in breakdowns}.values():
        if breakdown.unknown_rows:
            rows = "" if breakdown.unknown_rows == breakdown.unknown_people else f" ({breakdown.unknown_rows:,} rows)"
            yield (
                f"People whose {breakdown.title} is unknown, and who are left out of that table: "
                f"{breakdown.unknown_people:,}{rows}."
            )
        by_reason: dict[tuple[bool, str], list[str]] = {}
        for name, group in breakdown.groups.items():
            if group.left_out:
                key = group.rates["selection_rate"].is_defined, group.left_out
                by_reason.setdefault(key, []).append(f"{name} ({group.rows:,})")
        for (is_shown, reason), names in by_reason.items():
            how = (
                "shown but left out of ratios and gaps"
                if is_shown
                else "withheld, and left out of the overall row and gaps,"
            )
            yield f"By {breakdown.title}, a group is {how} if {reason}. These are, with their rows: {', '.join(names)}."
    if scan is not None and scan.columns_left_out:
        yield f"Not scanned: {', '.join(f'{name!r} ({why})' for name, why in scan.columns_left_out.items())}."


def _requirement(requirement: Requirement) -> str:
    opening = f"The requirement {requirement.text} {requirement.verdict_in_words}"
    if requirement.verdict == "passed":
        return f"{opening}: every 95% interval meets it."
    first, *others = (check for check in requirement.checks if check.verdict == requirement.verdict)
    where = f"by {first.where}" + (f", for {first.group}" if first.group else "")
    more = f" The same holds in {len(others)} more of the {len(requirement.checks)} checks." if others else ""
    if not first.estimate.is_defined:
        return f"{opening}: {where}, there is no value ({first.estimate.note}).{more}"
    why = "misses the bound throughout" if first.verdict == "failed" else "lies on both sides of the bound"
    return f"{opening}: {where}, the value is {_with_interval(first.estimate, 3)}, and that interval {why}.{more}"


def _selection(breakdown: Breakdown) -> Iterator[str]:
    ratio = breakdown.four_fifths
    if not ratio.is_defined or breakdown.highest is None:
        yield f"Selection rates cannot be compared: {ratio.note}."
        return
    impact = {name: round(breakdown.groups[name].impact_ratio, 12) for name in breakdown.compared}
    lowest, *others = sorted(impact, key=impact.__getitem__)
    own, top = (breakdown.groups[name].rates["selection_rate"].value for name in (lowest, breakdown.highest))
    if impact[lowest] == 1:
        yield f"No group is selected less often than {breakdown.highest}, at {top:.1%}."
    else:
        yield f"The group {lowest} is selected least, at {own:.1%} against {top:.1%} for {breakdown.highest}."
    if ratio.high < FOUR_FIFTHS:
        verdict = "clearly under four fifths"
    elif ratio.low >= FOUR_FIFTHS:
        verdict = "clearly at least four fifths"
    else:
        side = "under" if impact[lowest] < FOUR_FIFTHS else "at least"
        verdict = f"{side} four fifths, but these rows do not settle it"
    digits = 3 if abs(ratio.value - FOUR_FIFTHS) < 0.01 else 2
    yield f"The ratio is {_with_interval(ratio, digits)}, which is {verdict}."
    if below := [name for name in others if impact[name] < FOUR_FIFTHS]:
        yield f"Also under four fifths: {_some(below)}."
    if above := [name for name in others if impact[name] > 1]:
        yield f"Selected more often, but too small to be the measure for the others: {_some(above)}."
    if left_out := [name for name in breakdown.groups if name not in impact]:
        yield f"Too small to show or to compare, and so not judged: {_some(left_out)}."


def _errors(breakdown: Breakdown) -> Iterator[str]:
    """Yield, for each kind of error, the group that is furthest from the reference beyond doubt."""
    groups, reference = breakdown.groups, breakdown.reference
    if reference is None:
        return
    unclear = []
    for rate, harm in _ERRORS.items():
        compared = {name: group.comparisons[rate] for name, group in groups.items() if rate in group.comparisons}
        clear = {name: one.difference for name, one in compared.items() if one.p_value < SIGNIFICANCE}
        if clear:
            name = max(clear, key=lambda name: min(abs(clear[name].low), abs(clear[name].high)))
            own, other = (groups[group].rates[rate].value for group in (name, reference))
            own, other = (1 - own, 1 - other) if rate == "tpr" else (own, other)
            yield f"The group {name} is {harm} in {own:.1%} of {AT_RISK[harm]}, against {other:.1%} for {reference}."
        elif compared:
            unclear.append(harm)
    if unclear:
        yield f"No group differs clearly from {reference} in how often it is {' or '.join(unclear)}."


def _ranking(breakdown: Breakdown) -> Iterator[str]:
    gap = breakdown.metrics.get("auc_gap")
    if gap is None or not gap.is_defined:
        return
    if gap.low <= 0 <= gap.high:
        yield "The groups do not differ clearly in how well the score ranks their people."
        return
    areas = {name: breakdown.groups[name].rates["group_auc"].value for name in breakdown.compared}
    worst, best = (
        f"{name} (AUC {areas[name]:.2f})" for name in (pick(areas, key=areas.__getitem__) for pick in (min, max))
    )
    yield f"The score ranks people worst in the group {worst} and best in {best}."


def _subgroups(scan: Scan) -> Iterator[str]:
    if not scan.subgroups:
        yield "Scan: No subgroup was confirmed to be treated worse than the rest. A small one could go unseen."
    for harm in dict.fromkeys(one.harm for one in scan.subgroups):
        first, *others = (one for one in scan.subgroups if one.harm == harm)
        more = f" The table of subgroups has {len(others)} more of this kind." if others else ""
        yield (
            f"Scan: P{first.description[1:]} ({first.share:.1%} of the rows) are {harm} in {first.rate.value:.1%} of "
            f"{AT_RISK[harm]}, against {first.rest.value:.1%} for everyone else.{more}"
        )


def _with_interval(estimate: Estimate, digits: int) -> str:
    high = "any size" if math.isinf(estimate.high) else number(estimate.high, digits)
    return f"{number(estimate.value, digits)} (95% interval {number(estimate.low, digits)} to {high})"


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" and {rest} more" if rest > 0 else "")
