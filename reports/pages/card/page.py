"""A model's card in words and tables. Each quantity has one name, and each difference is this model minus its rival."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Literal

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.context import Context
from evenhand.reports.document import Banner, Document, Part
from evenhand.reports.findings import Leaderboard, LeaderboardRow
from evenhand.reports.formats.plain import plain
from evenhand.reports.labels import classifier_title, first_few, joined, method_label, percent, row_name, stated
from evenhand.reports.pages.card.findings import Band, CardFindings, Tested
from evenhand.reports.pages.card.terms import KINDS, name_of, terms_of
from evenhand.reports.run_info import SettingId
from evenhand.reports.tables.table import ARROWS, Note, Section, Table, TableCell, interval_cell, number

MOST_NAMES, MOST_CANDIDATES = 20, 5
_STAMP = "<!-- Written by evenhand predict. The SHA-256 of all before this line: "
_STANDINGS = {"better": "better", "worse": "worse", "undecided": "too close to tell", "undefined": "not measurable"}
_COLORS: dict[str, Literal["passed", "failed", "undecided"]] = {
    "held": "passed",
    "better": "passed",
    "broke": "failed",
    "worse": "failed",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Card(Document):
    """A model's card. It holds only text, so it is pickled with its model. ``summary`` has its main sentences."""

    style = "card"

    summary: Sequence[str]
    meanings: Mapping[str, str]

    @cached_property
    def terms(self) -> dict[str, str]:
        return dict(self.meanings)

    def to_html(self, images: Mapping[str, bytes] | None = None) -> str:
        return _stamped(super().to_html(images).encode()).decode()

    def _repr_html_(self) -> str:
        return f'<iframe title="Model card" srcdoc="{escape(self.to_html())}" width="100%" height="800"></iframe>'

    def __repr__(self) -> str:
        return self.to_markdown()


def is_untouched_card(content: bytes) -> bool:
    """Return whether a file is a card that nobody has changed since it was written."""
    return content == _stamped(content.rpartition(_STAMP.encode())[0])


def setting_name(setting: SettingId, title: str, context: Context) -> str:
    """Return what sentences call one setting with its classifier. ``title`` is that of its entry, if it has one."""
    label = method_label(context.method(setting.method, title), setting.params)
    return plain(f"{label} with {classifier_title(setting.classifier, context)}" if setting.classifier else label)


def compose_card(found: CardFindings) -> Card:
    """Return the card, with the answer first."""
    context, tested, leaderboard = found.context, found.tested, found.leaderboard
    parts = [Part("What the model is", notes=list(_what_it_is(found)))]
    measures: list[Metric | Criterion] = [context.objective_metric, leaderboard.criterion] if leaderboard else []
    if tested:
        parts += [_results(found, tested), _groups(found, tested), _scores(found, tested)]
        measures += [one.measure for one in [*tested.quality, *tested.gaps]]
    parts.append(_search(found))
    banners, warnings = list(_banners(found, tested)) if tested else [], list(_warnings(found))
    card = Card(
        title=f"Model card: {setting_name(found.setting, found.row.title if found.row else '', context)}",
        warnings=warnings,
        banners=banners,
        parts=parts,
        closing=list(_record(found)),
        summary=[_training(found), *(f"{one.headline} {one.evidence}" for one in banners), *warnings],
        meanings={},
    )
    return replace(card, meanings=terms_of(measures, [card.to_markdown()]))


def _stamped(page: bytes) -> bytes:
    return page + f"{_STAMP}{hashlib.sha256(page).hexdigest()} -->\n".encode()


def _warnings(found: CardFindings) -> Iterator[str]:
    if found.tested is None:
        yield "This very model has no test values. Those in the study's report are of models trained on other rows."
    elif found.tested.near_constant:
        yield f"It gives nearly everyone the same {found.context.outcome.answer}, so a small gap says nothing."
    if found.context.uses_group(found.setting.method, found.setting.classifier, [found.dataset]):
        yield "It uses each person's group to decide, which is unlawful in many uses."
    if not found.report_recommends and not found.is_asked:
        yield "The report recommends no method here. Read its verdict before you use these decisions."
    yield from found.warnings


