"""Putting a run's findings, tables and charts in reading order."""

from evenhand.reports.charts.gallery import Gallery
from evenhand.reports.charts.marks import MethodMarks
from evenhand.reports.claims import own_method_claim
from evenhand.reports.context import Context
from evenhand.reports.document import Document, MethodNote, Part
from evenhand.reports.findings import Findings
from evenhand.reports.labels import ACCESS
from evenhand.reports.run_info import DatasetInfo
from evenhand.reports.shipment import made_with, what_ran
from evenhand.reports.tables.answers import best_table, leaders_table
from evenhand.reports.tables.leaderboard import leaderboard_table, own_method_table
from evenhand.reports.tables.placing import TablePlacer
from evenhand.reports.tables.ranking import overall_table, score_tables
from evenhand.reports.verdict import ranking_verdict, verdicts

LIMITS = (
    "These values compare methods on one table and one definition of fairness at a time. They cannot show that a "
    "system is fair, or lawful."
)
OPEN_AT_MOST = 3
"""With a ranking and more tasks than this, a web page folds each task away."""
_KINDS = {
    "generator": "Makes synthetic training rows",
    "preprocessor": "Changes the training rows",
    "inprocessor": "Trains under a fairness aim",
    "postprocessor": "Changes a classifier's decisions",
}


def compose(findings: Findings, gallery: Gallery) -> Document:
    """Return the report: the ranking across tasks, each task, the methods, and how to repeat the run."""
    context, placer = findings.context, TablePlacer(findings)
    across = placer.across
    across.charts = gallery.across_tasks()
    _add_rankings(across, findings)
    claims: dict[str, str] = {}
    for data in context.datasets:
        part = placer.parts[data.name, data.protected]
        part.charts, part.about = gallery.of_task(data), _card(data)
        part.is_folded = across.answer is not None and len(context.datasets) > OPEN_AT_MOST
        if context.shipment:  # The ranking is the answer, and the tasks would bury it.
            part.shown = 0
        if own := [leaderboard for leaderboard in findings.leaderboards if leaderboard.dataset == data]:
            part.answer, part.findings = best_table(own, context), verdicts(own, context)
            part.shown = 1 + min(len(own), 2) if part.heading in placer.swept else min(part.shown, len(part.tables))
            part.tables += [leaderboard_table(leaderboard, context) for leaderboard in own]
            for leaderboard in filter(lambda one: one.own_comparisons, own):
                part.tables.append(own_method_table(leaderboard, context))
                claims[part.tables[-1].name] = own_method_claim(leaderboard, context)

    environment = ", ".join(f"{name} {value}" for name, value in context.environment.items())
    closing = [f"Command: {context.command}", context.protocol, f"With {environment}.", made_with(context), LIMITS]
    has_across = across.findings or across.all_tables or across.charts
    return Document(
        title=context.title,
        opening=list(filter(None, [context.description, what_ran(context)])),
        parts=[*([across] if has_across else []), *placer.parts.values()],
        methods=_method_notes(gallery.marks, context),
        closing=list(filter(None, closing)),
        claims=claims,
        warnings=list(dict.fromkeys(f"{data.title}: {text}" for data in context.datasets for text in data.warnings)),
        is_large=context.is_large,
    )


def _add_rankings(part: Part, findings: Findings) -> None:
    context = findings.context
    part.answer = leaders_table(findings.rankings, context)
    part.heading = "Overall ranking" if part.answer else part.heading
    for ranking in findings.rankings:
        part.findings += ranking_verdict(ranking, context)
        part.tables += [overall_table(ranking, one, context) for one in ranking.subsets]
        part.tables += score_tables(ranking, context) if ranking.subsets else []


def _method_notes(marks: MethodMarks, context: Context) -> list[MethodNote]:
    notes = []
    # A paper's own rules do not declare whether they need the group, so only ranked methods are classed.
    is_ranked = any(data.holds_out for data in context.datasets)
    for (name, title), mark in marks.entries.items():
        method = context.method(name, title)
        kind = "A control" if method.control else _KINDS.get(method.kind, method.kind)
        sentences = [
            f"{kind}. {ACCESS[method.needs_group]}." if is_ranked else "",
            method.summary.replace("``", ""),
            f"{method.citation}." if method.citation else "",
        ]
        notes.append(MethodNote(name, method.title, mark, method.needs_group, " ".join(filter(None, sentences))))
    return notes


def _card(data: DatasetInfo) -> list[str]:
    groups = [
        f"{name}: {group.rows:,} rows" + ("" if group.base_rate is None else f", {group.base_rate:.1%} favorable")
        for name, group in data.groups.items()
    ]
    card = [f"{key.capitalize()}: {text}" for key, text in data.card.items() if text and key != "title"]
    return [*card, *(data.notes or [f"Groups. {'; '.join(groups)}."]), *filter(None, [data.split])]
