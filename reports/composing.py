"""Putting a run's findings, tables and charts in reading order."""

from evenhand.reports.charts.gallery import Gallery
from evenhand.reports.charts.marks import MethodMarks
from evenhand.reports.context import Context
from evenhand.reports.document import Document, MethodNote, Part
from evenhand.reports.findings import Findings
from evenhand.reports.labels import ACCESS, joined
from evenhand.reports.own_method import own_method_claim
from evenhand.reports.ranking import ranking_verdict
from evenhand.reports.run_info import DatasetInfo
from evenhand.reports.tables.leaderboard import best_table, leaderboard_table, own_method_table
from evenhand.reports.tables.placing import TablePlacer
from evenhand.reports.tables.ranking import leaders_table, overall_table, score_tables
from evenhand.reports.verdict import caveats, verdicts, withheld_groups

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
    warnings = []
    for key, task in findings.tasks.items():
        data, part = task.dataset, placer.parts[key]
        part.charts, part.about = gallery.of_task(data), _card(data)
        part.is_folded = across.answer is not None and len(context.datasets) > OPEN_AT_MOST
        if context.shipment:  # The ranking is the answer, and the tasks would bury it.
            part.shown = 0
        if own := task.leaderboards:
            part.answer, part.findings = best_table(own, context), verdicts(task, context)
            part.shown = 1 + min(len(own), 2) if part.heading in placer.swept else min(part.shown, len(part.tables))
            part.tables += [leaderboard_table(leaderboard, context) for leaderboard in own]
            for leaderboard in filter(lambda one: one.own_comparisons, own):
                part.tables.append(own_method_table(leaderboard, context))
                claims[part.tables[-1].name] = " ".join([own_method_claim(leaderboard, context), *caveats(leaderboard)])
        warnings += [f"{data.title}: {text}" for text in data.warnings]
        warnings += [f"{data.label}: {text}" for text in withheld_groups(task)]

    closing = [f"Command: {context.command}", context.protocol, f"With {_versions(context.environment)}."]
    if context.shipment and context.shipment.ran_here:
        closing.append(f"The shipped results were made with {_versions(context.shipment.environment)}.")
    has_across = across.findings or across.all_tables or across.charts
    return Document(
        title=context.title,
        opening=list(filter(None, [context.description, _what_ran(context)])),
        parts=[*([across] if has_across else []), *placer.parts.values()],
        methods=_method_notes(gallery.marks, context),
        closing=[*filter(None, closing), LIMITS],
        claims=claims,
        warnings=list(dict.fromkeys(warnings)),
    )


def _what_ran(context: Context) -> str:
    """Return which results were run and which are shipped. It is empty for a study that has none shipped."""
    if context.shipment is None:
        return ""
    titles = [context.methods[name].title for name in context.shipment.ran_here]
    if not titles:
        return f"These are the results that ship with Evenhand, from {context.shipment.commits}."
    return (
        f"Run for this report, on the arena's rows and splits: {joined(titles, 'and')}. Every other method's results "
        f"ship with Evenhand, from {context.shipment.commits}."
    )


def _versions(environment: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in environment.items())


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
        uses_group = context.uses_group(name, "", context.datasets)
        sentences = [
            f"{kind}. {ACCESS[uses_group]}." if is_ranked else "",
            method.summary.replace("``", ""),
            f"{method.citation}." if method.citation else "",
        ]
        notes.append(MethodNote(name, method.title, mark, uses_group, " ".join(filter(None, sentences))))
    return notes


def _card(data: DatasetInfo) -> list[str]:
    groups = [
        f"{name}: {group.rows:,} rows" + ("" if group.base_rate is None else f", {group.base_rate:.1%} favorable")
        for name, group in data.groups.items()
    ]
    card = [f"{key.capitalize()}: {text}" for key, text in data.card.items() if text and key != "title"]
    return [*card, *(data.notes or [f"Groups. {'; '.join(groups)}."]), *filter(None, [data.split])]