def _banners(found: CardFindings, tested: Tested) -> Iterator[Banner]:
    gap, objective, rival = tested.gaps[0], tested.quality[0], _rival(found, tested)
    if found.leaderboard and tested.outcome:
        verdict = {"held": "It meets", "broke": "It fails", "undecided": "The test rows cannot tell whether it meets"}
        evidence = f"On test rows its {_noun(gap.measure)} by {found.dataset.protected} is {stated(gap.own)}."
        headline = f"{verdict[tested.outcome]} the requirement: {_requirement(found.leaderboard)}."
        yield Banner(_COLORS.get(tested.outcome, "undecided"), headline, evidence)
    if tested.against is not None:
        fairer = {"better": "It is fairer", "worse": "It is less fair"}
        headline = f"{fairer.get(gap.standing, 'The test rows cannot tell whether it is fairer')} than {rival}"
        own, before = (
            [number(getattr(one, whose).value, 3) for one in (gap, objective)] for whose in ("own", "before")
        )
        evidence = (
            f"Its {_noun(gap.measure)} is {own[0]} against {before[0]}. Its {_noun(objective.measure)} is {own[1]} "
            f"against {before[1]}, which is {_STANDINGS[objective.standing]}."
        )
        if worse := [one.attribute for one in tested.watched if one.standing == "worse"]:
            evidence += f" It is less fair by {joined(worse, 'and')}."
        color = "undecided" if worse and gap.standing == "better" else _COLORS.get(gap.standing, "undecided")
        yield Banner(color, f"{headline} by {found.dataset.protected}.", evidence)


def _what_it_is(found: CardFindings) -> Iterator[str]:
    context, outcome, card = found.context, found.dataset.outcome, found.dataset.card
    label = f"“{found.label}”" if found.label else "the outcome"
    if outcome.is_number:
        yield f"It predicts {label} for each row, which is one case. A {outcome.favorable} value favors the person."
    else:
        values = joined([f"“{one}”" for one in found.favorable], "or") if found.favorable else "favorable"
        good = f"{label} is {values}" if found.favorable or not set("<=>") & set(label) else label
        good = f"it has this outcome: {card['favorable']}" if card else f"{good}."
        yield f"It accepts or refuses each row, which is one case. A past row is good if {good} Others are bad."
    if share := context.objective.share:
        of_what = "the total weight of rows" if found.has_weights else "rows"
        yield f"It is set to accept about {100 * share:g}% of {of_what} like the past ones, whoever else applies."
    if found.has_weights:
        yield "Every share and measure here counts rows by their weights. Counted one by one, they may differ much."
    given, dropped = ([name for name, is_given in found.features.items() if is_given == kept] for kept in (True, False))
    without = f" It does without {_some(dropped)}." if dropped else ""
    is_blind = not context.uses_group(found.setting.method, found.setting.classifier, [found.dataset])
    blind = f" It is not told {found.dataset.protected}, though other columns may hint at that." * is_blind
    yield f"It is given the columns {_some(given)}.{without}{blind}"
    method = context.methods[found.setting.method]
    if method.control:
        yield "It has no fairness method."
    else:
        yield f"Its fairness method, {method.title}, {KINDS[method.kind]}."
    if found.tested and found.tested.by_lot:
        changes = percent(found.tested.by_lot)
        yield f"It draws lots. Values here are of one draw, and a second changes {changes} of its {outcome.answer}s."
    yield _training(found)


def _training(found: CardFindings) -> str:
    rows, classifier = found.rows, found.context.classifiers.get(found.setting.classifier)
    if not rows.test:
        which = f"all {rows.training:,} rows, so this very model was never tested."
    else:
        others = [f"{rows.validation:,} validation rows"] * bool(rows.validation) + [f"{rows.test:,} test rows"]
        which = f"the {rows.training:,} training rows of seed {found.seed}, and not on its {joined(others, 'or')}."
    cutoff = f" Of the training rows, {rows.for_cutoff:,} only set how many it accepts." * bool(rows.for_cutoff)
    borrowed = "Its scores come from a model that was made elsewhere, on unknown rows. Whatever adjusts them"
    return f"{borrowed if classifier and classifier.is_frozen else 'It'} is trained on {which}{cutoff}"


def _results(found: CardFindings, tested: Tested) -> Part:
    rival = _rival(found, tested)
    rows: list[list[str | TableCell]] = []
    for one in [*tested.quality, *tested.gaps, *tested.watched]:
        attribute = f"{one.attribute} (watched)" if one.attribute else found.dataset.protected
        name = _heading(one.measure, f" by {attribute}" * isinstance(one.measure, Criterion))
        digits = _digits(one.own.value, one.measure.id == "rmse")
        values = [interval_cell(value, digits) for value in (one.own, one.before, one.difference)]
        rows.append([name, values[0]] if tested.against is None else [name, *values, _STANDINGS[one.standing]])
    headings = ["Measure", "This model", rival.removeprefix("the ").capitalize(), "Difference", "This model is"]
    where = f" from {found.dataset.tested_on}" * bool(found.dataset.tested_on)
    caption = f"On {tested.everyone.rows:,} test rows{where}, with 95% intervals."
    if tested.against is not None:
        caption += f" A difference is this model minus {rival}. Too close to tell does not mean equal."
    return Part("How well it does", _table("results", caption, headings, rows, *_caveats(found, tested)))


def _caveats(found: CardFindings, tested: Tested) -> Iterator[str]:
    context, incumbent = found.context, found.context.classifiers.get(tested.against or "")
    if incumbent and tested.against == context.incumbent:
        if found.incumbent_rule:
            yield f"The incumbent is “{found.incumbent_rule}”."
        if context.objective.share:
            yield "Here the incumbent's scores fill the same share of places, whatever it accepts today."
        if incumbent.is_frozen:
            yield "If the incumbent was made from these rows, its values flatter it."
        else:
            yield "The incumbent was trained anew, on the same rows as this model."
    elif tested.against is not None:
        yield f"The plain model is {classifier_title(tested.against, context)} with no fairness method."
    if tested.withheld:
        groups = "one group" if tested.withheld == 1 else f"{tested.withheld} groups"
        yield f"Values leave out {groups} with under {FEWEST_PEOPLE} people tested, so the true gaps may be wider."
    if features := [one.attribute for one in tested.watched if one.is_feature]:
        yield f"Watching removes no column, so a model may decide by {joined(features, 'or')}."
    if partial := [one.attribute for one in tested.watched if one.left_out > 0]:
        yield f"Values by {joined(partial, 'and')} leave out rows whose group is unknown or too small to show."
    if len(tested.watched) > 1 and tested.against is not None:
        yield "As several columns are watched, better and worse need more evidence there than an interval shows."


def _groups(found: CardFindings, tested: Tested) -> Part:
    is_number, rival = found.dataset.outcome.is_number, _rival(found, tested)
    level = "Mean prediction of" if is_number else "Accepted by"
    titles = {"own": f"{level} this model", "before": f"{level} {rival}", "error": "RMSE of this model ↓"}
    titles |= {"gained": "Gained", "lost": "Lost", "retrained": "Change if retrained"}
    columns = [name for name, value in tested.everyone.values.items() if value.is_defined]
    digits = _digits(max(abs(value.value) for value in tested.everyone.values.values()), is_number)
    rows: list[list[str | TableCell]] = [
        [name, f"{group.rows:,}", *(interval_cell(group.values[column], digits) for column in columns)]
        for name, group in [*tested.groups.items(), ("Everyone", tested.everyone)]
    ]
    notes = {
        "gained": f"Gained: accepted by this model and refused by {rival}. Lost: the reverse.",
        "retrained": "For scale, the last column is how many decisions change when the same setting is trained with "
        "another seed.",
    }
    caption = f"{'Values for' if is_number else 'Shares of'} each group's test rows, with 95% intervals."
    headings = [f"Group by {found.dataset.protected}", "Rows", *map(titles.__getitem__, columns)]
    table = _table("groups", caption, headings, rows, *(notes[name] for name in columns if name in notes))
    return Part("Who gains and who loses" if "gained" in columns else "How each group fares", table)


def _scores(found: CardFindings, tested: Tested) -> Part:
    starts = [[_range(band), f"{band.rows:,}"] for band in tested.bands]
    if found.dataset.outcome.is_number:
        digits = _digits(max(abs(band.label) for band in tested.bands), is_number=True)
        means = [[number(band.score, digits), number(band.label, digits)] for band in tested.bands]
        headings = ["Prediction", "Rows", "Mean prediction", "Mean true value"]
        caption = "Test rows by prediction. Where the two means agree, a prediction can be taken at face value."
        rows = [start + rest for start, rest in zip(starts, means, strict=True)]
        return Part("What its prediction means", _table("scores", caption, headings, rows))
    means = [[number(band.score, 3), number(band.label, 3), number(band.decision, 3)] for band in tested.bands]
    rows = [start + rest for start, rest in zip(starts, means, strict=True)]
    caption = (
        "Test rows by score, which runs from 0 to 1. A score is the chance of a good row only where the mean score and "
        "the share that is good agree."
    )
    rule = "No one cut-off in the score explains its decisions, so go by the decision and not by the score."
    if tested.cutoff is not None:
        rule = f"It accepts the test rows with a score above {tested.cutoff:.12g}, and refuses the others."
    headings = ["Score", "Rows", "Mean score", "Share that is good", "Accepted by this model"]
    return Part("What its score means", _table("scores", caption, headings, rows), notes=[rule])


def _search(found: CardFindings) -> Part:
    context, leaderboard, chosen = found.context, found.leaderboard, found.row
    methods = [context.methods[name] for name in dict.fromkeys(setting.method for setting in found.tried)]
    titles = [method.title for method in methods if not method.control]
    settings = "one setting" if len(found.tried) == 1 else f"{len(found.tried):,} settings in all"
    notes = [f"The search tried {settings}." + f" Its fairness methods: {_some(titles)}." * bool(titles)]
    if leaderboard is None or chosen is None:
        return Part("Why this model", notes=[*notes, "This one was asked for by name. Nothing was ranked."])
    objective = context.objective.title
    if leaderboard.absent:
        notes.append(f"These failed or were skipped, at some settings or all: {_some(leaderboard.absent)}.")
    if found.is_asked:
        notes.append("This method was asked for by name. Validation rows chose among its settings.")
    else:
        notes.append(
            f"Of the fairness methods that meet the requirement on validation rows, and do not use a person's group to "
            f"decide, it has the highest {objective} there."
        )

    def order(row: LeaderboardRow) -> tuple[bool, bool, bool, float]:
        is_rival = context.methods[row.method].is_plain and row.classifier == chosen.against
        return row is not chosen, not is_rival, not row.qualifies, -row.validation_objective

    rows = [_candidate(row, leaderboard, found) for row in sorted(leaderboard.rows, key=order)[:MOST_CANDIDATES]]
    some = f" These are {len(rows)} of {len(leaderboard.rows)} candidates." * (len(rows) < len(leaderboard.rows))
    caption = f"On validation rows, so the values differ from those on test rows.{some}"
    gap = _heading(leaderboard.criterion, f" by {found.dataset.protected}")
    headings = ["Candidate", _heading(context.objective_metric), gap, "Meets the requirement", "Remark"]
    return Part("Why this model", _table("search", caption, headings, rows), notes=notes)


def _candidate(row: LeaderboardRow, leaderboard: Leaderboard, found: CardFindings) -> list[str]:
    context = found.context
    remarks = {
        "chosen": row is found.row,
        "no fairness method": context.methods[row.method].control,
        "uses the group": row.uses_group,
        "treats nearly all alike": row.near_constant,
    }
    name = row_name(row, context)
    if context.methods[row.method].is_plain and row is not found.row:
        name = (
            "Incumbent" if row.classifier == context.incumbent else f"Plain {classifier_title(row.classifier, context)}"
        )
    return [
        name,
        number(row.validation_objective, 3),
        number(leaderboard.validation_gap(row), 3),
        "yes" if row.meets_budget else "no",
        ", ".join(remark for remark, holds in remarks.items() if holds),
    ]


def _record(found: CardFindings) -> Iterator[str]:
    data, rows, method = found.dataset, found.rows, found.context.methods[found.setting.method]
    left_out = f", and {rows.left_out:,} more that were left out" * bool(rows.left_out)
    yield f"The table “{data.title}” has {rows.used:,} rows{left_out}. {data.split}"
    yield f"Its SHA-256, a fingerprint of the values as they were read, is {data.sha256}."
    environment = found.context.environment
    versions = [f"{name} {environment[name]}" for name in ("evenhand", "python") if name in environment]
    source = f" The method is from {method.citation.rstrip('.')}." * bool(method.citation)
    yield plain(f"The study is “{found.context.title}”, run with {joined(versions, 'and')}.{source}")


def _table(
    name: str, caption: str, headings: Sequence[str], rows: Sequence[Sequence[str | TableCell]], *notes: str
) -> Table:
    """Return a table. Marks of LaTeX would mean nothing to another process that loads the model, so none stay."""
    cells = [[TableCell(plain(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows]
    header = list(map(TableCell, headings[: len(cells[0])]))
    return Table(name, caption, [header], [Section("", cells)], notes=[Note(plain(" ".join(notes)))] if notes else [])


def _heading(measure: Metric | Criterion, by: str = "") -> str:
    better = ("one" if measure.is_ratio else "lower") if isinstance(measure, Criterion) else measure.better
    return name_of(measure) + by + ARROWS.get(better or "", "")


def _noun(measure: Metric | Criterion) -> str:
    name = name_of(measure)
    return name[0].lower() + name[1:] if name[1:2].islower() else name


def _digits(size: float, is_number: bool) -> int:
    """Return the decimals for a value. Those in a label's own unit get five figures."""
    return max(0, 4 - math.floor(math.log10(abs(size)))) if is_number and abs(size) > 0 else 3


def _requirement(leaderboard: Leaderboard) -> str:
    criterion = leaderboard.criterion
    return f"{_noun(criterion)} of at {'least' if criterion.is_ratio else 'most'} {leaderboard.budget:g}"


def _rival(found: CardFindings, tested: Tested) -> str:
    return "the incumbent" if tested.against == found.context.incumbent else "the plain model"


def _range(band: Band) -> str:
    start, end = (None if edge is None else f"{edge:,.12g}".replace("-", "−") for edge in (band.start, band.end))
    if start and end:
        return f"{start} to under {end}"
    return f"{start} and over" if start else f"under {end}" if end else "any"


def _some(names: Sequence[str]) -> str:
    return first_few(names or ["(none)"], most=MOST_NAMES)
